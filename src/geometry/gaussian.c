#include "geometry/gaussian.h"

#include <complex.h>
#include <math.h>

/* (a cos(w t) + b sin(w t)) exp(-decay t), with t in sigmas. */
typedef struct {
    double a, b, decay, w;
} damped_wave;

/* Deriche's form (1993): two damped waves make up the right half of each kernel. The numbers are
 * least-squares fits to the impulse and step responses for sigmas from 1 to 40, taken after the
 * normalisation below, which puts his own second derivative several per cent off. */
static const damped_wave fits[3][2] = {
    {{1.722989, 3.91761, 1.811607, 0.62173}, {-0.722989, -0.281323, 1.738239, 1.978335}},
    {{-0.636308, -4.5, 1.591001, 0.646283}, {0.63714, 0.95617, 1.548423, 2.037092}},
    {{-1.301459, 4.923313, 1.368653, 0.668018}, {0.301459, -2.124737, 1.354296, 2.091827}},
};

/* The sum of n^power * pole^n over all n from 0. */
static double complex series(double complex pole, int power) {
    double complex rest = 1 / (1 - pole);
    if (power == 0)
        return rest;
    return power == 1 ? pole * rest * rest : pole * (1 + pole) * rest * rest * rest;
}

/* A moment of the kernel's right half, with its middle. */
static double moment(const double complex weight[2], const double complex pole[2], int power) {
    return creal(weight[0] * series(pole[0], power) + weight[1] * series(pole[1], power));
}

/* The sum of an even kernel, whose halves share their middle. */
static double area(const double complex weight[2], const double complex pole[2]) {
    return 2 * moment(weight, pole, 0) - creal(weight[0] + weight[1]);
}

static double complex keep(float to[2], double complex value) {
    to[0] = (float)creal(value);
    to[1] = (float)cimag(value);
    return to[0] + to[1] * I;
}

/* Everything follows from the poles as they are rounded, because near 1 their last bit matters. */
static vxc_gaussian recursive_filter(double sigma, int order) {
    vxc_gaussian filter = {.recursive = 1, .sign = order == 1 ? -1 : 1};
    double complex pole[2], weight[2];
    for (int j = 0; j < 2; j++) {
        const damped_wave *wave = &fits[order][j];
        pole[j] = keep(filter.pole[j], cexp((-wave->decay + wave->w * I) / sigma));
        keep(filter.rest[j], series(pole[j], 0));
        weight[j] = wave->a - wave->b * I;
    }
    /* Left to the middle sample alone, the fit's area would be a spike that grows with sigma. */
    if (order == 2)
        weight[0] -= area(weight, pole) / area((double complex[]){1, 0}, pole);
    double gain = order == 0   ? area(weight, pole)
                  : order == 1 ? -2 * moment(weight, pole, 1)
                               : moment(weight, pole, 2);
    for (int j = 0; j < 2; j++)
        weight[j] = keep(filter.weight[j], weight[j] / gain);
    if (order != 1)
        filter.middle = (float)((order == 0) - 2 * moment(weight, pole, 0));
    return filter;
}

/* A sample of the Gaussian over the one at `unit`, which keeps the nearest from underflowing. */
static double bell(double sigma, int at, int unit) {
    double value = at == unit ? 1 : exp((unit * unit - at * at) / (2 * sigma * sigma));
    return value > 1e-12 ? value : 0;
}

static vxc_gaussian short_filter(double sigma, int order) {
    /* Smoothing stops where SciPy's does. */
    int radius = order ? VXC_SHORT_RADIUS : (int)(4 * sigma + 0.5);
    double sum = 1, spread = 0;
    for (int k = 1; k <= radius; k++) {
        sum += 2 * bell(sigma, k, 0);
        spread += 2 * k * k * bell(sigma, k, 0);
    }
    double half[VXC_SHORT_RADIUS + 1] = {0}, gain = order ? 0 : sum;
    for (int k = 1; k <= radius; k++) {
        half[k] = order == 0   ? bell(sigma, k, 0)
                  : order == 1 ? k * bell(sigma, k, 1)
                               : (k * k - spread / sum) * bell(sigma, k, 1);
        if (order)
            gain += (order == 1 ? 2 * k : k * k) * half[k];
    }
    vxc_gaussian filter = {.sign = order == 1 ? -1 : 1};
    float *taps = filter.taps + VXC_SHORT_RADIUS;
    double middle = order == 0;
    for (int k = 1; k <= radius; k++) {
        taps[k] = (float)(half[k] / gain);
        taps[-k] = filter.sign * taps[k];
        middle -= taps[k] + taps[-k];
    }
    taps[0] = (float)middle;
    return filter;
}

vxc_gaussian vxc_gaussian_design(double sigma, int order) {
    return sigma < 1 ? short_filter(sigma, order) : recursive_filter(sigma, order);
}
