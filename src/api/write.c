/* Reconstructing into a file or a folder, alone or as one of several parts. */
#include <stdlib.h>
#include <string.h>

#include "api/footprint.h"
#include "api/identity.h"
#include "api/plan.h"
#include "api/record.h"
#include "base/system.h"
#include "plan/slabs.h"

static vxc_partial_job job_for(const vxc_scan *scan, const char *output, const vxc_report *record,
                               const vxc_report *identity) {
    const vxc_options *options = scan->options;
    bool shared = vxc_stated(options, OPT_PART);
    return (vxc_partial_job){{output ? output : "", vxc_integer(options, OPT_FORCE), &scan->inputs},
                             vxc_header_of(&scan->job.grid, scan->values.type, record),
                             identity,
                             shared || vxc_integer(options, OPT_RESUME),
                             shared};
}

vxc_status vxc_scan_check_output(vxc_scan *scan, const char *output, vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_scan_require_views(scan, report));
    VXC_TRY(vxc_scan_keep_apart(scan, output, report));
    VXC_TRY(vxc_page_check(&(vxc_page){scan, NULL, output, true}, report));
    vxc_report *identity = NULL, *earlier = NULL;
    vxc_status status = vxc_identity_make(&identity, scan, report);
    const vxc_partial_job job = job_for(scan, output, NULL, identity);
    if (status == VXC_OK)
        status = vxc_partial_check(&earlier, &job, report);
    if (status == VXC_OK && earlier && !scan->surveyed)
        status = vxc_scan_adopt(scan, earlier, report);
    scan->joins = earlier != NULL;
    vxc_report_destroy(identity);
    vxc_report_destroy(earlier);
    VXC_TRY(status);
    VXC_TRY(vxc_page_check(&(vxc_page){scan, NULL, output, scan->joins}, report));
    VXC_TRY(vxc_scan_draw(scan, NULL, report));
    scan->joins |= job.shared;
    return vxc_scan_check_memory(scan, report);
}

vxc_status vxc_scan_take_part(vxc_scan *scan, const vxc_part *part, vxc_report *report) {
    vxc_report_begin(report);
    if (!part || part->index < 0 || part->index >= part->count || part->local_index < 0 ||
        part->local_index >= part->local_count || part->threads < 0)
        return vxc_refuse(report, "a part needs indices from 0 to below their counts, and 0 or "
                                  "more threads");
    VXC_TRY(vxc_options_set_numbers(scan->options, vxc_name(OPT_PART),
                                    (double[]){part->index + 1, part->count}, 2, report));
    scan->part = *part;
    if (scan->threads_are_auto && part->threads)
        scan->tuning.threads = VXC_MIN(scan->tuning.threads, part->threads);
    return VXC_OK;
}

vxc_status vxc_output_discard(const char *output, vxc_report *report) {
    vxc_report_begin(report);
    return vxc_partial_discard(output, report);
}

int vxc_claim_release(vxc_claim *claim) {
    int finished = vxc_partial_close(claim->partial);
    vxc_report_destroy(claim->identity);
    free(claim->path);
    free(claim->wanted);
    *claim = (vxc_claim){0};
    return finished;
}

static vxc_status take_output(vxc_plan *plan, const char *output, vxc_report *report) {
    const vxc_scan *scan = plan->scan;
    vxc_claim *claim = &plan->claim;
    int slices = scan->job.grid.size[VXC_Z];
    claim->path = strdup(output ? output : "");
    claim->wanted = calloc((size_t)slices, sizeof *claim->wanted);
    if (!claim->path || !claim->wanted)
        return vxc_no_memory(report);
    VXC_TRY(vxc_identity_make(&claim->identity, scan, report));
    vxc_partial_job job = job_for(scan, claim->path, plan->record, claim->identity);
    job.output.pool = vxc_team_crew(plan->team)->workers;
    job.output.run = &claim->run;
    job.output.memory = plan->budget.host - plan->budget.fixed;
    job.fold = plan->fold;
    VXC_TRY(vxc_partial_open(&claim->partial, &job, report));

    const double *part = job.shared ? scan->options->at[OPT_PART].numbers : (const double[]){1, 1};
    vxc_slab share =
        vxc_share(slices, vxc_partial_fold(claim->partial), (int)part[0] - 1, (int)part[1]);
    VXC_TRY(vxc_partial_claim(claim->partial, &share, claim->wanted, report));
    int kept = vxc_slab_slices(&share);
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

static vxc_status write_slabs(vxc_plan *plan, const vxc_allotment *allotment, vxc_tap *tap,
                              const vxc_run *run, vxc_report *report) {
    const vxc_scan *scan = plan->scan;
    const vxc_spool_job job = {vxc_partial_sink(plan->claim.partial),
                               scan->job.grid.size[VXC_Z],
                               vxc_stored_slice_bytes(scan),
                               allotment->spool_slots,
                               vxc_partial_keep,
                               plan->claim.partial,
                               report};
    vxc_encoder encoder;
    vxc_pass pass = {allotment, scan->views, NULL, &encoder, tap};
    VXC_TRY(vxc_spool_start(&pass.spool, &job));
    pass.sink = vxc_encode_to_sink(&encoder, scan->values.type, vxc_values_line(&scan->values),
                                   vxc_spool_sink(pass.spool));
    vxc_status status = vxc_plan_run(plan, &pass, run, report);
    double start = vxc_now();
    vxc_status written = vxc_spool_stop(pass.spool);
    vxc_report_time(report, "write", vxc_now() - start);
    return status == VXC_OK ? written : status;
}

static vxc_status finish(vxc_plan *plan, vxc_report *report) {
    double start = vxc_now();
    int missing = 0;
    VXC_TRY(vxc_partial_finish(plan->claim.partial, &missing, report));
    vxc_report_number(report, "missing-slices", missing, "counted");
    vxc_report_time(report, "write", vxc_now() - start);
    return VXC_OK;
}

vxc_status vxc_plan_write(vxc_plan *plan, const char *output, const vxc_run *run,
                          vxc_report *report) {
    VXC_TRY(vxc_plan_claim(plan, output, report));
    plan->claim.run =
        (vxc_run){sizeof(vxc_run), VXC_RUN_MEMBER(run, progress), VXC_RUN_MEMBER(run, user)};
    vxc_page page = {plan->scan, plan->record, output, plan->drawn || plan->scan->joins};
    vxc_allotment allotment;
    vxc_status status =
        vxc_budget_allot(&allotment, &plan->budget, plan->claim.wanted, VXC_TO_DISK, report);
    if (status == VXC_OK)
        status = vxc_page_begin(&page, report);
    if (status == VXC_OK)
        status = write_slabs(plan, &allotment, page.tap, run, report);
    if (status == VXC_OK)
        status = finish(plan, report);
    vxc_partition_free(&allotment.partition);
    int finished = vxc_claim_release(&plan->claim);
    if (status != VXC_OK)
        vxc_report_number(report, "finished-slices", finished, "counted");
    return vxc_plan_conclude(plan, status, &page, plan->scan->views, report);
}
