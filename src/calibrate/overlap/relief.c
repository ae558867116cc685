/* Making a trial reconstruction fit to be compared with another. */
#include "calibrate/overlap/overlap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REACH = 8 };

/* In voxels. FDK's errors away from the source's plane are smooth within a slice, and differ from
 * scan to scan, so what is wider than the shading's blur is taken out. */
#define NOISE_BLUR 1.0
#define Z_BLUR 0.8
#define SHADING_BLUR 3.0

#define MATTER 0.15 /* of the greatest value */

/* A Gaussian along one axis, past whose ends the last values go on. */
static void blur(float *restrict to, const float *restrict from, const int size[3], int axis,
                 double sigma) {
    int reach = VXC_MIN((int)ceil(2.5 * sigma), MOST_REACH), length = size[axis];
    ptrdiff_t inner = 1, outer = 1;
    for (int i = 0; i < 3; i++)
        *(i < axis ? &inner : &outer) *= i == axis ? 1 : size[i];
    float taps[2 * MOST_REACH + 1], total = 0;
    for (int k = -reach; k <= reach; k++)
        total += taps[k + reach] = (float)exp(-k * k / (2 * sigma * sigma));
    ptrdiff_t line = inner * length;
    for (ptrdiff_t block = 0; block < outer; block++, to += line, from += line) {
        memset(to, 0, (size_t)line * sizeof *to);
        for (int k = -reach; k <= reach; k++) {
            float tap = taps[k + reach] / total;
            ptrdiff_t first = VXC_CLAMP(-k, 0, length) * inner;
            ptrdiff_t end = VXC_CLAMP(length - k, 0, length) * inner;
            for (ptrdiff_t i = first; i < end; i++)
                to[i] += tap * from[i + k * inner];
            for (ptrdiff_t at = 0; at < first; at += inner)
                for (ptrdiff_t i = 0; i < inner; i++)
                    to[at + i] += tap * from[i];
            for (ptrdiff_t at = end; at < line; at += inner)
                for (ptrdiff_t i = 0; i < inner; i++)
                    to[at + i] += tap * from[line - inner + i];
        }
    }
}

/* The greatest value counts only up to ten times a typical one, or a metal pin would hide the rest.
 */
static void find_matter(vxc_relief *self) {
    const vxc_grid *grid = &self->grid;
    size_t count = vxc_volume_bytes(grid) / sizeof(float);
    double most = 0, sum = 0, roots = 0;
    for (size_t i = 0; i < count; i++) {
        float value = VXC_MAX(self->voxels[i], 0);
        most = VXC_MAX(most, value);
        sum += value;
        roots += sqrtf(value);
    }
    double least = MATTER * fmin(most, roots > 0 ? 3 * pow(sum / roots, 2) : 0);
    const float *value = self->voxels;
    for (int z = 0; z < grid->size[VXC_Z]; z++) {
        double mass = 0, moments[2] = {0}, rim = self->scope.radius, spread = 0;
        for (int row = 0; row < grid->size[VXC_Y]; row++)
            for (int column = 0; column < grid->size[VXC_X]; column++, value++) {
                double x = vxc_grid_position(grid, VXC_X, column);
                double y = vxc_grid_position(grid, VXC_Y, row);
                if (!(*value > least) || x * x + y * y > rim * rim)
                    continue;
                mass += *value - least;
                moments[0] += (*value - least) * x;
                moments[1] += (*value - least) * y;
                spread = *value > 3 * least ? VXC_MAX(spread, x * x + y * y) : spread;
            }
        for (int i = 0; i < 2; i++)
            self->centroids[z][i] = mass > 0 ? moments[i] / mass : 0;
        self->reach = fmax(self->reach, sqrt(spread));
    }
}

/* Past the scope values fall off, so the last sound ones stand in for them before the blur. */
static void extend(vxc_relief *self) {
    const vxc_grid *grid = &self->grid;
    const vxc_scope *scope = &self->scope;
    ptrdiff_t up = (ptrdiff_t)vxc_slice_voxels(grid);
    double bottom = vxc_grid_position(grid, VXC_Z, 0), step = grid->voxel[VXC_Z];
    int top = grid->size[VXC_Z] - 1;
    for (ptrdiff_t i = 0; i < up; i++) {
        ptrdiff_t row = i / grid->size[VXC_X];
        double radius =
            hypot(vxc_grid_position(grid, VXC_X, (double)(i % grid->size[VXC_X])) - scope->axis[0],
                  vxc_grid_position(grid, VXC_Y, (double)row) - scope->axis[1]);
        double low = (scope->ends[0] + scope->slopes[0] * radius - bottom) / step;
        double high = (scope->ends[1] - scope->slopes[1] * radius - bottom) / step;
        int first = (int)VXC_CLAMP(ceil(low + 0.25), 0, top),
            last = (int)VXC_CLAMP(floor(high - 0.25), first, top);
        for (int z = 0; z < first; z++)
            self->voxels[z * up + i] = self->voxels[first * up + i];
        for (int z = last + 1; z <= top; z++)
            self->voxels[z * up + i] = self->voxels[last * up + i];
    }
}

vxc_status vxc_relief_prepare(vxc_relief *self, vxc_report *report) {
    const int *size = self->grid.size, slice[] = {size[VXC_X], size[VXC_Y], 1};
    size_t voxels = vxc_slice_voxels(&self->grid);
    float *blurred = malloc(vxc_volume_bytes(&self->grid));
    float *spare = malloc(2 * voxels * sizeof *spare);
    self->centroids = malloc((size_t)size[VXC_Z] * sizeof *self->centroids);
    bool ready = blurred && spare && self->centroids;
    if (ready) {
        extend(self);
        blur(blurred, self->voxels, size, VXC_X, NOISE_BLUR);
        blur(self->voxels, blurred, size, VXC_Y, NOISE_BLUR);
        blur(blurred, self->voxels, size, VXC_Z, Z_BLUR);
        float *raw = self->voxels;
        self->voxels = blurred;
        blurred = raw;
        find_matter(self);
    }
    for (int z = 0; ready && z < size[VXC_Z]; z++) {
        float *values = self->voxels + z * voxels;
        blur(spare + voxels, values, slice, VXC_X, SHADING_BLUR);
        blur(spare, spare + voxels, slice, VXC_Y, SHADING_BLUR);
        for (size_t i = 0; i < voxels; i++)
            values[i] -= spare[i];
    }
    free(blurred);
    free(spare);
    return ready ? VXC_OK : vxc_no_memory(report);
}

void vxc_relief_free(vxc_relief *self) {
    free(self->voxels);
    free(self->centroids);
    *self = (vxc_relief){0};
}

bool vxc_relief_at(const vxc_relief *self, const double point[3], double *value,
                   double gradient[3]) {
    const vxc_grid *grid = &self->grid;
    const ptrdiff_t steps[] = {1, grid->size[VXC_X], (ptrdiff_t)vxc_slice_voxels(grid)};
    const float *corner = self->voxels;
    double f[3];
    for (int axis = 0; axis < 3; axis++) {
        double index = (point[axis] - grid->center[axis]) / grid->voxel[axis] - grid->first[axis];
        if (!(index >= 0 && index < grid->size[axis] - 1))
            return false;
        f[axis] = index - (int)index;
        corner += (int)index * steps[axis];
    }
    double levels[2], along_x[2], along_y[2];
    for (int z = 0; z < 2; z++, corner += steps[VXC_Z]) {
        const float *behind = corner + steps[VXC_Y];
        double near = corner[1] - corner[0], far = behind[1] - behind[0];
        along_x[z] = near + f[VXC_Y] * (far - near);
        along_y[z] = behind[0] - corner[0] + f[VXC_X] * (far - near);
        levels[z] = corner[0] + f[VXC_X] * near + f[VXC_Y] * along_y[z];
    }
    *value = levels[0] + f[VXC_Z] * (levels[1] - levels[0]);
    gradient[VXC_X] = (along_x[0] + f[VXC_Z] * (along_x[1] - along_x[0])) / grid->voxel[VXC_X];
    gradient[VXC_Y] = (along_y[0] + f[VXC_Z] * (along_y[1] - along_y[0])) / grid->voxel[VXC_Y];
    gradient[VXC_Z] = (levels[1] - levels[0]) / grid->voxel[VXC_Z];
    return true;
}

vxc_status vxc_overlap_focus(double middle[3], const vxc_relief *first, const vxc_scope *second,
                             const double size[3], vxc_report *report) {
    const vxc_grid *grid = &first->grid;
    int columns = grid->size[VXC_X], rows = grid->size[VXC_Y], slices = grid->size[VXC_Z];
    double *sums = calloc((size_t)(rows + 1) * (size_t)(slices + 1), sizeof *sums);
    if (!sums)
        return vxc_no_memory(report);
#define SUM(y, z) sums[(ptrdiff_t)(z) * (rows + 1) + (y)] /* of all before that row and slice */
    ptrdiff_t up = (ptrdiff_t)vxc_slice_voxels(grid);
    for (int slice = 0; slice < slices; slice++)
        for (int row = 0; row < rows; row++) {
            double y = vxc_grid_position(grid, VXC_Y, row),
                   z = vxc_grid_position(grid, VXC_Z, slice);
            const float *values = first->voxels + slice * up + (ptrdiff_t)row * columns;
            double sum = 0;
            for (int i = 0; slice > 0 && slice < slices - 1 && i < columns; i++) {
                double x = vxc_grid_position(grid, VXC_X, i), radius = sqrt(x * x + y * y);
                if (vxc_relief_holds(first, radius, z) && vxc_scope_margin(second, radius, z) > 0)
                    sum += pow(values[i + up] - values[i - up], 2);
            }
            SUM(row + 1, slice + 1) =
                sum + SUM(row, slice + 1) + SUM(row + 1, slice) - SUM(row, slice);
        }
    int deep = (int)VXC_CLAMP(size[VXC_Y] / grid->voxel[VXC_Y] - 1, 1, rows);
    int tall = (int)VXC_CLAMP(size[VXC_Z] / grid->voxel[VXC_Z] - 1, 1, slices);
    double best = -1;
    for (int z = 0; z + tall <= slices; z++)
        for (int y = 0; y + deep <= rows; y++) {
            double sum = SUM(y + deep, z + tall) - SUM(y, z + tall) - SUM(y + deep, z) + SUM(y, z);
            if (sum > best) {
                best = sum;
                middle[VXC_Y] = vxc_grid_position(grid, VXC_Y, y + (deep - 1) / 2.0);
                middle[VXC_Z] = vxc_grid_position(grid, VXC_Z, z + (tall - 1) / 2.0);
            }
        }
#undef SUM
    free(sums);
    return VXC_OK;
}
