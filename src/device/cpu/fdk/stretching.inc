/* The second step of a view into its sector: its columns are stretched, and rounded to words. */
#include "device/stretching.h"

#define OVERSHOOT (1.25F + VXC_SHARPNESS / 16) /* the most that it makes of a peak */

/* The values at `height` + `steps`. That height counts from the lowest cell that may be read. */
enum { LOWEST_CELL = 1 - VXC_MARGIN };
static inline vector stretched(const float *column, double height, vector steps) {
    const float *window = column + LOWEST_CELL + (ptrdiff_t)height - 1;
    const vector places = steps + (float)(height - (double)(ptrdiff_t)height);
    const integers whole = __builtin_convertvector(places, integers);
    const vector f = places - __builtin_convertvector(whole, vector);
    const vector a = pick(window, whole), b = pick(window, whole + 1);
    const vector c = pick(window, whole + 2), d = pick(window, whole + 3);
    const vector slope = c - b, low = slope - (b - a), high = d - c - slope;
    const vector bow = f - f * f;
    return b + f * slope - bow * (0.5F + VXC_SHARPNESS / 2 * bow) * (low + f * (high - low));
}

/* A column of floats, or of words in pairs with those in `left`, which it then replaces. */
VXC_PIXEL_FUNCTION void join_column(const vxc_view *view, const vxc_joining *job, int column,
                                    float *to, unsigned_integers *left, float dither, bool leans) {
    const vxc_packed *joined = job->joined;
    const float *from = job->upright + column * job->packed->stride;
    const float unit = view->unit, gain = unit ? 1 / unit : 0;
    const bool moves = job->stretched;
    const vxc_stretching by = moves ? vxc_stretching_of(view->sector, &view->projection,
                                                        column - joined->center[VXC_COLUMN])
                                    : (vxc_stretching){1, 0};
    const double lowest = by.shift - by.scale * (joined->bottom - joined->center[VXC_ROW]);
    const double level = job->packed->bottom - job->packed->center[VXC_ROW] - LOWEST_CELL;
    const double highest = job->packed->rows + 1 - LOWEST_CELL, keystone = job->slant.keystone;
    const vector even = to_floats(counting()) * (float)by.scale;
    to += (column - (unit != 0)) * joined->stride;
    for (int row = 0, rows = joined->rows; row < rows; row += WIDTH) {
        const double up = lowest + by.scale * row, depth = 1 + keystone * up;
        const double height = level + (leans ? up / depth : up);
        const vector steps =
            leans ? even / ((float)(depth * depth) + (float)(depth * keystone) * even) : even;
        const vector values =
            moves ? stretched(from, clamp(height, 0, highest), steps) : (vector)VECTOR(from[row]);
        if (!unit) {
            VECTOR(to[row]) = values;
            continue;
        }
        /* Adding 1.5 * 2^23 leaves the nearest integer in a float's low bits. */
        const unsigned_integers right = (unsigned_integers)(values * gain + dither + 0x1.8p23F)
                                        << 16;
        INTEGERS(to[row]) = (integers)(left[row / WIDTH] >> 16 | right);
        left[row / WIDTH] = right;
    }
}

static void join_sector(vxc_view *view, const vxc_joining *joining, float *to, float *scratch) {
    const vxc_joining job = *joining;
    const ptrdiff_t stride = job.joined->stride;
    const size_t bytes = (size_t)job.joined->rows * sizeof *to;
    view->unit = HAS_WORDS ? unit_for(job.peak, job.sum, job.joined, OVERSHOOT) : 0;
    view->cells = to;
    const vxc_view own = *view;
    const float dither = dither_of(view);
    unsigned_integers *left = memset(scratch, 0, bytes);
    memset(to - stride, 0, bytes);
    for (int column = 0; column <= job.joined->columns; column++)
        if (job.slant.keystone != 0)
            join_column(&own, &job, column, to, left, dither, true);
        else
            join_column(&own, &job, column, to, left, dither, false);
    memset(to + (job.joined->columns + !own.unit) * stride, 0, bytes);
}
