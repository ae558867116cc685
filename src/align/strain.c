#include "align/strain.h"

#include <stdlib.h>

#include "align/misfit.h"

static const vxc_grid *grid_of(const vxc_strain *self) {
    return &self->scene->domain.job.grid;
}

vxc_status vxc_strain_make(vxc_strain *self, const vxc_scene *scene) {
    size_t slices = (size_t)scene->domain.job.grid.size[VXC_Z];
    double *all = calloc(3 * slices, sizeof *all);
    if (!all)
        return vxc_no_memory(scene->staging->report);
    *self = (vxc_strain){scene, all, all + slices, all + 2 * slices};
    return VXC_OK;
}

/* The slice that a view looks at, and the stored rows in a mm of it. */
static int slice_of(const vxc_strain *self, int view, double *rows) {
    const vxc_trajectory *still = self->scene->staging->still;
    const vxc_grid *grid = grid_of(self);
    const vxc_pose pose = vxc_view_pose(still, view);
    double height = vxc_axis_height(&pose, &(double){0}) - vxc_grid_position(grid, VXC_Z, 0);
    *rows = pose.up[VXC_Z] / vxc_at_axis(&still->circle, vxc_dot(pose.up, pose.up));
    return (int)VXC_CLAMP(round(height / grid->voxel[VXC_Z]), 0, grid->size[VXC_Z] - 1);
}

void vxc_strain_begin(vxc_strain *self, const float *gradient) {
    const vxc_grid *grid = grid_of(self);
    size_t count = vxc_slice_voxels(grid), slices = (size_t)grid->size[VXC_Z];
    memcpy(self->before, self->pulls, slices * sizeof *self->pulls);
    memset(self->pulls, 0, slices * sizeof *self->pulls);
    for (size_t z = 1; z + 1 < slices; z++) {
        const float *slice = self->scene->voxels + z * count;
        self->pulls[z] = (vxc_inner(gradient + z * count, slice - count, count) -
                          vxc_inner(gradient + z * count, slice + count, count)) /
                         (2 * grid->voxel[VXC_Z]);
    }
}

void vxc_strain_pull(vxc_strain *self, int view, double gradient) {
    double rows;
    int slice = slice_of(self, view, &rows);
    self->pulls[slice] += gradient * rows;
}

/* The scene is an elastic rod. A strain of 1 puts what a view sees off by its distance from the
 * middle row, whose mean square is a twelfth of that of all the rows. */
void vxc_strain_solve(vxc_strain *self, double stiffness, double *norm, double *overlap) {
    const vxc_grid *grid = grid_of(self);
    int slices = grid->size[VXC_Z], rows = self->scene->staging->still->detector.rows;
    double spring = stiffness * rows * rows / 12 / pow(grid->voxel[VXC_Z], 2) / slices;
    double mean_pull = 0, mean_rise = 0, tension = 0, rise = 0;
    for (int z = 0; z < slices; z++)
        mean_pull += self->pulls[z] / slices;
    for (int z = 0; z < slices && spring > 0; z++) {
        self->rises[z] = rise;
        mean_rise += rise / slices;
        tension += self->pulls[z] - mean_pull;
        rise += tension / spring;
    }
    for (int z = 0; z < slices; z++) {
        self->rises[z] -= mean_rise;
        *norm -= self->rises[z] * self->pulls[z];
        *overlap -= self->rises[z] * self->before[z];
    }
}

void vxc_strain_voxels(const vxc_strain *self, float *direction) {
    const vxc_grid *grid = grid_of(self);
    size_t count = vxc_slice_voxels(grid);
    for (size_t z = 1; z + 1 < (size_t)grid->size[VXC_Z]; z++) {
        const float *slice = self->scene->voxels + z * count;
        double share = self->rises[z] / (2 * grid->voxel[VXC_Z]);
        vxc_add_scaled(direction + z * count, share, slice - count, count);
        vxc_add_scaled(direction + z * count, -share, slice + count, count);
    }
}

double vxc_strain_shift(const vxc_strain *self, int view) {
    double rows;
    int slice = slice_of(self, view, &rows);
    return self->rises[slice] * rows;
}
