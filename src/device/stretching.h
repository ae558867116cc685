/* How a view is resampled to join its sector, on any back end. */
#pragma once

/* Joining samples by lines blurs them. Taking off half its variance's worth of the second
 * difference would cancel that, and this share fits sharp edges better. */
#define VXC_UNBLUR 0.625F

/* Cubic convolution (R. Keys, 1981) takes 1 + VXC_SHARPNESS f (1 - f) times the usual share of the
 * second differences, at the fraction f. Interpolating twice blurs, and the excess is fitted to
 * give edges their width back. */
#define VXC_SHARPNESS 4.5F
