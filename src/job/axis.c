#include "job/axis.h"

#include "core/text.h"
#include "job/steadied.h"

/* Compares a measurement with what a person or a scanner said, if either did. */
static void check_value(const vxc_job *job, int which, double measured, double tolerance,
                        vxc_report *report) {
    vxc_option_id id = which ? OPT_TILT : OPT_CENTER;
    const vxc_setting *setting = &job->options->at[id];
    if ((setting->is_auto ? !job->dataset->scanner.starts[which] : !vxc_stated(job->options, id)) ||
        fabs(measured - setting->numbers[0]) <= tolerance)
        return;
    if (setting->is_auto)
        vxc_warn(report, which ? "tilt-contradicted" : "center-contradicted",
                 "%s gives %s %g, but the projections give %g; `%s metadata` keeps the former",
                 job->dataset->scanner.path, vxc_name(id), setting->numbers[0], measured,
                 vxc_name(id));
    else
        vxc_warn(report, which ? "tilt-contradicted" : "center-contradicted",
                 "%s is %g%s, but the projections give %g; correct it, or say `%s auto`",
                 vxc_name(id), setting->numbers[0], VXC_WHERE(job->options, id), measured,
                 vxc_name(id));
}

static void check_angles(const vxc_axis *axis, const vxc_job *job, vxc_report *report) {
    if (axis->angles_contradicted)
        vxc_warn(report, "angles-contradicted",
                 "%s; check `arc`, `angle-step` or `angles`, whether the sample moved, and "
                 "`rotate` if the axis is horizontal in the images",
                 axis->closing == VXC_CLOSING_OPEN
                     ? "the angles make a full turn, but the last view is far from the first"
                 : axis->closing == VXC_CLOSING_CLOSED
                     ? "the views seem to make a full turn, but the angles do not"
                 : axis->step_change > 0 ? "the projections fit longer steps better"
                 : axis->step_change < 0
                     ? "the projections fit shorter steps better"
                     : "rays that the angles make opposite differ by far more than noise");
    if (axis->sense_known && axis->guess.sense < 0)
        vxc_warn(report, "direction-contradicted",
                 "the projections fit the opposite sense of rotation better; say `direction %s`, "
                 "or `flip columns` if the images are mirrored%s",
                 vxc_integer(job->options, OPT_DIRECTION) ? "normal" : "reversed",
                 job->settings->problem.geometry.circle.lean != 0
                     ? ", or change the sign of `axis-lean`"
                     : "");
    /* The feed goes by the angles, so the other `direction` reverses it too. */
    if (axis->feed_known && (axis->guess.climb < 0) != (axis->guess.sense < 0))
        vxc_warn(report, "feed-contradicted", "%s",
                 vxc_stated(job->options, OPT_VECTORS)
                     ? "the projections fit a helix of the other hand better; check the signs of "
                       "z in `vectors`, and whether their rows run up or down"
                 : axis->sense_known
                     ? "the projections fit a helix of the other hand better; change the sign of "
                       "`feed`, which is how far the source rises, and so how far the sample sinks"
                     : "the projections fit a climb in the other direction better; change the sign "
                       "of `feed`, or `direction`, whichever was a guess");
    else if (axis->feed_change)
        vxc_warn(report, "feed-contradicted",
                 "the projections fit a %s feed better; check `feed`, which is the rise in 360 "
                 "degrees, and the distances and `pixel-size`",
                 axis->feed_change > 0 ? "larger" : "smaller");
    if (axis->closing == VXC_CLOSING_REPEATS)
        vxc_warn(report, "closing-view",
                 "the last view repeats the first, but its angle does not; say `endpoint yes` or "
                 "`closing-frame drop`, or correct the angles");
    if (axis->closing == VXC_CLOSING_DIFFERS)
        vxc_warn(report, "closing-view",
                 "the last view has the angle of the first, but is a step short of it; say "
                 "`endpoint no`, or correct the angles");
}

static void warn_of_doubts(const vxc_axis *axis, const bool wanted[2], const double values[2],
                           int rows, vxc_report *report) {
    bool doubted = wanted[0] && axis->found && axis->center_confidence < 0.5;
    if (doubted && axis->centroids == VXC_CENTROIDS_DISAGREE)
        vxc_warn(report, "center-uncertain",
                 "opposite rays give center %g, but the path of the centre of mass gives %.2f; "
                 "compare slices at both, and check whether the sample moved",
                 values[0], axis->centroid_center);
    else if (doubted)
        vxc_warn(
            report, "center-uncertain",
            "center %g has a confidence of only %.2f, since %s; compare slices at other values",
            values[0], axis->center_confidence,
            axis->still ? "nothing is seen to turn, and it rests on the image's symmetry"
            : axis->centroids == VXC_CENTROIDS_DECIDE
                ? "it rests on the path of the centre of mass alone"
                : "opposite rays match poorly");
    if (wanted[1] && axis->tilt_found && axis->tilt_confidence < 0.5 && !axis->still &&
        !axis->angles_contradicted)
        vxc_warn(report, "tilt-uncertain",
                 "tilt %g may be off by %.1f degrees or more; compare the top and bottom slices at "
                 "other values",
                 values[1], axis->tilt_error / VXC_DEGREE);
    if (wanted[1] && !axis->tilt_found && rows > 1)
        vxc_warn(report, "tilt-assumed",
                 "%s, so it is taken as %g; if the top and bottom slices are blurred, give `tilt`",
                 axis->too_few_rows ? "there are too few rows to measure the tilt"
                                    : "the projections do not show the tilt",
                 values[1]);
}

vxc_status vxc_measure_axis(vxc_axis *axis, double values[2], const bool wanted[2],
                            const vxc_job *job, const vxc_move *moves, const vxc_reader *reader) {
    vxc_report *report = reader->report;
    const vxc_setting *tilt = &job->options->at[OPT_TILT];
    const vxc_detector *detector = &job->settings->problem.geometry.detector;
    bool held = !tilt->is_auto && (!wanted[1] || detector->rows < VXC_ROWS_FOR_TILT);
    vxc_steadied scan;
    vxc_status status = vxc_steadied_open(&scan, job->settings, moves, reader);
    if (status == VXC_OK)
        status = vxc_find_axis(axis, scan.design, held, &scan.reader);
    vxc_steadied_close(&scan);
    VXC_TRY(status);
    values[0] = vxc_round_center(axis->guess.center);
    values[1] = vxc_round_tilt(axis->guess.tilt / VXC_DEGREE);
    if (!axis->found)
        values[0] = detector->center[VXC_COLUMN];
    if (!axis->tilt_found)
        values[1] = axis->too_few_rows && !held ? 0 : tilt->numbers[0];
    if (axis->found && !axis->angles_contradicted)
        check_value(job, 0, values[0], fmax(0.5, 3 * axis->center_error), report);
    if (axis->tilt_found && !axis->angles_contradicted)
        check_value(job, 1, values[1], fmax(0.1, 3 * axis->tilt_error / VXC_DEGREE), report);
    check_angles(axis, job, report);
    warn_of_doubts(axis, wanted, values, detector->rows, report);
    return VXC_OK;
}

static void publish_list(const char *name, const double *numbers, int count, vxc_report *report) {
    char text[VXC_CURVE_POINTS * 16];
    vxc_format_numbers(text, sizeof text, numbers, count);
    vxc_report_put(report, (vxc_value){name, text, "measured", VXC_VALUE_NUMBERS, count, numbers});
}

void vxc_publish_axis(const vxc_axis *axis, vxc_report *report) {
    vxc_report_number(report, "center-confidence", round(100 * axis->center_confidence) / 100,
                      "measured");
    vxc_report_number(report, "tilt-confidence", round(100 * axis->tilt_confidence) / 100,
                      "measured");
    vxc_report_text(report, "direction-check",
                    !axis->sense_known      ? "undecided"
                    : axis->guess.sense > 0 ? "confirmed"
                                            : "contradicted",
                    "measured");
    if (!axis->points)
        return;
    publish_list("calibration-centers", axis->centers, axis->points, report);
    publish_list("calibration-costs", axis->costs, axis->points, report);
}
