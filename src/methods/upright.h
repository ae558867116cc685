/* Line integrals as a detector without a tilt would have measured them. Its columns' rays lie in
 * upright planes, which the projectors follow faster. */
#pragma once

#include "geometry/design.h"

/* Whether the tilt is all that keeps the views from being upright, and is small. */
bool vxc_gains_by_turning(const vxc_design *design);

/* Turns an image of the `tilted` detector about its principal point. Where the result lies off that
 * detector, it repeats the pixels at the edge. */
void vxc_turn_upright(float *restrict to, const float *from, const vxc_detector *tilted);

/* Puts VXC_NO_RAY in those places. */
void vxc_mark_unmeasured(float *image, const vxc_detector *tilted);
