/* What the prior says of a view. A trace takes the body's line integrals, plus a straight line
 * between what its two sides measured beyond theirs. This is E. Meyer and others, Med. Phys.
 * 37(10), 2010, with a difference in place of their quotient, which has no bound in the air. */
#include "core/vectorised.h"
#include "correct/metal/prior.h"

enum { PIER = 2 };    /* rays at each side of a trace, from which it is bridged */
enum { BUNDLE = 16 }; /* rays of a column that go through a volume together */

/* Sharper metal would draw fine streaks again, where FDK samples its edge. */
#define SOFTENING 0.2F

/* Joseph's method, for a few rows of any detector. All rays of a column lead along the same axis,
 * x or y, so a ray's sum does not depend on the others of its bundle. */
typedef struct {
    int lead, first, end;                    /* the slices that any of them may touch */
    float start[2][BUNDLE], step[2][BUNDLE]; /* along the other of x and y, and along z */
    float paces[BUNDLE];
} bundle;

static inline void aim(bundle *self, const vxc_ray_volume *volume, const vxc_rays *rays,
                       const vxc_line_3d *middle, int row) {
    int lead = self->lead = fabsf(middle->along[VXC_Y]) > fabsf(middle->along[VXC_X]);
    const int axes[] = {lead, !lead, VXC_Z};
    float first = (float)volume->size[lead], last = -1;
    for (int i = 0; i < BUNDLE; i++) {
        float rise = rays->center[VXC_ROW] - (float)(row + i), at[3], along[3];
        for (int k = 0; k < 3; k++) {
            at[k] = middle->at[axes[k]] + rise * rays->up[axes[k]];
            along[k] = middle->along[axes[k]] + rays->spread * rise * rays->up[axes[k]];
        }
        float square = volume->voxel[lead] * volume->voxel[lead];
        float from = 0, to = (float)volume->size[lead] - 1;
        for (int k = 0; k < 2; k++) {
            float step = self->step[k][i] = along[k + 1] / along[0];
            float start = self->start[k][i] = at[k + 1] - at[0] * step;
            float slope = fabsf(step) > 1e-20F ? step : 1e-20F;
            float a = (-1.5F - start) / slope;
            float b = ((float)volume->size[axes[k + 1]] + 0.5F - start) / slope;
            from = VXC_MAX(from, VXC_MIN(a, b));
            to = VXC_MIN(to, VXC_MAX(a, b));
            square += step * volume->voxel[axes[k + 1]] * step * volume->voxel[axes[k + 1]];
        }
        self->paces[i] = sqrtf(square);
        first = from <= to ? VXC_MIN(first, from) : first;
        last = from <= to ? VXC_MAX(last, to) : last;
    }
    self->first = (int)first;
    self->end = (int)last + 1;
}

/* A ray that is outside the volume is moved into its margin. */
static inline void march(float sums[BUNDLE], const bundle *self, const vxc_ray_volume *volume) {
    int across = volume->strides[!self->lead];
    const float ends[] = {(float)volume->size[!self->lead] + 1, (float)volume->size[VXC_Z] + 1};
    for (ptrdiff_t k = self->first; k < self->end; k++) {
        const float *slice = volume->voxels + k * volume->strides[self->lead] - across - 1;
        float shares[2][BUNDLE], pairs[2][BUNDLE][2];
        int cells[BUNDLE];
        for (int i = 0; i < BUNDLE; i++) {
            float u = VXC_CLAMP(self->start[0][i] + (float)k * self->step[0][i] + 1, 0, ends[0]);
            float z = VXC_CLAMP(self->start[1][i] + (float)k * self->step[1][i] + 1, 0, ends[1]);
            shares[0][i] = u - (float)(int)u;
            shares[1][i] = z - (float)(int)z;
            cells[i] = (int)u * across + (int)z;
        }
        for (int i = 0; i < BUNDLE; i++) {
            memcpy(pairs[0][i], slice + cells[i], sizeof pairs[0][i]);
            memcpy(pairs[1][i], slice + cells[i] + across, sizeof pairs[1][i]);
        }
        for (int i = 0; i < BUNDLE; i++) {
            float low = pairs[0][i][0] + shares[0][i] * (pairs[1][i][0] - pairs[0][i][0]);
            float high = pairs[0][i][1] + shares[0][i] * (pairs[1][i][1] - pairs[0][i][1]);
            sums[i] += low + shares[1][i] * (high - low);
        }
    }
}

static bool is_near_trace(const vxc_coarse_rows *soft, vxc_range rows, int column) {
    bool near = false;
    for (int row = rows.first; row < rows.first + rows.count; row++)
        for (int x = VXC_MAX(column - PIER, 0); x <= VXC_MIN(column + PIER, soft->columns - 1); x++)
            near |= vxc_in_trace(vxc_coarse_row(soft, row)[x]);
    return near;
}

/* With `soft`, rays far from its trace are left out. */
VXC_VECTORISED static void project(const vxc_coarse_rows *image, const vxc_ray_volume *volume,
                                   const vxc_rays *rays, const vxc_coarse_rows *soft) {
    int end = image->rows.first + image->rows.count;
    for (int x = 0; x < image->columns; x++) {
        const vxc_line_3d middle = vxc_ray_line(rays, (float)x - rays->center[VXC_COLUMN], 0);
        for (int row = image->rows.first; row < end; row += BUNDLE) {
            const vxc_range rows = {row, VXC_MIN(BUNDLE, end - row)};
            if (soft && !is_near_trace(soft, rows, x))
                continue;
            bundle these;
            float sums[BUNDLE] = {0};
            aim(&these, volume, rays, &middle, row);
            march(sums, &these, volume);
            for (int i = 0; i < rows.count; i++)
                vxc_coarse_row(image, row + i)[x] = sums[i] * these.paces[i];
        }
    }
}

/* One row, whose body is being made. */
typedef struct {
    int columns;
    const float *soft, *guide;
    float *body;
} bridging;

/* What the rays from that column outward measured beyond the prior; NaN if there are none. */
static float pier_at(const bridging *self, int column, int outward) {
    float sum = 0, count = 0;
    for (int i = 0; i < PIER && column >= 0 && column < self->columns; i++, column += outward) {
        if (vxc_in_trace(self->soft[column]))
            break;
        sum += self->body[column] - self->guide[column];
        count++;
    }
    return count ? sum / count : NAN;
}

static bool bridge_row(const bridging *self) {
    bool any = false;
    for (int first = 0, end = 0; first < self->columns; first = ++end) {
        while (end < self->columns && vxc_in_trace(self->soft[end]))
            end++;
        if (end == first)
            continue;
        float left = pier_at(self, first - 1, -1), right = pier_at(self, end, 1);
        left = !isnan(left) ? left : !isnan(right) ? right : 0;
        right = isnan(right) ? left : right;
        for (int x = first; x < end; x++)
            self->body[x] = self->guide[x] + left +
                            (right - left) * ((float)(x - first) + PIER / 2.F + 0.5F) /
                                (float)(end - first + PIER);
        any = true;
    }
    return any;
}

bool vxc_cast_shadow(const vxc_metal_shadow *shadow, const vxc_metal_prior *prior, int view) {
    const vxc_projecting job = {.geometry = &prior->frame.geometry, .grid = &prior->frame.grid};
    const vxc_rays rays = vxc_rays_of(&job, view);
    vxc_rays boxed = rays;
    for (int axis = 0; axis < 3; axis++)
        boxed.origin[axis] -= (float)prior->corner[axis];
    project(&shadow->metal, &prior->box, &boxed, NULL);
    vxc_coarse_smooth(&shadow->soft, &shadow->metal, SOFTENING);
    project(&shadow->guide, &prior->body, &rays, &shadow->soft);
    vxc_range rows = shadow->body.rows;
    bool any = false;
    for (int row = rows.first; row < rows.first + rows.count; row++)
        any |= bridge_row(&(bridging){shadow->body.columns, vxc_coarse_row(&shadow->soft, row),
                                      vxc_coarse_row(&shadow->guide, row),
                                      vxc_coarse_row(&shadow->body, row)});
    return any;
}
