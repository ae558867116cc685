/* What a search for stripes is told, and the room that it takes. */
#pragma once

#include "device/pixel.h"

/* One row of the detector. Column x is the mirror image of column `twice_axis` - x. */
typedef struct vxc_stripe_search {
    int count, widest;
    double twice_axis;
} vxc_stripe_search;

/* The axis falls on `column` in row 0, and `slope` further with each row. */
VXC_PIXEL_FUNCTION vxc_stripe_search vxc_search_in(int row, int count, int widest, double column,
                                                   double slope) {
    const vxc_stripe_search search = {count, widest,
                                      2 * fmin(fmax(column + slope * row, -1.0), 1.0 * count)};
    return search;
}

enum {
    VXC_MOST_LEVELS = 128, /* ranks of a sorted sinogram that are searched */
    VXC_BOX_HALF = 2,
    VXC_OVERRUN = 48 /* columns that whole vectors may reach past a line */
};

/* Columns before and after each line of a running median. */
VXC_PIXEL_FUNCTION int vxc_median_margin(int half) {
    return (half > VXC_BOX_HALF ? half : VXC_BOX_HALF) + VXC_OVERRUN;
}

/* The floats that vxc_profile_detail works in, and those of vxc_find_stripes. */
VXC_PIXEL_FUNCTION size_t vxc_detail_spare_floats(int count, int width) {
    return 2 * ((size_t)count + 2 * (size_t)vxc_median_margin(width)) + 2 * (size_t)width + 1;
}

VXC_PIXEL_FUNCTION size_t vxc_search_spare_floats(int count, int widest) {
    return 3 * (size_t)count + vxc_detail_spare_floats(count, widest);
}
