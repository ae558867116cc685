/* An explorer's sections, and where they should start. */
#include <stdlib.h>

#include "inspect/locate.h"
#include "job/explore/explorer.h"

enum { LONGEST_SIDE = 4096 };

static int side_axis(int normal, int side) {
    return side + (side >= normal);
}

static vxc_status check(const vxc_section *section, const vxc_grid *box, vxc_report *report) {
    if (!section || section->normal < 0 || section->normal > VXC_Z || section->step < 1 ||
        section->step > VXC_MAX_SIDE)
        return vxc_refuse(report, "a section needs a normal of 0, 1 or 2, and a step from 1 to %d",
                          VXC_MAX_SIDE);
    bool inside = section->index >= 0 && section->index < box->size[section->normal];
    for (int side = 0; side < 2; side++) {
        int first = section->first[side], count = section->count[side];
        inside &=
            first >= 0 && count > 0 && count <= box->size[side_axis(section->normal, side)] - first;
        if (inside && VXC_DIVIDE_UP(count, section->step) > LONGEST_SIDE)
            return vxc_refuse(report, "a section has %d values a side at most; take a larger step",
                              LONGEST_SIDE);
    }
    return inside ? VXC_OK
                  : vxc_refuse(report, "the section is not inside the volume's %d x %d x %d voxels",
                               box->size[VXC_X], box->size[VXC_Y], box->size[VXC_Z]);
}

/* The voxels in the middle of a section's values. */
static vxc_sampling sampling_of(const vxc_section *section) {
    vxc_sampling which = {.count = {1, 1, 1}, .step = {1, 1, 1}};
    which.first[section->normal] = section->index;
    for (int side = 0; side < 2; side++) {
        int axis = side_axis(section->normal, side);
        which.first[axis] = section->first[side] + section->step / 2;
        which.count[axis] = VXC_DIVIDE_UP(section->count[side], section->step);
        which.step[axis] = section->step;
    }
    return which;
}

static vxc_status reconstruct(float *values, const vxc_explorer *self, const vxc_section *section,
                              const vxc_run *run, vxc_report *report) {
    vxc_grid box = vxc_grid_crop(self->box, section->normal, (vxc_range){section->index, 1});
    for (int side = 0; side < 2; side++) {
        int axis = side_axis(section->normal, side);
        box = vxc_grid_crop(box, axis, (vxc_range){section->first[side], section->count[side]});
        box = vxc_grid_coarsen(box, axis, section->step);
    }
    int stride = VXC_MIN(section->step, vxc_coarse_stride(&self->whole.job.settings->problem));
    const vxc_boxes boxes = vxc_boxes_of(self);
    return vxc_boxes_fill(values, &boxes, &box, (vxc_coarseness){section->step, stride}, run,
                          report);
}

static vxc_status solve(vxc_explorer *self, const vxc_grid *grid, int step, const vxc_run *run,
                        vxc_report *report) {
    float *voxels = malloc(vxc_volume_bytes(grid));
    const vxc_boxes boxes = vxc_boxes_of(self);
    vxc_status status =
        voxels ? vxc_boxes_fill(voxels, &boxes, grid, (vxc_coarseness){step, 1}, run, report)
               : vxc_no_memory(report);
    if (status == VXC_OK)
        self->solved = voxels;
    else
        free(voxels);
    return status;
}

/* An upright section needs every slice solved for, so all are cut from one volume. */
static vxc_status cut_solved(float *values, vxc_explorer *self, const vxc_sampling *which, int step,
                             const vxc_run *run, vxc_report *report) {
    vxc_grid grid = self->box;
    for (int axis = 0; axis < 3; axis++)
        grid = vxc_grid_coarsen(grid, axis, VXC_MIN(step, grid.size[axis]));
    if (!self->solved)
        VXC_TRY(solve(self, &grid, step, run, report));
    for (int i = 0; i < which->count[VXC_X] * which->count[VXC_Y] * which->count[VXC_Z]; i++) {
        size_t at = 0, stride = 1;
        for (int axis = 0, rest = i; axis < 3;
             rest /= which->count[axis], stride *= (size_t)grid.size[axis++]) {
            int voxel = which->first[axis] + rest % which->count[axis] * which->step[axis];
            at += stride * (size_t)VXC_MIN(voxel / step, grid.size[axis] - 1);
        }
        values[i] = self->solved[at];
    }
    return VXC_OK;
}

vxc_status vxc_explorer_section(vxc_explorer *self, const vxc_section *section, vxc_array *values,
                                const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    *values = (vxc_array){0};
    VXC_TRY(check(section, &self->box, report));
    const vxc_sampling which = sampling_of(section);
    VXC_TRY(vxc_picture_take(values, which.count[side_axis(section->normal, 0)],
                             which.count[side_axis(section->normal, 1)], report));
    bool iterates = !self->volume && vxc_iterates(self->whole.job.settings);
    int step = iterates ? vxc_solving_step(&self->box, 1) : 1;
    vxc_status status = self->volume
                            ? vxc_pick_values(values->data, self->volume, &which, run, report)
                        : iterates ? cut_solved(values->data, self, &which, step, run, report)
                                   : reconstruct(values->data, self, section, run, report);
    vxc_report_number(report, "preview-step", VXC_MAX(step, section->step), "derived");
    if (status != VXC_OK)
        vxc_array_free(values);
    return status;
}

static vxc_status locate_in_volume(int point[3], const vxc_explorer *self, const vxc_run *run,
                                   vxc_report *report) {
    vxc_sampling which;
    for (int axis = 0; axis < 3; axis++) {
        which.step[axis] = vxc_locating_step(&self->box, axis);
        which.first[axis] = which.step[axis] / 2;
        which.count[axis] = VXC_DIVIDE_UP(self->box.size[axis], which.step[axis]);
    }
    float *values =
        malloc(sizeof *values * which.count[VXC_X] * which.count[VXC_Y] * which.count[VXC_Z]);
    vxc_status status =
        values ? vxc_pick_values(values, self->volume, &which, run, report) : vxc_no_memory(report);
    if (status == VXC_OK)
        vxc_locate(point, &self->box, values);
    free(values);
    return status;
}

vxc_status vxc_explorer_locate(vxc_explorer *self, int32_t point[3], const vxc_run *run,
                               vxc_report *report) {
    vxc_report_begin(report);
    const vxc_boxes boxes = vxc_boxes_of(self);
    return self->volume ? locate_in_volume(point, self, run, report)
                        : vxc_boxes_locate(point, &boxes, &self->box, run, report);
}
