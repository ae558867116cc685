#include "cpu/upright.h"

#include "base/vectorised.h"

enum { BAND = 256 /* rows at a time */, MOST_SLICES = 8192, LEAST_ROWS = 8 };

bool vxc_suits_columns(const vxc_tracing *job) {
    return job->geometry->detector.rows >= LEAST_ROWS && job->grid->size[VXC_Z] <= MOST_SLICES &&
           vxc_least_row_spacing(job) > 0;
}

/* Some rows of a column. Heights count from the start of a column's margin. */
typedef struct {
    vxc_ray floor; /* their track, seen from above */
    int rows;
    float top; /* the first height past the voxels */
    float starts[BAND], steps[BAND], paces[BAND];
} fan;

VXC_PIXEL_FUNCTION vxc_ray track_of(const vxc_ray_volume *volume, const vxc_rays *rays,
                                    int column) {
    vxc_line_3d line = vxc_pixel_line(rays, 0, column);
    line.at[VXC_Z] = line.along[VXC_Z] = 0;
    return vxc_ray_of(volume, line);
}

VXC_PIXEL_FUNCTION void spread_out(fan *self, const vxc_ray_volume *volume, const vxc_rays *rays,
                                   int column, int first, int rows) {
    const vxc_line_3d middle = vxc_ray_line(rays, (float)column - rays->center[0], 0);
    const float *voxel = volume->voxel;
    float at = middle.at[self->floor.lead], per_slice = 1 / middle.along[self->floor.lead];
    float flat = self->floor.pace / voxel[VXC_Z], height = voxel[VXC_Z];
    self->rows = VXC_MIN(BAND, rows - first);
    self->top = (float)(volume->size[VXC_Z] + VXC_RAY_MARGIN);
    for (int i = 0; i < self->rows; i++) {
        float rise = (rays->center[1] - (float)(first + i)) * rays->up[VXC_Z];
        float step = self->steps[i] = (middle.along[VXC_Z] + rays->spread * rise) * per_slice;
        self->starts[i] = middle.at[VXC_Z] + rise - at * step + VXC_RAY_MARGIN;
        self->paces[i] = height * sqrtf(flat * flat + step * step);
    }
}

/* A ray that is above or below the volume is moved into the margin. */
VXC_PIXEL_FUNCTION float height_of(const fan *self, int row, int slice) {
    float height = self->starts[row] + (float)slice * self->steps[row];
    height = height > 0 ? height : 0;
    return height < self->top ? height : self->top;
}

/* The heights that the rays may touch in a slice, with one to spare for rounding. */
VXC_PIXEL_FUNCTION vxc_range heights_in(const fan *self, int slice) {
    int a = (int)height_of(self, 0, slice), b = (int)height_of(self, self->rows - 1, slice);
    int first = VXC_MAX(VXC_MIN(a, b) - 1, 0);
    return (vxc_range){first, VXC_MIN(VXC_MAX(a, b) + 3, (int)self->top + 2) - first};
}

/* The nearer of the two columns of voxels, and the other's share. */
VXC_PIXEL_FUNCTION float *column_in(const fan *self, const vxc_ray_volume *volume, int slice,
                                    float *share) {
    float fractions[2];
    float *near = vxc_ray_cell(&self->floor, volume->voxels + (ptrdiff_t)slice * self->floor.stride,
                               (float)slice, 0, fractions);
    *share = fractions[0];
    return near - VXC_RAY_MARGIN;
}

VXC_VECTORISED static void project(const vxc_ray_volume *volume, const vxc_rays *rays,
                                   const vxc_detector *detector, int column, float *image) {
    fan self;
    self.floor = track_of(volume, rays, column);
    float blend[MOST_SLICES + 2 * VXC_RAY_MARGIN], sums[BAND], share;
    for (int first = 0; first < detector->rows; first += BAND) {
        spread_out(&self, volume, rays, column, first, detector->rows);
        memset(sums, 0, sizeof sums);
        for (int slice = self.floor.first; slice < self.floor.end; slice++) {
            const float *near = column_in(&self, volume, slice, &share);
            const float *far = near + self.floor.strides[0];
            const vxc_range heights = heights_in(&self, slice);
            for (int z = heights.first; z < heights.first + heights.count; z++)
                blend[z] = near[z] + share * (far[z] - near[z]);
            for (int i = 0; i < self.rows; i++) {
                float height = height_of(&self, i, slice);
                int z = (int)height;
                sums[i] += blend[z] + (height - (float)z) * (blend[z + 1] - blend[z]);
            }
        }
        for (int i = 0; i < self.rows; i++)
            image[(size_t)(first + i) * (size_t)detector->columns + (size_t)column] =
                sums[i] * self.paces[i];
    }
}

/* What falls on a height and on the one above it are kept side by side, and added in one go. */
typedef float pair __attribute__((vector_size(2 * sizeof(float))));

VXC_VECTORISED static void spread(const vxc_ray_volume *volume, const vxc_rays *rays,
                                  const vxc_detector *detector, int column, const float *image,
                                  int lead, vxc_range slices) {
    fan self;
    self.floor = track_of(volume, rays, column);
    int start = VXC_MAX(self.floor.first, slices.first);
    int end = VXC_MIN(self.floor.end, slices.first + slices.count), places[BAND];
    float values[BAND], parts[2 * BAND], blend[2 * (MOST_SLICES + 2 * VXC_RAY_MARGIN + 1)], share;
    if (self.floor.lead != lead || start >= end)
        return;
    for (int first = 0; first < detector->rows; first += BAND) {
        spread_out(&self, volume, rays, column, first, detector->rows);
        for (int i = 0; i < self.rows; i++)
            values[i] = self.paces[i] *
                        image[(size_t)(first + i) * (size_t)detector->columns + (size_t)column];
        for (int slice = start; slice < end; slice++) {
            const vxc_range heights = heights_in(&self, slice);
            float *sums = blend + 2 * (ptrdiff_t)heights.first;
            memset(sums, 0, (size_t)(heights.count + 1) * sizeof(pair));
            for (ptrdiff_t i = 0; i < self.rows; i++) {
                float height = height_of(&self, (int)i, slice);
                places[i] = (int)height;
                parts[2 * i + 1] = (height - (float)places[i]) * values[i];
                parts[2 * i] = values[i] - parts[2 * i + 1];
            }
            for (ptrdiff_t i = 0; i < self.rows; i++) {
                float *place = blend + 2 * ((ptrdiff_t)places[i] + 1);
                pair sum, part;
                memcpy(&sum, place, sizeof sum);
                memcpy(&part, parts + 2 * i, sizeof part);
                sum += part;
                memcpy(place, &sum, sizeof sum);
            }
            float *restrict near = column_in(&self, volume, slice, &share) + heights.first;
            float *restrict far = near + self.floor.strides[0];
            for (ptrdiff_t z = 0; z < heights.count; z++) {
                float sum = sums[2 * z + 1] + sums[2 * z + 2];
                near[z] += sum - share * sum;
                far[z] += share * sum;
            }
        }
    }
}

void vxc_project_column(const vxc_ray_volume *volume, const vxc_rays *rays,
                        const vxc_detector *detector, int column, float *image) {
    project(volume, rays, detector, column, image);
}

void vxc_spread_column(const vxc_ray_volume *volume, const vxc_rays *rays,
                       const vxc_detector *detector, int column, const float *image, int lead,
                       vxc_range slices) {
    spread(volume, rays, detector, column, image, lead, slices);
}
