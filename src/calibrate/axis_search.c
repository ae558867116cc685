/* The coarse search. Each of a few bands is compared at every candidate centre; a tilt then only
 * chooses which candidate each band contributes. */
#include <stdlib.h>

#include "calibrate/axis.h"

enum { BANDS = 6, DIRECTIONS = 20, MOST_CANDIDATES = 512, MOST_TILTS = 16 /* to each side */ };

#define MOST_TILT (8 * VXC_DEGREE)

/* What the search keeps of a vxc_match. */
typedef struct {
    double energy, mismatch, samples;
} tally;

typedef struct {
    const vxc_axis_survey *survey;
    vxc_strips bands;
    vxc_guess start;
    int count;
    double centers[MOST_CANDIDATES];
    tally matches[MOST_CANDIDATES][BANDS][VXC_PARTS];
} search;

typedef struct {
    int index;
    double tilt; /* beyond the start's */
    double cost, rival, flank, samples, energy;
} minimum;

static double band_row(const search *job, int band) {
    return job->bands.first_row + band * job->bands.height;
}

static double spacing_at(const search *job, double center) {
    return vxc_search_spacing(&job->bands, vxc_axis_reach(job->survey->geometry, center));
}

/* Only a full turn can have its axis near the detector's side. */
static void list_candidates(search *job) {
    const vxc_trajectory *geometry = job->survey->geometry;
    double columns = geometry->detector.columns, offset = vxc_axis_offset(geometry) + 0.5;
    double margin = fmax(columns * (job->bands.full ? 0.03 : 0.12), 3.5);
    double center = margin - offset;
    while (center + offset <= columns - margin && job->count < MOST_CANDIDATES) {
        job->centers[job->count++] = center;
        center += spacing_at(job, center);
    }
}

static vxc_status try_candidate(void *context, int64_t index, int worker) {
    search *job = context;
    const vxc_trajectory *geometry = job->survey->geometry;
    vxc_guess guess = job->start;
    guess.center = job->centers[index];
    for (int i = 0; i < job->bands.count; i++) {
        const vxc_band band = {band_row(job, i),
                               0.25,
                               spacing_at(job, guess.center),
                               vxc_axis_reach(geometry, guess.center),
                               DIRECTIONS,
                               .all_views = true,
                               .whole = !job->bands.full};
        vxc_match matches[VXC_PARTS];
        VXC_TRY(
            vxc_compare_band(matches, &job->bands, geometry, guess, &band, job->survey->report));
        for (int part = 0; part < VXC_PARTS; part++)
            job->matches[index][i][part] = (tally){.energy = matches[part].energy,
                                                   .mismatch = matches[part].mismatch,
                                                   .samples = matches[part].samples};
    }
    return VXC_OK;
}

/* A tilt turns the axis about this row, so that it stays near its candidate. */
static double pivot_lever(const search *job) {
    const vxc_trajectory *geometry = job->survey->geometry;
    return vxc_tilt_lever(geometry, (geometry->detector.rows - 1) / 2.0);
}

static minimum cost_at(const search *job, int part, int index, double tilt) {
    const double *centers = job->centers;
    double energy = 0, mismatch = 0, samples = 0;
    for (int band = 0; band < job->bands.count; band++) {
        double lever = vxc_tilt_lever(job->survey->geometry, band_row(job, band));
        double center = centers[index] + tilt * (lever - pivot_lever(job));
        int at = VXC_MIN(index, job->count - 2);
        while (at > 0 && centers[at] > center)
            at--;
        while (at < job->count - 2 && centers[at + 1] < center)
            at++;
        double along = VXC_CLAMP((center - centers[at]) / (centers[at + 1] - centers[at]), 0, 1);
        const tally *a = &job->matches[at][band][part], *b = &job->matches[at + 1][band][part];
        energy += a->energy + along * (b->energy - a->energy);
        mismatch += a->mismatch + along * (b->mismatch - a->mismatch);
        samples += a->samples;
    }
    return (minimum){.index = index,
                     .tilt = tilt,
                     .cost = energy > 0 ? mismatch / energy : 1,
                     .rival = 1,
                     .flank = 1,
                     .samples = samples,
                     .energy = energy};
}

/* The rival is the best centre that is well apart from the best; the flank is the best of
 * those that are close by. */
static minimum find_minimum(const search *job, int part) {
    int tilts = job->survey->held ? 0 : MOST_TILTS;
    minimum best = {.cost = INFINITY};
    for (int index = 0; index < job->count; index++)
        for (int step = -tilts; step <= tilts; step++) {
            double share = step * abs(step) / (double)(MOST_TILTS * MOST_TILTS);
            minimum trial = cost_at(job, part, index, share * MOST_TILT);
            trial.cost += 0.02 * fabs(share); /* so that a tie goes to the least tilt */
            best = trial.cost < best.cost ? trial : best;
        }
    best = cost_at(job, part, best.index, best.tilt);
    for (int index = 0; index < job->count; index++)
        if (abs(index - best.index) > 3) {
            double cost = cost_at(job, part, index, best.tilt).cost;
            best.rival = fmin(best.rival, cost);
            best.flank = abs(index - best.index) <= 8 ? fmin(best.flank, cost) : best.flank;
        }
    return best;
}

/* How far a minimum stands out, from 0 to 1; 0 if chance could have made it. */
static double distinction(minimum found) {
    double gap = found.rival - found.cost, chance = vxc_chance(found.samples);
    bool real = 1 - found.cost > tanh(4.5 * chance);
    return real && gap > fmax(2 * chance * found.cost, 0.05) ? gap / found.rival : 0;
}

/* Each point is the least of the candidates that it stands for. */
static void keep_curve(vxc_axis *axis, const search *job, int part, double tilt) {
    axis->points = VXC_MIN(job->count, VXC_CURVE_POINTS);
    for (int point = 0; point < axis->points; point++) {
        axis->costs[point] = INFINITY;
        for (int index = point * job->count / axis->points;
             index < (point + 1) * job->count / axis->points; index++) {
            double cost = round(1e4 * cost_at(job, part, index, tilt).cost) / 1e4;
            if (cost < axis->costs[point]) {
                axis->costs[point] = cost;
                axis->centers[point] =
                    round(100 * (job->centers[index] - tilt * pivot_lever(job))) / 100;
            }
        }
    }
}

/* A part's minimum, and how sure it is of the centre. */
typedef struct {
    int part;
    minimum at;
    double confidence;
} choice;

static choice choose_part(const search *job, int part) {
    minimum at = find_minimum(job, part);
    return (choice){.part = part, .at = at, .confidence = distinction(at)};
}

static double cost_there(const search *job, int part, choice where) {
    return cost_at(job, part, where.at.index, where.at.tilt).cost;
}

static double reach_there(const search *job, choice where) {
    return vxc_axis_reach(job->survey->geometry, job->centers[where.at.index]);
}

static bool coincide(choice a, choice b) {
    return abs(a.at.index - b.at.index) <= 2;
}

/* The detector's own pattern stands still, so a still image must be sharp and closely symmetric. */
static bool is_sharp(choice still) {
    return still.at.cost < 0.2 && still.at.flank - still.at.cost > 0.25;
}

/* In a full turn, what moves is the best witness. But a round sample on the axis shows only as a
 * still image, and the wall of a tube that sways mirrors itself. The mean image is symmetric about
 * the axis and not about such a wall, so it gives the second choice. */
static void choose_in_full_turn(choice best[2], const search *job, vxc_closing closing) {
    choice moving = choose_part(job, VXC_MOVING), still = choose_part(job, VXC_STILL);
    /* An offset detector's overlap may hold no edge. The beam's shading is smooth too, but is
     * symmetric about the detector's middle. */
    bool aside = reach_there(job, still) < 0.35 * job->survey->geometry->detector.columns;
    bool symmetric = is_sharp(still) || (aside && still.at.cost < 0.35);
    /* If the turn may not be full, a match near the detector's side is likely to be chance. */
    bool sliver = closing == VXC_CLOSING_OPEN && is_sharp(still) &&
                  1.5 * reach_there(job, moving) < reach_there(job, still);
    if (symmetric && moving.confidence > 0 && coincide(moving, still)) {
        best[0] = moving;
        best[0].confidence = fmax(moving.confidence, still.confidence);
    } else if (moving.confidence >= (sliver ? 0.7 : 0.15)) {
        best[0] = moving;
        if (still.at.cost < 0.5 && cost_there(job, VXC_STILL, moving) > still.at.cost + 0.1) {
            best[1] = still;
            best[1].confidence = fmax(still.confidence, 0.2);
        }
    } else {
        best[0] = symmetric ? still : moving;
        best[0].confidence *= symmetric;
    }
}

/* The mean of a short scan holds much of the sample, and is not symmetric about the axis. With it
 * taken out, its own symmetry can pass for a match: that of a plate seen edge on, say. So the rays
 * are matched whole, unless the detector's pattern spoils that. */
static void choose_in_short_scan(choice best[2], const search *job) {
    choice moving = choose_part(job, VXC_MOVING), whole = choose_part(job, VXC_WHOLE);
    /* Taking out a pattern leaves less in the rays. If more is left, what matches is the mean. */
    if (moving.at.energy > cost_at(job, VXC_WHOLE, moving.at.index, moving.at.tilt).energy)
        moving.confidence = fmin(moving.confidence, 0.3);
    bool clear = whole.confidence > 0 && whole.at.cost < 0.35 &&
                 (is_sharp(whole) || cost_there(job, VXC_MOVING, whole) < 0.8);
    if (moving.confidence > 0 && whole.confidence > 0 && coincide(moving, whole)) {
        best[0] = whole;
        best[0].confidence = fmax(moving.confidence, whole.confidence);
        return;
    }
    moving.confidence *= moving.confidence >= 0.15;
    best[0] = clear ? whole : moving;
    if (clear)
        best[1] = moving;
}

static vxc_guess guess_at(const search *job, minimum at) {
    return (vxc_guess){.center = job->centers[at.index] - at.tilt * pivot_lever(job),
                       .tilt = job->start.tilt + at.tilt,
                       .sense = job->start.sense};
}

static void decide(vxc_axis *axis, const search *job) {
    choice best[2] = {0};
    if (job->bands.full)
        choose_in_full_turn(best, job, axis->closing);
    else
        choose_in_short_scan(best, job);
    axis->guess = guess_at(job, best[0].at);
    axis->center_confidence = best[0].confidence;
    axis->found = best[0].confidence > 0;
    axis->still =
        axis->found && best[0].part != VXC_MOVING && cost_there(job, VXC_MOVING, best[0]) > 0.6;
    axis->broad = best[0].at.flank < 0.7;
    axis->second.guess = guess_at(job, best[1].at);
    axis->second.confidence = best[1].confidence;
    keep_curve(axis, job, best[0].part, best[0].at.tilt);
}

vxc_status vxc_axis_search(vxc_axis *axis, const vxc_axis_survey *survey) {
    search *job = calloc(1, sizeof *job);
    if (!job)
        return vxc_no_memory(survey->report);
    job->survey = survey;
    job->start = axis->guess;
    vxc_status status = vxc_strips_merge(&job->bands, survey->strips, BANDS, survey->report);
    if (status == VXC_OK) {
        vxc_strips_destripe(&job->bands);
        list_candidates(job);
        status = vxc_pool_run(survey->pool, job->count, try_candidate, job);
    }
    if (status == VXC_OK && job->count > 8)
        decide(axis, job);
    free(job->bands.sums);
    free(job);
    return status;
}
