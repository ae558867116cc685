/* The rays of one column of pixels lie in one plane: a fan. They cross each slice across their
 * leading axis along a straight line. For an upright detector that line is upright, so they all see
 * one blend of two columns of voxels, at evenly spaced heights. Any other fan is skewed: the line
 * slopes, and the rays close up toward one end. */
#pragma once

#include "device/joseph.h"

enum {
    VXC_LEAST_FAN = 16 - 2 * VXC_RAY_MARGIN, /* slices, for a column of voxels to hold any vector */
    VXC_FAN_SLACK = 32, /* floats past a projector's volume that are loaded, and not used */
    VXC_FAN_MARGIN = 64 /* zeros before and after a fan's values */
};

/* Those of a column's rays that lead along one axis. Rows count from the bottom up, and heights
 * from the start of the voxels' margin. `lowest`, `apart` and `aside` each have a value in slice 0,
 * and what each slice adds to it.
 *
 * A ray is at the height lowest + t * apart, and t * aside from the floor's track. In an upright
 * fan, t is its row. In a skewed one it is j / (1 + bend * j), where j = row - middle. */
typedef struct vxc_fan {
    vxc_ray floor;  /* the track of the ray whose t is 0, seen from above */
    int first, end; /* the rows that its rays are in; both are 0 if it has none */
    float lowest[2], apart[2];

    float aside[2], middle, bend;
    float ends[2];    /* t, half a row beyond its first ray and its last */
    float spacing[2]; /* the least and the most that t grows in a row; 0 if it does not always */
    bool gapped;      /* some rays between its first and its last lead along another axis */
} vxc_fan;

/* The row of an image that is so far from the bottom. */
static inline int vxc_row_from_bottom(const vxc_rays *rays, int rows, int i) {
    return rays->up[VXC_Z] > 0 ? rows - 1 - i : i;
}

/* Directions are linear along a column. So one axis outruns another all the way if it does clearly
 * at both ends, and with one sign. */
static inline bool vxc_outruns(const vxc_line_3d ends[2], int axis, int other) {
    const float *a = ends[0].along, *b = ends[1].along;
    return (a[axis] > 0) == (b[axis] > 0) && fabsf(a[axis]) > 1.001F * fabsf(a[other]) &&
           fabsf(b[axis]) > 1.001F * fabsf(b[other]);
}

/* A column of one view, of which only the rays that lead along x or y are meant. */
typedef struct vxc_column_rays {
    const vxc_ray_volume *volume;
    const vxc_rays *rays;
    int rows, column, lead;
} vxc_column_rays;

vxc_fan vxc_upright_fan(const vxc_column_rays *of);
vxc_fan vxc_skewed_fan(const vxc_column_rays *of);

/* Gives t for so many rows of a skewed fan. Those beyond its ends have that of the nearest ray. */
void vxc_fan_places(float *places, const vxc_fan *fan, int count);

/* Multiplies each ray's value by its pace, and clears those of other rays. `places` is NULL for an
 * upright fan. */
void vxc_fan_weigh(float *values, const vxc_fan *fan, const float *places,
                   const vxc_column_rays *of);

/* What the CPU's projector takes for its fans, beside its volume. */
size_t vxc_fans_floats(const vxc_projecting *job);
