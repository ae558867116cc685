/* Checking and claiming a file or a folder for the volume, alone or as one of several parts. */
#include "job/run/plan.h"

#include <stdlib.h>
#include <string.h>

#include "device/slabs.h"
#include "job/run/record.h"

static vxc_partial_job output_for(const vxc_job *job, const char *output, const vxc_report *record,
                                  const vxc_report *identity) {
    const vxc_options *options = job->options;
    const vxc_part part = vxc_part_of(job);
    const vxc_slab share =
        vxc_share(job->grid->size[VXC_Z], VXC_NO_FOLD, part.index, VXC_MAX(part.count, 1));
    bool shared = part.count;
    return (vxc_partial_job){
        {output ? output : "", vxc_integer(options, OPT_FORCE), &job->dataset->inputs},
        vxc_output_header(job->settings, job->grid, record),
        identity,
        shared || vxc_integer(options, OPT_RESUME),
        shared,
        .idle = !vxc_slab_slices(&share),
        .views = job->dataset->view_files};
}

static void change_default(vxc_options *options, vxc_option_id id, int choice) {
    const vxc_setting setting = {VXC_LEVEL_DEFAULT, "default for the output", .for_output = true,
                                 .numbers = {choice}};
    if (options->at[id].for_output)
        vxc_options_clear(options, id);
    if (choice && !vxc_stated(options, id))
        vxc_options_put(options, id, &setting);
}

void vxc_options_suit_output(vxc_options *options, const char *output) {
    const vxc_file_format *format = output ? vxc_format_of(output, VXC_USE_VOLUME) : NULL;
    vxc_type type = format && format->usual_type ? format->usual_type : VXC_FLOAT32;
    if (!options)
        return;
    change_default(options, OPT_OUTPUT_TYPE,
                   vxc_choice_index(OPT_OUTPUT_TYPE, vxc_type_name(type)));
    change_default(options, OPT_COMPRESSION, format ? (int)format->usual_compression : 0);
}

vxc_status vxc_check_volume(vxc_report **earlier, const vxc_job *job, const char *output,
                            vxc_report *report) {
    VXC_TRY(vxc_dataset_require_views(job->dataset, report));
    VXC_TRY(vxc_dataset_keep_apart(job->dataset, output, report));
    VXC_TRY(vxc_page_check(&(vxc_page){.job = job, .volume = output, .replaces = true}, report));
    vxc_report *identity = NULL;
    vxc_status status = vxc_identity_make(&identity, job, report);
    const vxc_partial_job task = output_for(job, output, NULL, identity);
    if (status == VXC_OK)
        status = vxc_partial_check(earlier, &task, report);
    vxc_report_destroy(identity);
    return status;
}

vxc_status vxc_output_discard(const char *output, vxc_report *report) {
    vxc_report_begin(report);
    return vxc_partial_discard(output, report);
}

static vxc_status take_output(vxc_plan *plan, const char *output, vxc_report *report) {
    const vxc_job *job = &plan->job;
    vxc_claim *claim = &plan->claim;
    int slices = job->grid->size[VXC_Z];
    claim->path = strdup(output ? output : "");
    claim->wanted = calloc((size_t)slices, sizeof *claim->wanted);
    claim->share = calloc((size_t)slices, sizeof *claim->share);
    if (!claim->path || !claim->wanted || !claim->share)
        return vxc_no_memory(report);
    VXC_TRY(vxc_identity_make(&claim->identity, job, report));
    vxc_partial_job task = output_for(job, claim->path, plan->record, claim->identity);
    task.output.pool = vxc_scheduler_threads(plan->scheduler)->workers;
    task.output.run = &claim->run;
    task.output.memory = vxc_host_room(&plan->recipe.budget, 0);
    task.fold = plan->fold;
    VXC_TRY(vxc_partial_open(&claim->partial, &task, report));

    vxc_part part = vxc_part_of(job);
    vxc_slab share =
        vxc_share(slices, vxc_partial_fold(claim->partial), part.index, VXC_MAX(part.count, 1));
    VXC_TRY(vxc_partial_claim(claim->partial, &share, claim->wanted, report));
    for (const vxc_range *run = share.runs; run < share.runs + 2; run++)
        memset(claim->share + run->first, true, (size_t)run->count);
    int kept = vxc_slab_slices(&share);
    if (part.count)
        vxc_report_number(report, "part-slices", kept, "counted");
    for (int slice = 0; slice < slices; slice++)
        kept -= claim->wanted[slice];
    vxc_report_number(report, "resumed-slices", kept, "counted");
    return VXC_OK;
}

vxc_status vxc_plan_claim(vxc_plan *plan, const char *output, vxc_report *report) {
    vxc_report_begin(report);
    if (plan->claim.path && output && strcmp(plan->claim.path, output) == 0)
        return VXC_OK;
    vxc_claim_release(&plan->claim);
    vxc_status status = take_output(plan, output, report);
    if (status != VXC_OK)
        vxc_claim_release(&plan->claim);
    return status;
}

vxc_status vxc_plan_write(vxc_plan *plan, const char *output, const vxc_run *run,
                          vxc_report *report) {
    VXC_TRY(vxc_plan_claim(plan, output, report));
    plan->claim.run =
        (vxc_run){sizeof(vxc_run), VXC_RUN_MEMBER(run, progress), VXC_RUN_MEMBER(run, user)};
    return vxc_plan_fill(plan, NULL, NULL, run, report);
}
