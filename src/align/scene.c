#include "align/scene.h"

#include <stdlib.h>

#include "operators/operator.h"

enum { SPARE = 3 }; /* pixels all round: two for the spline, and one for moves yet to be found */

vxc_status vxc_scene_for(vxc_scene *self, const vxc_staging *staging, const vxc_reduced *level,
                         const double reach[2]) {
    const vxc_trajectory *still = staging->still;
    *self = (vxc_scene){staging, level->detector, .domain.job.geometry = *still};
    vxc_detector *own = &self->detector;
    double size[] = {own->columns * own->pitch[VXC_COLUMN], own->rows * own->pitch[VXC_ROW]};
    int *counts[] = {&own->columns, &own->rows};
    for (int i = 0; i < 2; i++) {
        double tilted = fabs(sin(own->tilt)) * size[!i] * 0.6 / own->pitch[i];
        int margin = SPARE + (int)lround(reach[i] / level->factor[i] + tilted);
        *counts[i] += 2 * margin;
        own->center[i] += margin;
    }
    own->tilt = 0;

    vxc_problem *job = &self->domain.job;
    double across = vxc_at_axis(&still->circle, own->pitch[VXC_COLUMN]);
    job->geometry.detector = *own;
    self->domain.radius = vxc_fov_radius(still) + (1 + reach[0] / level->factor[0]) * across;
    int side = 2 * (int)(self->domain.radius / across) + 1;
    job->grid = (vxc_grid){.size = {side, side, 1},
                           .first = {(1 - side) / 2.0, (1 - side) / 2.0},
                           .voxel = {across, across, vxc_at_axis(&still->circle, own->pitch[1])},
                           .center[VXC_Z] = staging->plate.thickness > 0 ? staging->plate.middle
                                                                         : still->circle.height};
    return vxc_domain_cover(&self->domain, still, &staging->plate, staging->edges, staging->report);
}

void vxc_scene_free(vxc_scene *self) {
    free(self->spans);
    free(self->voxels);
    *self = (vxc_scene){0};
}

typedef struct {
    const vxc_scene *to, *from;
} refining;

/* The two voxels of the coarser grid about one of the finer, and the second's share. */
static float neighbours(size_t pair[2], const refining *self, int axis, int index) {
    const vxc_grid *from = &self->from->domain.job.grid;
    double at = (vxc_grid_position(&self->to->domain.job.grid, axis, index) -
                 vxc_grid_position(from, axis, 0)) /
                from->voxel[axis];
    at = VXC_CLAMP(at, 0, from->size[axis] - 1);
    pair[0] = (size_t)floor(at);
    pair[1] = (size_t)ceil(at);
    return (float)(at - floor(at));
}

static vxc_status refine_slice(void *context, int64_t z, int worker) {
    const refining *self = context;
    const int *size = self->to->domain.job.grid.size, *old = self->from->domain.job.grid.size;
    size_t at[3][2];
    float shares[3] = {[VXC_Z] = neighbours(at[VXC_Z], self, VXC_Z, (int)z)};
    for (int y = 0; y < size[VXC_Y]; y++) {
        const vxc_range span = self->to->spans[y];
        float *line = self->to->voxels + (z * size[VXC_Y] + y) * size[VXC_X];
        shares[VXC_Y] = neighbours(at[VXC_Y], self, VXC_Y, y);
        for (int x = span.first; x < span.first + span.count; x++) {
            shares[VXC_X] = neighbours(at[VXC_X], self, VXC_X, x);
            for (int corner = 0; corner < 8; corner++) {
                size_t index = 0;
                float weight = 1;
                for (int axis = VXC_Z; axis >= 0; axis--) {
                    index = index * (size_t)old[axis] + at[axis][corner >> axis & 1];
                    weight *= corner >> axis & 1 ? shares[axis] : 1 - shares[axis];
                }
                line[x] += weight * self->from->voxels[index];
            }
        }
    }
    return VXC_OK;
}

vxc_status vxc_scene_fill(vxc_scene *self, const vxc_scene *coarser) {
    const int *size = self->domain.job.grid.size;
    self->spans = malloc((size_t)size[VXC_Y] * sizeof *self->spans);
    self->voxels = calloc(vxc_scene_voxels(self), sizeof *self->voxels);
    if (!self->spans || !self->voxels)
        return vxc_no_memory(self->staging->report);
    vxc_domain_spans(&self->domain, self->spans);
    return vxc_pool_run(self->staging->pool, coarser ? size[VXC_Z] : 0, refine_slice,
                        &(refining){self, coarser});
}

void vxc_scene_continue(const vxc_scene *self, const float *cover, float least) {
    ptrdiff_t slice = (ptrdiff_t)vxc_slice_voxels(&self->domain.job.grid);
    int slices = self->domain.job.grid.size[VXC_Z];
    for (ptrdiff_t i = 0; i < slice; i++) {
        int first = 0, last = slices - 1;
        while (first < slices && cover[i + first * slice] < least)
            first++;
        while (last > first && cover[i + last * slice] < least)
            last--;
        for (int z = 0; first < slices && z < slices; z++)
            self->voxels[i + z * slice] = self->voxels[i + VXC_CLAMP(z, first, last) * slice];
    }
}

vxc_status vxc_scene_apply(const vxc_scene *self, vxc_outlook outlook, bool adjoint, float *voxels,
                           float *pictures) {
    const vxc_staging *staging = self->staging;
    vxc_trajectory seen = {.views = outlook.count,
                           .poses = malloc((size_t)outlook.count * sizeof *seen.poses),
                           .detector = self->detector,
                           .circle = staging->still->circle};
    if (!seen.poses)
        return vxc_no_memory(staging->report);
    for (int i = 0; i < outlook.count; i++)
        seen.poses[i] =
            vxc_pose_turned(staging->still->poses[outlook.views[i]],
                            outlook.moves[outlook.views[i]].by[VXC_TURN] + outlook.nudge);
    const vxc_projecting job = {&seen, &self->domain.job.grid, self->spans, .pool = staging->pool};
    vxc_operator *op = NULL;
    vxc_status status = staging->backend->open_joseph(staging->backend, &op, &job, staging->report);
    if (status == VXC_OK) {
        op->methods->begin(op, &(vxc_call){.report = staging->report});
        if (adjoint)
            vxc_adjoint(op, pictures, voxels);
        else
            vxc_forward(op, voxels, pictures);
        status = op->methods->end(op, true);
    }
    vxc_operator_destroy(op);
    free(seen.poses);
    return status;
}
