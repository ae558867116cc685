/* Where the sample is, in a coarse volume. */
#pragma once

#include "geometry/grid.h"

enum { VXC_LOCATING_SIDE = 64 }; /* the most values along an axis */

/* The voxels of a box that one such value stands for. */
static inline int vxc_locating_step(const vxc_grid *box, int axis) {
    return VXC_DIVIDE_UP(box->size[axis], VXC_LOCATING_SIDE);
}

/* Gives the box's middle voxel; but along an axis where the middle plane has under a quarter of the
 * sample's widest section, the middle of its widest part. `values` are [z][y][x], at those steps.
 */
void vxc_locate(int point[3], const vxc_grid *box, const float *values);
