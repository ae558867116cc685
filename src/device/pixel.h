/* What happens to one pixel before it is filtered. CPU loops and GPU kernels share this code.
 *
 * The elementary functions are written out, without branches or calls, so that compilers turn loops
 * over them into vector code. Each is good to a few units in the last place. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "geometry/weights.h"

#ifndef VXC_PIXEL_FUNCTION
#define VXC_PIXEL_FUNCTION static inline __attribute__((always_inline))
#define VXC_UNROLL /* a GPU does, to keep short arrays in registers */
#endif

/* A GPU has quicker forms of these, which are a little less exact. */
#ifndef VXC_QUOTIENT
#define VXC_QUOTIENT(a, b) ((a) / (b))
#define VXC_INVERSE_ROOT(x) (1 / sqrtf(x))
#define VXC_ATAN(x) vxc_atan(x)
#endif

/* How stored pixels become weighted line integrals. Images hold only the rows that are needed. */
typedef struct vxc_preparation {
    const float *dark, *gain; /* images, or both NULL: transmission = (count - dark) * gain */
    float uniform_gain;       /* without those images */
    float least_count;        /* half a count, in the unit of the stored pixels */
    int counts;               /* 0 if the pixels are line integrals already */
    int pixel_bytes;          /* 1 or 2 for integers, 4 for floats */
    int stored_columns, bin;
    int columns, first_row, rows; /* after binning */
    int gap_at, gap;              /* as in vxc_design */
    int seen_first, seen;         /* rows of the detector whose bad readings are not counted */
    int short_scan, offset;       /* the latter of the detector */
    float excess;                 /* half of what a short scan's arc has beyond half a turn */
} vxc_preparation;

VXC_PIXEL_FUNCTION int vxc_detector_row(const vxc_preparation *p, int row) {
    return p->first_row + row + (row < p->gap_at ? 0 : p->gap);
}

VXC_PIXEL_FUNCTION int vxc_is_counted(const vxc_preparation *p, int detector_row) {
    return (unsigned)(detector_row - p->seen_first) >= (unsigned)p->seen;
}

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
VXC_PIXEL_FUNCTION float vxc_cosine_weight(const vxc_weights *w, float row, float column) {
    float a = (column - w->foot[0]) * w->pitch[0], b = (w->foot[1] - row) * w->pitch[1];
    return vxc_along(w->inward, a, b) / sqrtf(1 + a * a + b * b);
}

/* Parker's weight, widened to any arc. The ray at fan angle g is measured again, at -g, when the
 * source has gone on by pi - 2g; the two weights sum to 1. */
VXC_PIXEL_FUNCTION float vxc_parker_weight(const vxc_weights *w, float excess, float row,
                                           float column) {
    float a = (column - w->foot[0]) * w->pitch[0], b = (w->foot[1] - row) * w->pitch[1];
    float inward = vxc_along(w->inward, a, b), least = 1e-3F * w->inward[0] + 1e-30F;
    float fan = vxc_atan(vxc_along(w->onward, a, b) / (inward > least ? inward : least));
    return vxc_fade_in(w->from_start, 2 * (excess + fan)) *
           vxc_fade_in(w->to_end, 2 * (excess - fan));
}

/* For an offset detector. It rises across the overlap, so that a ray's weight and its mirror
 * image's sum to 1. It is 0 in the short side's last column, so that side is padded with zeros.
 * The usual sin^2 bends abruptly at its ends, which aliases into a spot on the axis. */
VXC_PIXEL_FUNCTION float vxc_offset_weight(const vxc_weights *w, float row, float column) {
    float width = vxc_along(w->overlap, column, row);
    float inside = vxc_along(w->inside, column, row);
    float x = vxc_clamp_unit(inside / (width > 1 ? width : 1));
    return x * x * x * (10 + x * (6 * x - 15));
}

/* All the weights of a pixel, on any detector. Loops over flat ones are quicker with a loop for
 * each.
 */
VXC_PIXEL_FUNCTION float vxc_pixel_weight(const vxc_weights *w, int short_scan, int offset,
                                          float excess, float row, float column) {
    float weight = 1;
    if (w->curved) { /* go to its ray's place in the plane; these series hold to 70 degrees */
        float fan = (column - w->foot[0]) * w->pitch[0], t = -fan * fan;
        float sine = 1.F / 5040 + t * (1.F / 362880 + t * (1.F / 39916800));
        float cosine = 1.F / 720 + t * (1.F / 40320 + t * (1.F / 3628800));
        float secant = 1 / (1 + t * (0.5F + t * (1.F / 24 + t * cosine)));
        float sinc = 1 + t * (1.F / 6 + t * (1.F / 120 + t * sine));
        column = w->foot[0] + (column - w->foot[0]) * sinc * secant;
        row = w->foot[1] + (row - w->foot[1]) * secant;
        weight = w->hilbert ? secant : 1;
    }
    weight *= vxc_cosine_weight(w, row, column);
    if (short_scan)
        weight *= vxc_parker_weight(w, excess, row, column);
    else if (offset)
        weight *= vxc_offset_weight(w, row, column);
    return weight;
}

/* A vxc_bend. */
typedef struct vxc_curve {
    float foot[2], turn;
} vxc_curve;

/* Moves the image of a point from the plane to a curved detector, in steps from the principal
 * point. Returns the cosine of its fan angle, by which the point is also less magnified there. */
VXC_PIXEL_FUNCTION float vxc_bend_image(const vxc_curve *curve, float *right, float *up) {
    float slope = (*right - curve->foot[0]) * curve->turn,
          cosine = VXC_INVERSE_ROOT(1 + slope * slope);
    *right = curve->foot[0] + VXC_QUOTIENT(VXC_ATAN(slope), curve->turn);
    *up = curve->foot[1] + (*up - curve->foot[1]) * cosine;
    return cosine;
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

/* A stored pixel's transmission, or line integral. It may be bad. */
VXC_PIXEL_FUNCTION float vxc_normalised(const vxc_preparation *p, const void *pixels, size_t at) {
    float value = vxc_stored(p, pixels, at);
    return p->gain ? (value - p->dark[at]) * p->gain[at] : value * p->uniform_gain;
}

/* The transmission that one count stands for. It is not good if the flat shows the pixel dead. */
VXC_PIXEL_FUNCTION float vxc_one_count(const vxc_preparation *p, size_t at) {
    return 2 * p->least_count * (p->gain ? p->gain[at] : p->uniform_gain);
}

#define VXC_FEW_COUNTS 4.5F /* beside so few, a count of none is no surprise */

/* Whether a stored pixel that is not known to be dead is at most `counts` above its dark level. At
 * 0 it is blank: either no photon reached it, and its ray is starved, or it is dead after all. */
VXC_PIXEL_FUNCTION int vxc_is_at_most(const vxc_preparation *p, const void *pixels, int y, int x,
                                      float counts) {
    size_t at = (size_t)y * p->stored_columns + x;
    float value = vxc_normalised(p, pixels, at), one = vxc_one_count(p, at);
    return vxc_is_good(0, value) & vxc_is_good(1, one) & !vxc_is_good(1, value - counts * one);
}

/* How many readings of few counts adjoin in row y, through column x. It stops counting at `enough`.
 * A row that is blank near both its ends is dead, and has none. */
VXC_PIXEL_FUNCTION int vxc_dark_run(const vxc_preparation *p, const void *pixels, int y, int x,
                                    int enough) {
    int columns = p->columns * p->bin, run = 0;
    for (int at = x, step = 1; run < enough; at += step)
        if (at >= 0 && at < columns && vxc_is_at_most(p, pixels, y, at, VXC_FEW_COUNTS)) {
            run++;
        } else if (step > 0 && run) {
            at = x;
            step = -1;
        } else {
            break;
        }
    return run && vxc_is_at_most(p, pixels, y, columns / 16, 0) &&
                   vxc_is_at_most(p, pixels, y, columns - 1 - columns / 16, 0)
               ? 0
               : run;
}

/* Whether a blank reading lies in a dark patch that is too large for a defect, since dead pixels
 * and columns come singly or in pairs. The patch must be `wide` in this row and go on above and
 * below, or be wider still in one of two rows. Slabs hold only one row beyond those that they use,
 * so this looks no further up or down. */
VXC_PIXEL_FUNCTION int vxc_is_in_shadow(const vxc_preparation *p, const void *pixels, int y,
                                        int x) {
    int wide = 2 * p->bin + 1, wider = wide + 2, own = vxc_dark_run(p, pixels, y, x, wider);
    int goes_on = 1;
    for (int other = y - 1; own > 1 && other <= y + 1; other += 2) {
        if (other < 0 || other >= p->rows * p->bin)
            continue;
        int run = 0;
        for (int at = x - 1; run < 2 && at <= x + 1; at++)
            run = vxc_dark_run(p, pixels, other, at, own == wider ? 2 : wider);
        if (run > 1 && (own == wider || run == wider))
            return 1;
        goes_on &= run > 1;
    }
    return own >= wide && goes_on;
}

#define VXC_DIM 0.02F /* a transmission */
#define VXC_STEEP 4   /* the ratio of transmissions across the edge of a shadow */

/* The transmission of a blank reading if its ray is starved, and 0 if its pixel is dead. A starved
 * ray is given one count, the least that has a logarithm. At the edge of a dense part, where the
 * neighbours' mean would be far too bright, the darkest of them stands in, unless that is
 * itself close to none. */
VXC_PIXEL_FUNCTION float vxc_starved(const vxc_preparation *p, const void *pixels, int y, int x) {
    float one = vxc_one_count(p, (size_t)y * p->stored_columns + x), low = 1e12F, high = 0;
    if (vxc_is_in_shadow(p, pixels, y, x))
        return one;
    for (int v = y > 0 ? y - 1 : 0; v <= y + 1 && v < p->rows * p->bin; v++)
        for (int u = x > 0 ? x - 1 : 0; u <= x + 1 && u < p->columns * p->bin; u++) {
            float value = vxc_normalised(p, pixels, (size_t)v * p->stored_columns + u);
            if (vxc_is_good(1, value)) {
                low = value < low ? value : low;
                high = value > high ? value : high;
            }
        }
    int at_edge = low < VXC_DIM && high > VXC_STEEP * low;
    if (low < (at_edge ? VXC_STEEP : 1) * VXC_FEW_COUNTS * one)
        return one;
    return at_edge ? low : 0;
}

/* Adds the good readings in one bin to `sum`, and returns their number. */
VXC_PIXEL_FUNCTION int vxc_add_bin(const vxc_preparation *p, const void *pixels, int row,
                                   int column, float *sum) {
    int good = 0;
    for (int y = row * p->bin; y < (row + 1) * p->bin; y++)
        for (int x = column * p->bin; x < (column + 1) * p->bin; x++) {
            float value = vxc_normalised(p, pixels, (size_t)y * p->stored_columns + x);
            if (vxc_is_good(p->counts, value)) {
                *sum += value;
                good++;
            }
        }
    return good;
}

/* The same for the bin's starved rays. */
VXC_PIXEL_FUNCTION int vxc_add_starved(const vxc_preparation *p, const void *pixels, int row,
                                       int column, float *sum) {
    int starved = 0;
    for (int y = row * p->bin; y < (row + 1) * p->bin; y++)
        for (int x = column * p->bin; x < (column + 1) * p->bin; x++) {
            float value = vxc_is_at_most(p, pixels, y, x, 0) ? vxc_starved(p, pixels, y, x) : 0;
            *sum += value;
            starved += value > 0;
        }
    return starved;
}

/* A binned pixel's transmission, or line integral, and its number of bad readings, which include
 * starved rays. A bin with only dead pixels takes its neighbours' mean. If they have no good
 * reading either, it is dark if the detector works there, and air if it does not. */
VXC_PIXEL_FUNCTION float vxc_binned(const vxc_preparation *p, const void *pixels, int row,
                                    int column, int *bad) {
    float sum = 0;
    int good = vxc_add_bin(p, pixels, row, column, &sum);
    *bad = p->bin * p->bin - good;
    if (*bad && p->counts)
        good += vxc_add_starved(p, pixels, row, column, &sum);
    if (!good)
        for (int y = row > 0 ? row - 1 : 0; y <= row + 1 && y < p->rows; y++)
            for (int x = column > 0 ? column - 1 : 0; x <= column + 1 && x < p->columns; x++)
                good += vxc_add_bin(p, pixels, y, x, &sum);
    if (good)
        return sum / (float)good;
    if (!p->counts)
        return 0;
    size_t at = ((size_t)row * p->stored_columns + column) * p->bin;
    float darkest = vxc_one_count(p, at);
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
