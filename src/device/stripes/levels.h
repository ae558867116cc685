/* The rules of `rings sort` that hold for one column; see correct/rings_sort.c. */
#pragma once

#include "device/stripes/lines.h"
#include "device/stripes/search.h"

#define VXC_FAULTY 5 /* a steady stripe, as a multiple of the usual one */

VXC_PIXEL_FUNCTION size_t vxc_level_count(size_t views) {
    return VXC_MIN(views, (size_t)VXC_MOST_LEVELS);
}

/* The first and the last rank are levels too. */
VXC_PIXEL_FUNCTION size_t vxc_level_rank(size_t level, size_t views) {
    return level * (views - 1) / VXC_MAX(vxc_level_count(views) - 1, 1);
}

/* Whether an edge of the sample hides column x's stripe at a level: the profile on its two sides
 * does not line up. */
VXC_PIXEL_FUNCTION bool vxc_is_hidden(float stripe, vxc_given profile, int x, int count,
                                      float usual) {
    if (stripe == 0 || x < 2 || x + 2 >= count)
        return stripe == 0;
    vxc_given p = profile + x;
    return fabsf(p[2] - p[-2] - 2 * (p[1] - p[-1])) > 0.2F * fabsf(stripe) + 10 * usual;
}

/* A faulty pixel's response is smooth in the brightness, so a level where its stripe is hidden
 * takes it from the ones before and after. Those have the values `low` and `high`. */
VXC_PIXEL_FUNCTION float vxc_bridged(float value, float low, float low_stripe, float high,
                                     float high_stripe) {
    float share = high > low ? vxc_clamp_unit((value - low) / (high - low)) : 0;
    return value - ((1 - share) * low_stripe + share * high_stripe);
}

/* Takes a value between two levels to the same place between them as they are now. */
VXC_PIXEL_FUNCTION float vxc_between_levels(float value, float low, float high, float low_now,
                                            float high_now) {
    return low_now + (value - low) / VXC_MAX(high - low, 1e-20F) * (high_now - low_now);
}

/* A column is broken if its mean fault over the ranks is past this line integral, and this many
 * times that of each neighbour, and if this share of it is still there when the stripes are gone.
 */
#define VXC_BROKEN 0.05F
#define VXC_BROKEN_RATIO 4
#define VXC_STILL_OFF 0.1F

/* A broken column's readings are out of order too, so its neighbours stand in for it. `column` and
 * `fault` point at its own, and there is one on each side. */
VXC_PIXEL_FUNCTION void vxc_replace_if_broken(float *column, size_t step, size_t views,
                                              const float *fault) {
    if (!(*fault > VXC_BROKEN && *fault > VXC_BROKEN_RATIO * fmaxf(fault[-1], fault[1])))
        return;
    float excess = 0; /* by which it lies outside its neighbours' span */
    for (size_t view = 0; view < views; view++) {
        const float *at = column + view * step;
        excess += fabsf(*at - VXC_CLAMP(*at, fminf(at[-1], at[1]), fmaxf(at[-1], at[1])));
    }
    if (excess / (float)views > VXC_STILL_OFF * *fault)
        for (size_t at = 0; at < views * step; at += step)
            column[at] = 0.5F * ((column - 1)[at] + column[at + 1]);
}
