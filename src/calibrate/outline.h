/* Finding where a sample that is wider than the view lies, and how wide it is. */
#pragma once

#include "calibrate/strips.h"
#include "correct/wide/outline.h"

enum { VXC_OUTLINE_RADIUS = 2, VXC_OUTLINE_NUMBERS }; /* after the centre's x and y */

typedef struct vxc_outline_fit {
    vxc_outline outline;
    double doubt; /* of a radius that all rays are fitted for, and so of the level, as a share */
    /* What the outer rays show, which the widening continues. It is 0 if the radius is sought, or
     * the sample fits the view. */
    double outer_radius;
} vxc_outline_fit;

/* Fits the `sought` numbers of the outline, which is to stay within `reach` of the axis. A radius
 * that is sought becomes 0 if the sample fits the view. `geometry` is that of the views after
 * `bin`. Each thread holds one view. */
vxc_status vxc_fit_outline(vxc_outline_fit *fit, const bool sought[VXC_OUTLINE_NUMBERS],
                           double reach, const vxc_trajectory *geometry, int bin,
                           const vxc_reader *reader);
