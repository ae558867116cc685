#include "geometry/motion.h"

#include <stdlib.h>
#include <string.h>

vxc_move vxc_move_orient(vxc_move move, vxc_orientation orientation, bool back) {
    double *by = move.by;
    if (orientation.flip && back)
        by[orientation.flip == VXC_FLIP_ROWS] *= -1;
    for (int turn = 0; turn < (back ? 4 - orientation.turns : orientation.turns); turn++)
        move = (vxc_move){{-by[VXC_DOWN], by[VXC_RIGHT], by[VXC_ROLL], by[VXC_TURN]}};
    if (orientation.flip && !back)
        by[orientation.flip == VXC_FLIP_ROWS] *= -1;
    by[VXC_ROLL] *= orientation.flip ? -1 : 1;
    return move;
}

/* Turns the pair (a, b) from the first toward the second. */
static void rotate(double *a, double *b, double angle) {
    double first = *a * cos(angle) - *b * sin(angle);
    *b = *a * sin(angle) + *b * cos(angle);
    *a = first;
}

vxc_pose vxc_pose_turned(vxc_pose pose, double angle) {
    double *vectors[] = {pose.source, pose.principal, pose.right, pose.up};
    for (int i = 0; i < VXC_COUNT(vectors); i++)
        rotate(&vectors[i][VXC_X], &vectors[i][VXC_Y], angle);
    return pose;
}

static void move_pose(vxc_trajectory *self, int view, const double by[VXC_FREEDOMS]) {
    vxc_pose *pose = &self->poses[view];
    for (int axis = 0; axis < 3; axis++)
        rotate(&pose->right[axis], &pose->up[axis], -by[VXC_ROLL]);
    const vxc_pose steps = vxc_view_pose(self, view);
    for (int axis = 0; axis < 3; axis++)
        pose->principal[axis] += by[VXC_DOWN] * steps.up[axis] - by[VXC_RIGHT] * steps.right[axis];
    *pose = vxc_pose_turned(*pose, by[VXC_TURN]);
    if (!vxc_climbs(self)) /* whose weights go by its progress */
        self->angles[view] += by[VXC_TURN];
    for (int i = 0; i < VXC_TURN; i++)
        self->circular &= by[i] == 0;
}

static void *duplicate(const void *items, int count, size_t each) {
    void *copy = items ? malloc((size_t)count * each) : NULL;
    return copy ? memcpy(copy, items, (size_t)count * each) : NULL;
}

vxc_status vxc_trajectory_move(vxc_trajectory *self, const vxc_trajectory *still,
                               const vxc_move *moves, vxc_report *report) {
    *self = *still;
    self->shaken = vxc_keeps_to_circle(still);
    self->poses = duplicate(still->poses, still->views, sizeof *still->poses);
    self->angles = duplicate(still->angles, still->views, sizeof(double));
    self->course.progress = duplicate(still->course.progress, still->views, sizeof(double));
    if (!self->poses || !self->angles || !self->course.progress != !still->course.progress)
        return vxc_no_memory(report);
    for (int view = 0; view < self->views; view++)
        move_pose(self, view, moves[view].by);
    return VXC_OK;
}

vxc_warp vxc_warp_of(const vxc_detector *detector, vxc_move move) {
    double c = cos(move.by[VXC_ROLL]), s = sin(move.by[VXC_ROLL]);
    double aspect = detector->pitch[VXC_ROW] / detector->pitch[VXC_COLUMN];
    vxc_warp warp = {{{0, c, -s * aspect}, {0, s / aspect, c}}};
    for (int i = 0; i < 2; i++)
        warp.to[i][0] = detector->center[i] + move.by[i] -
                        warp.to[i][1] * detector->center[VXC_COLUMN] -
                        warp.to[i][2] * detector->center[VXC_ROW];
    return warp;
}

/* A warp keeps areas. */
vxc_warp vxc_warp_inverse(vxc_warp warp) {
    vxc_warp back = {{{0, warp.to[1][2], -warp.to[0][2]}, {0, -warp.to[1][1], warp.to[0][1]}}};
    for (int i = 0; i < 2; i++)
        back.to[i][0] = -back.to[i][1] * warp.to[0][0] - back.to[i][2] * warp.to[1][0];
    return back;
}
