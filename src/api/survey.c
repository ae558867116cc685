/* Turning every `auto` of a scan into numbers and tables, once. */
#include "api/corrections.h"
#include "base/system.h"
#include "survey/levels.h"
#include "survey/range.h"

static vxc_status measure_levels(vxc_scan *scan, const vxc_crew *crew, const vxc_run *run,
                                 vxc_report *report) {
    vxc_levels_free(&scan->levels);
    scan->levels = (vxc_levels){.uniform_gain = 1};
    if (!scan->counts)
        return VXC_OK;
    double white = vxc_number(scan->options, OPT_WHITE_LEVEL);
    if (scan->options->at[OPT_WHITE_LEVEL].is_auto) {
        VXC_TRY(vxc_measure_white(&white, scan->views, crew->readers, report));
        vxc_options_derive(scan->options, OPT_WHITE_LEVEL, "measured", &white);
    }
    VXC_TRY(
        vxc_levels_make(&scan->levels, scan->views, scan->flats, scan->darks, white, run, report));
    return vxc_levels_check(&scan->levels, &scan->design, scan->views, report);
}

static vxc_status measure_range(vxc_scan *scan, const vxc_crew *crew, const vxc_run *run,
                                vxc_report *report) {
    if (!scan->options->at[OPT_OUTPUT_RANGE].is_auto)
        return VXC_OK;
    const vxc_coarse_survey coarse = vxc_scan_coarse_survey(scan, crew);
    double ends[2];
    VXC_TRY(vxc_measure_range(ends, &coarse, run, report));
    vxc_values_cover(&scan->values, ends);
    return VXC_OK;
}

static vxc_status measure(vxc_scan *scan, const vxc_run *run, vxc_report *report) {
    double start = vxc_now();
    vxc_crew crew;
    vxc_status status = vxc_crew_create(&crew, scan->tuning.threads, report);
    if (status == VXC_OK)
        status = measure_levels(scan, &crew, run, report);
    if (status == VXC_OK)
        status = vxc_scan_measure_corrections(scan, &crew, run, report);
    if (status == VXC_OK)
        status = measure_range(scan, &crew, run, report);
    vxc_crew_destroy(&crew);
    scan->surveyed = status == VXC_OK;
    vxc_report_time(report, "survey", vxc_now() - start);
    return status;
}

vxc_status vxc_scan_survey(vxc_scan *scan, const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_scan_require_views(scan, report));
    if (!scan->surveyed)
        VXC_TRY(measure(scan, run, report));
    vxc_options_publish(scan->options, VXC_FOR_RECONSTRUCT, report);
    vxc_values_publish(&scan->values, scan->options, report);
    return vxc_check_strict(vxc_integer(scan->options, OPT_STRICT), report);
}
