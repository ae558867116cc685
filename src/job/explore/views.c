/* An explorer's views and sinograms, as stored and as corrected. */
#include <stdlib.h>

#include "job/explore/explorer.h"
#include "job/stack/members.h"

enum { LONGEST_SIDE = 2048 };

typedef struct {
    vxc_image_kind kind;
    int index;
    vxc_array *values;
    const vxc_run *run;
    vxc_report *report;
} order;

static vxc_status pick(const order *wanted, const vxc_source *views) {
    bool is_view = wanted->kind == VXC_IMAGE_VIEW;
    int height = is_view ? views->rows : views->views, down = is_view ? VXC_Y : VXC_Z;
    int step = VXC_DIVIDE_UP(VXC_MAX(views->columns, height), LONGEST_SIDE);
    vxc_sampling which = {.count = {VXC_DIVIDE_UP(views->columns, step), 1, 1},
                          .step = {step, step, step}};
    which.count[down] = VXC_DIVIDE_UP(height, step);
    which.first[is_view ? VXC_Z : VXC_Y] = wanted->index;
    VXC_TRY(
        vxc_picture_take(wanted->values, which.count[VXC_X], which.count[down], wanted->report));
    vxc_report_number(wanted->report, "preview-step", step, "derived");
    return vxc_pick_values(wanted->values->data, views, &which, wanted->run, wanted->report);
}

static vxc_status pick_corrected(order wanted, const vxc_job *job) {
    int bin = job->settings->problem.bin;
    vxc_range rows = {0, job->views->rows / bin};
    if (wanted.kind == VXC_IMAGE_SINOGRAM) {
        wanted.index = VXC_MIN(wanted.index / bin, rows.count - 1);
        rows = (vxc_range){wanted.index, 1};
    }
    vxc_pool *pool = NULL;
    vxc_source *views = NULL;
    VXC_TRY(vxc_pool_create(&pool, vxc_affordable_threads(job), wanted.report));
    const vxc_correcting from =
        vxc_correcting_of(job->calibration->frames, job->calibration, pool, vxc_trial_budget(job));
    vxc_status status = vxc_corrected_open(&views, &from, rows, wanted.run, wanted.report);
    if (status == VXC_OK)
        status = pick(&wanted, views);
    vxc_source_destroy(views);
    vxc_pool_destroy(pool);
    return status;
}

static vxc_status estimate_stages(vxc_explorer *self, const vxc_run *run, vxc_report *report) {
    if (self->corrected.calibration)
        return VXC_OK;
    const vxc_boxes boxes = vxc_boxes_of(self);
    vxc_status status = vxc_boxes_open(&self->corrected, &boxes, &self->box,
                                       (vxc_coarseness){1, 1, true}, run, report);
    if (status != VXC_OK)
        vxc_panel_free(&self->corrected);
    return status;
}

static vxc_job first_scan(vxc_sharing *sharing, const vxc_panel *panel) {
    return panel->dataset->scans ? vxc_member_job(sharing, &panel->job, 0) : panel->job;
}

vxc_status vxc_report_view_numbers(const vxc_explorer *self, vxc_report *report) {
    vxc_sharing sharing;
    const vxc_acquisition *scan = &first_scan(&sharing, &self->whole).dataset->scan;
    int count = scan->views->views;
    double *numbers = malloc((size_t)count * sizeof *numbers);
    if (!numbers)
        return vxc_no_memory(report);
    for (int view = 0; view < count; view++)
        numbers[view] = scan->numbers[view];
    vxc_report_put(report,
                   (vxc_value){"view-numbers", NULL, "derived", VXC_VALUE_NUMBERS, count, numbers});
    free(numbers);
    return VXC_OK;
}

vxc_status vxc_explorer_image(vxc_explorer *self, vxc_image_kind kind, int32_t index, int corrected,
                              vxc_array *values, const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    *values = (vxc_array){0};
    VXC_TRY(vxc_require_scan(self, report));
    vxc_sharing sharing;
    vxc_job job = first_scan(&sharing, &self->whole);
    int count = kind == VXC_IMAGE_VIEW ? job.views->views : job.views->rows;
    if (index < 0 || index >= count)
        return vxc_refuse(report, "there is no %s %d; give one from 0 to %d",
                          kind == VXC_IMAGE_VIEW ? "view" : "row", index, count - 1);
    if (corrected) {
        VXC_TRY(estimate_stages(self, run, report));
        job = first_scan(&sharing, &self->corrected);
    }
    const order wanted = {kind, index, values, run, report};
    vxc_status status = corrected ? pick_corrected(wanted, &job) : pick(&wanted, job.views);
    if (status != VXC_OK)
        vxc_array_free(values);
    return status;
}
