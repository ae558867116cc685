/* Finding where one relief fits another, at any height and any turn.
 *
 * Each slice is sampled on rings, so that the correlation at every turn follows from the rings'
 * harmonics. Rings about a slice's centroid do not depend on where the sample stands; those about
 * the axis serve a sample that is wider than the view. The peaks are then fitted and compared. */
#include "calibrate/overlap/overlap.h"

#include <math.h>
#include <stdlib.h>

enum { RINGS = 24, SPOKES = 96, HARMONICS = 32, TERMS = 2 * HARMONICS, TURNS = 128 };
enum { PEAKS = 5 /* for each kind of ring */, STARTS = 2 * PEAKS + 2 };

#define SLIGHT_TURN (15 * VXC_DEGREE)

/* The cosine terms, and then the sine terms. */
typedef struct {
    float values[TERMS], slopes[TERMS];
    float power;
    bool sound;
} ring;

typedef struct {
    const vxc_relief *reliefs[2];
    vxc_overlap_range range;
    unsigned held;
    bool centred; /* the rings are about the centroids */
    ring (*rings[2])[RINGS];
    float spokes[SPOKES][TERMS], turns[TERMS][TURNS];
    int first_lag, lags; /* slice i of the second relief lies at slice i + lag of the first */
    float (*scores)[TURNS];
    int count;
    vxc_place starts[STARTS];
    vxc_seam seams[STARTS];
} search;

static double ring_radius(const search *self, int index) {
    return self->reliefs[0]->scope.radius * (index + 0.5) / RINGS;
}

static const double *centre_of(const search *self, int which, int slice) {
    static const double axis[2] = {0};
    return self->centred ? self->reliefs[which]->centroids[slice] : axis;
}

/* A ring is sound if nearly all of its points are. */
static vxc_status sample_slice(void *context, int64_t index, int worker) {
    search *self = context;
    int which = (int)(index % 2), slice = (int)(index / 2);
    const vxc_relief *relief = self->reliefs[which];
    if (slice >= relief->grid.size[VXC_Z])
        return VXC_OK;
    const double *centre = centre_of(self, which, slice);
    for (int r = 0; r < RINGS; r++) {
        ring *to = &self->rings[which][slice][r];
        *to = (ring){0};
        int sound = 0;
        for (int spoke = 0; spoke < SPOKES; spoke++) {
            const float *terms = self->spokes[spoke];
            double x = centre[0] + ring_radius(self, r) * terms[1], value;
            double y = centre[1] + ring_radius(self, r) * terms[HARMONICS + 1];
            const double point[] = {
                x, y, vxc_grid_position(&relief->grid, VXC_Z, slice * (1 - 1e-9) + 1e-9)};
            double radius = sqrt(x * x + y * y);
            if (radius > relief->scope.radius ||
                !vxc_relief_at(relief, point, &value, (double[3]){0}))
                continue;
            sound += vxc_relief_holds(relief, radius, point[VXC_Z]);
            for (int term = 0; term < TERMS; term++)
                to->values[term] += (float)value * terms[term];
        }
        to->values[0] *= sqrtf(0.5F);
        to->sound = sound > 0.9 * SPOKES;
        for (int term = 0; term < TERMS; term++)
            to->power += to->values[term] * to->values[term];
    }
    return VXC_OK;
}

static void find_slopes(ring (*rings)[RINGS], int slices) {
    for (int slice = 1; slice < slices - 1; slice++)
        for (int r = 0; r < RINGS; r++) {
            const ring *below = &rings[slice - 1][r], *above = &rings[slice + 1][r];
            for (int term = 0; term < TERMS; term++)
                rings[slice][r].slopes[term] = above->values[term] - below->values[term];
        }
}

/* Adds a times the conjugate of b. */
static void correlate(float *restrict sum, const float *a, const float *b, float weight) {
    for (int h = 0; h < HARMONICS; h++) {
        sum[h] += weight * (a[h] * b[h] + a[HARMONICS + h] * b[HARMONICS + h]);
        sum[HARMONICS + h] += weight * (a[HARMONICS + h] * b[h] - a[h] * b[HARMONICS + h]);
    }
}

/* A known height is scored by the misfit alone, and an unknown one by how sharply it is fixed. */
static vxc_status score_lag(void *context, int64_t index, int worker) {
    search *self = context;
    int lag = self->first_lag + (int)index;
    int end = VXC_MIN(self->reliefs[1]->grid.size[VXC_Z], self->reliefs[0]->grid.size[VXC_Z] - lag);
    float values[TERMS] = {0}, slopes[TERMS] = {0}, alike[TURNS] = {0}, steep[TURNS] = {0};
    double power = 0, area = 0;
    for (int slice = VXC_MAX(-lag, 0); slice < end; slice++)
        for (int r = 0; r < RINGS; r++) {
            const ring *a = &self->rings[0][slice + lag][r], *b = &self->rings[1][slice][r];
            float weight = (float)r + 0.5F;
            if (!a->sound || !b->sound)
                continue;
            correlate(values, a->values, b->values, weight);
            correlate(slopes, a->slopes, b->slopes, weight);
            power += weight * (a->power + b->power);
            area += weight;
        }
    for (int term = 0; term < TERMS; term++)
        for (int turn = 0; turn < TURNS; turn++) {
            alike[turn] += values[term] * self->turns[term][turn];
            steep[turn] += slopes[term] * self->turns[term][turn];
        }
    for (int turn = 0; turn < TURNS; turn++) {
        double misfit = fmax(power - 2 * alike[turn], 1e-4 * power);
        double gain = self->held >> VXC_Z & 1 ? 1 : steep[turn];
        self->scores[index][turn] = power > 0 ? (float)(gain * area / misfit) : 0;
    }
    return VXC_OK;
}

static double height_of(const search *self, int lag) {
    return vxc_grid_position(&self->reliefs[0]->grid, VXC_Z, lag) -
           vxc_grid_position(&self->reliefs[1]->grid, VXC_Z, 0);
}

/* The shift is the one that lays the centres of the middle of the overlap on each other. */
static vxc_place start_at(const search *self, int lag, int turn) {
    int slices[] = {self->reliefs[0]->grid.size[VXC_Z], self->reliefs[1]->grid.size[VXC_Z]};
    int middle = (VXC_MAX(-lag, 0) + VXC_MIN(slices[1], slices[0] - lag)) / 2;
    const double *a = centre_of(self, 0, VXC_CLAMP(middle + lag, 0, slices[0] - 1));
    const double *b = centre_of(self, 1, VXC_CLAMP(middle, 0, slices[1] - 1));
    const vxc_place turned = {
        {a[0], a[1], self->held >> VXC_Z & 1 ? self->range.heights[0] : height_of(self, lag)},
        isnan(self->range.turn) ? 2 * VXC_PI * turn / TURNS : self->range.turn};
    return vxc_place_within(turned, (vxc_place){{-b[0], -b[1]}});
}

static void add_start(search *self, vxc_place place) {
    const vxc_relief *first = self->reliefs[0];
    for (const vxc_place *other = self->starts; other < self->starts + self->count; other++) {
        double apart = fabs(remainder(other->turn - place.turn, 2 * VXC_PI)) * first->scope.radius /
                       first->grid.voxel[VXC_X] / 2;
        for (int axis = 0; axis < 3; axis++)
            apart =
                fmax(apart, fabs(other->shift[axis] - place.shift[axis]) / first->grid.voxel[axis]);
        if (apart < 1.1)
            return;
    }
    self->starts[self->count++] = place;
}

/* The highest score that is left at one turn, or with -1 at any. */
static bool find_peak(int peak[2], const search *self, int only) {
    float best = 0;
    for (int lag = 0; lag < self->lags; lag++)
        for (int turn = VXC_MAX(only, 0); turn < (only < 0 ? TURNS : only + 1); turn++)
            if (self->scores[lag][turn] > best) {
                best = self->scores[lag][turn];
                peak[0] = lag;
                peak[1] = turn;
            }
    return best > 0;
}

/* Each peak but the first at no turn clears the heights about it, or if there is one, the turns. */
static void take_peaks(search *self) {
    enum { NEAR_LAGS = 3, NEAR_TURNS = TURNS / 16 };
    double known = self->range.turn / (2 * VXC_PI) * TURNS;
    int peak[2] = {0}, only = isnan(known) ? -1 : (int)(lround(known) % TURNS + TURNS) % TURNS;
    if (only < 0 && find_peak(peak, self, 0))
        add_start(self, start_at(self, self->first_lag + peak[0], 0));
    for (int i = 0; i < PEAKS && find_peak(peak, self, only); i++) {
        add_start(self, start_at(self, self->first_lag + peak[0], peak[1]));
        int reach = self->lags > 1 ? TURNS / 2 : NEAR_TURNS;
        for (int lag = VXC_MAX(peak[0] - NEAR_LAGS, 0);
             lag <= peak[0] + NEAR_LAGS && lag < self->lags; lag++)
            for (int turn = peak[1] - reach; turn <= peak[1] + reach; turn++)
                self->scores[lag][(turn + TURNS) % TURNS] = 0;
    }
}

static vxc_status fit_start(void *context, int64_t index, int worker) {
    search *self = context;
    vxc_seam *seam = &self->seams[index];
    *seam = vxc_overlap_fit(self->reliefs[0], self->reliefs[1], self->starts[index], self->held);
    seam->place.turn = remainder(seam->place.turn, 2 * VXC_PI);
    seam->turned = isnan(self->range.turn) && fabs(seam->place.turn) > SLIGHT_TURN;
    double height = seam->place.shift[VXC_Z];
    if (height < self->range.heights[0] || height > self->range.heights[1])
        *seam = (vxc_seam){.misfit = INFINITY};
    return VXC_OK;
}

static bool is_better(const search *self, const vxc_seam *a, const vxc_seam *b) {
    if (self->held >> VXC_Z & 1)
        return vxc_seam_agrees(a) != vxc_seam_agrees(b) ? vxc_seam_agrees(a)
                                                        : a->misfit < b->misfit;
    return vxc_seam_is_sharper(a, b);
}

static vxc_seam choose(const search *self) {
    const vxc_seam *best = &(vxc_seam){.misfit = INFINITY}, *end = self->seams + self->count;
    for (const vxc_seam *seam = self->seams; seam < end; seam++)
        best = is_better(self, seam, best) ? seam : best;
    vxc_seam chosen = *best;
    bool ambiguous = false;
    double voxel = self->reliefs[0]->grid.voxel[VXC_Z];
    for (const vxc_seam *seam = self->seams; seam < end; seam++) {
        double apart = fabs(seam->place.shift[VXC_Z] - best->place.shift[VXC_Z]) / voxel;
        double slack = 1.1 + 4 / sqrt(best->samples + 1);
        if (apart > 2)
            ambiguous |= vxc_seam_rivals(seam, best);
        else if (apart < 0.5 && seam->misfit < slack * best->misfit &&
                 seam->settled >= best->settled &&
                 fabs(seam->place.turn) < fabs(chosen.place.turn) - 0.02)
            chosen = *seam;
    }
    chosen.ambiguous = ambiguous;
    return chosen;
}

static void find_lags(search *self) {
    int slices[] = {self->reliefs[0]->grid.size[VXC_Z], self->reliefs[1]->grid.size[VXC_Z]},
        ends[2];
    for (int i = 0; i < 2; i++) {
        double lag =
            (self->range.heights[i] - height_of(self, 0)) / self->reliefs[0]->grid.voxel[VXC_Z];
        ends[i] = (int)lround(VXC_CLAMP(lag, -slices[1], slices[0]));
    }
    self->first_lag = ends[0];
    self->lags = ends[1] - ends[0] + 1;
}

static vxc_status run(search *self, vxc_pool *pool, vxc_report *report) {
    int slices[] = {self->reliefs[0]->grid.size[VXC_Z], self->reliefs[1]->grid.size[VXC_Z]};
    find_lags(self);
    self->scores = malloc((size_t)self->lags * sizeof *self->scores);
    for (int i = 0; i < 2; i++)
        self->rings[i] = malloc((size_t)slices[i] * sizeof *self->rings[i]);
    if (!self->scores || !self->rings[0] || !self->rings[1])
        return vxc_no_memory(report);
    for (int term = 0; term < TERMS; term++) {
        double pace = 2 * VXC_PI * (term % HARMONICS), lag = term < HARMONICS ? 0 : VXC_PI / 2;
        for (int i = 0; i < SPOKES; i++)
            self->spokes[i][term] = (float)cos(pace * i / SPOKES - lag);
        for (int i = 0; i < TURNS; i++)
            self->turns[term][i] = (float)cos(pace * i / TURNS - lag);
    }
    for (int kind = 0; kind < 2; kind++) {
        self->centred = kind;
        VXC_TRY(vxc_pool_run(pool, 2 * (int64_t)VXC_MAX(slices[0], slices[1]), sample_slice, self));
        for (int i = 0; i < 2; i++)
            find_slopes(self->rings[i], slices[i]);
        VXC_TRY(vxc_pool_run(pool, self->lags, score_lag, self));
        take_peaks(self);
    }
    return vxc_pool_run(pool, self->count, fit_start, self);
}

vxc_status vxc_overlap_search(vxc_seam *seam, const vxc_relief *first, const vxc_relief *second,
                              vxc_overlap_range range, vxc_pool *pool, vxc_report *report) {
    search *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    self->reliefs[0] = first;
    self->reliefs[1] = second;
    self->range = range;
    self->held = (unsigned)(range.heights[0] == range.heights[1]) << VXC_Z |
                 (unsigned)!isnan(range.turn) << VXC_TURN;
    vxc_status status = run(self, pool, report);
    *seam = choose(self);
    free(self->rings[0]);
    free(self->rings[1]);
    free(self->scores);
    free(self);
    return status;
}
