#include "align/least.h"

#include "align/misfit.h"

enum { CENTER = 3 }; /* the fourth unknown, after the sample's move along x, y and z */

/* The shifts that each unknown gives in a view: those of the point of the axis that it looks at. */
static void effects_in(double effects[VXC_FREEDOMS][2], const vxc_trajectory *still, int view) {
    const vxc_pose pose = vxc_view_pose(still, view);
    const vxc_projection p = vxc_projection_of(&pose);
    double z = vxc_axis_height(&pose, &(double){0}), depth = p.w[VXC_Z] * z + p.w[3];
    double u = (p.u[VXC_Z] * z + p.u[3]) / depth, v = (p.v[VXC_Z] * z + p.v[3]) / depth;
    for (int axis = 0; axis < 3; axis++) {
        effects[axis][VXC_RIGHT] = (p.u[axis] - u * p.w[axis]) / depth;
        effects[axis][VXC_DOWN] = (v * p.w[axis] - p.v[axis]) / depth;
    }
    effects[CENTER][VXC_RIGHT] = 1;
    effects[CENTER][VXC_DOWN] = 0;
}

void vxc_least_moves(vxc_move *changes, vxc_move *means, const vxc_trajectory *still,
                     const bool centered[VXC_FREEDOMS]) {
    double effects[VXC_FREEDOMS][2], damping[VXC_FREEDOMS];
    vxc_stiffness normal = {0};
    vxc_move gradient = {0};
    bool changed[2] = {0};
    *means = (vxc_move){0};
    for (int view = 0; view < still->views; view++) {
        const double *by = changes[view].by;
        effects_in(effects, still, view);
        for (int f = 0; f < VXC_FREEDOMS; f++) {
            gradient.by[f] -= effects[f][0] * by[0] + effects[f][1] * by[1];
            for (int g = 0; g < VXC_FREEDOMS; g++)
                normal.of[f][g] += effects[f][0] * effects[g][0] + effects[f][1] * effects[g][1];
            means->by[f] += centered[f] ? by[f] / still->views : 0;
        }
        for (int i = 0; i < 2; i++)
            changed[i] |= by[i] != 0;
    }
    for (int f = 0; f < VXC_FREEDOMS; f++)
        damping[f] = f == CENTER && !centered[VXC_RIGHT] ? INFINITY : 1e-9 * normal.of[f][f];
    const vxc_move whole = vxc_newton_step(normal, damping, gradient);
    means->by[VXC_RIGHT] = whole.by[CENTER];
    for (int view = 0; view < still->views; view++) {
        effects_in(effects, still, view);
        for (int i = 0; i < 2; i++) /* a shift that was held stays so */
            for (int f = 0; changed[i] && f < VXC_FREEDOMS; f++)
                changes[view].by[i] -= whole.by[f] * effects[f][i];
        for (int f = VXC_ROLL; f < VXC_FREEDOMS; f++)
            changes[view].by[f] -= means->by[f];
    }
}
