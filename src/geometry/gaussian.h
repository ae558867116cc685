/* A Gaussian, or one of its first two derivatives, as a filter whose cost does not depend on sigma.
 * GPU kernels include this too. */
#pragma once

enum { VXC_SHORT_RADIUS = 4 };

/* Deriche's fourth-order filter, as two complex one-pole sections, which stay accurate in float32
 * when the poles are close to 1. With forward[j][n] = x[n] + pole[j] * forward[j][n - 1], and
 * backward[j][n] the same from n + 1,
 *
 *   y[n] = middle * x[n] + sum over j of Re(weight[j] * (forward[j][n] + sign * backward[j][n])).
 *
 * Before the first sample, and after the last, a section's state is rest[j] times the value that
 * lies beyond that end.
 *
 * Below sigma 1 the filter is short instead: y[n] = sum of taps[k] * x[n + k - VXC_SHORT_RADIUS].
 */
typedef struct vxc_gaussian {
    int recursive;
    float pole[2][2], weight[2][2], rest[2][2]; /* real and imaginary parts */
    float middle, sign;
    float taps[2 * VXC_SHORT_RADIUS + 1];
} vxc_gaussian;

/* Takes a sigma from 0 to 10000 pixels, and an order from 0 to 2. The filter gives a constant, a
 * slope or a curvature of 1 back as 1, and the lower of those as 0. */
vxc_gaussian vxc_gaussian_design(double sigma, int order);
