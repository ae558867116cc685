/* Turning and flipping images. */
#pragma once

#include "os/common.h"

/* Pixel (row, column) of an image is element origin + row * row_step + column * column_step. */
typedef struct vxc_pixel_map {
    int64_t origin, row_step, column_step;
} vxc_pixel_map;

/* Clockwise quarter turns, then a flip. */
#define VXC_FLIP_NAMES "none|columns|rows"
typedef enum { VXC_FLIP_NONE, VXC_FLIP_COLUMNS, VXC_FLIP_ROWS } vxc_flip;
typedef struct vxc_orientation {
    int turns;
    vxc_flip flip;
} vxc_orientation;

/* For a contiguous image of this size, or for one that has a map already. */
vxc_pixel_map vxc_orientation_map(vxc_orientation orientation, int stored_rows, int stored_columns);
vxc_pixel_map vxc_map_orient(vxc_pixel_map map, vxc_orientation orientation, int rows, int columns);

/* The one orientation that does what `first` and then `second` do. */
vxc_orientation vxc_orientation_then(vxc_orientation first, vxc_orientation second);
