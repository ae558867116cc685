/* What happens to one pixel before it is filtered. CPU loops and GPU kernels share this code.
 *
 * The elementary functions are written out, without branches or calls, so that compilers turn loops
 * over them into vector code. Each is good to a few units in the last place. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "model/weights.h"

#ifndef VXC_PIXEL_FUNCTION
#define VXC_PIXEL_FUNCTION static inline __attribute__((always_inline))
#endif

/* How stored pixels become weighted line integrals. Images hold only the rows that are needed. */
typedef struct vxc_preparation {
    const float *dark, *gain; /* images, or both NULL: transmission = (count - dark) * gain */
    float uniform_gain;       /* without those images */
    float least_count;        /* stands in for a count of nothing */
    int counts;               /* 0 if the pixels are line integrals already */
    int pixel_bytes;          /* 1 or 2 for integers, 4 for floats */
    int stored_columns, bin;
    int columns, first_row, rows; /* after binning */
    int short_scan, offset;       /* the latter of the detector */
    float excess;                 /* half of what a short scan's arc has beyond half a turn */
} vxc_preparation;

VXC_PIXEL_FUNCTION float vxc_clamp_unit(float x) {
    x = x > 0 ? x : 0;
    return x < 1 ? x : 1;
}

/* For positive, normal x: split off the exponent, then sum the series of atanh. */
VXC_PIXEL_FUNCTION float vxc_log(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    int32_t exponent = (int32_t)(bits - 0x3f3504f3U) >> 23; /* leaves sqrt(1/2) to sqrt(2) */
    bits -= (uint32_t)exponent << 23;
    memcpy(&x, &bits, sizeof x);
    float s = (x - 1) / (x + 1), t = s * s;
    float series = 2 + t * (2.F / 3 + t * (2.F / 5 + t * (2.F / 7 + t * (2.F / 9))));
    return (float)exponent * 0.69314718F + s * series;
}

/* Halves the angle twice, then sums the series. */
VXC_PIXEL_FUNCTION float vxc_atan(float x) {
    x /= 1 + sqrtf(1 + x * x);
    x /= 1 + sqrtf(1 + x * x);
    float t = -x * x;
    float tail = 1.F / 7 + t * (1.F / 9 + t * (1.F / 11 + t * (1.F / 13)));
    return 4 * x * (1 + t * (1.F / 3 + t * (1.F / 5 + t * tail)));
}

/* Rises as sin^2 from 0 to 1 while `distance` goes from 0 to `width`. */
VXC_PIXEL_FUNCTION float vxc_fade_in(float distance, float width) {
    float x = 3.14159265F * (vxc_clamp_unit(distance / (width > 1e-20F ? width : 1e-20F)) - 0.5F);
    float t = -x * x;
    float tail = 1.F / 5040 + t * (1.F / 362880 + t * (1.F / 39916800));
    return 0.5F + 0.5F * x * (1 + t * (1.F / 6 + t * (1.F / 120 + t * tail)));
}

VXC_PIXEL_FUNCTION float vxc_along(const float direction[3], float a, float b) {
    return direction[0] + a * direction[1] + b * direction[2];
}

/* `row` is of the whole detector. */
VXC_PIXEL_FUNCTION float vxc_cosine_weight(const vxc_weights *w, int row, int column) {
    float a = ((float)column - w->foot[0]) * w->pitch[0],
          b = (w->foot[1] - (float)row) * w->pitch[1];
    return vxc_along(w->inward, a, b) / sqrtf(1 + a * a + b * b);
}

/* Parker's weight, widened to any arc. The ray at fan angle g is measured again, at -g, when the
 * source has gone on by pi - 2g; the two weights sum to 1. */
VXC_PIXEL_FUNCTION float vxc_parker_weight(const vxc_weights *w, float excess, int row,
                                           int column) {
    float a = ((float)column - w->foot[0]) * w->pitch[0],
          b = (w->foot[1] - (float)row) * w->pitch[1];
    float inward = vxc_along(w->inward, a, b), least = 1e-3F * w->inward[0] + 1e-30F;
    float fan = vxc_atan(vxc_along(w->onward, a, b) / (inward > least ? inward : least));
    return vxc_fade_in(w->from_start, 2 * (excess + fan)) *
           vxc_fade_in(w->to_end, 2 * (excess - fan));
}

/* For an offset detector. It rises across the overlap, so that a ray's weight and its mirror
 * image's sum to 1. It is 0 in the short side's last column, so that side is padded with zeros.
 * The usual sin^2 bends abruptly at its ends, which aliases into a spot on the axis. */
VXC_PIXEL_FUNCTION float vxc_offset_weight(const vxc_weights *w, int row, int column) {
    float width = vxc_along(w->overlap, (float)column, (float)row);
    float inside = vxc_along(w->inside, (float)column, (float)row);
    float x = vxc_clamp_unit(inside / (width > 1 ? width : 1));
    return x * x * x * (10 + x * (6 * x - 15));
}

/* A voxel's depth is held above this share of the origin's, where a leaning detector lets it fall.
 */
#define VXC_LEAST_DEPTH 0.05F

/* The limits keep every later sum finite. NaN fails both tests. */
VXC_PIXEL_FUNCTION int vxc_is_good(int counts, float value) {
    return (value > (counts ? 1e-30F : -1e12F)) & (value < 1e12F);
}

VXC_PIXEL_FUNCTION float vxc_stored(const vxc_preparation *p, const void *pixels, size_t at) {
    if (p->pixel_bytes == 2)
        return ((const uint16_t *)pixels)[at];
    return p->pixel_bytes == 1 ? (float)((const uint8_t *)pixels)[at] : ((const float *)pixels)[at];
}

/* Adds the good readings in one bin to `sum`, and returns their number. */
VXC_PIXEL_FUNCTION int vxc_add_bin(const vxc_preparation *p, const void *pixels, int row,
                                   int column, float *sum) {
    int good = 0;
    for (int y = row * p->bin; y < (row + 1) * p->bin; y++)
        for (int x = column * p->bin; x < (column + 1) * p->bin; x++) {
            size_t at = (size_t)y * p->stored_columns + x;
            float value = vxc_stored(p, pixels, at);
            value = p->gain ? (value - p->dark[at]) * p->gain[at] : value * p->uniform_gain;
            if (vxc_is_good(p->counts, value)) {
                *sum += value;
                good++;
            }
        }
    return good;
}

/* A binned pixel's transmission, or line integral, and its number of bad readings. A bin with no
 * good reading takes its neighbours' mean. If they have none either, it is dark if the detector
 * works there, and air if it does not. */
VXC_PIXEL_FUNCTION float vxc_binned(const vxc_preparation *p, const void *pixels, int row,
                                    int column, int *bad) {
    float sum = 0;
    int good = vxc_add_bin(p, pixels, row, column, &sum);
    *bad = p->bin * p->bin - good;
    if (!good)
        for (int y = row > 0 ? row - 1 : 0; y <= row + 1 && y < p->rows; y++)
            for (int x = column > 0 ? column - 1 : 0; x <= column + 1 && x < p->columns; x++)
                good += vxc_add_bin(p, pixels, y, x, &sum);
    if (good)
        return sum / (float)good;
    if (!p->counts)
        return 0;
    size_t at = ((size_t)row * p->stored_columns + column) * p->bin;
    float darkest = p->least_count * (p->gain ? p->gain[at] : p->uniform_gain);
    return vxc_is_good(1, darkest) && vxc_is_good(0, vxc_stored(p, pixels, at)) ? darkest : 1;
}

/* The column whose value stands at `index` of a padded row: the nearer edge, going round. */
VXC_PIXEL_FUNCTION int vxc_padded_column(int index, int columns, int length) {
    return index < columns ? index : index < (columns + length) / 2 ? columns - 1 : 0;
}

/* How much of a rectified pixel, which lies at this measured row, is on the detector. */
VXC_PIXEL_FUNCTION float vxc_coverage(float row, int rows) {
    float below = (float)rows - row;
    return vxc_clamp_unit(row + 1 < below ? row + 1 : below);
}
