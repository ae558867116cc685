/* Questioning a witness: the search's result is set against other senses and scales, fitted on
 * finer and finer samples, and given a confidence. */
#include "calibrate/twins.h"

#define CLEAR 0.4 /* the log of a ratio of costs that decides between two geometries */

/* As the axis leans toward the beam, a tilt comes to turn a flat sample rather than blur it. */
static double tilt_tolerance(const vxc_witness *witness) {
    return 0.2 * VXC_DEGREE / fmax(pow(cos(witness->survey.geometry->circle.lean), 2), 0.15);
}

/* Each spacing gives a fit, and the result is a mean of them that favours the surest. */
static vxc_status descend(vxc_twin_fit *best, const vxc_witness *witness, bool held) {
    enum { MOST_FITS = 12 };
    vxc_twin_fit fits[MOST_FITS];
    vxc_sampling sampling = vxc_coarse(witness, best->guess.center, VXC_TO_MEASURE);
    double finest = witness->survey.strips->bin;
    int count = 0;
    for (vxc_guess guess = best->guess; count < MOST_FITS; guess = fits[count++].guess) {
        vxc_twin_fit *fit = &fits[count];
        VXC_TRY(vxc_twins_fit(fit, witness, guess, sampling, held));
        if (!(fit->axis_error < (count ? 1.5 * fit[-1].axis_error : INFINITY)))
            break;
        bool ample =
            fit->axis_error < 0.03 * finest && fit->tilt_error < 0.1 * tilt_tolerance(witness);
        if (sampling.spacing < 1.2 * finest || ample) {
            count++;
            break;
        }
        sampling.spacing = sampling.spacing < 3 * finest ? finest : sampling.spacing / 2;
    }
    *best = fits[0];
    double tilts = 0, weights = 0, least = INFINITY;
    for (const vxc_twin_fit *fit = fits; fit < fits + count; fit++) {
        double weight = held ? 1 : pow(fit->tilt_error, -4);
        tilts += weight * fit->guess.tilt;
        weights += weight;
        least = fmin(least, fit->tilt_error);
        *best = fit->axis_error < best->axis_error ? *fit : *best;
    }
    if (count && !held) {
        best->guess.center -= (tilts / weights - best->guess.tilt) * best->pivot;
        best->guess.tilt = tilts / weights;
        best->tilt_error = least;
    }
    return VXC_OK;
}

/* The log of how much worse another guess fits what moves; 0 if the better of them is no match. */
static vxc_status weigh_other(double *worse, const vxc_witness *witness, vxc_guess own,
                              vxc_guess other) {
    const vxc_sampling sampling = vxc_coarse(witness, own.center, VXC_TO_MEASURE);
    vxc_likeness parts[2][2];
    VXC_TRY(vxc_twins_liken(parts[0], witness, own, sampling));
    VXC_TRY(vxc_twins_liken(parts[1], witness, other, sampling));
    *worse = log((parts[1][VXC_MOVING].cost + 0.01) / (parts[0][VXC_MOVING].cost + 0.01));
    *worse *= vxc_moves(parts[*worse < 0]);
    return VXC_OK;
}

/* Changes to the other sense of rotation, or of the feed, if that is clearly better, or if it is
 * the stated one and not clearly worse. */
static vxc_status weigh_sense(bool *known, vxc_twin_fit *fit, const vxc_witness *witness,
                              bool feed) {
    vxc_guess guess = fit->guess;
    guess.climb = feed ? -2 - guess.climb : guess.climb;
    guess.sense *= feed ? 1 : -1;
    double worse;
    VXC_TRY(weigh_other(&worse, witness, fit->guess, guess));
    *known = fabs(worse) > CLEAR;
    if (*known ? worse > 0 : feed ? guess.climb < 0 : guess.sense < 0)
        return VXC_OK;
    return vxc_fit_coarsely(fit, witness, guess);
}

static vxc_status weigh_senses(vxc_axis *axis, vxc_twin_fit *fit, const vxc_witness *witness) {
    int sense = fit->guess.sense;
    if (witness->tells_feed)
        VXC_TRY(weigh_sense(&axis->feed_known, fit, witness, true));
    if (witness->tells_sense)
        VXC_TRY(weigh_sense(&axis->sense_known, fit, witness, false));
    if (witness->tells_feed && fit->guess.sense != sense)
        VXC_TRY(weigh_sense(&axis->feed_known, fit, witness, true));
    return VXC_OK;
}

/* Tries angles and a feed that are a little larger and smaller. A wrong feed can pass for a tilt,
 * so those have the tilt that the search began with, if the fit has gone far from it. */
static vxc_status weigh_scales(vxc_axis *axis, const vxc_twin_fit *fit, const vxc_witness *witness,
                               double tilt) {
    double least = -CLEAR;
    for (int i = 0; i < (witness->tells_feed ? 4 : 2); i++) {
        vxc_guess guess = fit->guess;
        double sign = i % 2 ? 1 : -1, worse;
        if (fabs(guess.tilt - tilt) > 2 * VXC_DEGREE)
            guess = vxc_tilted(witness->survey.geometry, guess, tilt);
        guess.stretch = i < 2 ? 0.05 * sign : 0;
        guess.climb += i < 2 ? 0 : 0.2 * sign * (1 + guess.climb);
        VXC_TRY(weigh_other(&worse, witness, fit->guess, guess));
        if (worse < least) {
            least = worse;
            axis->angles_contradicted = i < 2;
            axis->step_change = i < 2 ? (int)sign : 0;
            axis->feed_change = i < 2 ? 0 : (int)sign;
        }
    }
    return VXC_OK;
}

/* The more the axis leans, the more a tilt must stand out to be taken. Past 45 degrees it must also
 * blur by a tenth of a pixel, since a wrong one would turn the volume. */
static vxc_status settle_tilt(vxc_axis *axis, vxc_twin_fit *fit, const vxc_witness *witness,
                              double start, bool doubted) {
    double lean = witness->survey.geometry->circle.lean;
    double change = fabs(fit->guess.tilt - start) / fit->tilt_error;
    axis->tilt_error = fit->tilt_error;
    axis->tilt_confidence = vxc_confidence(fit->tilt_error, tilt_tolerance(witness));
    axis->tilt_found =
        !doubted && fabs(fit->guess.tilt) < 45 * VXC_DEGREE &&
        (axis->tilt_confidence > 0.3 || (change > 5 && fit->parts[VXC_MOVING].cost < 0.3));
    double blur = fabs(fit->guess.tilt - start) * pow(cos(lean), 2) *
                  witness->survey.geometry->detector.columns / 4;
    bool harmless = fabs(lean) > 45 * VXC_DEGREE && blur < 0.1;
    if (axis->tilt_found && change > 3 * fabs(sin(lean)) && !harmless)
        return VXC_OK;
    axis->tilt_confidence *= axis->tilt_found;
    fit->guess.center += (fit->guess.tilt - start) * fit->pivot;
    fit->guess.tilt = start;
    return descend(fit, witness, true);
}

vxc_status vxc_question(vxc_axis *axis, const vxc_witness *witness) {
    const vxc_guess start = axis->guess;
    vxc_twin_finding found;
    VXC_TRY(vxc_twins_search(&found, witness, start));
    axis->points = found.points;
    memcpy(axis->centers, found.centers, sizeof found.centers);
    memcpy(axis->costs, found.costs, sizeof found.costs);
    vxc_twin_fit *fit = &found.fit;
    if (!found.matched)
        return VXC_OK;
    bool turns = vxc_moves(fit->parts);
    double evidence = fit->parts[VXC_MOVING].evidence;
    if (turns)
        VXC_TRY(weigh_senses(axis, fit, witness));
    VXC_TRY(descend(fit, witness, witness->survey.held));
    if (turns)
        VXC_TRY(weigh_scales(axis, fit, witness, start.tilt));
    bool doubted = axis->angles_contradicted || axis->feed_change;
    if (!witness->survey.held)
        VXC_TRY(settle_tilt(axis, fit, witness, start.tilt, doubted));
    evidence = fmax(evidence, fit->parts[VXC_MOVING].evidence);
    axis->still = !turns && !vxc_moves(fit->parts);
    axis->center_error = hypot(fit->axis_error, fit->tilt_error * fit->pivot);
    axis->center_confidence =
        fmin(0.2 + 1.5 * found.distinction, 1) *
        vxc_confidence(axis->center_error, 0.17 * witness->survey.strips->bin) *
        (axis->still ? 0.45
         : doubted   ? 0.3
                     : VXC_CLAMP((evidence - 4) / 5, 0.3, 1));
    axis->found = axis->center_confidence >= 0.05 &&
                  vxc_axis_reach(witness->survey.geometry, fit->guess.center) > 1;
    if (!axis->found) {
        *axis = (vxc_axis){start, .too_few_rows = axis->too_few_rows, .closing = axis->closing};
        return VXC_OK;
    }
    axis->guess = fit->guess;
    axis->pivot = fit->pivot;
    axis->tilt_confidence *= axis->still ? 0.45 : 1;
    if (axis->tilt_found)
        vxc_drop_slight_tilt(axis, &witness->survey.geometry->detector);
    return VXC_OK;
}
