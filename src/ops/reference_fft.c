/* The reference FFT: radix 2, with Bluestein's chirp for other lengths. */
#include "ops/reference.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "ops/reference_lines.h"

typedef struct {
    double *data;
    int64_t length, inner;
    int64_t size; /* the power of two that is transformed */
    bool inverse;
    double complex *roots, *chirp, *chirp_spectrum, *lines;
} transform;

/* exp(-2 pi i part / whole), from an angle of at most pi in the widest type. */
static double complex turn(int64_t part, int64_t whole) {
    long double angle = -8 * atanl(1) * (2 * part > whole ? part - whole : part) / whole;
    return (double)cosl(angle) + (double)sinl(angle) * I;
}

static void radix_two(const transform *t, double complex *x) {
    for (int64_t i = 1, reversed = 0; i < t->size; i++) {
        int64_t bit = t->size / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
        if (i < reversed) {
            double complex kept = x[i];
            x[i] = x[reversed];
            x[reversed] = kept;
        }
    }
    for (int64_t half = 1, step = t->size / 2; half < t->size; half *= 2, step /= 2)
        for (int64_t start = 0; start < t->size; start += 2 * half)
            for (int64_t k = 0; k < half; k++) {
                double complex odd = x[start + half + k] * t->roots[k * step];
                x[start + half + k] = x[start + k] - odd;
                x[start + k] += odd;
            }
}

/* Since 2jk = j^2 + k^2 - (k - j)^2, a transform is a convolution between two chirps. */
static void bluestein(const transform *t, double complex *x) {
    for (int64_t k = 0; k < t->size; k++)
        x[k] = k < t->length ? x[k] * t->chirp[k] : 0;
    radix_two(t, x);
    for (int64_t k = 0; k < t->size; k++)
        x[k] = conj(x[k] * t->chirp_spectrum[k]);
    radix_two(t, x);
    for (int64_t k = 0; k < t->length; k++)
        x[k] = conj(x[k]) * t->chirp[k] / (double)t->size;
}

static void make_tables(const transform *t) {
    for (int64_t k = 0; k < t->size / 2; k++)
        t->roots[k] = turn(k, t->size);
    if (t->size == t->length)
        return;
    for (int64_t k = 0, square = 0; k < t->length; k++) {
        t->chirp[k] = turn(square, 2 * t->length);
        t->chirp_spectrum[k] = t->chirp_spectrum[k ? t->size - k : 0] = conj(t->chirp[k]);
        square = (square + 2 * k + 1) % (2 * t->length);
    }
    radix_two(t, t->chirp_spectrum);
}

/* The inverse is the forward transform between two conjugations. */
static void transform_line(void *context, int64_t line, int worker) {
    const transform *t = context;
    double *data = t->data + 2 * vxc_line_start(line, t->length, t->inner);
    double complex *x = t->lines + worker * t->size;
    double sign = t->inverse ? -1 : 1;
    for (int64_t k = 0; k < t->length; k++)
        x[k] = data[2 * k * t->inner] + sign * data[2 * k * t->inner + 1] * I;
    (t->size == t->length ? radix_two : bluestein)(t, x);
    for (int64_t k = 0; k < t->length; k++) {
        data[2 * k * t->inner] = creal(x[k]);
        data[2 * k * t->inner + 1] = sign * cimag(x[k]);
    }
}

vxc_status vxc_reference_fft(const vxc_reference *with, double *data, int64_t outer, int64_t length,
                             int64_t inner, bool inverse) {
    transform t = {data, length, inner, 1, inverse};
    while (t.size < (length & (length - 1) ? 2 * length - 1 : length))
        t.size *= 2;
    int workers = outer * inner == 1 ? 1 : vxc_pool_size(with->pool);
    t.roots = calloc((size_t)t.size * (2 + workers), sizeof *t.roots);
    if (!t.roots)
        return vxc_no_memory(with->report);
    t.chirp = t.roots + t.size / 2;
    t.chirp_spectrum = t.roots + t.size;
    t.lines = t.roots + 2 * t.size;
    make_tables(&t);
    vxc_status status = vxc_each_line(with, outer * inner, 32 * t.size, transform_line, &t);
    free(t.roots);
    return status;
}
