/* Total variation: the x >= 0 with the least (A x - b)' R (A x - b) / 2 + lambda |grad x|, where R
 * divides by the sums of A's rows. T. Pock and A. Chambolle, "Diagonal preconditioning for first
 * order primal-dual algorithms in convex optimization", ICCV 2011.
 *
 * The dual variables are y, for the data, and z, for the gradient. `lagged` is y less a term in
 * the last A x. With it, x itself is projected, not its extrapolation, and the residual is the true
 * one. */
#include "methods/solver.h"

#define BALANCE 0.1  /* of the dual steps against the primal ones; does not change the solution */
#define SHARE 0.2    /* of the gradient in the operator, beside A; nor does this */
#define STRENGTH 0.5 /* what a weight of 1 takes off an edge, as a share of a typical voxel */

static void solve(vxc_system *s) {
    float *xbar = vxc_vector(s, VXC_VOXELS, 1), *tau = vxc_vector(s, VXC_VOXELS, 1);
    float *z = vxc_carried_vector(s, VXC_VOXELS, 3), *y = vxc_carried_vector(s, VXC_PIXELS, 1);
    float *R = vxc_vector(s, VXC_PIXELS, 1), *lagged = vxc_carried_vector(s, VXC_PIXELS, 1);
    if (!vxc_ready(s))
        return;
    const vxc_grid *grid = s->A->job.grid;
    vxc_sum_entries(s, tau, R, xbar, y);
    double column = vxc_typical(s, VXC_VOXELS, tau, NULL);
    double row = vxc_typical(s, VXC_PIXELS, R, NULL);
    double voxel = vxc_typical(s, VXC_PIXELS, s->b, R), terms = row / grid->voxel[VXC_X];
    const vxc_traits *scan = s->traits;
    double edge = s->partial ? scan->voxel * scan->views * scan->rays * pow(grid->voxel[VXC_X], 2) /
                                   scan->chord
                             : voxel * column / terms;
    float lambda = (float)(STRENGTH * s->weight * edge);
    float sigma = (float)(BALANCE * SHARE * column / 12); /* grad has 2 entries a row, 6 a column */
    VXC_ON_VOXELS(s, VXC_INVERT, .u = tau, .k = {(float)(1 / BALANCE), 0, (float)(SHARE * column)});
    VXC_ON_PIXELS(s, VXC_INVERT, .u = R, .k = {1, (float)(VXC_LEAST_SUM * row)});
    VXC_ON_PIXELS(s, VXC_FILL, .u = lagged);
    VXC_ON_VOXELS(s, VXC_FILL, .u = xbar);
    for (size_t axis = 0; axis < 3; axis++)
        VXC_ON_VOXELS(s, VXC_FILL, .u = z + axis * (vxc_volume_bytes(grid) / sizeof(float)));
    for (;;) {
        /* z += sigma grad xbar, shortened to lambda at most; then y steps toward R (A x - b). */
        VXC_ON_VOXELS(s, VXC_GRADIENT, .u = z, .a = xbar, .k = {sigma, lambda});
        vxc_forward(s->A, s->x, y);
        VXC_ON_PIXELS(s, VXC_DUAL, .rule = VXC_RESIDUAL, .u = y, .v = lagged, .a = s->b, .b = R,
                      .k = {(float)BALANCE});
        if (!vxc_next_iteration(s))
            return;
        /* x = max(x - tau (A' y - div z), 0), and xbar is twice that less the old x. */
        vxc_adjoint(s->A, y, xbar);
        VXC_ON_VOXELS(s, VXC_DIVERGENCE, .u = s->x, .v = xbar, .a = tau, .b = z);
    }
}

static double iterations(double columns) {
    return 100;
}

const vxc_solver vxc_tv = {.solve = solve,
                           .volumes = 5,
                           .sinograms = 3,
                           .finest = 0.3,
                           .iterations = iterations,
                           .from_fdk = true,
                           .weight = "tv-weight"};
