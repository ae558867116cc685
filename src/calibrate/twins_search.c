/* The coarse search with a witness. The twins are scored at every candidate centre, and the best
 * few are fitted. */
#include <stdlib.h>

#include "calibrate/twins.h"

enum { MOST_CANDIDATES = 256 };

typedef struct {
    const vxc_witness *witness;
    const vxc_axis_survey *survey;
    vxc_guess start;
    int count;
    double centers[MOST_CANDIDATES];
    vxc_likeness parts[MOST_CANDIDATES][2];
} search;

static vxc_guess candidate(const search *job, int index) {
    vxc_guess guess = job->start;
    guess.center = job->centers[index];
    guess.tilt = 0;
    return vxc_tilted(job->witness->survey.geometry, guess, job->start.tilt);
}

static vxc_status try_candidate(void *context, int64_t index, int worker) {
    search *job = context;
    return vxc_twins_liken(job->parts[index], job->witness, candidate(job, (int)index),
                           vxc_coarse(job->witness, job->centers[index], VXC_TO_SEARCH));
}

/* What moves is the best witness, since a pattern of the detector's may be symmetric too. But the
 * wall of a tube that sways mirrors itself, and only the still image tells that from the axis. */
static double score(const vxc_likeness parts[2], int part) {
    double own = parts[part].evidence / (0.3 + parts[part].cost);
    return part == VXC_STILL ? own : 2.3 * own / (0.3 + parts[VXC_STILL].cost);
}

static int best_candidate(const search *job, int part, int apart_from) {
    int best = -1;
    for (int i = 0; i < job->count; i++)
        if ((apart_from < 0 || abs(i - apart_from) > 4) &&
            (best < 0 || score(job->parts[i], part) > score(job->parts[best], part)))
            best = i;
    return best;
}

/* Each point is the least of the candidates that it stands for. */
static void keep_curve(vxc_twin_finding *found, const search *job, int part) {
    found->points = VXC_MIN(job->count, VXC_CURVE_POINTS);
    for (int point = 0; point < found->points; point++) {
        found->costs[point] = INFINITY;
        for (int i = point * job->count / found->points;
             i < (point + 1) * job->count / found->points; i++)
            if (job->parts[i][part].cost < found->costs[point]) {
                found->costs[point] = round(1e4 * job->parts[i][part].cost) / 1e4;
                found->centers[point] = round(100 * candidate(job, i).center) / 100;
            }
    }
}

/* Stripes mirror each other by chance if they are few, so a still image must be wide or exact. */
static double merit(const vxc_twin_fit *fit, const search *job) {
    const vxc_trajectory *geometry = job->survey->geometry;
    double reach = vxc_axis_reach(geometry, fit->guess.center), cost = fit->parts[VXC_STILL].cost;
    if (!isfinite(fit->axis_error))
        return 0;
    if (vxc_moves(fit->parts))
        return score(fit->parts, VXC_MOVING);
    bool symmetric = reach > 0.3 * geometry->detector.columns
                         ? cost < 0.25
                         : reach > 14 * job->survey->strips->bin && cost < 0.05;
    return symmetric ? VXC_REAL * (1 - cost) : 0;
}

/* Fits the best centre for what moves, the next, and the best for what stands still. */
static vxc_status sweep(vxc_twin_finding *found, search *job, vxc_guess start) {
    job->start = start;
    VXC_TRY(vxc_pool_run(job->survey->pool, job->count, try_candidate, job));
    int first = best_candidate(job, VXC_MOVING, -1);
    const int picks[] = {first, best_candidate(job, VXC_STILL, -1),
                         best_candidate(job, VXC_MOVING, first)};
    vxc_twin_fit fits[3] = {0};
    int best = 0;
    for (int i = 0; i < 3; i++) {
        fits[i].axis_error = INFINITY;
        bool worth = i == 1 ? abs(picks[1] - first) > 1
                            : score(job->parts[picks[i]], VXC_MOVING) >=
                                  0.5 * score(job->parts[first], VXC_MOVING);
        if (worth)
            VXC_TRY(vxc_fit_coarsely(&fits[i], job->witness, candidate(job, picks[i])));
        best = merit(&fits[i], job) > merit(&fits[best], job) ? i : best;
    }
    *found = (vxc_twin_finding){.fit = fits[best]};
    int part = vxc_moves(found->fit.parts) ? VXC_MOVING : VXC_STILL;
    keep_curve(found, job, part);
    double rival = score(job->parts[best_candidate(job, part, picks[best])], part);
    double spacing = vxc_coarse(job->witness, found->fit.guess.center, VXC_TO_SEARCH).spacing;
    double own = fmax(score(job->parts[picks[best]], part), 1e-9);
    if (part == VXC_MOVING) {
        own = merit(&found->fit, job);
        rival = 0;
        for (int i = 0; i < 3; i++)
            if (fabs(fits[i].guess.center - found->fit.guess.center) > 2 * spacing)
                rival = fmax(rival, merit(&fits[i], job));
    }
    found->matched = merit(&found->fit, job) > 0;
    found->distinction = found->matched ? fmax(1 - rival / own, 0) : 0;
    return VXC_OK;
}

static bool is_clear(const vxc_twin_finding *found) {
    return vxc_moves(found->fit.parts) && found->fit.parts[VXC_MOVING].cost < 0.35 &&
           found->distinction > 0.4;
}

static void list_candidates(search *job) {
    const vxc_trajectory *geometry = job->survey->geometry;
    double columns = geometry->detector.columns, offset = vxc_axis_offset(geometry) + 0.5;
    double margin = fmax(0.03 * columns, 5), center = margin - offset;
    while (center + offset <= columns - margin && job->count < MOST_CANDIDATES) {
        job->centers[job->count++] = center;
        center += vxc_coarse(job->witness, center, VXC_TO_SEARCH).spacing;
    }
}

/* The stated guess has the benefit of the doubt. */
vxc_status vxc_twins_search(vxc_twin_finding *best, const vxc_witness *witness, vxc_guess start) {
    static const double tilts[] = {-4 * VXC_DEGREE, 4 * VXC_DEGREE};
    search whole = {witness, &witness->survey}, *job = &whole;
    list_candidates(job);
    *best = (vxc_twin_finding){0};
    if (job->count <= 10)
        return VXC_OK;
    VXC_TRY(sweep(best, job, start));
    for (int i = 1; i < 7 && !is_clear(best); i++) {
        vxc_guess guess = start;
        if (i < 4) {
            guess.climb = i == 2 ? 0 : -2;
            guess.sense = i > 1 ? -1 : 1;
        } else {
            guess.tilt = i == 4 ? 0 : start.tilt + tilts[i - 5];
        }
        if (i < 4 ? !witness->tells_feed || (i > 1 && !witness->tells_sense)
                  : job->survey->held || guess.tilt == start.tilt)
            continue;
        vxc_twin_finding other;
        VXC_TRY(sweep(&other, job, guess));
        if (vxc_moves(other.fit.parts) && merit(&other.fit, job) > 1.5 * merit(&best->fit, job))
            *best = other;
    }
    return VXC_OK;
}
