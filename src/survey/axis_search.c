/* The coarse search. Each of a few bands is compared at every candidate centre; a tilt then only
 * chooses which candidate each band contributes. */
#include <stdlib.h>

#include "survey/axis.h"

enum { BANDS = 6, DIRECTIONS = 20, MOST_CANDIDATES = 512, MOST_TILTS = 16 /* to each side */ };

#define MOST_TILT (8 * VXC_DEGREE)

typedef struct {
    const vxc_axis_survey *survey;
    vxc_strips bands;
    vxc_guess start;
    int count;
    double centers[MOST_CANDIDATES];
    vxc_match matches[MOST_CANDIDATES][BANDS][VXC_PARTS];
} search;

typedef struct {
    int index;
    double tilt; /* beyond the start's */
    double cost, rival, flank, samples;
} minimum;

static double band_row(const search *job, int band) {
    return job->bands.first_row + band * job->bands.height;
}

static double spacing_at(const search *job, double center) {
    return vxc_search_spacing(&job->bands, vxc_axis_reach(job->survey->geometry, center));
}

/* Only a full turn can have its axis near the detector's side. */
static void list_candidates(search *job) {
    const vxc_geometry *geometry = job->survey->geometry;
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
    const vxc_geometry *geometry = job->survey->geometry;
    vxc_guess guess = job->start;
    guess.center = job->centers[index];
    for (int i = 0; i < job->bands.count; i++) {
        const vxc_band band = {band_row(job, i),
                               0.25,
                               spacing_at(job, guess.center),
                               vxc_axis_reach(geometry, guess.center),
                               DIRECTIONS,
                               .all_views = true};
        VXC_TRY(vxc_compare_band(job->matches[index][i], &job->bands, geometry, guess, &band,
                                 job->survey->report));
    }
    return VXC_OK;
}

/* A tilt turns the axis about this row, so that it stays near its candidate. */
static double pivot_lever(const search *job) {
    const vxc_geometry *geometry = job->survey->geometry;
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
        const vxc_match *a = &job->matches[at][band][part], *b = &job->matches[at + 1][band][part];
        energy += a->energy + along * (b->energy - a->energy);
        mismatch += a->mismatch + along * (b->mismatch - a->mismatch);
        samples += a->samples;
    }
    return (minimum){index, tilt, energy > 0 ? mismatch / energy : 1, 1, 1, samples};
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

/* How far a minimum stands out, from 0 to 1; 0 if chance could have made it. About one sample in
 * five is independent. */
static double distinction(minimum found) {
    double gap = found.rival - found.cost, chance = sqrt(5 / fmax(found.samples, 1));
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

/* A sample that is round and on the axis shows only as a still image. So does the detector's own
 * pattern, which is why that image must be sharp and closely symmetric, and counts for less. */
static void decide(vxc_axis *axis, const search *job) {
    minimum best = find_minimum(job, VXC_MOVING), still = find_minimum(job, VXC_STILL);
    bool symmetric = still.cost < 0.2 && still.flank - still.cost > 0.25;
    double moving = distinction(best);
    /* Unless the turn is full, a match near the detector's side is likely to be chance. */
    const vxc_geometry *geometry = job->survey->geometry;
    bool sliver = (!job->bands.full || axis->closing == VXC_CLOSING_OPEN) &&
                  1.5 * vxc_axis_reach(geometry, job->centers[best.index]) <
                      vxc_axis_reach(geometry, job->centers[still.index]);
    int part = VXC_MOVING;
    if (symmetric && moving > 0 && abs(still.index - best.index) <= 2) {
        axis->center_confidence = fmax(moving, distinction(still));
    } else if (moving >= (symmetric && sliver ? 0.7 : 0.15)) {
        axis->center_confidence = moving;
    } else if (symmetric) {
        axis->still = cost_at(job, VXC_MOVING, still.index, still.tilt).cost > 0.6;
        axis->center_confidence = (axis->still ? 0.45 : 0.9) * distinction(still);
        part = VXC_STILL;
        best = still;
    }
    axis->found = axis->center_confidence > 0;
    axis->guess.center = job->centers[best.index] - best.tilt * pivot_lever(job);
    axis->guess.tilt += best.tilt;
    keep_curve(axis, job, part, best.tilt);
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
