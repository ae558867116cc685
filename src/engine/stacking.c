#include "engine/stacking.h"

#include <math.h>

#include "geometry/constructors.h"

static void turn_about_z(double vector[3], double angle) {
    double x = vector[VXC_X], y = vector[VXC_Y];
    vector[VXC_X] = x * cos(angle) - y * sin(angle);
    vector[VXC_Y] = x * sin(angle) + y * cos(angle);
}

vxc_place vxc_place_within(vxc_place outer, vxc_place inner) {
    turn_about_z(inner.shift, outer.turn);
    for (int axis = 0; axis < 3; axis++)
        outer.shift[axis] += inner.shift[axis];
    outer.turn = remainder(outer.turn + inner.turn, 2 * VXC_PI);
    return outer;
}

vxc_scope vxc_scope_of(const vxc_trajectory *trajectory, vxc_place place) {
    vxc_scope scope = {{place.shift[VXC_X], place.shift[VXC_Y]}, vxc_fov_radius(trajectory)};
    double near = scope.radius / 2, ends[2];
    vxc_heights_in_view(scope.ends, trajectory, 0);
    vxc_heights_in_view(ends, trajectory, near);
    for (int i = 0; i < 2; i++) {
        scope.slopes[i] = near > 0 ? fabs(ends[i] - scope.ends[i]) / near : 0;
        scope.ends[i] += place.shift[VXC_Z];
    }
    return scope;
}

double vxc_scopes_meet(const vxc_scope *a, const vxc_scope *b) {
    const vxc_scope *low = vxc_scope_middle(a) < vxc_scope_middle(b) ? a : b;
    const vxc_scope *high = low == a ? b : a;
    double slope = fmax(low->slopes[1] + high->slopes[0], 1e-9);
    return fmin((low->ends[1] - high->ends[0]) / slope, fmin(a->radius, b->radius));
}

static vxc_pose turned_pose(const vxc_trajectory *from, const void *turn, int view, double *angle) {
    vxc_pose pose = from->poses[view];
    double *vectors[] = {pose.source, pose.principal, pose.right, pose.up};
    for (int i = 0; i < VXC_COUNT(vectors); i++)
        turn_about_z(vectors[i], *(const double *)turn);
    *angle = from->angles[view] + *(const double *)turn;
    return pose;
}

vxc_status vxc_place_scan(vxc_trajectory *turned, vxc_grid *box, const vxc_trajectory *trajectory,
                          vxc_place place, vxc_report *report) {
    for (int axis = 0; axis < 3; axis++)
        box->center[axis] -= place.shift[axis];
    return vxc_trajectory_make(turned, *trajectory, turned_pose, &place.turn, report);
}
