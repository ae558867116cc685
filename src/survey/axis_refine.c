/* The fine fit. Each band says how far the axis is from the guess at its height, and a line through
 * those gives the centre and the tilt. The samples get finer for as long as that helps. */
#include "survey/axis.h"

enum { MOST_BANDS = 9, DIRECTIONS = 90, MOST_STEPS = 6 };

typedef struct {
    const vxc_axis_survey *survey;
    vxc_guess guess;
    int count;
    vxc_band bands[MOST_BANDS];
    vxc_match matches[MOST_BANDS][VXC_PARTS];
} pass;

typedef struct {
    pass last;
    double levers[MOST_BANDS][VXC_PARTS]; /* columns of shift for a radian of tilt */
    vxc_guess guess;
    double axis_error, center_error, tilt_error; /* the first is where the axis is known best */
} fit;

/* Bands overlap by half, and keep clear of the rows that a tilt takes off the detector. */
static pass lay_out(const vxc_axis_survey *survey, vxc_guess guess, double spacing) {
    const vxc_strips *strips = survey->strips;
    const double *pitch = survey->geometry->detector.pitch;
    double reach = vxc_axis_reach(survey->geometry, guess.center);
    double fall = fabs(tan(guess.tilt)) * reach * pitch[VXC_COLUMN] / pitch[VXC_ROW];
    double room = strips->count - 1 - 2 * fmin(fall / strips->height, strips->count / 4.0);
    pass result = {survey, guess, strips->count < 8 ? 1 : MOST_BANDS};
    double spread = result.count > 1 ? (room + 2) / (result.count + 1) : (strips->count + 1) / 2.0;
    for (int i = 0; i < result.count; i++) {
        double strip = (strips->count - 1) / 2.0 + (i - (result.count - 1) / 2.0) * spread;
        result.bands[i] = (vxc_band){strips->first_row + strip * strips->height,
                                     VXC_CLAMP(spread, 1, 4), spacing, reach, DIRECTIONS};
    }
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

/* Levers are measured, since a band's features need not be at its middle, and a ball looks the
 * same at every tilt. */
static vxc_status measure_levers(fit *line) {
    const vxc_geometry *geometry = line->last.survey->geometry;
    double middle = vxc_tilt_lever(geometry, (geometry->detector.rows - 1) / 2.0);
    double longest = vxc_tilt_lever(geometry, -0.5) - middle;
    double nudge = 0.2 * line->last.bands[0].spacing / longest;
    pass turned = line->last;
    vxc_guess guess = {turned.guess.center - nudge * middle, turned.guess.tilt + nudge,
                       turned.guess.sense};
    VXC_TRY(run_pass(&turned, guess));
    for (int i = 0; i < turned.count; i++)
        for (int part = 0; part < VXC_PARTS; part++) {
            const vxc_match *from = &line->last.matches[i][part], *to = &turned.matches[i][part];
            double lever = VXC_CLAMP((from->shift - to->shift) / nudge, -longest, longest);
            bool sound = fmax(fabs(from->shift), fabs(to->shift)) < 0.5 * turned.bands[i].spacing &&
                         isfinite(from->error + to->error);
            line->levers[i][part] =
                sound ? middle + lever : vxc_tilt_lever(geometry, turned.bands[i].row);
        }
    return VXC_OK;
}

/* A still image may be the detector's own, so it must match well, and is never trusted as far. */
static double variance_of(const pass *job, int band, int part) {
    const vxc_match *match = &job->matches[band][part];
    if (match->mismatch > (part == VXC_STILL ? 0.5 : 0.95) * match->energy)
        return INFINITY;
    double least = (part == VXC_STILL ? 0.015 : 0.005) * job->bands[band].spacing;
    return match->error * match->error + least * least;
}

/* Weighted least squares, in which outliers lose their weight. Returns the largest move. */
static double take_step(fit *line) {
    const pass *job = &line->last;
    double center = 0, tilt = 0, largest = 0;
    line->axis_error = line->center_error = line->tilt_error = INFINITY;
    for (int round = 0; round < 8; round++) {
        double w = 0, wx = 0, wy = 0, wxx = 0, wxy = 0, misfit = 0, terms = 0;
        for (int i = 0; i < job->count * VXC_PARTS; i++) {
            int band = i / VXC_PARTS, part = i % VXC_PARTS;
            double x = line->levers[band][part], y = job->matches[band][part].shift;
            double miss = y - center - tilt * x, variance = variance_of(job, band, part);
            double weight = 1 / (variance + (round ? miss * miss / 4 : 0));
            w += weight;
            wx += weight * x;
            wy += weight * y;
            wxx += weight * x * x;
            wxy += weight * x * y;
            misfit += weight * miss * miss;
            terms += weight > 0;
        }
        if (!(w > 0))
            return 0;
        /* The last term keeps a tilt that the data cannot tell from wandering. */
        double firmness = wxx - wx * wx / w + pow(2 * VXC_DEGREE, -2);
        tilt = job->survey->held ? 0 : (wxy - wx * wy / w) / firmness;
        center = (wy - tilt * wx) / w;
        double scale = sqrt(2 * fmax(misfit / fmax(terms - 2, 1), 1)); /* 2 for the overlap */
        line->axis_error = scale / sqrt(w);
        line->tilt_error = job->survey->held ? 0 : scale / sqrt(firmness);
        line->center_error = hypot(line->axis_error, line->tilt_error * wx / w);
    }
    line->guess.center += center;
    line->guess.tilt += tilt;
    for (int i = 0; i < job->count; i++)
        largest = fmax(largest, fabs(center + tilt * line->levers[i][VXC_MOVING]));
    return largest;
}

static vxc_status settle(fit *line, const vxc_axis_survey *survey, vxc_guess guess,
                         double spacing) {
    *line = (fit){lay_out(survey, guess, spacing), .guess = guess};
    double moved = INFINITY;
    for (int step = 0; step < MOST_STEPS && moved > 0.03 * spacing; step++) {
        VXC_TRY(run_pass(&line->last, line->guess));
        if (!survey->held && moved > 0.3 * spacing)
            VXC_TRY(measure_levers(line));
        moved = take_step(line);
    }
    return VXC_OK;
}

static vxc_status descend(fit *best, const vxc_axis_survey *survey, vxc_guess guess) {
    double reach = vxc_axis_reach(survey->geometry, guess.center);
    double spacing = vxc_search_spacing(survey->strips, reach), finest = survey->strips->bin;
    VXC_TRY(settle(best, survey, guess, spacing));
    while (spacing > finest) {
        spacing = spacing < 3 * finest ? finest : spacing / 2;
        fit finer;
        VXC_TRY(settle(&finer, survey, best->guess, spacing));
        if (!(finer.axis_error < 1.2 * best->axis_error))
            break;
        *best = finer;
    }
    return VXC_OK;
}

/* The mean, over the bands, of the log of how much worse the other sense fits what moves. */
static vxc_status weigh_sense(double *evidence, const fit *line) {
    pass other = line->last;
    vxc_guess guess = other.guess;
    guess.sense *= -1;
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

vxc_status vxc_axis_refine(vxc_axis *axis, const vxc_axis_survey *survey) {
    const double clear = 0.15;
    fit line;
    double evidence = 0;
    VXC_TRY(descend(&line, survey, axis->guess));
    if (!survey->geometry->parallel && !axis->still)
        VXC_TRY(weigh_sense(&evidence, &line));
    if (line.guess.sense > 0 ? evidence < -clear : evidence < clear) {
        vxc_guess guess = line.guess;
        guess.sense *= -1;
        VXC_TRY(descend(&line, survey, guess));
    }
    axis->guess = line.guess;
    axis->sense_known = fabs(evidence) >= clear;
    axis->center_error = line.center_error;
    axis->tilt_error = line.tilt_error;
    return VXC_OK;
}
