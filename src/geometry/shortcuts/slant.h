/* A flat detector that rolls or leans shows the same rays as an upright one would, in other places.
 *
 * The upright detector shares the source, and the row through the principal point. What it shows U
 * steps right of that point and V' above it, the real one shows V = V' / (1 + keystone V') above
 * it, and U (1 - keystone V) + shear V to the right. So each row need only be moved sideways and
 * scaled, for a line along z to stay in one column. */
#pragma once

#include "geometry/trajectory.h"

typedef struct vxc_slant {
    double shear, keystone;
} vxc_slant;

static inline vxc_slant vxc_slant_of(const vxc_projection *view) {
    return (vxc_slant){view->u[2] / view->v[2], view->w[2] / view->v[2]};
}

/* The upright detector's matrix. Its depths are the real one's times 1 - keystone V. */
static inline vxc_projection vxc_stood_upright(vxc_projection view, vxc_slant slant) {
    for (int i = 0; i < 4; i++) {
        view.u[i] -= slant.shear * view.v[i];
        view.w[i] -= slant.keystone * view.v[i];
    }
    return view;
}

/* V' for V. */
static inline double vxc_upright_height(vxc_slant slant, double up) {
    return up / (1 - slant.keystone * up);
}
