/* From a job to all that its method is told, and to the report of its plan. */
#include "job/run/plan.h"

#include "correct/on_device.h"
#include "job/run/record.h"

static vxc_cap cap_of(const vxc_options *options, vxc_option_id id) {
    vxc_cap cap = {.stated = vxc_stated(options, id) ? vxc_number(options, id) : INFINITY,
                   .name = vxc_name(id)};
    vxc_format(cap.text, sizeof cap.text, "%s%s", vxc_setting_text((char[64]){0}, 64, options, id),
               VXC_WHERE(options, id));
    return cap;
}

static vxc_first_pass first_pass(const void *context, vxc_range rows) {
    const vxc_job *job = context;
    vxc_corrected_bytes needs = vxc_corrected_needs(&job->settings->corrections, job->views, rows);
    return (vxc_first_pass){.least = needs.least_budget, .full = needs.full_budget};
}

static vxc_need holding(const void *context, const vxc_range runs[2], const vxc_tuning *tuning) {
    const vxc_job *job = context;
    return vxc_device_corrections_need(&job->settings->corrections, job->views, runs, tuning);
}

vxc_status vxc_recipe_make(vxc_reconstruction *recipe, const vxc_job *job,
                           const vxc_backend *backend, vxc_report *report) {
    const vxc_options *options = job->options;
    static const vxc_flat_field unknown = {0};
    const vxc_flat_field *flat_field = job->calibration ? &job->calibration->flat_field : &unknown;
    bool corrects = vxc_corrects(&job->settings->corrections);
    *recipe = (vxc_reconstruction){.choice = job->settings->choice,
                                   .box = job->settings->problem.grid,
                                   .scratch = options->at[OPT_SCRATCH].path};
    int corner[3];
    vxc_volume_corner(job->settings, corner);
    for (int axis = 0; axis < 3 && !job->settings->box.size[VXC_X]; axis++) {
        recipe->box.first[axis] -= corner[axis];
        recipe->box.size[axis] = (int)options->at[OPT_SIZE].numbers[axis];
    }
    vxc_budget *budget = &recipe->budget;
    *budget = (vxc_budget){.work = {.design = vxc_fed_design(job->settings),
                                    .flat_field = corrects ? &vxc_no_flat_field : flat_field,
                                    .backend = backend,
                                    .tuning = job->settings->tuning},
                           .host = cap_of(options, OPT_MEMORY),
                           .device = cap_of(options, OPT_GPU_MEMORY),
                           .slice_bytes = vxc_stored_slice_bytes(job),
                           .first_pass = first_pass,
                           .context = job,
                           .tilt_is_unknown = options->at[OPT_TILT].is_auto};
    budget->host.bytes = vxc_host_cap(job, 0);
    const vxc_device_request devices = {.list = options->at[OPT_DEVICES].list,
                                        .count = (int)options->at[OPT_DEVICES].list_count,
                                        .all = vxc_stated(options, OPT_DEVICES) ||
                                               job->sharing->part.count,
                                        .where = VXC_WHERE(options, OPT_DEVICES),
                                        .part = job->sharing->part};
    VXC_TRY(vxc_budget_devices(budget, &devices, report));
    vxc_work *work = &budget->work;
    recipe->threads = vxc_affordable_threads(job);
    work->tuning.threads = VXC_DIVIDE_UP(recipe->threads, VXC_MAX(work->workers, 1));
    budget->fixed = vxc_fixed_bytes(job, work->workers * work->tuning.threads);
    return VXC_OK;
}

void vxc_publish_fdk(const vxc_job *job, const vxc_fdk *fdk, vxc_report *report) {
    vxc_publish_choice(job, OPT_INSTRUCTION_SET, (int)fdk->tuning.isa, report);
    vxc_publish_choice(job, OPT_EXECUTOR, (int)fdk->tuning.executor, report);
    vxc_publish_choice(job, OPT_LANES, fdk->tuning.lanes, report);
    vxc_publish_choice(job, OPT_BATCH, fdk->tuning.batch, report);
}

void vxc_publish_need(vxc_need need, vxc_report *report) {
    vxc_report_number(report, "host-memory", (double)need.host, "derived");
    vxc_report_number(report, "device-memory", (double)need.device, "derived");
}

static void publish_workers(const vxc_job *job, const vxc_reconstruction *recipe,
                            const char *device, vxc_report *report) {
    const vxc_budget *budget = &recipe->budget;
    vxc_publish_choice(job, OPT_THREADS, recipe->threads, report);
    if (isinf(budget->host.stated))
        vxc_report_number(report, budget->host.name, (double)budget->host.bytes, "derived");
    if (isinf(budget->device.stated) && budget->work.backend->memory != VXC_MEMORY_HOST)
        vxc_report_number(report, budget->device.name, (double)budget->device.bytes, "derived");
    double devices[VXC_MAX_DEVICES];
    for (int i = 0; i < budget->work.workers; i++)
        devices[i] = budget->work.devices[i];
    if (!job->options->at[OPT_DEVICES].list || job->sharing->part.count)
        vxc_report_put(report, (vxc_value){vxc_name(OPT_DEVICES), NULL, "derived",
                                           VXC_VALUE_NUMBERS, budget->work.workers, devices});
    vxc_report_text(report, "device", device, "derived");
}

static vxc_status publish_devices(const vxc_job *job, const vxc_reconstruction *recipe,
                                  vxc_report *report) {
    const vxc_work *work = &recipe->budget.work;
    vxc_device_entry entries[VXC_MAX_DEVICES];
    VXC_TRY(work->backend->list(work->backend, entries, VXC_MAX_DEVICES, &(int){0}, report));
    publish_workers(job, recipe, entries[work->tuning.device].name, report);
    return VXC_OK;
}

static void publish_slabs(const vxc_job *job, const vxc_reconstruction *recipe,
                          const vxc_partition *partition, vxc_report *report) {
    vxc_publish_fdk(job, &partition->choices, report);
    publish_workers(job, recipe, partition->choices.device, report);
    vxc_report_number(report, "slabs", partition->count, "derived");
    vxc_report_number(report, vxc_name(OPT_SLAB_SLICES), partition->thickest, "derived");
    vxc_report_number(report, "rows-read", (double)partition->rows, "derived");
    if (vxc_corrects(&job->settings->corrections))
        vxc_report_text(report, "corrected-on", partition->holds ? "device" : "host", "derived");
    if (partition->choices.way)
        vxc_report_text(report, "summed-by", partition->choices.way, "derived");
    vxc_report_number(report, "batches", (double)partition->batches, "derived");
}

vxc_status vxc_allot(vxc_allotment *run, const vxc_job *job, vxc_reconstruction recipe,
                     const bool *wanted, vxc_destination destination, vxc_report *report) {
    vxc_work *work = &recipe.budget.work;
    bool iterates = vxc_iterates(job->settings);
    *run = (vxc_allotment){0};
    if (job->dataset->scans)
        return vxc_stack_allot(run, job, &recipe, wanted, destination, report);
    if (iterates && vxc_stated(job->options, OPT_DOT))
        return vxc_refuse(report, "`dot` is only for `method fdk`; remove it, or the method");
    work->wanted = wanted;
    work->in_place = destination == VXC_TO_FLOATS;
    work->to_disk = destination == VXC_TO_DISK;
    if (!iterates && work->backend->memory != VXC_MEMORY_HOST &&
        vxc_device_can_correct(&job->settings->corrections))
        work->holding = (vxc_holding_need){holding, job};
    recipe.budget.passing = vxc_passing_bytes(job, recipe.threads, work->to_disk || iterates);
    if (recipe.budget.passing && recipe.budget.passing == vxc_aligning_bytes(job, recipe.threads))
        recipe.budget.thrift = vxc_name(OPT_ALIGN_WIDTH);
    VXC_TRY(recipe.choice.method->allot(run, &recipe, report));
    if (iterates)
        VXC_TRY(publish_devices(job, &recipe, report));
    else
        publish_slabs(job, &recipe, &run->partition, report);
    vxc_publish_need(run->need, report);
    return VXC_OK;
}
