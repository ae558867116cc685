/* Running a plan on the caller's arrays, or its transpose, which is a reconstruction's gradient. */
#include "job/run/plan.h"

#include "os/system.h"

static vxc_status check_alike(const vxc_source *other, const vxc_source *own, vxc_report *report) {
    if (other->views == own->views && other->rows == own->rows && other->columns == own->columns &&
        vxc_pixel_type(other->stored) == vxc_pixel_type(own->stored))
        return VXC_OK;
    return vxc_refuse(report,
                      "the plan is for %d %s views of %d x %d pixels, not %d %s views of %d x %d; "
                      "make another plan",
                      own->views, vxc_type_name(own->stored), own->columns, own->rows, other->views,
                      vxc_type_name(other->stored), other->columns, other->rows);
}

vxc_status vxc_plan_execute(vxc_plan *plan, const vxc_array *views, const vxc_array *volume,
                            const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    const vxc_job *job = &plan->job;
    int64_t shape[3];
    vxc_volume_shape(job->settings, shape);
    VXC_TRY(vxc_array_check_anywhere(volume, "volume", report));
    if (volume->type != job->settings->values.type)
        return vxc_refuse(report,
                          "volume: the array is %s, but output-type is %s; make them the same",
                          vxc_type_name(volume->type), vxc_type_name(job->settings->values.type));
    if (volume->memory != VXC_MEMORY_HOST && volume->type != VXC_FLOAT32)
        return vxc_refuse(report, "volume: on a device it must be float32; remove output-type");
    VXC_TRY(vxc_array_require_anywhere(volume, "volume", volume->type, shape, report));
    VXC_TRY(vxc_plan_admit(plan, "volume", volume->memory, volume->device, run, report));
    if (!views)
        return vxc_plan_fill(plan, NULL, volume, run, report);
    if (job->dataset->scans)
        return vxc_refuse(report,
                          "a plan of stacked scans takes no other views; make another plan");
    const vxc_acquisition *scan = &job->dataset->scan;
    vxc_source *other = NULL, *used = NULL;
    vxc_status status = vxc_wrap_images(&other, views, "views", scan->orientation, report);
    if (status == VXC_OK)
        status = check_alike(other, scan->stored, report);
    if (status == VXC_OK)
        status = vxc_source_select(&used, other, scan->numbers, scan->views->views, report);
    if (status == VXC_OK)
        status = vxc_plan_admit(plan, "views", views->memory, views->device, run, report);
    if (status == VXC_OK)
        status = vxc_plan_fill(plan, used, volume, run, report);
    vxc_source_destroy(used);
    vxc_source_destroy(other);
    return status;
}

static vxc_status check_linear(const vxc_job *job, vxc_report *report) {
    const struct {
        bool met;
        const char *need;
    } needs[] = {
        {!job->dataset->scans, "one scan"},
        {!vxc_iterates(job->settings), "`method fdk`"},
        {!job->dataset->scan.counts, "`input-kind attenuation`"},
        {job->settings->problem.exact, "`precision exact`"},
        {job->settings->values.type == VXC_FLOAT32, "`output-type float32`"},
        {vxc_values_are_plain(&job->settings->values), "no `value-map`"},
        {!vxc_corrects(&job->settings->corrections), "no corrections"},
        {job->views->views == job->dataset->scan.stored_views, "no `use-views` or `skip-views`"}};
    for (int i = 0; i < VXC_COUNT(needs); i++)
        if (!needs[i].met)
            return vxc_refuse(report, "the adjoint needs a plan with %s; make one", needs[i].need);
    return VXC_OK;
}

/* Gives the shape of the views before they are oriented, and where that puts their pixels. */
static vxc_pixel_map stored_form(int64_t shape[3], const vxc_job *job) {
    const vxc_source *views = job->views;
    vxc_orientation orientation = job->dataset->scan.orientation;
    shape[0] = views->views;
    shape[1] = orientation.turns % 2 ? views->columns : views->rows;
    shape[2] = orientation.turns % 2 ? views->rows : views->columns;
    return vxc_orientation_map(orientation, (int)shape[1], (int)shape[2]);
}

/* The plan's own buffers stay, unless they could break a cap or leave too little. */
static vxc_status find_room(uint64_t *bytes, vxc_plan *plan, vxc_report *report) {
    const vxc_budget *budget = &plan->recipe.budget;
    VXC_TRY(vxc_device_room(bytes, budget->work.backend, budget->work.devices[0], 1, report));
    if (isfinite(budget->device.stated) || isfinite(budget->host.stated) ||
        *bytes < plan->choices.device_bytes) {
        vxc_scheduler_release(plan->scheduler);
        *bytes = VXC_MIN(budget->device.bytes, *bytes + plan->choices.device_bytes);
    }
    return VXC_OK;
}

vxc_status vxc_plan_adjoint(vxc_plan *plan, const vxc_array *volume, const vxc_array *views,
                            const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    const vxc_job *job = &plan->job;
    VXC_TRY(check_linear(job, report));
    int64_t shape[3];
    vxc_volume_shape(job->settings, shape);
    VXC_TRY(vxc_array_require_anywhere(volume, "volume", VXC_FLOAT32, shape, report));
    const vxc_pixel_map map = stored_form(shape, job);
    VXC_TRY(vxc_array_require_anywhere(views, "views", VXC_FLOAT32, shape, report));
    VXC_TRY(vxc_plan_admit(plan, "volume", volume->memory, volume->device, run, report));
    VXC_TRY(vxc_plan_admit(plan, "views", views->memory, views->device, run, report));
    vxc_call call = {.run = run,
                     .report = report,
                     .views = {.map = map, .memory = views->memory},
                     .volume.memory = volume->memory};
    VXC_TRY(find_room(&call.device_bytes, plan, report));
    const vxc_work *work = &plan->recipe.budget.work;
    double start = vxc_now();
    vxc_fdk *fdk;
    vxc_status status = vxc_fdk_open(&fdk, work->backend, &work->design, &work->tuning,
                                     vxc_scheduler_threads(plan->scheduler)->workers, report);
    if (status == VXC_OK) {
        fdk->op.methods->begin(&fdk->op, &call);
        vxc_forward(&fdk->op, volume->data, views->data);
        status = fdk->op.methods->end(&fdk->op, true);
    }
    vxc_fdk_destroy(fdk);
    VXC_TRY(status);
    vxc_report_time(report, "compute", vxc_now() - start);
    return VXC_OK;
}
