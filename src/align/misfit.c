#include "align/misfit.h"

#include <stdlib.h>

#include "core/vectorised.h"

#define NUDGE 0.2 /* voxels, at the scene's rim */
enum { LANES = 16, STRETCH = 32, RUN = 1024 };

/* Floats are summed in short runs, in an order that no instruction set changes. */
VXC_VECTORISED static double inner(const float *a, const float *b, size_t count) {
    double sum = 0;
    size_t i = 0;
    while (i + LANES <= count) {
        float sums[LANES] = {0};
        for (size_t end = VXC_MIN(i + RUN, count); i + LANES <= end; i += LANES)
            for (size_t k = 0; k < LANES; k++)
                sums[k] += a[i + k] * b[i + k];
        for (size_t k = 0; k < LANES; k++)
            sum += sums[k];
    }
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

double vxc_inner(const float *a, const float *b, size_t count) {
    return inner(a, b, count);
}

VXC_VECTORISED static void add_scaled(float *restrict to, float scale, const float *restrict from,
                                      size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += scale * from[i];
}

void vxc_add_scaled(float *to, double scale, const float *from, size_t count) {
    add_scaled(to, (float)scale, from, count);
}

/* Ram-Lak's taps are 1/4, and -1 / (pi n)^2 at odd distances n. `row` has zeros before and after
 * it, for its own length and a stretch more. */
VXC_VECTORISED static void ramp(float *restrict to, const float *restrict row,
                                const float *restrict taps, int columns) {
    for (int first = 0; first < columns; first += STRETCH) {
        const float *from = row + first;
        float sums[STRETCH];
        for (int k = 0; k < STRETCH; k++)
            sums[k] = 0.25F * from[k];
        for (int n = 1; n < columns; n += 2)
            for (int k = 0; k < STRETCH; k++)
                sums[k] += taps[n] * (from[k - n] + from[k + n]);
        memcpy(to + first, sums, (size_t)VXC_MIN(STRETCH, columns - first) * sizeof *sums);
    }
}

static void filter_rows(float *to, const float *from, int columns, int rows) {
    float padded[3 * VXC_WIDEST_LEVEL + STRETCH], taps[VXC_WIDEST_LEVEL];
    memset(padded, 0, (size_t)(3 * columns + STRETCH) * sizeof *padded);
    for (int n = 1; n < columns; n += 2)
        taps[n] = (float)(-1 / (VXC_PI * VXC_PI * n * n));
    for (ptrdiff_t row = 0; row < rows; row++) {
        memcpy(padded + columns, from + row * columns, (size_t)columns * sizeof *from);
        ramp(to + row * columns, padded + columns, taps, columns);
    }
}

vxc_status vxc_matching_make(vxc_matching *self, const vxc_reduced *level, const vxc_scene *scene,
                             int freedoms) {
    int columns = level->detector.columns;
    *self = (vxc_matching){level, scene, freedoms, calloc((size_t)columns, sizeof(float))};
    if (!self->even)
        return vxc_no_memory(scene->staging->report);
    for (int i = 0; i < columns; i++)
        self->even[i] = 1;
    filter_rows(self->even, self->even, columns, 1);
    for (int i = 0; i < columns; i++)
        self->weight += (double)self->even[i] * level->detector.rows;
    return VXC_OK;
}

double vxc_weigh(float *weighed, const float *image, const vxc_matching *self) {
    const vxc_detector *own = &self->level->detector;
    size_t columns = (size_t)own->columns, pixels = vxc_pixels_of(own);
    double level = 0;
    filter_rows(weighed, image, own->columns, own->rows);
    for (size_t i = 0; i < pixels; i += columns)
        level += inner(image + i, self->even, columns) / self->weight;
    for (size_t i = 0; i < pixels; i += columns)
        add_scaled(weighed + i, (float)-level, self->even, columns);
    return inner(weighed, image, pixels);
}

vxc_lookup vxc_lookup_of(const vxc_matching *self, vxc_move move) {
    const vxc_detector *view = &self->level->detector, *picture = &self->scene->detector;
    for (int i = 0; i < 2; i++)
        move.by[i] /= self->level->factor[i];
    move.by[VXC_ROLL] += view->tilt;
    vxc_warp warp = vxc_warp_inverse(vxc_warp_of(view, move));
    for (int i = 0; i < 2; i++)
        warp.to[i][0] += picture->center[i] - view->center[i];
    return (vxc_lookup){view, picture, warp};
}

double vxc_nudge(const vxc_scene *scene) {
    return NUDGE * scene->domain.job.grid.voxel[VXC_X] / scene->domain.radius;
}

/* Turns the picture's two slopes into the derivatives by the two shifts and, if it is given, the
 * roll. `rates` are those of the warp. */
VXC_VECTORISED static void chain(float *restrict right, float *restrict down, float *restrict roll,
                                 const vxc_detector *view, const float rates[3][2][3]) {
    const float(*spin)[3] = rates[VXC_ROLL];
    for (ptrdiff_t row = 0; roll && row < view->rows; row++)
        for (int column = 0; column < view->columns; column++) {
            ptrdiff_t i = row * view->columns + column;
            float u = (float)column, v = (float)row;
            roll[i] = right[i] * (spin[0][0] + spin[0][1] * u + spin[0][2] * v) +
                      down[i] * (spin[1][0] + spin[1][1] * u + spin[1][2] * v);
        }
    for (size_t i = 0; i < vxc_pixels_of(view); i++) {
        float a = right[i], b = down[i];
        right[i] = a * rates[VXC_RIGHT][0][0] + b * rates[VXC_RIGHT][1][0];
        down[i] = a * rates[VXC_DOWN][0][0] + b * rates[VXC_DOWN][1][0];
    }
}

void vxc_compare(float *images, const vxc_matching *self, int view, vxc_move move,
                 const float *picture, const float *nudged) {
    const vxc_lookup lookup = vxc_lookup_of(self, move);
    size_t pixels = vxc_pixels_of(lookup.view);
    float *derivatives = images + pixels, rates[VXC_TURN][2][3];
    vxc_spline_read(images, derivatives, picture, &lookup);
    for (int f = 0; f < VXC_TURN; f++) {
        vxc_move further = move;
        further.by[f] += 1e-6;
        const vxc_warp other = vxc_lookup_of(self, further).warp;
        for (int i = 0; i < 6; i++)
            rates[f][i / 3][i % 3] =
                (float)((other.to[i / 3][i % 3] - lookup.warp.to[i / 3][i % 3]) * 1e6);
    }
    chain(derivatives, derivatives + pixels,
          self->freedoms > VXC_ROLL ? derivatives + VXC_ROLL * pixels : NULL, lookup.view,
          (const float(*)[2][3])rates);
    if (self->freedoms > VXC_TURN) {
        float *turn = derivatives + VXC_TURN * pixels, scale = (float)(1 / vxc_nudge(self->scene));
        vxc_spline_read(turn, NULL, nudged, &lookup);
        for (size_t i = 0; i < pixels; i++)
            turn[i] = (turn[i] - images[i]) * scale;
    }
    add_scaled(images, -1, self->level->pixels + (size_t)view * pixels, pixels);
}

vxc_stiffness vxc_stiffness_of(const float *derivatives, float *spare, const vxc_matching *self) {
    size_t pixels = vxc_pixels_of(&self->level->detector);
    vxc_stiffness result = {0};
    for (int f = 0; f < self->freedoms; f++) {
        result.of[f][f] = vxc_weigh(spare, derivatives + (size_t)f * pixels, self);
        for (int g = 0; g < f; g++)
            result.of[f][g] = result.of[g][f] =
                inner(spare, derivatives + (size_t)g * pixels, pixels);
    }
    return result;
}

/* The matrix is positive, so elimination needs no exchange of rows. */
vxc_move vxc_newton_step(vxc_stiffness stiffness, const double damping[VXC_FREEDOMS],
                         vxc_move gradient) {
    double(*a)[VXC_FREEDOMS] = stiffness.of, *b = gradient.by;
    for (int f = 0; f < VXC_FREEDOMS; f++) {
        a[f][f] += damping[f];
        a[f][f] = a[f][f] > 0 ? a[f][f] : INFINITY;
        for (int g = f + 1; g < VXC_FREEDOMS; g++) {
            double share = a[g][f] / a[f][f];
            for (int k = f + 1; k < VXC_FREEDOMS; k++)
                a[g][k] -= share * a[f][k];
            b[g] -= share * b[f];
        }
    }
    vxc_move step = {0};
    for (int f = VXC_FREEDOMS - 1; f >= 0; f--) {
        for (int k = f + 1; k < VXC_FREEDOMS; k++)
            b[f] += a[f][k] * step.by[k];
        step.by[f] = -b[f] / a[f][f];
    }
    return step;
}
