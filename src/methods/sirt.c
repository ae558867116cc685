/* SIRT: x += C A' R (b - A x), where C and R divide by the sums of A's columns and rows. J. Gregor
 * and T. Benson, "Computational analysis and improvement of SIRT", IEEE Trans. Med. Imaging 27(7),
 * 2008. */
#include "methods/solver.h"

/* r = R (b - A x) */
static void weigh_residual(const vxc_system *s, float *r, const float *R) {
    vxc_forward(s->A, s->x, r);
    VXC_ON_PIXELS(s, VXC_MISFIT, .rule = VXC_RESIDUAL, .u = r, .a = s->b, .b = R);
}

static void solve(vxc_system *s) {
    float *update = vxc_vector(s, VXC_VOXELS, 1), *C = vxc_vector(s, VXC_VOXELS, 1);
    float *r = vxc_carried_vector(s, VXC_PIXELS, 1), *R = vxc_vector(s, VXC_PIXELS, 1);
    if (!vxc_ready(s))
        return;
    vxc_sum_entries(s, C, R, update, r);
    double column = vxc_typical(s, VXC_VOXELS, C, NULL), row = vxc_typical(s, VXC_PIXELS, R, NULL);
    VXC_ON_VOXELS(s, VXC_INVERT, .u = C, .k = {1, (float)(VXC_LEAST_SUM * column)});
    VXC_ON_PIXELS(s, VXC_INVERT, .u = R, .k = {1, (float)(VXC_LEAST_SUM * row)});
    weigh_residual(s, r, R);
    while (vxc_next_iteration(s)) {
        vxc_adjoint(s->A, r, update);
        VXC_ON_VOXELS(s, VXC_ADD, .u = s->x, .a = update, .b = C); /* x += C A' r */
        weigh_residual(s, r, R);
    }
}

/* Only stopping keeps it from fitting the noise. From zero it finds coarse detail first, and
 * matches FDK on exact views after about this many iterations. */
static double iterations(double columns) {
    return ceil(columns);
}

const vxc_solver vxc_sirt = {
    .solve = solve, .volumes = 2, .sinograms = 2, .finest = 0.6, .iterations = iterations};
