/* The reference blur: a direct convolution. */
#include "ops/reference.h"

#include <math.h>
#include <stdlib.h>

#include "ops/reference_lines.h"

enum { PIECE = 256 }; /* outputs that are summed together, so that one long line is shared too */

typedef struct {
    const double *from; /* a copy of the data, with each line contiguous */
    double *to;
    int64_t length, inner, radius, pieces;
    bool clamp;
    double *taps;  /* y[n] is the sum of taps[k] * x[n + k], for k from -radius to radius */
    double *tails; /* tails[k] is the sum of the taps from k on, for k from 1 */
    double sign;   /* of taps[-k] / taps[k] */
} convolution;

/* Away from the middle, samples count relative to the first, which so never underflows. */
static void make_taps(convolution *c, double sigma, int order) {
    double *taps = c->taps, first = sigma > 0 ? exp(-0.5 / (sigma * sigma)) : 0;
    double area = 1, spread = 0, gain = 0;
    for (int64_t k = 1; k <= c->radius; k++) {
        taps[k] = k == 1 ? 1 : exp(-0.5 * (double)(k * k - 1) / (sigma * sigma));
        area += 2 * first * taps[k];
        spread += 2 * first * taps[k] * (double)(k * k);
    }
    for (int64_t k = 1; k <= c->radius; k++) {
        double at = (double)k;
        taps[k] *= order == 0 ? first : order == 1 ? at : at * at - spread / area;
        gain += taps[k] * (order == 1 ? 2 * at : at * at);
    }
    c->sign = order == 1 ? -1 : 1;
    for (int64_t k = c->radius; k >= 1; k--) {
        taps[k] /= order ? gain : area;
        taps[-k] = c->sign * taps[k];
        c->tails[k] = c->tails[k + 1] + taps[k];
    }
    taps[0] = order == 0 ? 1 / area : order == 1 ? 0 : -2 * c->tails[1];
}

/* All that lies beyond an end is one value, so its taps are taken together. */
static void convolve_piece(void *context, int64_t piece, int worker) {
    const convolution *c = context;
    int64_t line = piece / c->pieces, first = piece % c->pieces * PIECE;
    int64_t end = VXC_MIN(first + PIECE, c->length);
    const double *x = c->from + line * c->length;
    double sums[PIECE] = {0};
    for (int64_t k = VXC_MAX(-c->radius, 1 - end); k <= VXC_MIN(c->radius, c->length - 1 - first);
         k++)
        for (int64_t n = VXC_MAX(first, -k); n < VXC_MIN(end, c->length - k); n++)
            sums[n - first] += c->taps[k] * x[n + k];
    double *y = c->to + vxc_line_start(line, c->length, c->inner);
    for (int64_t n = first; n < end; n++) {
        double sum = sums[n - first];
        if (c->clamp && n < c->radius)
            sum += c->sign * c->tails[n + 1] * x[0];
        if (c->clamp && c->length - n <= c->radius)
            sum += c->tails[c->length - n] * x[c->length - 1];
        y[n * c->inner] = sum;
    }
}

typedef struct {
    const double *from;
    double *to;
    int64_t length, inner;
} gathering;

static void gather_line(void *context, int64_t line, int worker) {
    const gathering *g = context;
    const double *from = g->from + vxc_line_start(line, g->length, g->inner);
    for (int64_t n = 0; n < g->length; n++)
        g->to[line * g->length + n] = from[n * g->inner];
}

vxc_status vxc_reference_blur(const vxc_reference *with, double *data, int64_t outer,
                              int64_t length, int64_t inner, double sigma, int order, bool clamp) {
    int64_t radius = (int64_t)ceil(7 * sigma) + (order > 0), lines = outer * inner;
    double *copy = calloc((size_t)(lines * length + 3 * radius + 3), sizeof *copy);
    if (!copy)
        return vxc_no_memory(with->report);
    convolution c = {copy, data, length, inner, radius, VXC_DIVIDE_UP(length, PIECE), clamp};
    c.taps = copy + lines * length + radius;
    c.tails = c.taps + radius + 1;
    make_taps(&c, sigma, order);
    vxc_status status = vxc_each_line(with, lines, 8 * length, gather_line,
                                      &(gathering){data, copy, length, inner});
    if (status == VXC_OK)
        status = vxc_each_line(with, lines * c.pieces, PIECE * VXC_MIN(2 * radius + 1, length),
                               convolve_piece, &c);
    free(copy);
    return status;
}
