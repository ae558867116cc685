/* A scan: a job's values, as they are made. */
#include <stdlib.h>

#include "job/run/plan.h"
#include "job/run/record.h"
#include "job/stack/stack.h"

struct vxc_scan {
    vxc_dataset *dataset;
    vxc_calibration *calibration; /* NULL until the scan is surveyed */
    vxc_sharing sharing;
    vxc_job job; /* of those three */
    char picture[VXC_PATH_SIZE];
};

/* Passes on the status of a step that has made one of the values. */
static vxc_status advance(vxc_scan *scan, vxc_status status) {
    if (status == VXC_OK)
        scan->job = vxc_job_of(scan->dataset, scan->calibration, &scan->sharing);
    return status;
}

vxc_status vxc_scan_open_stack(vxc_scan **scan, const vxc_input *inputs, size_t count,
                               const vxc_options *options, vxc_report *report) {
    vxc_report_begin(report);
    *scan = calloc(1, sizeof **scan);
    vxc_status status = *scan ? vxc_stack_open(&(*scan)->dataset, inputs, count, options, report)
                              : vxc_no_memory(report);
    if (status != VXC_OK) {
        free(*scan);
        *scan = NULL;
    }
    return advance(*scan, status);
}

vxc_status vxc_scan_open(vxc_scan **scan, const char *input, const vxc_options *options,
                         vxc_report *report) {
    return vxc_scan_open_stack(scan, &(vxc_input){input ? input : ""}, 1, options, report);
}

vxc_status vxc_scan_wrap(vxc_scan **scan, const vxc_array *views, const vxc_options *options,
                         vxc_report *report) {
    return vxc_scan_open_stack(scan, &(vxc_input){.views = views}, 1, options, report);
}

void vxc_scan_destroy(vxc_scan *scan) {
    if (!scan)
        return;
    vxc_calibration_destroy(scan->calibration);
    vxc_dataset_destroy(scan->dataset);
    free(scan);
}

void vxc_scan_volume_shape(const vxc_scan *scan, int64_t shape[3]) {
    vxc_volume_shape(scan->job.settings, shape);
}

vxc_status vxc_scan_describe(const vxc_scan *scan, vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_stack_check(&scan->job, report));
    return scan->job.views ? vxc_plan_describe(&scan->job, report) : VXC_OK;
}

vxc_status vxc_scan_write_ini(const vxc_scan *scan, const char *path, vxc_report *report) {
    vxc_report_begin(report);
    return vxc_dataset_write_ini(scan->dataset, scan->job.settings, path, report);
}

vxc_status vxc_scan_check_output(vxc_scan *scan, const char *output, vxc_report *report) {
    vxc_report_begin(report);
    vxc_report *earlier = NULL;
    vxc_status status = vxc_check_volume(&earlier, &scan->job, output, report);
    if (status == VXC_OK && earlier && !scan->calibration)
        status =
            advance(scan, vxc_stack_vary(&scan->dataset, (vxc_variant){.record = earlier}, report));
    scan->sharing.joins = earlier != NULL;
    vxc_report_destroy(earlier);
    VXC_TRY(status);
    const vxc_page page = {.job = &scan->job, .volume = output, .replaces = scan->sharing.joins};
    VXC_TRY(vxc_page_check(&page, report));
    VXC_TRY(vxc_dot_write(&scan->job, NULL, report));
    scan->sharing.joins |= vxc_part_of(&scan->job).count > 0;
    return vxc_plan_check_memory(&scan->job, report);
}

vxc_status vxc_scan_identify(const vxc_scan *scan, vxc_report *identity, vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_dataset_require_views(scan->dataset, report));
    vxc_report *made = NULL;
    vxc_status status = vxc_identity_make(&made, &scan->job, report);
    if (status == VXC_OK && !made)
        status = vxc_refuse(report, "a scan has an identity only if all its images are in files");
    if (status == VXC_OK)
        vxc_report_add_values(identity, made);
    vxc_report_destroy(made);
    return status == VXC_OK ? vxc_check_whole(identity, report) : status;
}

vxc_status vxc_scan_draw_sections(vxc_scan *scan, const char *path, vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_dataset_keep_apart(scan->dataset, path, report));
    VXC_TRY(vxc_sheet_write(&(vxc_output){path, true, &scan->dataset->inputs}, NULL, report));
    scan->sharing.picture = vxc_format(scan->picture, sizeof scan->picture, "%s", path);
    return VXC_OK;
}

vxc_status vxc_scan_survey(vxc_scan *scan, const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    if (scan->calibration)
        VXC_TRY(vxc_await_images(&scan->dataset->scan, run, report));
    else
        VXC_TRY(advance(
            scan, vxc_stack_measure(&scan->calibration, &scan->job, NULL, false, run, report)));
    return vxc_stack_publish(&scan->job, report);
}

vxc_status vxc_scan_inspect(vxc_scan *scan, const vxc_run *run, vxc_report *report) {
    VXC_TRY(vxc_scan_survey(scan, run, report));
    return vxc_stack_inspect(&scan->job, run, report);
}

vxc_status vxc_scan_calibrate(vxc_scan *scan, const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    return vxc_stack_calibrate(&scan->job, NULL, run, report);
}

vxc_status vxc_scan_calibrate_to_ini(vxc_scan *scan, const char *path, const vxc_run *run,
                                     vxc_report *report) {
    vxc_report_begin(report);
    return vxc_stack_calibrate(&scan->job, path ? path : "", run, report);
}

vxc_status vxc_scan_export_survey(const vxc_scan *scan, void *bytes, size_t *size,
                                  vxc_report *report) {
    vxc_report_begin(report);
    if (!scan->calibration)
        return vxc_refuse(report, "the scan has no survey to export; call vxc_scan_survey first");
    return vxc_stack_export(&scan->job, bytes, size, report);
}

vxc_status vxc_scan_import_survey(vxc_scan *scan, const void *bytes, size_t size,
                                  vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_dataset_require_views(scan->dataset, report));
    if (scan->calibration)
        return vxc_refuse(report, "the scan has been surveyed already; open it again");
    return advance(scan, vxc_stack_import(&scan->calibration, scan->dataset, bytes, size, report));
}

vxc_status vxc_scan_take_part(vxc_scan *scan, const vxc_part *part, vxc_report *report) {
    vxc_report_begin(report);
    if (!part || part->index < 0 || part->index >= part->count || part->local_index < 0 ||
        part->local_index >= part->local_count || part->threads < 0)
        return vxc_refuse(report, "a part needs indices from 0 to below their counts, and 0 or "
                                  "more threads");
    if (part->count > VXC_MAX_PARTS)
        return vxc_refuse(report, "%d parts are too many; the limit is %d", part->count,
                          VXC_MAX_PARTS);
    scan->sharing.part = *part;
    return VXC_OK;
}

vxc_status vxc_plan_create(vxc_plan **plan, vxc_scan *scan, const vxc_run *run,
                           vxc_report *report) {
    *plan = NULL;
    VXC_TRY(vxc_scan_survey(scan, run, report));
    return vxc_plan_make(plan, &scan->job, report);
}
