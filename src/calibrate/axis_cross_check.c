/* Setting the match of opposite rays against the path of the centre of mass. A short scan has few
 * opposite rays, and they may show a sample from its blandest side. Distances are in columns of the
 * strips. */
#include "calibrate/axis.h"
#include "calibrate/moments.h"

#define SURE 0.15 /* an error with which one principle may stand alone */
#define CLOSE 0.3 /* two centres that are this near confirm each other */

static vxc_status fit_centroids(vxc_centroid_fit *fit, const vxc_axis_survey *survey,
                                vxc_guess guess) {
    return vxc_fit_centroids(fit, survey->strips, survey->geometry, guess, survey->report);
}

/* Rebinned in the wrong sense, a sample seems heavier when it is nearer the source. The stated
 * sense has the benefit of the doubt. */
vxc_status vxc_sense_by_mass(int *sense, const vxc_axis_survey *survey, vxc_guess guess) {
    *sense = 0;
    if (survey->strips->full || survey->geometry->circle.parallel)
        return VXC_OK;
    vxc_centroid_fit stated, reversed;
    VXC_TRY(fit_centroids(&stated, survey, guess));
    guess.sense = -1;
    VXC_TRY(fit_centroids(&reversed, survey, guess));
    if (isinf(stated.error) || isinf(reversed.error))
        return VXC_OK;
    if (reversed.mass_change > 1.5 * stated.mass_change + 0.005)
        *sense = 1;
    else if (stated.mass_change > 4 * reversed.mass_change + 0.005 && reversed.mass_change < 0.005)
        *sense = -1;
    return VXC_OK;
}

/* Between such views, an opposite ray is too poorly interpolated to be the last word. */
static bool is_sparse(const vxc_strips *strips) {
    return strips->angles[strips->views - 1] > 10 * VXC_DEGREE * strips->views;
}

static double gap_between(const vxc_axis *axis, const vxc_centroid_fit *path) {
    return fabs(axis->guess.center - path->center);
}

/* A shadow behind the sample moves the centroids and cannot be seen. So if opposite rays show the
 * same moving detail, only a path that is far off, for its error, can question them. */
static bool overrules(const vxc_axis *axis, const vxc_centroid_fit *path,
                      const vxc_strips *strips) {
    double sure = SURE * strips->bin;
    return vxc_is_matched(axis) && !axis->still && axis->center_scatter < sure &&
           !is_sparse(strips) &&
           (strips->full || gap_between(axis, path) < 6 * fmax(path->error, 0.1 * strips->bin));
}

static bool agree(const vxc_axis *axis, const vxc_centroid_fit *path, double bin) {
    double allowed = fmax(1.5 * CLOSE * bin, 3 * hypot(path->error, fmin(axis->center_error, bin)));
    return axis->found && isfinite(axis->center_error) && gap_between(axis, path) < allowed;
}

/* The search may have chosen the wrong dip. This fits opposite rays from the centroids' centre, and
 * takes the result if they match there too. */
static vxc_status refit(vxc_axis *axis, const vxc_axis_survey *survey, vxc_guess from,
                        const vxc_centroid_fit *path) {
    vxc_axis other = *axis;
    other.guess = from;
    other.found = other.still = true;
    VXC_TRY(vxc_axis_fit(&other, *survey, from.tilt));
    if (vxc_is_matched(&other) && agree(&other, path, survey->strips->bin) &&
        (!vxc_is_matched(axis) || other.mismatch < 2 * axis->mismatch + 0.1)) {
        other.center_confidence = 0.9 * (1 - other.mismatch);
        *axis = other;
    } else if (!vxc_is_matched(axis) && !other.still) {
        axis->angles_contradicted = other.angles_contradicted;
    }
    return VXC_OK;
}

/* Where the match is loose and the two agree, each counts by its precision. */
static void combine(vxc_axis *axis, const vxc_centroid_fit *path, double bin) {
    if (gap_between(axis, path) < CLOSE * bin && path->error < 2 * CLOSE * bin) {
        axis->center_confidence = fmax(axis->center_confidence, 0.9);
        axis->still &= path->swing < bin;
    } else if (!vxc_is_matched(axis)) {
        axis->center_confidence = fmin(axis->center_confidence, 0.4);
    }
    if (axis->center_error < SURE * bin)
        return;
    double share = 1 / (1 + pow(path->error / axis->center_error, 2));
    axis->guess.center += share * (path->center - axis->guess.center);
    axis->center_error = path->error * sqrt(share);
    axis->center_scatter = fmin(axis->center_scatter, axis->center_error);
}

static void take_centroids(vxc_axis *axis, const vxc_centroid_fit *path, vxc_guess from,
                           double bin) {
    axis->centroids = VXC_CENTROIDS_DECIDE;
    axis->guess = from;
    axis->center_error = axis->center_scatter = path->error;
    axis->center_confidence = path->error < SURE * bin ? 0.8 : 0.45;
    axis->found = true;
    axis->still = axis->tilt_found = false;
}

vxc_status vxc_axis_cross_check(vxc_axis *axis, const vxc_axis_survey *survey, vxc_guess start) {
    /* In a full turn every ray has its opposite, and a clear match of them all is the best proof.
     */
    bool full = survey->strips->full;
    if (full && axis->center_confidence >= 0.8 && !axis->still && !is_sparse(survey->strips))
        return VXC_OK;
    double bin = survey->strips->bin;
    vxc_guess from = vxc_is_matched(axis) ? axis->guess : start;
    from.sense = survey->sense ? survey->sense : axis->sense_known ? axis->guess.sense : 1;
    vxc_centroid_fit path;
    VXC_TRY(fit_centroids(&path, survey, from));
    from.center = path.center;
    if (!(path.error < 3 * bin)) {
        /* A short scan needs its axis near the middle. Far from there, few rays make the match. */
        bool aside = vxc_axis_reach(survey->geometry, axis->guess.center) <
                     0.2 * survey->geometry->detector.columns;
        /* A single pair of smooth views is pulled far aside by the little that differs in them. */
        bool vague = axis->broad && axis->mismatch > 0.02 &&
                     survey->strips->angles[survey->strips->views - 1] < 182 * VXC_DEGREE;
        if (!full && (aside || vague || !vxc_is_matched(axis)))
            axis->center_confidence = fmin(axis->center_confidence, 0.4);
        return VXC_OK;
    }
    if (!agree(axis, &path, bin))
        VXC_TRY(refit(axis, survey, from, &path));

    bool agreed = agree(axis, &path, bin);
    bool close = agreed && gap_between(axis, &path) < CLOSE * bin;
    if (!close && !vxc_is_matched(axis) && path.swing > bin && !axis->angles_contradicted &&
        (!agreed || path.error < axis->center_error)) {
        take_centroids(axis, &path, from, bin);
    } else if (agreed) {
        combine(axis, &path, bin);
    } else if (axis->found && !overrules(axis, &path, survey->strips)) {
        axis->centroids = VXC_CENTROIDS_DISAGREE;
        axis->centroid_center = path.center;
        axis->center_confidence = fmin(axis->center_confidence, 0.4);
    }
    return VXC_OK;
}
