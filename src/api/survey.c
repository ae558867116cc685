/* Turning every `auto` of a scan into numbers and tables, once. */
#include <malloc.h>

#include "api/corrections.h"
#include "api/footprint.h"
#include "api/resident.h"
#include "base/system.h"
#include "survey/levels.h"
#include "survey/range.h"

static vxc_status measure_levels(vxc_scan *scan, const vxc_crew *crew, const vxc_run *run,
                                 vxc_report *report) {
    if (scan->has_levels)
        return VXC_OK;
    vxc_levels_free(&scan->levels);
    scan->levels = (vxc_levels){.uniform_gain = 1};
    if (!scan->counts)
        return VXC_OK;
    double white = vxc_number(scan->options, OPT_WHITE_LEVEL);
    if (scan->options->at[OPT_WHITE_LEVEL].is_auto) {
        VXC_TRY(vxc_measure_white(&white, scan->views, crew->readers, report));
        vxc_options_derive(scan->options, OPT_WHITE_LEVEL, "measured", &white);
    }
    return vxc_levels_make(&scan->levels, scan->views, scan->flats, scan->darks, white, run,
                           report);
}

static vxc_status measure_axis(vxc_scan *scan, const vxc_crew *crew, const vxc_run *run,
                               vxc_report *report) {
    vxc_options *options = scan->options;
    const bool wanted[] = {options->at[OPT_CENTER].is_auto, options->at[OPT_TILT].is_auto};
    if (!vxc_scan_awaits_axis(scan))
        return scan->unsettled ? vxc_scan_settle_axis(scan, report) : VXC_OK;
    double values[2];
    VXC_TRY(vxc_scan_measure_axis(scan, values, wanted, crew->workers, run, report));
    if (wanted[0] && !scan->axis.found)
        vxc_warn(report, "center-assumed",
                 "the projections do not show the axis, so center is taken as %g; if edges are "
                 "doubled, give it",
                 values[0]);
    vxc_options_derive(options, OPT_CENTER, scan->axis.found ? "measured" : "assumed", &values[0]);
    vxc_options_derive(options, OPT_TILT, scan->axis.tilt_found ? "measured" : "assumed",
                       &values[1]);
    scan->unsettled = true;
    return vxc_scan_settle_axis(scan, report);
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
    vxc_status status = vxc_crew_create(&crew, vxc_affordable_threads(scan), report);
    if (status == VXC_OK)
        status = measure_levels(scan, &crew, run, report);
    if (status == VXC_OK)
        status = measure_axis(scan, &crew, run, report);
    if (status == VXC_OK && scan->counts)
        status = vxc_levels_check(&scan->levels, &scan->design, scan->views, report);
    if (status == VXC_OK)
        status = vxc_scan_measure_corrections(scan, &crew, run, report);
    if (status == VXC_OK)
        status = measure_range(scan, &crew, run, report);
    vxc_crew_destroy(&crew);
    if (vxc_stated(scan->options, OPT_MEMORY))
        malloc_trim(0); /* or the heap would keep what the slabs need */
    scan->surveyed = status == VXC_OK;
    vxc_report_time(report, "survey", vxc_now() - start);
    return status;
}

vxc_status vxc_scan_survey(vxc_scan *scan, const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_scan_require_views(scan, report));
    VXC_TRY(vxc_scan_await_stream(scan, run, report));
    if (!scan->surveyed)
        VXC_TRY(measure(scan, run, report));
    vxc_options_publish(scan->options, VXC_FOR_RECONSTRUCT, report);
    vxc_scan_publish_axis(scan, report);
    vxc_values_publish(&scan->values, scan->options, report);
    return vxc_check_strict(scan->options, report);
}

vxc_status vxc_scan_adopt(vxc_scan *scan, const vxc_report *record, vxc_report *report) {
    vxc_options *options = scan->options;
    bool awaited = vxc_scan_awaits_axis(scan);
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_value *value = vxc_report_find(record, vxc_name(id));
        if (!options->at[id].is_auto || !value || value->kind != VXC_VALUE_NUMBERS ||
            vxc_option_table[id].flags & VXC_CHANGES_ROUNDING)
            continue;
        VXC_TRY(vxc_options_set_numbers(options, value->name, value->numbers, (size_t)value->count,
                                        report));
        vxc_format(options->at[id].origin, sizeof options->at[id].origin, "recorded");
    }
    if (awaited)
        VXC_TRY(vxc_scan_settle_axis(scan, report));
    VXC_TRY(vxc_values_resolve(&scan->values, options, report));
    return vxc_scan_resolve_corrections(scan, report);
}

static vxc_status calibrate(vxc_scan *scan, double values[2], const vxc_run *run,
                            vxc_report *report) {
    double start = vxc_now();
    vxc_crew crew;
    vxc_status status = vxc_crew_create(&crew, vxc_affordable_threads(scan), report);
    if (status == VXC_OK && !scan->surveyed)
        status = measure_levels(scan, &crew, run, report);
    if (status == VXC_OK)
        status =
            vxc_scan_measure_axis(scan, values, (bool[]){true, true}, crew.workers, run, report);
    vxc_crew_destroy(&crew);
    vxc_report_time(report, "survey", vxc_now() - start);
    return status;
}

vxc_status vxc_scan_calibrate(vxc_scan *scan, const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_scan_require_views(scan, report));
    if (scan->unsettled)
        VXC_TRY(vxc_scan_settle_axis(scan, report));
    if (vxc_stated(scan->options, OPT_VECTORS))
        return vxc_refuse(report,
                          "vectors%s give the geometry of each view, and only a circular scan can "
                          "be calibrated; describe it by its distances and angles",
                          VXC_WHERE(scan->options, OPT_VECTORS));
    double values[2];
    VXC_TRY(vxc_scan_await_stream(scan, run, report));
    VXC_TRY(calibrate(scan, values, run, report));
    vxc_options_publish(scan->options, VXC_FOR_RECONSTRUCT, report);
    vxc_scan_publish_axis(scan, report);
    if (!scan->axis.found) {
        vxc_warn(report, "center-not-found", "no center makes opposite rays match");
        return vxc_fail(report, VXC_ERROR_DATA,
                        "the center cannot be found: the sample may be missing or featureless, or "
                        "the angles or `rotate` wrong; check those, or give `center`");
    }
    vxc_report_number(report, "center", values[0], "measured");
    vxc_report_number(report, "tilt", values[1], scan->axis.tilt_found ? "measured" : "assumed");
    return vxc_check_strict(scan->options, report);
}
