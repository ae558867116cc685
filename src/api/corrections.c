#include "api/corrections.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/backends.h"
#include "api/footprint.h"
#include "base/system.h"
#include "survey/tables.h"

#define SWITCH(id, stage, option, choice) [id] = {option, choice},
static const struct {
    vxc_option_id option;
    int choice;
} switches[] = {VXC_CORRECTIONS(SWITCH)};

#define KEV_MM 1.239841984e-6 /* a photon's energy times its wavelength */

/* A cone beam acts as a parallel one whose distance and pixels are less by the magnification. */
static vxc_status resolve_paganin(vxc_scan *scan, vxc_report *report) {
    vxc_options *options = scan->options;
    const vxc_geometry *geometry = &scan->design.measured;
    if (geometry->sdd > geometry->sod)
        vxc_options_derive(options, OPT_PROPAGATION_DISTANCE, "derived",
                           &(double){geometry->sdd - geometry->sod});
    double energy = vxc_number(options, OPT_ENERGY);
    double distance = vxc_number(options, OPT_PROPAGATION_DISTANCE);
    const char *missing = !energy ? "`energy`, in keV"
                          : !distance
                              ? "`propagation-distance`, in mm from the sample to the detector"
                          : scan->job.grid.in_pixels ? "`pixel-size`"
                                                     : NULL;
    if (missing)
        return vxc_refuse(report, "paganin%s needs %s", VXC_WHERE(options, OPT_PAGANIN), missing);
    double shrink = geometry->sod / geometry->sdd;
    double area = VXC_PI * KEV_MM / energy * distance * shrink * vxc_number(options, OPT_PAGANIN);
    for (int axis = 0; axis < 2; axis++)
        scan->corrections.paganin[axis] =
            fmin(area / pow(geometry->detector.pitch[axis] * shrink, 2), 1e30);
    return VXC_OK;
}

static vxc_status resolve_flats(vxc_scan *scan, vxc_report *report) {
    const vxc_options *options = scan->options;
    int drift = vxc_integer(options, OPT_DRIFT);
    if (scan->late_flats && !scan->flats)
        return vxc_refuse(report, "flat-after%s needs the flats from before the views as `flat`",
                          VXC_WHERE(options, OPT_FLAT_AFTER));
    bool split =
        scan->flats && scan->flats->late.count && scan->flats->late.count < scan->flats->views;
    bool asked = scan->corrections.on[VXC_FLATS];
    scan->corrections.on[VXC_FLATS] = scan->late_flats || (drift && split);
    if (asked && !scan->corrections.on[VXC_FLATS])
        return vxc_refuse(report,
                          "`drift flats`%s needs flats from before and after the views; give them "
                          "as `flat` and `flat-after`, or use `drift air`",
                          VXC_WHERE(options, OPT_DRIFT));
    return VXC_OK;
}

vxc_status vxc_scan_resolve_corrections(vxc_scan *scan, vxc_report *report) {
    const vxc_options *options = scan->options;
    const vxc_detector *detector = &scan->design.measured.detector;
    const vxc_setting *hardening = &options->at[OPT_BEAM_HARDENING];
    vxc_corrections *corrections = &scan->corrections;
    *corrections = (vxc_corrections){.views = scan->views->views,
                                     .rows = detector->rows,
                                     .columns = detector->columns,
                                     .bin = scan->job.bin,
                                     .scratch = options->at[OPT_SCRATCH].path};
    for (vxc_stage_id stage = 0; stage < VXC_STAGES; stage++) {
        vxc_option_id id = switches[stage].option;
        double amount = corrections->amounts[stage] = vxc_number(options, id);
        corrections->on[stage] =
            switches[stage].choice ? amount == switches[stage].choice
                                   : vxc_stated(options, id) && (amount || options->at[id].is_auto);
    }
    corrections->amounts[VXC_SMOOTH] /= scan->job.bin;
    memcpy(corrections->found.hardening, hardening->numbers, sizeof hardening->numbers);
    if (vxc_stated(options, OPT_BEAM_HARDENING) && !hardening->is_auto &&
        hardening->numbers[0] <= 0)
        return vxc_refuse(report,
                          "beam-hardening%s starts with %g; give C1,C2,... of C1 p + C2 p^2 + ..., "
                          "with C1 above 0 and decimal points, such as 1,0.05",
                          VXC_WHERE(options, OPT_BEAM_HARDENING), hardening->numbers[0]);
    VXC_TRY(resolve_flats(scan, report));
    return corrections->on[VXC_PAGANIN] ? resolve_paganin(scan, report) : VXC_OK;
}

vxc_coarse_survey vxc_scan_coarse_survey(const vxc_scan *scan, const vxc_crew *crew) {
    return (vxc_coarse_survey){&scan->job,
                               {scan->views, &scan->levels, &scan->corrections, crew->readers,
                                vxc_coarse_first_pass_budget(scan)},
                               vxc_backend_at(VXC_BACKEND_CPU),
                               &scan->tuning,
                               crew};
}

/* Where the axis falls on the binned detector, from two of its points. */
static void locate_axis(double axis[2], const vxc_geometry *geometry) {
    vxc_pose pose = vxc_view_pose(geometry, 0);
    vxc_projection seen = vxc_projection_of(&pose);
    double right[2], up[2];
    for (int i = 0; i < 2; i++) {
        double z = geometry->height + i * geometry->detector.pitch[VXC_ROW];
        right[i] = (seen.u[2] * z + seen.u[3]) / (seen.w[2] * z + seen.w[3]);
        up[i] = (seen.v[2] * z + seen.v[3]) / (seen.w[2] * z + seen.w[3]);
    }
    const double *center = geometry->detector.center;
    axis[1] = (right[0] - right[1]) / (up[1] - up[0]);
    axis[0] = center[VXC_COLUMN] + right[0] - axis[1] * (center[VXC_ROW] - up[0]);
}

/* Opens all rows of the views, as a stage is given them. */
static vxc_status open_before(vxc_source **source, vxc_correcting from, vxc_stage_id stage,
                              vxc_report *report) {
    const vxc_corrections before = vxc_corrections_before(from.corrections, stage);
    from.corrections = &before;
    return vxc_corrected_open(source, &from, (vxc_range){0, before.rows}, NULL, report);
}

static vxc_status measure_flats(float *table, const vxc_scan *scan, vxc_correcting from,
                                const vxc_run *run, vxc_report *report) {
    const vxc_source *early = scan->flats, *late = scan->late_flats ? scan->late_flats : early;
    vxc_range images[] = {{0, early->views}, {0, late->views}};
    /* A folder's flats may include those that `flat-after` names. */
    if (early->late.count && early->late.count < early->views)
        images[0] = (vxc_range){early->late.first ? 0 : early->late.count,
                                early->views - early->late.count};
    if (!scan->late_flats)
        images[1] = early->late;
    vxc_status status = VXC_OK;
    for (size_t side = 0; status == VXC_OK && side < 2; side++) {
        vxc_source *flats = NULL;
        from.views = side ? late : early;
        VXC_TRY(open_before(&flats, from, VXC_FLATS, report));
        status = vxc_measure_flat(table + side * vxc_table_floats(from.corrections, VXC_FLATS) / 2,
                                  flats, images[side], run, report);
        vxc_source_destroy(flats);
    }
    vxc_report_number(report, "flats-after", images[1].count, "counted");
    return status;
}

/* Makes the tables of `corrections`, which `from` points to, from the stage `first` on. */
static vxc_status measure_tables(vxc_corrections *corrections, vxc_stage_id first,
                                 const vxc_scan *scan, const vxc_correcting *from,
                                 const vxc_run *run, vxc_report *report) {
    for (vxc_stage_id stage = first; stage < VXC_STAGES; stage++) {
        size_t floats = vxc_table_floats(corrections, stage);
        if (!floats)
            continue;
        float *table = corrections->found.tables[stage] = malloc(floats * sizeof *table);
        if (!table)
            return vxc_no_memory(report);
        vxc_source *views = NULL;
        VXC_TRY(open_before(&views, *from, stage, report));
        vxc_status status =
            stage == VXC_FLATS ? measure_flats(table, scan, *from, run, report)
            : stage == VXC_DRIFT
                ? vxc_measure_drift(table, views, from->pool, run, report)
                : vxc_measure_rings(table, views, corrections, from->pool, run, report);
        if (status == VXC_OK && stage == VXC_RINGS_MEAN)
            status = vxc_mark_broken(table, views, from->pool, report);
        vxc_source_destroy(views);
        VXC_TRY(status);
    }
    return VXC_OK;
}

/* The brightness of the dimmest and the brightest view, as shares of the open beam's. */
static void publish_drift(const vxc_corrections *corrections, vxc_report *report) {
    const float *air = corrections->found.tables[VXC_DRIFT];
    double ends[] = {INFINITY, 0};
    int bands = VXC_MIN(corrections->rows, VXC_DRIFT_BANDS);
    for (int view = 0; view < corrections->views; view++) {
        double brightness = 0;
        for (int band = 0; band < bands; band++)
            brightness += exp(-(double)*air++) / bands;
        ends[0] = fmin(ends[0], brightness);
        ends[1] = fmax(ends[1], brightness);
    }
    vxc_report_put(report,
                   (vxc_value){"drift-range", NULL, "measured", VXC_VALUE_NUMBERS, 2, ends});
}

vxc_status vxc_scan_measure_corrections(vxc_scan *scan, const vxc_crew *crew, const vxc_run *run,
                                        vxc_report *report) {
    vxc_corrections *corrections = &scan->corrections;
    if (!vxc_corrections_any(corrections) || scan->skips_corrections)
        return VXC_OK;
    const vxc_coarse_survey survey = vxc_scan_coarse_survey(scan, crew);
    vxc_corrections_free(corrections);
    locate_axis(corrections->found.axis, &scan->design.measured);
    VXC_TRY(measure_tables(corrections, 0, scan, &survey.from, run, report));
    if (corrections->on[VXC_DRIFT])
        publish_drift(corrections, report);
    if (scan->options->at[OPT_BEAM_HARDENING].is_auto) {
        VXC_TRY(vxc_measure_hardening(corrections->found.hardening, &survey, run, report));
        vxc_options_derive(scan->options, OPT_BEAM_HARDENING, "measured",
                           corrections->found.hardening);
    }
    return VXC_OK;
}

vxc_status vxc_feed_open(vxc_feed *feed, const vxc_scan *scan, const vxc_source *views,
                         vxc_range rows, uint64_t budget, vxc_pool *pool, const vxc_run *run,
                         vxc_report *report) {
    *feed =
        (vxc_feed){views, NULL, scan->corrections, views == scan->views ? VXC_STAGES : VXC_DRIFT};
    for (vxc_stage_id stage = feed->own; stage < VXC_STAGES; stage++)
        feed->corrections.found.tables[stage] = NULL;
    if (!vxc_corrections_any(&scan->corrections))
        return VXC_OK;
    double start = vxc_now();
    const vxc_correcting from = {views, &scan->levels, &feed->corrections, pool, budget};
    VXC_TRY(measure_tables(&feed->corrections, feed->own, scan, &from, run, report));
    VXC_TRY(vxc_corrected_open(&feed->corrected, &from, rows, run, report));
    feed->views = feed->corrected;
    vxc_report_time(report, "correct", vxc_now() - start);
    return VXC_OK;
}

void vxc_feed_close(vxc_feed *feed) {
    vxc_source_destroy(feed->corrected);
    for (vxc_stage_id stage = feed->own; stage < VXC_STAGES; stage++)
        free(feed->corrections.found.tables[stage]);
}

void vxc_publish_bad_pixels(int64_t count, vxc_report *report) {
    vxc_report_number(report, "bad-pixels", (double)count, "measured");
    if (count)
        vxc_warn(report, "bad-pixels",
                 "%" PRId64 " pixel readings were dead, not above the dark level, or not finite; "
                 "their neighbours stand in for them",
                 count);
}
