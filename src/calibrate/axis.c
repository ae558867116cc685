#include "calibrate/axis.h"

#include <stdlib.h>

/* A still image leaves a full turn in doubt, since the other sense may show something moving. */
static bool is_clear(const vxc_axis *axis, const vxc_strips *strips) {
    return axis->center_confidence >= 0.8 && !(axis->still && strips->full);
}

/* Searches from the geometry's tilt, and for want of a clear answer from none, and with the other
 * sense. */
static vxc_status search(vxc_axis *axis, const vxc_axis_survey *survey) {
    axis->guess.sense = survey->sense ? survey->sense : 1;
    const vxc_axis start = *axis;
    VXC_TRY(vxc_axis_search(axis, survey));
    for (int i = 1; i < 4 && !is_clear(axis, survey->strips); i++) {
        bool upright = i & 1, reversed = i & 2;
        if ((upright && (survey->held || start.guess.tilt == 0)) ||
            (reversed && (survey->geometry->circle.parallel || survey->sense)))
            continue;
        vxc_axis other = start;
        other.guess.tilt *= !upright;
        other.guess.sense *= reversed ? -1 : 1;
        VXC_TRY(vxc_axis_search(&other, survey));
        if (other.found &&
            (other.still == axis->still || !axis->found
                 ? other.center_confidence > axis->center_confidence + (reversed ? 0.1 : 0.05)
                 : axis->still))
            *axis = other;
    }
    return VXC_OK;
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
void vxc_drop_slight_tilt(vxc_axis *axis, const vxc_detector *detector) {
    double tilt = fabs(axis->guess.tilt), error = axis->tilt_error;
    double moved = tilt * hypot(detector->columns, detector->rows) / 2;
    if (tilt < 0.03 * VXC_DEGREE
            ? tilt < 2 * error || moved < 0.05
            : tilt < error && (tilt < 0.05 * VXC_DEGREE || axis->tilt_confidence < 0.5)) {
        axis->guess.center += axis->guess.tilt * axis->pivot;
        axis->guess.tilt = 0;
    }
}

vxc_status vxc_axis_fit(vxc_axis *axis, vxc_axis_survey survey, double tilt) {
    const vxc_trajectory *geometry = survey.geometry;
    VXC_TRY(vxc_axis_refine(axis, &survey));
    axis->angles_contradicted = contradicts_angles(axis);
    axis->tilt_found = false;
    if (survey.held)
        return VXC_OK;
    axis->tilt_confidence = vxc_confidence(axis->tilt_error, 0.2 * VXC_DEGREE);
    axis->tilt_found = trusts_tilt(axis, tilt);
    if (axis->tilt_found) {
        vxc_drop_slight_tilt(axis, &geometry->detector);
        return VXC_OK;
    }
    axis->guess.center +=
        (axis->guess.tilt - tilt) * vxc_tilt_lever(geometry, (geometry->detector.rows - 1) / 2.0);
    axis->guess.tilt = tilt;
    survey.held = true;
    VXC_TRY(vxc_axis_refine(axis, &survey));
    axis->angles_contradicted |= contradicts_angles(axis);
    return VXC_OK;
}

/* The search's samples are coarse. If its first choice fits poorly on finer ones, this fits the
 * second too, and keeps the better. */
static vxc_status try_second(vxc_axis *axis, const vxc_axis_survey *survey, double tilt) {
    bool full = survey->strips->full;
    bool poor = full ? axis->misfit > 0.1 || axis->center_confidence < 0.5
                     : axis->still || !vxc_is_matched(axis);
    if (!poor || axis->second.confidence == 0)
        return VXC_OK;
    vxc_axis other = *axis;
    other.guess = axis->second.guess;
    other.center_confidence = axis->second.confidence;
    other.still = true; /* until it is seen to turn */
    VXC_TRY(vxc_axis_fit(&other, *survey, tilt));
    bool better = full ? isfinite(other.center_error) && other.misfit < 0.5 * axis->misfit
                       : vxc_is_matched(&other) && !vxc_is_matched(axis);
    if (better)
        *axis = other;
    else if (full && axis->center_confidence < 0.8)
        axis->center_confidence = fmin(axis->center_confidence, 0.45);
    return VXC_OK;
}

/* Whether noise may move the centre by half a column, which should be three deviations. The scatter
 * is overstated where rays match closely, and understated where a whole turn of them do not. */
static bool is_loose(const vxc_axis *axis, const vxc_strips *strips) {
    if (strips->full && axis->mismatch > 0.2 && axis->center_confidence < 0.7)
        return axis->center_scatter > 0.1;
    return axis->center_scatter > (axis->mismatch > 0.1 ? 0.17 : 0.3) * strips->bin;
}

static vxc_status find(vxc_axis *axis, vxc_axis_survey *survey) {
    const vxc_trajectory *geometry = survey->geometry;
    const vxc_guess start = axis->guess;
    VXC_TRY(vxc_sense_by_mass(&survey->sense, survey, start));
    VXC_TRY(search(axis, survey));
    if (axis->found)
        VXC_TRY(vxc_axis_fit(axis, *survey, start.tilt));
    else
        axis->angles_contradicted = contradicts_angles(axis);
    VXC_TRY(try_second(axis, survey, start.tilt));
    VXC_TRY(vxc_axis_cross_check(axis, survey, start));
    if (is_loose(axis, survey->strips))
        axis->center_confidence = fmin(axis->center_confidence, 0.45);
    if (axis->still) /* a symmetric shadow on the detector would look the same */
        axis->center_confidence *= 0.45;
    if (axis->angles_contradicted) {
        axis->center_confidence *= 0.3;
        axis->tilt_confidence *= 0.3;
        axis->sense_known = axis->still = false;
    }
    if (axis->found)
        axis->center_confidence *= vxc_confidence(axis->center_error, 0.5 * survey->strips->bin);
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

static bool is_sure(const vxc_axis *axis) {
    return axis->found && axis->center_confidence >= 0.5 && !axis->angles_contradicted;
}

/* Opposite rays serve up to a slight lean, unless the sample is flat. */
static vxc_status circle_axis(vxc_axis *axis, vxc_axis_survey survey, const vxc_design *design,
                              const vxc_reader *reader) {
    double lean = fabs(survey.geometry->circle.lean) / VXC_DEGREE;
    vxc_strips strips;
    survey.strips = &strips;
    vxc_axis leaning = *axis;
    vxc_status status = vxc_strips_read(&strips, design, reader);
    bool readable = status == VXC_OK && strips.views > 1;
    if (readable)
        axis->closing = vxc_check_closing(&strips, survey.geometry);
    if (readable && !strips.full) /* in a full turn, what moves is free of stripes anyway */
        vxc_strips_destripe(&strips);
    if (readable && (lean <= 10 || !strips.full))
        status = find(axis, &survey);
    if (readable && status == VXC_OK && lean >= 1 && !is_sure(axis)) {
        leaning.closing = axis->closing;
        vxc_strips_steady(&strips);
        status = vxc_leaning_axis(&leaning, &survey);
        if (is_sure(&leaning) || (lean > 10 && strips.full))
            *axis = leaning;
    }
    free(strips.sums);
    return status;
}

/* Even a feed that is too slight to count as a climb moves opposite rays apart. */
static bool rises(const vxc_trajectory *geometry) {
    const double *heights = geometry->course.heights;
    return heights[1] - heights[0] >
           vxc_at_axis(&geometry->circle, geometry->detector.pitch[VXC_ROW]);
}

/* The most that a fit of calibrate/twins.h holds: six twins, of 17 rows and from 17 to 97 sheets.
 */
static uint64_t twins_bytes(int columns) {
    uint64_t sheet = 17 * (uint64_t)VXC_MIN(columns + 1, 1281);
    return sizeof(float) * 12 * VXC_CLAMP(160000, 17 * sheet, 97 * sheet);
}

uint64_t vxc_axis_bytes(const vxc_trajectory *geometry, const vxc_source *views) {
    bool twinned = rises(geometry) || geometry->circle.lean != 0;
    return vxc_strips_bytes(views) + (twinned ? twins_bytes(views->columns) : 0);
}

vxc_status vxc_find_axis(vxc_axis *axis, const vxc_design *design, bool held,
                         const vxc_reader *reader) {
    const vxc_trajectory *geometry = &design->job.geometry;
    *axis = (vxc_axis){{geometry->detector.center[VXC_COLUMN], geometry->detector.tilt, 1},
                       .too_few_rows = reader->views->rows < VXC_ROWS_FOR_TILT};
    if (axis->too_few_rows && !held)
        axis->guess.tilt = 0;
    const vxc_axis_survey survey = {.geometry = geometry,
                                    .held = held || axis->too_few_rows,
                                    .pool = reader->pool,
                                    .report = reader->report};
    return rises(geometry) ? vxc_helix_axis(axis, survey, reader)
                           : circle_axis(axis, survey, design, reader);
}
