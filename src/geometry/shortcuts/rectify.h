/* Resampling views onto an upright detector that is symmetric about the source's plane.
 *
 * A rotation is two shears. The first moves each column up or down, so that rows are level when
 * they are filtered; the second then moves each row sideways, so that columns are upright. It
 * doubles their number, which keeps the sharpness that the ramp has just brought out, and
 * lays them symmetrically about the axis. */
#pragma once

#include "geometry/filter.h"
#include "geometry/trajectory.h"

/* A shear's table has these rows of floats, each with one entry for every line that it moves. */
enum {
    VXC_TAPS = 6,
    VXC_SHEAR_SHIFT = VXC_TAPS, /* sample i of the result is read at i + shift */
    VXC_SHEAR_WHOLE,            /* the shift rounded down; the rows before these hold the weights */
    VXC_SHEAR_ROWS
};

typedef struct vxc_rectifier {
    vxc_detector upright;
    double spacing; /* of the samples in a row when it is filtered, in mm */
    float *level;   /* for each measured column; NULL if the views are used as they are */
    float *plumb;   /* for the even and the odd columns of each upright row; NULL without a tilt */

    /* A filtered row keeps `width` samples of the padded one, from `before` ahead of column 0 on,
     * going round. Those past an edge count as shifted with that edge's column. */
    int before, width;
} vxc_rectifier;

/* With `wanted` false, or nothing to correct, `upright` is the measured detector, with `margins`
 * more columns on its left and its right. Free the two tables, also after a failure. */
vxc_status vxc_rectifier_make(vxc_rectifier *rectifier, const vxc_detector *measured,
                              const int margins[2], bool wanted, vxc_report *report);
