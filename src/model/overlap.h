/* An offset detector sees the rays on one side of the axis once in a turn, and only those in a band
 * about the axis, the overlap, twice. */
#pragma once

#include "model/geometry.h"
#include "model/weights.h"

typedef struct vxc_overlap {
    int side; /* as vxc_offset_side() gives it; with 0, so is all the rest */

    /* A ray that runs d toward the axis, n sideways and h up is in the overlap if |n| is under
     * base * d + slope * h. For a parallel ray d is 1, and n and h are its place. */
    double base, slope;

    double narrowest; /* its half width, in columns, at the top or the bottom; may be negative */

    /* Columns before the first and after the last that voxels fall on. The ramp spreads each
     * weighted row over them, so filtered rows must keep them. */
    int margins[2];
} vxc_overlap;

vxc_overlap vxc_overlap_of(const vxc_geometry *geometry);

/* Sets `inside` and `overlap` of a view's weights. */
void vxc_overlap_weigh(vxc_weights *weights, const vxc_overlap *overlap,
                       const vxc_geometry *geometry, int view);
