/* Gauss-Newton on the pencils' misfit, from coarse to fine. Each number is counted in its span,
 * which is how far off its start may well be. A weak prior of that width holds what is free. */
#include "calibrate/bench.h"

#include <stdlib.h>

#include "geometry/course.h"

enum { N = VXC_BENCH_NUMBERS, SECTORS = 16, LEAST_SIDE = 16, LEAST_PLANES = 200, MOST_TURNS = 3 };

#define ALIKE 30.0         /* about so many planes share their noise */
#define LOOSEST 0.1        /* error, in spans, of a number that is determined */
#define RISE 0.1           /* that a probe seeks, as a share of the cost */
#define WIDEST_PROBE 0.3   /* in spans */
#define MOST_INFLATION 100 /* of a number's variance, by fitting the others too */

/* A blur of the views is not the same blur of the sample in each, which biases the fit by about
 * this share of its change from a blur twice as wide. The feed's bias grows only in step with the
 * blur. */
#define BLUR_BIAS(number) ((number) == VXC_BENCH_FEED ? 0.9 : 0.4)

/* The cost of noise alone was seen to fall by this share over a span of the distance. */
#define NOISE_SLOPE 0.07

typedef struct {
    vxc_pencils *pencils;
    const vxc_reader *reader;
    double start[N], at[N], tabulated[N], low[N], high[N];
    double spans[N], units[N]; /* the latter are 0 for what is held */

    /* As last linearised. */
    vxc_misfit misfit;
    double prior, inverse[N][N];
} fit;

/* Of a long helix it takes three stretches of a turn each. They are put in the order of their
 * angles, within one turn if the scan `wraps`. */
static vxc_status choose_views(vxc_pencils *pencils, double arc, bool wraps, vxc_report *report) {
    int all = pencils->geometry->views, count = VXC_MIN(all, VXC_PLANE_VIEWS);
    double *angles = malloc((size_t)all * sizeof *angles);
    if (!angles)
        return vxc_no_memory(report);
    memcpy(angles, pencils->geometry->angles, (size_t)all * sizeof *angles);
    vxc_unwrap(angles, all);
    double turns = fabs(angles[all - 1] - angles[0]) / (2 * VXC_PI);
    double taken = fmax(fmin(MOST_TURNS / turns, 1), (double)count / all);
    for (int i = 0; i < count; i++) {
        int run = i * MOST_TURNS / count;
        double share = taken * (i + 0.5) / count + (1 - taken) * (run + 1) / (MOST_TURNS + 1);
        int view = (int)(share * all), place = i;
        double degrees = (angles[view] - angles[all / 2]) / VXC_DEGREE;
        double part = (wraps ? remainder(degrees, 360) : degrees) / arc;
        for (; place && pencils->shares[place - 1] > part; place--) {
            pencils->shares[place] = pencils->shares[place - 1];
            pencils->seen.numbers[place] = pencils->seen.numbers[place - 1];
        }
        pencils->shares[place] = part;
        pencils->seen.numbers[place] = view;
    }
    pencils->seen.views = count;
    free(angles);
    return VXC_OK;
}

static void set_bounds(fit *self, const vxc_trajectory *geometry) {
    const vxc_detector *detector = &geometry->detector;
    double sdd = self->start[VXC_BENCH_SDD], arc = fabs(self->start[VXC_BENCH_ARC]);
    double height = vxc_at_axis(&geometry->circle, detector->rows * detector->pitch[VXC_ROW]);
    const double spans[N] = {[VXC_BENCH_ROW] = fmax(detector->rows / 4.0, 16),
                             [VXC_BENCH_LEAN] = 10,
                             [VXC_BENCH_SDD] = sdd / 2,
                             [VXC_BENCH_ARC] = fmax(arc / 25, 10),
                             [VXC_BENCH_FEED] = height / 2,
                             [VXC_BENCH_CENTER] = detector->columns / 8.0,
                             [VXC_BENCH_TILT] = 5};
    for (int i = 0; i < N; i++) {
        self->spans[i] = spans[i];
        self->low[i] = self->start[i] - 8 * spans[i];
        self->high[i] = self->start[i] + 8 * spans[i];
    }
    /* These keep to what the options take. */
    double fan = detector->curved ? detector->columns * detector->pitch[VXC_COLUMN] / 2 : 0;
    self->low[VXC_BENCH_SDD] = fmin(fmax(fmax(sdd / 4, fan), 1.001 * geometry->circle.sod), sdd);
    self->low[VXC_BENCH_LEAN] = -(self->high[VXC_BENCH_LEAN] = 75);
    self->low[VXC_BENCH_CENTER] = fmin(0, self->start[VXC_BENCH_CENTER]);
    self->high[VXC_BENCH_CENTER] = fmax(detector->columns - 1, self->start[VXC_BENCH_CENTER]);
}

static double from_start(const fit *self, const double *bench, int i) {
    return self->units[i] != 0 ? (bench[i] - self->start[i]) / self->units[i] : 0;
}

static double with_prior(const fit *self, const double *bench, double cost) {
    for (int i = 0; i < N; i++)
        cost += self->prior * pow(from_start(self, bench, i), 2);
    return cost;
}

/* Gauss-Jordan, in place. Returns false unless the matrix is positive definite. */
static bool invert(double a[N][N]) {
    for (int i = 0; i < N; i++) {
        double pivot = a[i][i];
        if (!(pivot > 0))
            return false;
        a[i][i] = 1;
        for (int k = 0; k < N; k++)
            a[i][k] /= pivot;
        for (int row = 0; row < N; row++) {
            double factor = row == i ? 0 : a[row][i];
            a[row][i] -= factor;
            for (int k = 0; k < N; k++)
                a[row][k] -= factor * a[i][k];
        }
    }
    return true;
}

/* Returns false if the pencils say nothing. */
static bool linearise(fit *self) {
    self->misfit = vxc_pencils_compare(self->pencils, self->at, self->units);
    if (self->pencils->planes < LEAST_PLANES || !(self->misfit.energy > 0))
        return false;
    self->prior = ALIKE * (self->misfit.cost + 1e-6 * self->misfit.energy) / self->pencils->planes;
    memcpy(self->inverse, self->misfit.normal, sizeof self->inverse);
    for (int i = 0; i < N; i++)
        self->inverse[i][i] += self->prior;
    return invert(self->inverse);
}

/* The views change in step with the reciprocal of the distance, so that is what a step adds to. */
static void step_from(double place[N], const fit *self, const double step[N], double steps) {
    for (int i = 0; i < N; i++) {
        double change = steps * step[i] * self->units[i];
        if (i == VXC_BENCH_SDD && change != 0)
            change /= fmax(1 - change / self->at[i], 0.1);
        place[i] = change == 0 ? self->at[i]
                               : VXC_CLAMP(self->at[i] + change, self->low[i], self->high[i]);
    }
}

/* The cost at so many steps from here, and that place. */
static double cost_at(double place[N], const fit *self, const double step[N], double steps) {
    step_from(place, self, step, steps);
    return with_prior(self, place, vxc_pencils_compare(self->pencils, place, NULL).cost);
}

/* Takes a step, whose length a parabola corrects. Returns the fall in cost, in squared standard
 * errors or so. */
static double descend(fit *self) {
    double step[N] = {0}, place[N], other[N], slope = 0, longest = 0;
    for (int i = 0; i < N; i++) {
        for (int k = 0; k < N; k++)
            step[i] -= self->inverse[i][k] *
                       (self->misfit.score[k] + self->prior * from_start(self, self->at, k));
        slope += step[i] * (self->misfit.score[i] + self->prior * from_start(self, self->at, i));
        longest = fmax(longest, fabs(step[i]));
    }
    double most = 0.5 / fmax(longest, 1e-9), steps = fmin(1, most);
    double before = with_prior(self, self->at, self->misfit.cost);
    double after = cost_at(place, self, step, steps);
    double bend = (after - before - 2 * slope * steps) / (steps * steps);
    double best = fmin(bend > -slope / 8 ? -slope / bend : 8, most);
    double there = fabs(best / steps - 1) > 0.2 ? cost_at(other, self, step, best) : INFINITY;
    if (!(fmin(after, there) < before))
        return 0;
    memcpy(self->at, there < after ? other : place, sizeof place);
    return (before - fmin(after, there)) / self->prior;
}

/* Whether the tables' weights are out of date. */
static bool has_moved(const fit *self) {
    const int *bin = self->pencils->seen.bin;
    const double *now = self->at, *then = self->tabulated;
    return fabs(now[VXC_BENCH_SDD] - then[VXC_BENCH_SDD]) > 0.004 * now[VXC_BENCH_SDD] ||
           fabs(now[VXC_BENCH_ROW] - then[VXC_BENCH_ROW]) > 0.4 * bin[VXC_ROW] ||
           fabs(now[VXC_BENCH_CENTER] - then[VXC_BENCH_CENTER]) > 0.4 * bin[VXC_COLUMN];
}

/* The tables and the planes follow the fit, in rounds, until it stays. */
static vxc_status settle(fit *self, double blur, double apart, double enough) {
    const vxc_reader *reader = self->reader;
    vxc_planes_seen *seen = &self->pencils->seen;
    for (int round = 0; round < 6; round++) {
        const vxc_detector detector = vxc_bench_detector(self->pencils->geometry, self->at);
        VXC_TRY(vxc_tick(reader->run, "calibrate", 1, 1, reader->report));
        if (blur != seen->blur || has_moved(self)) {
            VXC_TRY(vxc_planes_tabulate(seen, &detector, self->at[VXC_BENCH_SDD], blur, reader));
            memcpy(self->tabulated, self->at, sizeof self->at);
        }
        vxc_pencils_choose(self->pencils, self->at, apart);
        double total = 0, fall = INFINITY;
        for (int i = 0; i < 3 && fall > enough / 4 && linearise(self); i++)
            total += fall = descend(self);
        if (total < enough)
            break;
    }
    return VXC_OK;
}

/* A parabola through the cost here and at some distance to either side, along the way that changes
 * one number at the least cost. Distances are in spans of that number. */
typedef struct {
    double rise;             /* of the mean of the two sides, as a share of the cost here */
    double vertex, variance; /* the latter is of the former */
} parabola;

/* The variance comes from how the pencils pull. Those that share a sector of views are not
 * independent, so pairs of sectors are the clusters. */
static parabola probe(const fit *self, int number, double distance) {
    const vxc_pencils *pencils = self->pencils;
    const double *way = self->inverse[number];
    double pulls[SECTORS][SECTORS] = {0}, costs[3], place[N], sectors = 0, pairs = 0;
    vxc_pencils_choose(self->pencils, self->at, INFINITY);
    for (int side = -1; side <= 1; side += 2) {
        step_from(place, self, way, side * distance / way[number]);
        vxc_pencils_prune(self->pencils, place);
    }
    if (pencils->planes < LEAST_PLANES)
        return (parabola){0, 0, 1};
    for (int side = -1; side <= 1; side++) {
        costs[1 + side] = cost_at(place, self, way, side * distance / way[number]);
        for (const vxc_pencil *one = pencils->at; one < pencils->at + pencils->count; one++) {
            int a = one->views[0] * SECTORS / pencils->seen.views;
            int b = one->views[1] * SECTORS / pencils->seen.views;
            pulls[VXC_MIN(a, b)][VXC_MAX(a, b)] += side * one->misfit.cost;
        }
    }
    /* Each pull is taken about the vertex, by its share of the whole. */
    double whole = costs[2] - costs[0];
    for (const vxc_pencil *one = pencils->at; one < pencils->at + pencils->count; one++) {
        int a = one->views[0] * SECTORS / pencils->seen.views;
        int b = one->views[1] * SECTORS / pencils->seen.views;
        pulls[VXC_MIN(a, b)][VXC_MAX(a, b)] -= whole * one->planes.count / pencils->planes;
    }
    for (int a = 0; a < SECTORS; a++) {
        double sum = 0;
        for (int b = 0; b < SECTORS; b++) {
            sum += pulls[VXC_MIN(a, b)][VXC_MAX(a, b)];
            pairs += a < b ? pulls[a][b] * pulls[a][b] : 0;
        }
        sectors += sum * sum;
    }
    double rise = (costs[0] + costs[2]) / 2 - costs[1];
    if (!(rise > 0))
        return (parabola){0, 0, 1};
    double scale = distance / (4 * rise);
    return (parabola){rise / costs[1], -whole * scale,
                      fmax(sectors - pairs, sectors / 2) * SECTORS / (SECTORS - 4) * scale * scale};
}

/* Noise makes the cost rough, and the normal matrix steeper than the cost's real bowl. So the last
 * steps go by parabolas that are wide enough to rise clear of it. Returns the number's standard
 * error in spans, or 1 if none does. */
static double polish(fit *self, int number) {
    const double *way = self->inverse[number];
    double cost = with_prior(self, self->at, self->misfit.cost);
    double distance = fmin(sqrt(2 * RISE * cost * way[number]), WIDEST_PROBE);
    double clear = fmin(2 * sqrt(2 * self->prior / cost), RISE);
    for (int round = 0; round < 6; round++) {
        const parabola found = probe(self, number, distance);
        if (found.rise < fmax(RISE / 2, clear) && distance < WIDEST_PROBE) {
            distance =
                fmin(distance * sqrt(1.3 * RISE / fmax(found.rise, RISE / 20)), WIDEST_PROBE);
            continue;
        }
        if (found.rise < clear / 2)
            break;
        double place[N];
        step_from(place, self, way, VXC_CLAMP(found.vertex, -distance, distance) / way[number]);
        memcpy(self->at, place, sizeof place);
        double bias =
            number == VXC_BENCH_SDD ? NOISE_SLOPE * distance * distance / 2 / found.rise : 0;
        if (fabs(found.vertex) < distance / 4)
            return found.rise < clear ? 1 : sqrt(found.variance + bias * bias);
    }
    return 1;
}

/* The number that can best stand in for this one, if the others together all but undo it. */
static int find_partner(const fit *self, int number) {
    const double *way = self->inverse[number];
    int partner = -1;
    double most = 0;
    for (int k = 0; k < VXC_BENCH_CENTER; k++) {
        double effect = way[k] * way[k] * self->misfit.normal[k][k];
        if (k != number && effect > most)
            most = effect, partner = k;
    }
    return way[number] * self->misfit.normal[number][number] > MOST_INFLATION ? partner : -1;
}

/* A number cannot move if one that it leans on must keep its start. */
static void tie_to_undetermined(vxc_bench_number numbers[N], const fit *self) {
    for (int k = 0; k < VXC_BENCH_CENTER; k++)
        for (int i = 0; numbers[k].wanted && numbers[k].verdict != VXC_DETERMINED && i < N; i++)
            if (i != k && numbers[i].verdict != VXC_ENTANGLED &&
                pow(self->inverse[i][k], 2) > 0.5 * self->inverse[i][i] * self->inverse[k][k]) {
                numbers[i].verdict = VXC_ENTANGLED;
                numbers[i].partner = k;
            }
}

/* What one blur makes of the numbers. `coarser` holds their values at twice that blur, or is NULL.
 */
static void judge(vxc_bench_number numbers[N], fit *self, const double *coarser) {
    double most = 0.5 * VXC_FINEST_BLUR / self->pencils->seen.blur; /* noise alone gives 1 */
    bool seen = linearise(self), agree = seen && self->misfit.cost < most * self->misfit.energy;
    for (int i = 0; i < N; i++) {
        vxc_bench_number *number = &numbers[i];
        number->value = self->start[i];
        number->error = self->spans[i];
        number->verdict = seen ? VXC_NO_AGREEMENT : VXC_NO_PLANES;
        if (!agree || !number->wanted)
            continue;
        number->partner = find_partner(self, i);
        double error = number->partner >= 0 ? 1 : polish(self, i);
        double bias = coarser ? BLUR_BIAS(i) * (self->at[i] - coarser[i]) / self->spans[i] : 0;
        bool inside = self->at[i] > self->low[i] && self->at[i] < self->high[i];
        error = fmin(hypot(error, bias), 1);
        number->value = self->at[i];
        number->error = error * self->spans[i];
        number->verdict = number->partner >= 0        ? VXC_ENTANGLED
                          : error < LOOSEST && inside ? VXC_DETERMINED
                                                      : VXC_TOO_WEAK;
    }
    if (agree)
        tie_to_undetermined(numbers, self);
}

/* The mean logarithm of the errors of what is wanted. */
static double looseness(const vxc_bench_number numbers[N]) {
    double sum = 0, count = 0;
    for (int i = 0; i < N; i++) {
        sum += numbers[i].wanted ? log(numbers[i].error) : 0;
        count += numbers[i].wanted;
    }
    return sum / count;
}

/* Widens the errors of a fit that stands, if a finer one went elsewhere. */
static void doubt(vxc_bench_number numbers[N], const fit *self) {
    for (int i = 0; i < N; i++) {
        if (numbers[i].verdict != VXC_DETERMINED)
            continue;
        numbers[i].error = fmax(numbers[i].error, fabs(self->at[i] - numbers[i].value));
        if (numbers[i].error >= LOOSEST * self->spans[i])
            numbers[i].verdict = VXC_TOO_WEAK;
    }
}

static vxc_bench_number unmeasured(const fit *self, int i, vxc_bench_verdict verdict, int partner) {
    return (vxc_bench_number){true,           self->start[i], self->start[i],
                              self->spans[i], verdict,        partner};
}

static vxc_status run(vxc_bench_number numbers[N], fit *self) {
    vxc_pencils *pencils = self->pencils;
    const vxc_source *views = self->reader->views;
    bool any = false;
    for (int i = 0; i < N; i++) {
        bool wanted = numbers[i].wanted;
        numbers[i] = unmeasured(self, i, VXC_NO_PLANES, 0);
        any |= numbers[i].wanted = wanted;
    }
    if (!any || VXC_MIN(views->rows, views->columns) < LEAST_SIDE || views->views < SECTORS)
        return VXC_OK;
    bool wraps = !numbers[VXC_BENCH_ARC].wanted && !numbers[VXC_BENCH_FEED].wanted &&
                 self->start[VXC_BENCH_FEED] == 0;
    VXC_TRY(choose_views(pencils, self->start[VXC_BENCH_ARC], wraps, self->reader->report));
    VXC_TRY(vxc_planes_read(&pencils->seen, self->reader));
    int coarsest = VXC_MIN(pencils->seen.size[0], pencils->seen.size[1]) >= 64 ? 4 : 2;

    /* The feed may be wholly unknown, but it moves near views only a little. */
    self->units[VXC_BENCH_FEED] = self->spans[VXC_BENCH_FEED];
    for (int apart = 25; numbers[VXC_BENCH_FEED].wanted && apart < 100; apart *= 3)
        VXC_TRY(settle(self, coarsest * VXC_FINEST_BLUR, apart, 20));
    for (int i = 0; i < N; i++)
        self->units[i] = numbers[i].wanted ? self->spans[i] : 0;
    VXC_TRY(settle(self, coarsest * VXC_FINEST_BLUR, INFINITY, 20));

    if (!vxc_planes_change(&pencils->seen)) {
        for (int i = 0; i < N; i++)
            numbers[i].verdict = VXC_NO_MOTION;
        return VXC_OK;
    }

    /* Noise may drown the finest detail, and then a coarser fit stands. */
    for (int level = coarsest / 2; level; level /= 2) {
        double coarser[N];
        vxc_bench_number finer[N];
        bool compares = pencils->planes >= LEAST_PLANES;
        memcpy(coarser, self->at, sizeof coarser);
        memcpy(finer, numbers, sizeof finer);
        VXC_TRY(settle(self, level * VXC_FINEST_BLUR, INFINITY, 10));
        judge(finer, self, compares ? coarser : NULL);
        if (level == coarsest / 2 || looseness(finer) < looseness(numbers) + 0.3)
            memcpy(numbers, finer, sizeof finer);
        else
            doubt(numbers, self);
    }
    return VXC_OK;
}

vxc_status vxc_fit_bench(vxc_bench_number numbers[N], const vxc_trajectory *geometry,
                         const vxc_reader *reader) {
    fit self = {.pencils = calloc(1, sizeof *self.pencils), .reader = reader};
    if (!self.pencils)
        return vxc_no_memory(reader->report);
    self.pencils->geometry = geometry;
    self.pencils->pool = reader->pool;
    for (int i = 0; i < N; i++)
        self.at[i] = self.start[i] = numbers[i].start;
    set_bounds(&self, geometry);

    /* In a parallel beam the row only moves the sample. In a cone with an axis near level, it can
     * do all that the lean does, and leaves the rest as it is. */
    vxc_bench_number *row = &numbers[VXC_BENCH_ROW], *lean = &numbers[VXC_BENCH_LEAN];
    bool idle = row->wanted && geometry->circle.parallel;
    bool paired = row->wanted && !idle && lean->wanted && fabs(lean->start) < 10;
    row->wanted &= !idle;
    lean->wanted &= !paired;
    vxc_status status = run(numbers, &self);
    if (idle)
        *row = unmeasured(&self, VXC_BENCH_ROW, VXC_TOO_WEAK, 0);
    if (paired) {
        *row = unmeasured(&self, VXC_BENCH_ROW, VXC_ENTANGLED, VXC_BENCH_LEAN);
        *lean = unmeasured(&self, VXC_BENCH_LEAN, VXC_ENTANGLED, VXC_BENCH_ROW);
    }
    vxc_planes_release(&self.pencils->seen);
    free(self.pencils);
    return status;
}
