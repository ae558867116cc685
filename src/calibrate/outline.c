/* An even cylinder is fitted to the profiles of some views, by Levenberg and Marquardt's method
 * with a loss that passes over dense parts and holes. The radius comes from how the profiles curve.
 * The centre comes from how their outer columns rise and fall as the sample turns, since those rays
 * miss most of what is in view. */
#include "calibrate/outline.h"

#include <stdlib.h>

#include "core/quantile.h"
#include "operators/integrals.h"

enum {
    VIEWS = 36,
    STRIPS = 64,
    POINTS = VIEWS * STRIPS,
    STEPS = 40,
    NUMBERS = VXC_OUTLINE_NUMBERS
};

/* Shares of the mean line integral. Under the first, a side is in the air. Above the second, a
 * misfit counts by its size, and not by its square. */
#define AIR_SHARE 0.05
#define SCALE_SHARE 2e-3

#define OUTER 0.75 /* of the field's radius; rays beyond it place the centre */
#define HALF 0.5   /* and those beyond this miss most of what is in view, but still show a radius */
#define LEAST_DOUBT 0.02

typedef struct {
    const vxc_trajectory *geometry;
    const vxc_reader *reader;
    int bin, views, strips, width; /* the last of a strip, in columns */
    int first;                     /* column of the first strip */
    double reach, scale;
    float profiles[POINTS], edges[VIEWS]; /* means over all rows; the latter at the deeper side */
    float distances[POINTS];              /* of the rays from the axis, in radii of the field */
    float weights[POINTS], misfits[NUMBERS + 2][POINTS];
} fitting;

static int view_of(const fitting *self, int64_t index) {
    return (int)(index * self->geometry->views / self->views);
}

static vxc_row_rays rays_of(const fitting *self, int index, const double center[2]) {
    const vxc_detector *detector = &self->geometry->detector;
    const vxc_pose pose = vxc_view_pose(self->geometry, view_of(self, index));
    return vxc_row_rays_of(&pose, detector, (detector->rows - 1) / 2.0, center);
}

static void strip_chords(float *chords, const fitting *self, int index, const double at[NUMBERS]) {
    const vxc_row_rays rays = rays_of(self, index, at);
    vxc_chords(chords, &rays, at[VXC_OUTLINE_RADIUS], self->first + (self->width - 1) / 2.0,
               self->width, self->strips);
}

static vxc_status read_profile(void *context, int64_t index, int worker) {
    fitting *self = context;
    const vxc_reader *reader = self->reader;
    int rows = self->geometry->detector.rows, columns = self->geometry->detector.columns;
    float *image = malloc((size_t)rows * (size_t)columns * sizeof *image);
    vxc_status status =
        image ? vxc_read_integrals(image, reader->views, reader->levels, self->bin,
                                   view_of(self, index), (vxc_range){0, rows}, reader->report)
              : vxc_no_memory(reader->report);
    if (status == VXC_OK) {
        for (ptrdiff_t y = 1; y < rows; y++)
            for (int x = 0; x < columns; x++)
                image[x] += image[y * columns + x];
        for (int x = 0; x < self->strips * self->width; x++)
            self->profiles[index * self->strips + x / self->width] +=
                image[self->first + x] / (float)rows / (float)self->width;
        int offset = vxc_offset_side(self->geometry);
        self->edges[index] =
            fmaxf(offset > 0 ? 0 : image[0], offset < 0 ? 0 : image[columns - 1]) / (float)rows;
    }
    free(image);
    return status;
}

static void find_distances(fitting *self) {
    double field = vxc_fov_radius(self->geometry);
    for (int view = 0; view < self->views; view++) {
        float *distances = self->distances + (ptrdiff_t)view * self->strips;
        strip_chords(distances, self, view, (double[]){0, 0, field});
        for (int i = 0; i < self->strips; i++)
            distances[i] = (float)sqrt(fmax(1 - pow(distances[i] / (2 * field), 2), 0));
    }
}

/* The attenuation is that which fits best, in each view by itself if the scan climbs. */
static void find_misfits(float *misfits, const fitting *self, const double at[NUMBERS]) {
    int count = self->views * self->strips;
    int group = vxc_climbs(self->geometry) ? self->strips : count;
    for (int view = 0; view < self->views; view++)
        strip_chords(misfits + (ptrdiff_t)view * self->strips, self, view, at);
    for (int first = 0; first < count; first += group) {
        double product = 0, square = 1e-300;
        for (int i = first; i < first + group; i++) {
            product += (double)self->weights[i] * misfits[i] * self->profiles[i];
            square += (double)self->weights[i] * misfits[i] * misfits[i];
        }
        for (int i = first; i < first + group; i++)
            misfits[i] = (float)(self->profiles[i] - product / square * misfits[i]);
    }
}

static double weighted_dot(const fitting *self, const float *a, const float *b) {
    double sum = 0;
    for (int i = 0; i < self->views * self->strips; i++)
        sum += (double)self->weights[i] * a[i] * b[i];
    return sum;
}

static void take_step(double at[NUMBERS], double *damping, fitting *self,
                      const bool sought[NUMBERS]) {
    float *here = self->misfits[NUMBERS], *there = self->misfits[NUMBERS + 1];
    double matrix[NUMBERS][NUMBERS], right[NUMBERS], step[NUMBERS];
    double nudge = 2e-3 * at[VXC_OUTLINE_RADIUS];
    find_misfits(here, self, at);
    for (int k = 0; k < NUMBERS; k++) {
        double moved[] = {at[0], at[1], at[2]};
        moved[k] += sought[k] ? nudge : 0;
        find_misfits(self->misfits[k], self, moved);
        for (int i = 0; i < self->views * self->strips; i++)
            self->misfits[k][i] -= here[i];
        right[k] = -weighted_dot(self, self->misfits[k], here);
        for (int j = 0; j <= k; j++)
            matrix[k][j] = matrix[j][k] = weighted_dot(self, self->misfits[k], self->misfits[j]);
    }
    double trace = matrix[0][0] + matrix[1][1] + matrix[2][2];
    for (int k = 0; k < NUMBERS; k++)
        matrix[k][k] += *damping * matrix[k][k] + 1e-9 * trace;
    vxc_solve_3(step, matrix, right);
    for (int k = 0; k < NUMBERS; k++)
        step[k] = at[k] + nudge * step[k];
    double radius = step[VXC_OUTLINE_RADIUS], shift = hypot(step[VXC_X], step[VXC_Y]);
    bool better = radius > 0 && shift + radius <= self->reach;
    if (better) {
        find_misfits(there, self, step);
        better = weighted_dot(self, there, there) < weighted_dot(self, here, here);
    }
    if (better)
        memcpy(at, step, sizeof step);
    *damping = better ? fmax(*damping / 4, 1e-4) : fmin(*damping * 8, 1e3);
}

/* To the rays that pass the axis at `from` to `to` radii of the field. */
static void fit_rays(double at[NUMBERS], fitting *self, const bool sought[NUMBERS], double from,
                     double to) {
    float *misfits = self->misfits[NUMBERS];
    double damping = 1;
    for (int step = 0; step < STEPS; step++) {
        if (step)
            find_misfits(misfits, self, at);
        for (int i = 0; i < self->views * self->strips; i++)
            self->weights[i] = self->distances[i] < from || self->distances[i] > to
                                   ? 0
                                   : (float)(1 / hypot(step ? misfits[i] / self->scale : 0, 1));
        take_step(at, &damping, self, sought);
    }
}

/* The mean misfit of all rays, as a share of how far the outline's own profile falls in view. */
static double unevenness(fitting *self, const double at[NUMBERS]) {
    float *misfits = self->misfits[NUMBERS], low = INFINITY, high = 0;
    int count = self->views * self->strips;
    double sum = 0;
    find_misfits(misfits, self, at);
    for (int i = 0; i < count; i++) {
        sum += fabsf(misfits[i]);
        low = fminf(low, self->profiles[i] - misfits[i]);
        high = fmaxf(high, self->profiles[i] - misfits[i]);
    }
    return high > low ? sum / count / (high - low) : 1;
}

/* In an even cylinder, the inner and the outer rays agree on the radius, and leave no misfit. */
static double fit_radius(double at[NUMBERS], fitting *self, const bool sought[NUMBERS]) {
    static const double zones[][2] = {{0, 0.7}, {HALF, 1}};
    fit_rays(at, self, sought, 0, 1);
    double misfit = unevenness(self, at), apart = 0;
    for (int i = 0; i < VXC_COUNT(zones); i++) {
        double other[] = {at[0], at[1], at[2]};
        fit_rays(other, self, sought, zones[i][0], zones[i][1]);
        apart = fmax(apart, fabs(log(other[VXC_OUTLINE_RADIUS] / at[VXC_OUTLINE_RADIUS])));
    }
    return fmin(LEAST_DOUBT + (misfit + apart) / 2, 1);
}

static void fit_profiles(vxc_outline_fit *fit, fitting *self, const bool sought[NUMBERS]) {
    vxc_outline *outline = &fit->outline;
    double mean = 0, field = vxc_fov_radius(self->geometry);
    for (int i = 0; i < self->views * self->strips; i++)
        mean += fabsf(self->profiles[i]) / (double)(self->views * self->strips);
    if (!(vxc_quantile(self->edges, (size_t)self->views, 0.95) > AIR_SHARE * mean))
        return;
    self->scale = SCALE_SHARE * mean;
    find_distances(self);
    double at[] = {outline->center[VXC_X], outline->center[VXC_Y], outline->radius};
    double best[] = {at[0], at[1], fmin(1.5 * field, self->reach - hypot(at[VXC_X], at[VXC_Y]))};
    const bool with_radius[] = {sought[VXC_X], sought[VXC_Y], true};
    fit->doubt = fit_radius(best, self, with_radius);
    if (sought[VXC_OUTLINE_RADIUS])
        at[VXC_OUTLINE_RADIUS] = best[VXC_OUTLINE_RADIUS];
    /* An outline on the axis may miss all the outer rays, and would then never move. */
    if (hypot(best[VXC_X], best[VXC_Y]) + at[VXC_OUTLINE_RADIUS] <= self->reach)
        memcpy(at, best, sizeof outline->center);
    fit_rays(at, self, (bool[]){sought[VXC_X], sought[VXC_Y], false}, OUTER, 1);
    *outline = (vxc_outline){{at[VXC_X], at[VXC_Y]}, at[VXC_OUTLINE_RADIUS]};
    if (!sought[VXC_OUTLINE_RADIUS]) {
        fit_rays(at, self, with_radius, HALF, 1);
        fit->outer_radius = at[VXC_OUTLINE_RADIUS];
    }
}

vxc_status vxc_fit_outline(vxc_outline_fit *fit, const bool sought[VXC_OUTLINE_NUMBERS],
                           double reach, const vxc_trajectory *geometry, int bin,
                           const vxc_reader *reader) {
    fitting *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(reader->report);
    int columns = geometry->detector.columns;
    self->geometry = geometry;
    self->reader = reader;
    self->bin = bin;
    self->reach = reach;
    self->views = VXC_MIN(geometry->views, VIEWS);
    self->width = VXC_DIVIDE_UP(columns, STRIPS);
    self->strips = columns / self->width;
    self->first = (columns - self->strips * self->width) / 2;
    vxc_status status = vxc_pool_run(reader->pool, self->views, read_profile, self);
    if (status == VXC_OK)
        fit_profiles(fit, self, sought);
    free(self);
    return status;
}
