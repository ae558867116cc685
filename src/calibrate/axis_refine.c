/* The fine fit. Each band says how far the axis is from the guess at its height, and a line through
 * those gives the centre and the tilt. The samples get finer for as long as that helps. */
#include "calibrate/axis.h"

enum {
    MOST_BANDS = VXC_MOST_STRIPS / 2,
    SAMPLES = 1 << 15 /* of a band, from each end */,
    MOST_STEPS = 6
};

typedef struct {
    const vxc_axis_survey *survey;
    vxc_guess guess;
    int count;
    vxc_band bands[MOST_BANDS];
    vxc_match matches[MOST_BANDS][VXC_PARTS];
} pass;

typedef struct {
    pass last;
    vxc_guess guess;
    double pivot; /* the lever at which the axis is known best, to within `axis_error` */
    double axis_error, center_error, tilt_error;
    double bias; /* of the centre, from extrapolating the views */
} fit;

/* Bands overlap by half, and keep clear of the rows that a tilt takes off the detector. */
static pass lay_out(const vxc_axis_survey *survey, vxc_guess guess, double spacing) {
    const vxc_strips *strips = survey->strips;
    const double *pitch = survey->geometry->detector.pitch;
    double reach = vxc_axis_reach(survey->geometry, guess.center);
    double fall = fabs(tan(guess.tilt)) * reach * pitch[VXC_COLUMN] / pitch[VXC_ROW];
    double room = strips->count - 1 - 2 * fmin(fall / strips->height, strips->count / 4.0);
    pass result = {survey, guess, strips->count < 8 ? 1 : VXC_MAX((int)(room - 1) / 2, 1)};
    double first = (strips->count + 1) / 2.0 - result.count;
    int directions = (int)VXC_CLAMP(SAMPLES * spacing / (2 * reach + 1), 32, 90);
    for (int i = 0; i < result.count; i++)
        result.bands[i] = (vxc_band){strips->first_row + (first + 2 * i) * strips->height,
                                     1,
                                     spacing,
                                     reach,
                                     directions,
                                     .all_views = strips->full,
                                     .turns = !survey->held};
    return result;
}

static vxc_status compare(void *context, int64_t band, int worker) {
    pass *job = context;
    return vxc_compare_band(job->matches[band], job->survey->strips, job->survey->geometry,
                            job->guess, &job->bands[band], job->survey->report);
}

static vxc_status run_pass(pass *job, vxc_guess guess) {
    job->guess = guess;
    return vxc_pool_run(job->survey->pool, job->count, compare, job);
}

/* One equation: y = center * the centre's change + x * the tilt's. */
typedef struct {
    double center, x, y, variance;
} equation;

/* Away from the source's plane, a slanting edge is not seen alike from both ends. Most of that is
 * made up for in a short scan, and cancels over a full turn; in its mean image, all does. The rest
 * passes for a tilt of about this much. */
static double cone_error(const pass *job, int band, int part) {
    const vxc_trajectory *geometry = job->survey->geometry;
    const vxc_strips *strips = job->survey->strips;
    const double *pitch = geometry->detector.pitch;
    double slope = hypot(vxc_climb(geometry, job->bands[band].row),
                         strips->height * pitch[VXC_ROW] / geometry->circle.sdd);
    return slope * (!strips->full ? 0.04 : part == VXC_MOVING ? 0.03 : 0);
}

/* A still image may be the detector's own, so it must match well, and is never trusted as far. */
static int list_equations(equation *list, const pass *job) {
    int count = 0;
    for (int band = 0; band < job->count; band++)
        for (int part = 0; part < VXC_WHOLE; part++) {
            const vxc_match *match = &job->matches[band][part];
            if (isinf(match->error) ||
                match->mismatch > (part == VXC_STILL ? 0.5 : 0.95) * match->energy)
                continue;
            const vxc_band *where = &job->bands[band];
            double least = (part == VXC_STILL ? 0.015 : 0.005) * where->spacing;
            double cone = cone_error(job, band, part);
            double slant = match->lever - vxc_tilt_lever(job->survey->geometry, where->row);
            list[count++] = (equation){1, match->lever, match->shift,
                                       pow(match->error, 2) + least * least + pow(cone * slant, 2)};
            if (isfinite(match->turn_error))
                list[count++] = (equation){0, 1, match->turn,
                                           pow(match->turn_error, 2) +
                                               pow(least / where->reach, 2) + cone * cone};
        }
    return count;
}

/* Weighted least squares, in which outliers lose their weight. Returns whether the step was
 * too small to be worth another. */
static bool take_step(fit *line) {
    const pass *job = &line->last;
    equation list[MOST_BANDS * VXC_WHOLE * 2];
    int count = list_equations(list, job);
    double center = 0, tilt = 0;
    line->axis_error = line->center_error = line->tilt_error = INFINITY;
    for (int round = 0; count && round < 8; round++) {
        double cc = 0, cx = 0, cy = 0, xx = 0, xy = 0, misfit = 0;
        for (const equation *e = list; e < list + count; e++) {
            double miss = e->y - center * e->center - tilt * e->x;
            double weight = 1 / (e->variance + (round ? miss * miss / 4 : 0));
            cc += weight * e->center;
            cx += weight * e->center * e->x;
            cy += weight * e->center * e->y;
            xx += weight * e->x * e->x;
            xy += weight * e->x * e->y;
            misfit += weight * miss * miss;
        }
        /* The last term keeps a tilt that the data cannot tell from wandering. */
        double firmness = xx - cx * cx / cc + pow(2 * VXC_DEGREE, -2);
        tilt = job->survey->held ? 0 : (xy - cx * cy / cc) / firmness;
        center = (cy - tilt * cx) / cc;
        double scale = sqrt(2 * fmax(misfit / VXC_MAX(count - 2, 1), 1)); /* 2 for the overlap */
        line->pivot = cx / cc;
        line->axis_error = scale / sqrt(cc);
        line->tilt_error = job->survey->held ? 0 : scale / sqrt(firmness);
        line->center_error = hypot(line->axis_error, line->tilt_error * line->pivot);
    }
    line->guess.center += center;
    line->guess.tilt += tilt;
    const vxc_trajectory *geometry = job->survey->geometry;
    double spacing = job->bands[0].spacing;
    double middle = vxc_tilt_lever(geometry, (geometry->detector.rows - 1) / 2.0);
    double at_top = fabs(tilt) * (vxc_tilt_lever(geometry, 0) - middle);
    return fabs(center + tilt * middle) < 0.03 * spacing &&
           (at_top < 0.03 * spacing || fabs(tilt) < 0.3 * line->tilt_error);
}

static vxc_status settle(fit *line, const vxc_axis_survey *survey, vxc_guess guess,
                         double spacing) {
    *line = (fit){lay_out(survey, guess, spacing), .guess = guess};
    bool done = false;
    for (int step = 0; step < MOST_STEPS && !done; step++) {
        VXC_TRY(run_pass(&line->last, line->guess));
        done = take_step(line);
    }
    return VXC_OK;
}

/* The finest samples give the best centre. They also see the pixels' grid, which has no tilt, so
 * the tilt is a mean of all the fits that favours the surest. */
static vxc_status descend(fit *best, const vxc_axis_survey *survey, vxc_guess guess) {
    double reach = vxc_axis_reach(survey->geometry, guess.center), bin = survey->strips->bin;
    /* A parallel half turn rests on extrapolated views, in which edges must move under a sample. */
    bool extrapolated = survey->geometry->circle.parallel && !survey->strips->full;
    double motion = extrapolated ? reach * fmin(survey->strips->beyond, 1.0 / 16) : 0;
    double finest = fmax(bin, motion);
    double spacing = fmax(vxc_search_spacing(survey->strips, reach), fmin(2 * bin, reach / 16));
    spacing = fmax(spacing, motion);
    double tilts = 0, weights = 0, least = INFINITY;
    VXC_TRY(settle(best, survey, guess, spacing));
    for (fit finer;; *best = finer) {
        double weight = survey->held ? 0 : pow(best->tilt_error, -4);
        tilts += weight * best->guess.tilt;
        weights += weight;
        least = fmin(least, best->tilt_error);
        if (spacing <= finest)
            break;
        spacing = spacing < 3 * finest ? finest : spacing / 2;
        VXC_TRY(settle(&finer, survey, best->guess, spacing));
        if (!(finer.axis_error < 1.2 * best->axis_error))
            break;
    }
    if (weights > 0) {
        best->guess.center -= (tilts / weights - best->guess.tilt) * best->pivot;
        best->guess.tilt = tilts / weights;
        best->tilt_error = least;
    }
    best->bias = 0.09 * motion;
    return VXC_OK;
}

/* The mean, over the bands, of the log of how much worse the other sense fits what moves. */
static vxc_status weigh_sense(double *evidence, const fit *line, vxc_guess guess) {
    pass other = line->last;
    for (int i = 0; i < other.count; i++)
        other.bands[i].turns = false;
    VXC_TRY(run_pass(&other, guess));
    double sum = 0, total = 0;
    for (int i = 0; i < other.count; i++) {
        const vxc_match *a = &line->last.matches[i][VXC_MOVING], *b = &other.matches[i][VXC_MOVING];
        if (!(a->energy > 0 && b->energy > 0) || a->samples < 200)
            continue;
        double own = a->mismatch / a->energy + 0.002, others = b->mismatch / b->energy + 0.002;
        double weight = pow(fmax(1 - fmin(own, others), 0), 2);
        sum += weight * log(others / own);
        total += weight;
    }
    *evidence = sum / fmax(total, 0.1);
    return VXC_OK;
}

/* The evidence that decides the sense. Between a few rays, noise makes a difference too. */
static double clear_evidence(const fit *line) {
    double samples = 0;
    for (int i = 0; i < line->last.count; i++)
        samples += line->last.matches[i][VXC_MOVING].samples;
    return VXC_CLAMP(6 * vxc_chance(samples), 0.15, 1);
}

/* Mostly this is enough, and spares the other sense's fine fits, which never settle. */
static vxc_status weigh_sense_coarsely(double *evidence, const vxc_axis_survey *survey,
                                       vxc_guess guess) {
    double reach = vxc_axis_reach(survey->geometry, guess.center);
    double spacing = vxc_search_spacing(survey->strips, reach);
    fit own, other;
    VXC_TRY(settle(&own, survey, guess, spacing));
    guess.sense *= -1;
    VXC_TRY(settle(&other, survey, guess, spacing));
    return weigh_sense(evidence, &own, other.guess);
}

/* The share of what moves that neither the fit nor the noise explains. Bands far from the source's
 * plane count less, and so does a motion that is slight beside the sample's still image. */
static vxc_status weigh_misfit(double *misfit, const fit *line, bool closed) {
    pass last = line->last;
    for (int i = 0; i < last.count; i++) {
        last.bands[i].turns = false;
        last.bands[i].all_views |= closed; /* as it may really be a full turn */
        last.bands[i].weighs_noise = true;
    }
    VXC_TRY(run_pass(&last, line->guess));
    double excess = 0, energy = 0;
    for (int i = 0; i < last.count; i++) {
        const vxc_match *moving = &last.matches[i][VXC_MOVING],
                        *still = &last.matches[i][VXC_STILL];
        /* Of a line or two, what moves is not told from what stands still. */
        if (!still->samples || (moving->samples < 3 * still->samples && !last.bands[i].all_views))
            continue;
        double weight =
            1 / (1 + pow(vxc_climb(last.survey->geometry, last.bands[i].row) / 0.05, 2));
        double lines = moving->samples / still->samples;
        double image = fmax(still->energy - still->mismatch, 0) * lines;
        excess += weight * (moving->mismatch - moving->noise);
        energy += weight * (moving->energy + 0.03 * image);
    }
    *misfit = energy > 0 ? fmax(excess / energy, 0) : 0;
    return VXC_OK;
}

/* Gives the mismatch at the fit, with the mean of all views taken out or left in, whichever fits
 * better. The sample is seen to turn if that leaves much less than what changes between views. */
static vxc_status weigh_match(double *mismatch, bool *turns, const fit *line) {
    pass last = line->last;
    for (int i = 0; i < last.count; i++) {
        last.bands[i].turns = false;
        last.bands[i].all_views = last.bands[i].whole = true;
    }
    VXC_TRY(run_pass(&last, line->guess));
    vxc_match moving = {0}, whole = {0};
    for (int i = 0; i < last.count; i++) {
        moving.energy += last.matches[i][VXC_MOVING].energy;
        moving.mismatch += last.matches[i][VXC_MOVING].mismatch;
        moving.samples += last.matches[i][VXC_MOVING].samples;
        whole.energy += last.matches[i][VXC_WHOLE].energy;
        whole.mismatch += last.matches[i][VXC_WHOLE].mismatch;
    }
    /* A short scan's mean may match itself; see choose_in_short_scan. */
    if (!last.survey->strips->full && moving.energy > whole.energy)
        moving.mismatch = moving.energy;
    /* Rays that are nearly blank beside the other views have only traces of those to match. */
    double traces = 0.005 * moving.energy;
    whole.mismatch += traces;
    whole.energy += traces;
    *mismatch = fmin(fmin(moving.mismatch / moving.energy, whole.mismatch / whole.energy), 1);
    double chance = fmax(tanh(3.5 * vxc_chance(moving.samples)), 0.15);
    *turns = fmin(moving.mismatch, whole.mismatch) < (1 - chance) * moving.energy;
    return VXC_OK;
}

vxc_status vxc_axis_refine(vxc_axis *axis, const vxc_axis_survey *survey) {
    fit line;
    double evidence = 0;
    VXC_TRY(descend(&line, survey, axis->guess));
    /* The search's samples may have been too coarse to see a slight motion. */
    bool turns = true,
         doubtful = axis->still || axis->center_confidence < 0.8 || !survey->strips->full;
    if (doubtful)
        VXC_TRY(weigh_match(&axis->mismatch, &turns, &line));
    bool wide = line.last.bands[0].reach > 0.25 * survey->geometry->detector.columns;
    if (turns && (survey->strips->full ? axis->still : wide && axis->mismatch < 0.05))
        axis->center_confidence = fmax(axis->center_confidence, 0.75);
    axis->still &= !turns;
    fit other = line;
    other.guess.sense *= -1;
    /* In a short scan the wrong sense moves the centre, so each sense needs its own fit. */
    bool tells = !survey->geometry->circle.parallel && !axis->still && !survey->sense,
         fitted = tells && !survey->strips->full;
    if (fitted)
        VXC_TRY(weigh_sense_coarsely(&evidence, survey, line.guess));
    if (evidence > 1)
        tells = fitted = false;
    if (fitted)
        VXC_TRY(descend(&other, survey, other.guess));
    if (tells)
        VXC_TRY(weigh_sense(&evidence, &line, other.guess));
    double clear = clear_evidence(&line);
    if (!survey->sense && (line.guess.sense > 0 ? evidence < -clear : evidence < clear)) {
        if (!fitted)
            VXC_TRY(descend(&other, survey, other.guess));
        line = other;
        if (doubtful)
            VXC_TRY(weigh_match(&axis->mismatch, &turns, &line));
    }
    axis->guess = line.guess;
    axis->sense_known = survey->sense || fabs(evidence) >= clear;
    axis->center_scatter = line.center_error;
    axis->center_error = hypot(line.center_error, line.bias);
    axis->tilt_error = line.tilt_error;
    axis->pivot = line.pivot;
    return weigh_misfit(&axis->misfit, &line, axis->closing == VXC_CLOSING_CLOSED);
}
