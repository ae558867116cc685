/* Scoring the twins, and fitting the centre and the tilt to them by Newton's steps. The derivatives
 * are differences between pairings, so they hold for any witness. */
#include <stdlib.h>

#include "calibrate/twins.h"

enum { BANDS = 6, CHUNKS = 6, SECTORS = 6, MOST_STEPS = 7 };

#define NUDGE 0.15 /* in samples: the unit of both unknowns */

/* The guess, and its neighbours, in nudges of the centre and of the tilt. */
enum { ALONE = 1, HELD = 3, FREE = 6 };
static const int nudges[FREE][2] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}};

/* Sums over samples a and b. Pairs are by the centre (c) and the tilt (t), and triples by cc, ct
 * and tt. */
typedef struct {
    double samples, energy, mismatch;
    double peaks;        /* the squares of the energy */
    double pull[2];      /* half the slopes of the mismatch */
    double stiffness[3]; /* half its curvatures, to which noise adds nothing */
    double bound[3];     /* the products of the residual's slopes, to which it does */
    double scatter[3];   /* the products of the samples' pulls */
} tally;

typedef struct {
    const vxc_witness *witness;
    vxc_sampling sampling;
    vxc_guess guess;
    int count;
    double units[2];
    vxc_twins twins[FREE];
    tally blocks[2][BANDS][CHUNKS][SECTORS];
} pass;

static void add_sample(tally *to, const pass *job, size_t at) {
    double a = job->twins->ends[0][at], b = job->twins->ends[1][at], r[FREE], all = 0;
    for (int i = 0; i < FREE; i++) {
        const vxc_twins *twins = &job->twins[i < job->count ? i : i == FREE - 1 && job->count > 1];
        all += r[i] = twins->ends[0][at] - twins->ends[1][at];
    }
    if (isnan(all))
        return;
    to->samples++;
    to->energy += a * a + b * b;
    to->peaks += (a * a + b * b) * (a * a + b * b);
    to->mismatch += r[0] * r[0];
    if (job->count == ALONE)
        return;
    const double slopes[] = {(r[1] - r[2]) / 2, (r[3] - r[4]) / 2};
    const double bends[] = {r[1] + r[2] - 2 * r[0], r[5] - r[1] - r[3] + r[0],
                            r[3] + r[4] - 2 * r[0]};
    for (int i = 0; i < 3; i++) {
        double product = slopes[i / 2] * slopes[(i + 1) / 2];
        to->pull[i / 2] += i == 1 ? 0 : r[0] * slopes[i / 2];
        to->stiffness[i] += product + r[0] * bends[i];
        to->bound[i] += product;
        to->scatter[i] += r[0] * r[0] * product;
    }
}

/* Chunks go by the distance from the axis, since its two sides may hold the same comparison. */
static void tally_up(pass *job) {
    const vxc_twins *twins = job->twins;
    memset(job->blocks, 0, sizeof job->blocks);
    size_t at = 0;
    for (int sheet = 0, half = twins->width / 2; sheet <= twins->sheets; sheet++)
        for (int row = 0; row < twins->rows; row++) {
            bool still = sheet == twins->sheets;
            tally(*chunks)[SECTORS] = job->blocks[still][row * BANDS / twins->rows];
            int sector = still ? 0 : sheet * SECTORS / twins->sheets;
            for (int i = 0; i < twins->width; i++)
                add_sample(&chunks[abs(i - half) * CHUNKS / (half + 1)][sector], job, at++);
        }
}

static void add(tally *to, const tally *from, double weight) {
    to->samples += from->samples;
    to->energy += weight * from->energy;
    to->mismatch += weight * from->mismatch;
    to->peaks += weight * weight * from->peaks;
    for (int i = 0; i < 3; i++) {
        to->pull[i / 2] += i == 1 ? 0 : weight * from->pull[i / 2];
        to->stiffness[i] += weight * from->stiffness[i];
        to->bound[i] += weight * from->bound[i];
        to->scatter[i] += weight * weight * from->scatter[i];
    }
}

/* A part's blocks, summed all together, and in three ways that each leave groups. */
typedef struct {
    tally all, bands[BANDS], chunks[CHUNKS], sectors[SECTORS];
} summary;

static summary summarise(const pass *job, int part, double weights[BANDS][SECTORS]) {
    summary sums = {0};
    for (int band = 0; band < BANDS; band++)
        for (int chunk = 0; chunk < CHUNKS; chunk++)
            for (int sector = 0; sector < SECTORS; sector++) {
                tally *const targets[] = {&sums.all, &sums.bands[band], &sums.chunks[chunk],
                                          &sums.sectors[sector]};
                for (int i = 0; i < VXC_COUNT(targets); i++)
                    add(targets[i], &job->blocks[part][band][chunk][sector],
                        weights ? weights[band][sector] : 1);
            }
    return sums;
}

/* Chance depends on the samples that carry the energy, of which about one in five is independent.
 */
static vxc_likeness liken(const tally *sums, double least) {
    double rounding = sums->samples * least * least;
    if (!(sums->energy > rounding))
        return (vxc_likeness){.cost = 1};
    double cost = (sums->mismatch + rounding) / (sums->energy + rounding);
    double carriers = sums->energy * sums->energy / sums->peaks;
    return (vxc_likeness){cost, atanh(VXC_CLAMP(1 - cost, 0, 0.98)) / vxc_chance(carriers)};
}

static vxc_status pair(void *context, int64_t index, int worker) {
    pass *job = context;
    vxc_guess guess = job->guess;
    guess.center += nudges[index][0] * job->units[0];
    guess.tilt += nudges[index][1] * job->units[1];
    return job->witness->pair(job->witness, &job->twins[index], guess, job->sampling);
}

static vxc_status run_pass(pass *job, vxc_likeness parts[2], vxc_pool *pool) {
    job->sampling.tilt = job->guess.tilt;
    memset(job->twins, 0, sizeof job->twins);
    vxc_status status = pool ? vxc_pool_run(pool, job->count, pair, job) : pair(job, 0, 0);
    if (status == VXC_OK)
        tally_up(job);
    for (int part = 0; status == VXC_OK && part < 2; part++) {
        const summary sums = summarise(job, part, NULL);
        parts[part] = liken(&sums.all, job->twins->least);
    }
    for (int i = 0; i < job->count; i++)
        free(job->twins[i].ends[0]);
    return status;
}

vxc_status vxc_twins_liken(vxc_likeness parts[2], const vxc_witness *witness, vxc_guess guess,
                           vxc_sampling sampling) {
    pass job = {witness, sampling, guess, ALONE};
    return run_pass(&job, parts, NULL);
}

/* Bands and sectors count by how well they match. In a helix, for one, a band far from the line
 * that two sources share sees the sample at different slopes. */
static summary weigh(const pass *job, int part) {
    const tally all = summarise(job, part, NULL).all;
    double weights[BANDS][SECTORS], floor = 0.3 * all.mismatch / all.samples + 1e-30;
    for (int band = 0; band < BANDS; band++)
        for (int sector = 0; sector < SECTORS; sector++) {
            tally own = {0};
            for (int chunk = 0; chunk < CHUNKS; chunk++)
                add(&own, &job->blocks[part][band][chunk][sector], 1);
            weights[band][sector] = floor / (own.mismatch / fmax(own.samples, 1) + floor);
        }
    return summarise(job, part, weights);
}

/* The stiffness, or where noise or a poor guess leaves too little, a share of its bound. It is
 * given for the centre, as the pivot about which a tilt leaves the centre's pull alone, and for
 * that. */
typedef struct {
    double center, pivot, tilt;
} firmness;

static double along(const double products[3], double c, double t) {
    return c * c * products[0] + 2 * c * t * products[1] + t * t * products[2];
}

static firmness firmness_of(const tally *sums) {
    const double *k = sums->stiffness[0] > 0.2 * sums->bound[0] ? sums->stiffness : sums->bound;
    double pivot = k[1] / k[0];
    return (firmness){fmax(sums->stiffness[0], 0.03 * sums->bound[0]), pivot,
                      fmax(along(sums->stiffness, -pivot, 1),
                           0.03 * along(sums->bound, -pivot, 1) + 1e-9 * sums->bound[0])};
}

/* Adds the products of what the groups still pull after the step. */
static void add_spread(double to[3], const tally *groups, int count, const double step[2]) {
    for (const tally *group = groups; group < groups + count; group++) {
        const double *k = group->stiffness;
        const double left[] = {group->pull[0] - k[0] * step[0] - k[1] * step[1],
                               group->pull[1] - k[1] * step[0] - k[2] * step[1]};
        for (int i = 0; i < 3; i++)
            to[i] += 0.6 * left[i / 2] * left[(i + 1) / 2];
    }
}

/* Adds a part's equations, scaled so that their stiffness is about the inverse of their variance.
 * What stands still may be the detector's own, so it must match well, and is not trusted as far. */
static void add_part(tally *to, const pass *job, int part, vxc_likeness likeness) {
    if (likeness.evidence < 3 || likeness.cost > (part == VXC_STILL ? 0.7 : 0.95))
        return;
    summary sums = weigh(job, part);
    tally *all = &sums.all;
    if (!(all->stiffness[0] > 0 && all->bound[0] > 0))
        return;
    const firmness firm = firmness_of(all);
    double turn = (all->pull[1] - firm.pivot * all->pull[0]) / firm.tilt;
    turn = VXC_CLAMP(turn, -1 / NUDGE, 1 / NUDGE);
    const double step[] = {all->pull[0] / firm.center - firm.pivot * turn, turn};
    double least = (part == VXC_STILL ? 0.015 : 0.005) / NUDGE;
    for (int i = 0; i < 3; i++)
        all->scatter[i] = 5 * all->scatter[i] + least * least * firm.center * all->bound[i];
    add_spread(all->scatter, sums.bands, BANDS, step);
    add_spread(all->scatter, sums.chunks, CHUNKS, step);
    add_spread(all->scatter, sums.sectors, SECTORS, step);
    add(to, all, firm.center / all->scatter[0]);
}

/* Sets whether the step was too small to be worth another. */
static vxc_status take_step(vxc_twin_fit *fit, pass *job, bool *done) {
    job->guess = fit->guess;
    VXC_TRY(run_pass(job, fit->parts, job->witness->survey.pool));
    tally sums = {0};
    for (int part = 0; part < 2; part++)
        add_part(&sums, job, part, fit->parts[part]);
    fit->axis_error = fit->tilt_error = INFINITY;
    *done = true;
    if (!(sums.stiffness[0] > 0))
        return VXC_OK;
    /* The damping keeps a tilt that the data cannot tell from wandering. */
    const double *units = job->units, damping = pow(units[1] / (2 * VXC_DEGREE), 2);
    const firmness firm = firmness_of(&sums);
    double shift = -sums.pull[0] / firm.center;
    double turn = (firm.pivot * sums.pull[0] - sums.pull[1]) / (firm.tilt + damping);
    const double errors[] = {sqrt(sums.scatter[0]) / firm.center,
                             sqrt(fmax(along(sums.scatter, -firm.pivot, 1), 0) + damping) /
                                 (firm.tilt + damping)};
    *done = fabs(shift) < VXC_CLAMP(0.2 * errors[0], 0.03 / NUDGE, 0.1 / NUDGE) &&
            fabs(turn) < fmax(0.03 / NUDGE, 0.3 * errors[1]);
    shift = units[0] * VXC_CLAMP(shift, -0.7 / NUDGE, 0.7 / NUDGE);
    turn = units[1] * VXC_CLAMP(turn, -1 / NUDGE, 1 / NUDGE);
    fit->pivot = firm.pivot * units[0] / units[1];
    fit->axis_error = units[0] * errors[0];
    fit->tilt_error = job->count == HELD ? 0 : units[1] * errors[1];
    fit->guess.center += shift - turn * fit->pivot;
    fit->guess.tilt += turn;
    return VXC_OK;
}

vxc_status vxc_twins_fit(vxc_twin_fit *fit, const vxc_witness *witness, vxc_guess guess,
                         vxc_sampling sampling, bool held) {
    const vxc_trajectory *geometry = witness->survey.geometry;
    double reach = sampling.reach, spacing = sampling.spacing;
    double span =
        fmax(reach,
             (vxc_tilt_lever(geometry, 0) - vxc_tilt_lever(geometry, geometry->detector.rows)) / 2);
    pass job = {witness, sampling, .count = held ? HELD : FREE,
                .units = {NUDGE * spacing, NUDGE * spacing / span}};
    *fit = (vxc_twin_fit){guess};
    bool done = false;
    for (int step = 0; step < MOST_STEPS && !done; step++)
        VXC_TRY(take_step(fit, &job, &done));
    return VXC_OK;
}
