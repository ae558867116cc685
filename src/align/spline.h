/* Reading a picture between its pixels, as the coefficients of a cubic B-spline. That blurs alike
 * at every place, so no fraction of a pixel fits better than another. */
#pragma once

#include "geometry/motion.h"

/* The warp takes each pixel of `view` to its place in `picture`. */
typedef struct vxc_lookup {
    const vxc_detector *view, *picture;
    vxc_warp warp;
} vxc_lookup;

/* Fills an image of the view. `slopes`, unless NULL, gets two more: the derivatives along the
 * picture's columns and rows. */
void vxc_spline_read(float *values, float *slopes, const float *picture, const vxc_lookup *lookup);

/* The adjoint, which overwrites the picture. */
void vxc_spline_spread(float *picture, const float *values, const vxc_lookup *lookup);
