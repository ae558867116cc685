/* The rays of one column of an upright detector lie in one upright plane: a fan. In each slice
 * across their leading axis they all see one blend of two columns of voxels, at evenly spaced
 * heights. */
#pragma once

#include "device/joseph.h"

enum {
    VXC_LEAST_FAN = 16 - 2 * VXC_RAY_MARGIN, /* slices, for a column of voxels to hold any vector */
    VXC_FAN_SLACK = 32, /* floats past a projector's volume that are loaded, and not used */
    VXC_FAN_MARGIN = 64 /* zeros before and after a fan's values */
};

/* Its rows count from the bottom up, and its heights from the start of the voxels' margin. */
typedef struct vxc_fan {
    vxc_ray floor; /* the rays' track, seen from above */
    int rows;
    float lowest[2], apart[2]; /* in slice 0, and what each slice adds to those */
} vxc_fan;

/* Some neighbouring rays in a column of a detector that is not upright, from the bottom up. Each is
 * taken to lead along the band's axis, x or y, and goes as a vxc_ray does. */
enum { VXC_BAND_RAYS = 16 };
typedef struct vxc_ray_band {
    float start[2][VXC_BAND_RAYS], step[2][VXC_BAND_RAYS];
    float values[VXC_BAND_RAYS]; /* without their paces */
    bool own[VXC_BAND_RAYS];     /* it does lead so; the others' values mean nothing, or are 0 */
    bool alike;                  /* all nearly do, and the same way */
    int lead;
} vxc_ray_band;

/* What the CPU's projector takes for its fans, beside its volume. */
size_t vxc_fans_floats(const vxc_projecting *job);
