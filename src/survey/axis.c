#include "survey/axis.h"

#include <stdlib.h>

/* Searches from the geometry's tilt, and for want of a clear answer from none, and with the other
 * sense. */
static vxc_status search(vxc_axis *axis, const vxc_axis_survey *survey) {
    const vxc_axis start = *axis;
    VXC_TRY(vxc_axis_search(axis, survey));
    for (int i = 1; i < 4 && axis->center_confidence < 0.8; i++) {
        bool upright = i & 1, reversed = i & 2;
        if ((upright && (survey->held || start.guess.tilt == 0)) ||
            (reversed && survey->geometry->parallel))
            continue;
        vxc_axis other = start;
        other.guess.tilt *= !upright;
        other.guess.sense = reversed ? -1 : 1;
        VXC_TRY(vxc_axis_search(&other, survey));
        if (other.found && (other.still == axis->still || !axis->found
                                ? other.center_confidence > axis->center_confidence + 0.05
                                : axis->still))
            *axis = other;
    }
    return VXC_OK;
}

/* 1 for no error, and a half at `tolerance`. */
static double confidence(double error, double tolerance) {
    return 1 / (1 + pow(error / tolerance, 2));
}

/* Ends that do not fit the angles may be a drifting beam or a symmetric sample, so opposite rays
 * must bear them out. */
static bool contradicts_angles(const vxc_axis *axis) {
    bool open = axis->closing == VXC_CLOSING_OPEN;
    if (open && axis->center_confidence < 0.5 && !axis->still)
        return true;
    return axis->misfit > (open || axis->closing == VXC_CLOSING_CLOSED ? 0.08 : 0.25);
}

static bool trusts_tilt(const vxc_axis *axis, double start) {
    bool large = fabs(axis->guess.tilt - start) > 5 * axis->tilt_error && axis->misfit < 0.1;
    if (!(fabs(axis->guess.tilt) < 45 * VXC_DEGREE))
        return false;
    return axis->angles_contradicted ? axis->tilt_confidence > 0.8
                                     : axis->tilt_confidence > 0.3 || large;
}

/* An upright detector is quicker to reconstruct, so a tilt is dropped if it may be noise, or moves
 * no pixel measurably. A confident tilt is never changed by over 0.05 degrees. */
static void drop_slight_tilt(vxc_axis *axis, const vxc_detector *detector) {
    double tilt = fabs(axis->guess.tilt), error = axis->tilt_error;
    double moved = tilt * hypot(detector->columns, detector->rows) / 2;
    if (tilt < 0.03 * VXC_DEGREE
            ? tilt < 2 * error || moved < 0.05
            : tilt < error && (tilt < 0.05 * VXC_DEGREE || axis->tilt_confidence < 0.5)) {
        axis->guess.center += axis->guess.tilt * axis->pivot;
        axis->guess.tilt = 0;
    }
}

static vxc_status find(vxc_axis *axis, vxc_axis_survey *survey) {
    const vxc_geometry *geometry = survey->geometry;
    const vxc_guess start = axis->guess;
    VXC_TRY(search(axis, survey));
    if (axis->found)
        VXC_TRY(vxc_axis_refine(axis, survey));
    axis->angles_contradicted = contradicts_angles(axis);
    if (axis->found && !survey->held) {
        axis->tilt_confidence = confidence(axis->tilt_error, 0.2 * VXC_DEGREE);
        axis->tilt_found = trusts_tilt(axis, start.tilt);
    }
    if (axis->tilt_found) {
        drop_slight_tilt(axis, &geometry->detector);
    } else if (axis->found && !survey->held) {
        axis->guess.center += (axis->guess.tilt - start.tilt) *
                              vxc_tilt_lever(geometry, (geometry->detector.rows - 1) / 2.0);
        axis->guess.tilt = start.tilt;
        survey->held = true;
        VXC_TRY(vxc_axis_refine(axis, survey));
        axis->angles_contradicted |= contradicts_angles(axis);
    }
    if (axis->angles_contradicted) {
        axis->center_confidence *= 0.3;
        axis->tilt_confidence *= 0.3;
        axis->sense_known = axis->still = false;
    }
    if (axis->found)
        axis->center_confidence *= confidence(axis->center_error, 0.5 * survey->strips->bin);
    axis->found &=
        axis->center_confidence >= 0.05 && vxc_axis_reach(geometry, axis->guess.center) > 1;
    axis->tilt_found &= axis->found;
    if (!axis->tilt_found)
        axis->tilt_confidence = 0;
    else if (axis->still)
        axis->tilt_confidence *= 0.45;
    if (!axis->found) {
        axis->guess = start;
        axis->center_confidence = 0;
        axis->sense_known = axis->still = false;
    }
    return VXC_OK;
}

vxc_status vxc_find_axis(vxc_axis *axis, const vxc_design *design, bool held,
                         const vxc_source *views, const vxc_levels *levels, vxc_pool *pool,
                         const vxc_run *run, vxc_report *report) {
    const vxc_geometry *geometry = &design->job.geometry;
    *axis = (vxc_axis){{geometry->detector.center[VXC_COLUMN], geometry->detector.tilt, 1},
                       .too_few_rows = views->rows < VXC_ROWS_FOR_TILT};
    if (axis->too_few_rows && !held)
        axis->guess.tilt = 0;
    vxc_strips strips;
    vxc_axis_survey survey = {&strips, geometry, held || axis->too_few_rows, pool, report};
    vxc_status status = vxc_strips_read(&strips, design, views, levels, pool, run, report);
    if (status == VXC_OK && strips.views > 1) {
        axis->closing = vxc_check_closing(&strips, geometry);
        if (!strips.full) /* in a full turn, what moves is free of stripes anyway */
            vxc_strips_destripe(&strips);
        status = find(axis, &survey);
    }
    free(strips.sums);
    return status;
}
