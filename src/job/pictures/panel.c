#include "job/pictures/panel.h"

#include "job/run/plan.h"

void vxc_panel_free(vxc_panel *self) {
    vxc_calibration_destroy(self->calibration);
    vxc_dataset_destroy(self->dataset);
    *self = (vxc_panel){0};
}

static vxc_status vary(vxc_panel *self, vxc_variant variant, vxc_report *report) {
    VXC_TRY(vxc_stack_vary(&self->dataset, variant, report));
    self->job = vxc_job_of(self->dataset, NULL, NULL);
    return VXC_OK;
}

vxc_status vxc_panel_open(vxc_panel *self, vxc_line *map, const vxc_input *inputs, size_t count,
                          const vxc_options *options, const vxc_report *record,
                          vxc_report *report) {
    VXC_TRY(vxc_stack_open(&self->dataset, inputs, count, options, report));
    VXC_TRY(vxc_dataset_require_views(self->dataset, report));
    if (map)
        *map = self->dataset->settings.values.map;
    return vary(self, (vxc_variant){.without = VXC_OF_OUTPUT, .record = record}, report);
}

vxc_status vxc_panel_cut(vxc_panel *self, const vxc_grid *box, int stride, vxc_report *report) {
    const vxc_variant cut = {.box = box, .middle_slice = !box, .sketch = true, .stride = stride};
    return vary(self, cut, report);
}

static bool are_alike(const vxc_dataset *a, const vxc_dataset *b) {
    bool alike = a->scans == b->scans && a->scan.views->rows == b->scan.views->rows &&
                 a->scan.views->columns == b->scan.views->columns;
    for (int i = 0; alike && i < a->scans; i++)
        alike = are_alike(a->members[i], b->members[i]);
    return alike;
}

vxc_status vxc_panel_calibrate(vxc_panel *self, const vxc_panel *like, bool skips_stages,
                               const vxc_run *run, vxc_report *report) {
    if (like && !are_alike(self->dataset, like->dataset))
        return vxc_refuse(report, "the views changed size while they were being read");
    VXC_TRY(vxc_stack_measure(&self->calibration, &self->job, like ? like->calibration : NULL,
                              skips_stages, run, report));
    self->job = vxc_job_of(self->dataset, self->calibration, NULL);
    return vxc_stack_publish(&self->job, report);
}

vxc_status vxc_panel_run(float *voxels, size_t count, const vxc_panel *self, const vxc_run *run,
                         vxc_report *report) {
    const vxc_grid *grid = self->job.grid;
    vxc_plan *plan;
    VXC_TRY(vxc_plan_make(&plan, &self->job, report));
    const vxc_array volume =
        vxc_array_3d(voxels, VXC_FLOAT32, grid->size[VXC_Z], grid->size[VXC_Y], grid->size[VXC_X]);
    vxc_status status = count * sizeof(float) == vxc_volume_bytes(grid)
                            ? vxc_plan_fill(plan, NULL, &volume, run, report)
                            : vxc_refuse(report, "the volume changed size while it was surveyed");
    vxc_plan_destroy(plan);
    return status;
}
