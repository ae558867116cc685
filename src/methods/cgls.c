/* CGLS: conjugate gradients on A' A x = A' b. M. R. Hestenes and E. Stiefel, "Methods of conjugate
 * gradients for solving linear systems", J. Res. Natl. Bur. Stand. 49(6), 1952.
 *
 * Here alpha = q.r / q.q, the best step along p even when rounding has spoilt the directions, so
 * the residual cannot rise. beta is g.g over its value in the iteration before. */
#include "methods/solver.h"

static void solve(vxc_system *s) {
    float *g = vxc_vector(s, VXC_VOXELS, 1), *p = vxc_carried_vector(s, VXC_VOXELS, 1);
    float *r = vxc_carried_vector(s, VXC_PIXELS, 1), *q = vxc_vector(s, VXC_PIXELS, 1);
    if (!vxc_ready(s))
        return;
    VXC_ON_VOXELS(s, VXC_FILL, .u = p, .k = {0});
    vxc_forward(s->A, s->x, r);
    VXC_ON_PIXELS(s, VXC_MISFIT, .rule = VXC_RESIDUAL, .u = r, .a = s->b); /* r = b - A x */
    while (vxc_next_iteration(s)) {
        vxc_adjoint(s->A, r, g); /* g = A' r */
        VXC_ON_VOXELS(s, VXC_PRODUCTS, .rule = VXC_BETA, .a = g);
        VXC_ON_VOXELS(s, VXC_REDIRECT, .u = p, .a = g); /* p = g + beta p */
        vxc_forward(s->A, p, q);                        /* q = A p */
        VXC_ON_PIXELS(s, VXC_PRODUCTS, .rule = VXC_ALPHA, .a = q, .b = r);
        VXC_ON_VOXELS(s, VXC_ADVANCE, .u = s->x, .a = p, .k = {1}); /* x += alpha p, r -= alpha q */
        VXC_ON_PIXELS(s, VXC_ADVANCE, .rule = VXC_RESIDUAL, .u = r, .a = q, .k = {-1});
    }
}

/* From zero it reaches the detail of a pixel after about this many, and then fits the noise. */
static double iterations(double columns) {
    return ceil(sqrt(columns));
}

const vxc_solver vxc_cgls = {.solve = solve,
                             .whole = true,
                             .volumes = 2,
                             .sinograms = 2,
                             .finest = 0.75,
                             .iterations = iterations};
