/* Hierarchical backprojection, with one level: `precision draft`. S. Basu and Y. Bresler,
 * "O(N^2 log2 N) filtered backprojection reconstruction algorithm for tomography", IEEE Trans.
 * Image Process. 9(10), 2000.
 *
 * Within a narrow tile of the volume, the rays of neighbouring views hardly part. So a group of
 * views is first backprojected onto a window: a plane through the tile's middle, sampled every half
 * pixel. The tile then takes that one image in place of the group. */
#pragma once

#include "geometry/design.h"

enum { VXC_BAND_LEVELS = 16 }; /* that one window serves */

/* The variance, in square pixels, that this adds along the rows: 1 / 24 for interpolating a second
 * time, and the rest for the rays' parting. The filter takes it back. */
#define VXC_MERGING_BLUR 0.05

typedef struct vxc_merging {
    int group;     /* of layers; 1 if merging does not pay */
    int tile;      /* its voxels along x and y; a power of two */
    int window[2]; /* its columns and rows */
    double cost;   /* in fetches, as a share of those without merging */
} vxc_merging;

/* For the layers of a schedule with that pairing. */
vxc_merging vxc_merging_of(const vxc_design *design, vxc_pairing pairing);
