#include "engine/blend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/vectorised.h"

enum { REACH = VXC_BLEND_REACH, TAPS = 2 * REACH + 1, STRETCH = 64 };

/* The width of the hand-over, as a share of a scan's height. */
#define WIDEST 0.2F
#define NARROWEST 0.01F

/* A scan's share in the shading, before the shares are scaled to a sum of 1. It falls to 0 at the
 * edge of what the scan sees whole, or where another sees far better. */
static inline float share_of(float margin, float best, float height) {
    float x = 1 - (best - margin) / VXC_CLAMP(best, NARROWEST * height, WIDEST * height);
    return x > 0 ? x * x : 0;
}

static float height_of(const vxc_blend *self) {
    return (float)fmax(vxc_scope_height(&self->scopes[0]), self->grid.voxel[VXC_Z]);
}

uint32_t vxc_blend_scans(const vxc_blend *self, int slice) {
    enum { STEPS = 8 };
    double z = vxc_grid_position(&self->grid, VXC_Z, slice), margins[VXC_MAX_SCANS];
    uint32_t scans = 0;
    for (int step = 0; step <= STEPS; step++) {
        double best = -INFINITY;
        for (int i = 0; i < self->count; i++) {
            margins[i] =
                vxc_scope_margin(&self->scopes[i], self->scopes[0].radius * step / STEPS, z);
            best = fmax(best, margins[i]);
        }
        for (int i = 0; i < self->count; i++)
            scans |= (uint32_t)(share_of((float)margins[i], (float)best, height_of(self)) > 0) << i;
    }
    return scans;
}

bool vxc_blend_is_blind(const vxc_blend *self) {
    const vxc_grid *grid = &self->grid;
    for (const vxc_scope *scope = self->scopes; scope < self->scopes + self->count; scope++) {
        double aside[2];
        for (int axis = VXC_X; axis <= VXC_Y; axis++)
            aside[axis] =
                scope->axis[axis] - VXC_CLAMP(scope->axis[axis], vxc_grid_position(grid, axis, 0),
                                              vxc_grid_position(grid, axis, grid->size[axis] - 1));
        if (self->masked && hypot(aside[VXC_X], aside[VXC_Y]) > scope->radius)
            continue;
        for (int slice = 0; slice < grid->size[VXC_Z]; slice++) /* at the far side of the field */
            if (vxc_scope_margin(scope, -scope->radius, vxc_grid_position(grid, VXC_Z, slice)) > 0)
                return false;
    }
    return true;
}

/* Blurs one row, with a raised cosine. `row` has room for the reach at both ends. */
VXC_VECTORISED static void blur_row(float *restrict to, float *restrict row, const float *voxels,
                                    const int *size, int y, const float *taps) {
    int width = size[VXC_X];
    for (int x = 0; x < width; x++)
        to[x] = row[x] = 0;
    for (int tap = 0; tap < TAPS; tap++) {
        const float *from =
            voxels + (ptrdiff_t)VXC_CLAMP(y + tap - REACH, 0, size[VXC_Y] - 1) * width;
        for (int x = 0; x < width; x++)
            row[x] += taps[tap] * from[x];
    }
    for (int x = 1; x <= REACH; x++) {
        row[-x] = row[0];
        row[width - 1 + x] = row[width - 1];
    }
    for (int tap = 0; tap < TAPS; tap++)
        for (int x = 0; x < width; x++)
            to[x] += taps[tap] * row[x + tap - REACH];
}

/* The scans that share one slice. */
typedef struct {
    const vxc_scope *scopes[VXC_MAX_SCANS];
    int count, own;
} sharers;

/* Adds the shares of up to a stretch of voxels, from `at` on along x. Near a mask the blur has
 * taken in its zeros, so there the shading is not handed over. */
VXC_VECTORISED static void add_shares(float *restrict sum, const vxc_blend *self, const sharers *of,
                                      const int at[3], int count, const float *values,
                                      const float *shading) {
    const vxc_grid *grid = &self->grid;
    float margins[VXC_MAX_SCANS][STRETCH], xs[STRETCH], best[STRETCH], clearance[STRETCH];
    float owner[STRETCH] = {0}, total[STRETCH] = {0}, height = height_of(self);
    for (int x = 0; x < STRETCH; x++) {
        xs[x] = (float)vxc_grid_position(grid, VXC_X, at[VXC_X] + x);
        best[x] = -INFINITY;
        clearance[x] = INFINITY;
    }
    double z = vxc_grid_position(grid, VXC_Z, at[VXC_Z]);
    for (int i = 0; i < of->count; i++) {
        const vxc_scope *scope = of->scopes[i];
        const float axis = (float)scope->axis[0], rim = self->masked ? (float)scope->radius : 1e30F;
        const float y = (float)(vxc_grid_position(grid, VXC_Y, at[VXC_Y]) - scope->axis[1]);
        const float above = (float)(z - scope->ends[0]), below = (float)(scope->ends[1] - z);
        const float slopes[] = {(float)scope->slopes[0], (float)scope->slopes[1]},
                    own = (float)(i == of->own);
        for (int x = 0; x < STRETCH; x++) {
            float radius = sqrtf((xs[x] - axis) * (xs[x] - axis) + y * y);
            float margin = VXC_MIN(above - slopes[0] * radius, below - slopes[1] * radius);
            margins[i][x] = margin = radius > rim ? -1e15F : margin;
            clearance[x] = VXC_MIN(clearance[x], rim - radius);
            owner[x] = margin > best[x] ? own : owner[x];
            best[x] = VXC_MAX(best[x], margin);
        }
    }
    for (int i = 0; i < of->count; i++)
        for (int x = 0; x < STRETCH; x++)
            total[x] += margins[i][x] = share_of(margins[i][x], best[x], height);
    const float *shares = margins[of->own], pace = (float)(2 / (REACH * grid->voxel[VXC_X]));
    for (int x = 0; x < count; x++) {
        float fade = VXC_CLAMP(pace * clearance[x], 0, 1);
        sum[x] += owner[x] * values[x] + fade * (shares[x] / total[x] - owner[x]) * shading[x];
    }
}

vxc_status vxc_blend_add(float *sum, const vxc_blend *self, int slice, int scan,
                         const float *voxels, vxc_report *report) {
    const vxc_grid *grid = &self->grid;
    const int *size = self->wide.size;
    uint32_t scans = vxc_blend_scans(self, slice);
    sharers of = {0};
    for (int i = 0; i < self->count; i++) {
        of.own = i == scan ? of.count : of.own;
        if (scans >> i & 1)
            of.scopes[of.count++] = &self->scopes[i];
    }
    float taps[TAPS], *shading = malloc((2 * (size_t)size[VXC_X] + TAPS) * sizeof *shading);
    if (!shading)
        return vxc_no_memory(report);
    for (int tap = 0; tap < TAPS; tap++)
        taps[tap] = (float)(1 + cos(VXC_PI * (tap - REACH) / (REACH + 1))) / (TAPS + 1);
    int left = (int)lround(grid->first[VXC_X] - self->wide.first[VXC_X]);
    int front = (int)lround(grid->first[VXC_Y] - self->wide.first[VXC_Y]);
    for (int y = 0, width = grid->size[VXC_X]; y < grid->size[VXC_Y]; y++, sum += width) {
        const float *row = voxels + (ptrdiff_t)(y + front) * size[VXC_X] + left;
        if (of.count == 1) {
            memcpy(sum, row, (size_t)width * sizeof *sum);
            continue;
        }
        blur_row(shading, shading + size[VXC_X] + REACH, voxels, size, y + front, taps);
        for (int x = 0; x < width; x += STRETCH)
            add_shares(sum + x, self, &of, (int[]){x, y, slice}, VXC_MIN(width - x, STRETCH),
                       row + x, shading + left + x);
    }
    free(shading);
    return VXC_OK;
}
