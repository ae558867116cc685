/* How each view departs from the pose that its trajectory gives it. */
#pragma once

#include "core/orientation.h"
#include "core/report.h"
#include "geometry/trajectory.h"

enum { VXC_RIGHT, VXC_DOWN, VXC_ROLL, VXC_TURN, VXC_FREEDOMS };

/* The picture has moved right and down by so many pixels. Radians are added to the detector's tilt,
 * about the central ray, and to the view's angle. */
typedef struct vxc_move {
    double by[VXC_FREEDOMS];
} vxc_move;

/* The same move, for the image once it has been given that orientation; or `back`. */
vxc_move vxc_move_orient(vxc_move move, vxc_orientation orientation, bool back);

/* The pose at an angle that is so much greater. */
vxc_pose vxc_pose_turned(vxc_pose pose, double angle);

/* Gives a trajectory with a move in each view, for this detector's pitch and tilt. It keeps the
 * circle and the course. Free it, also after a failure. */
vxc_status vxc_trajectory_move(vxc_trajectory *moved, const vxc_trajectory *still,
                               const vxc_move *moves, vxc_report *report);

/* Takes the pixel (column, row) of a still view to where the moved view has it: each coordinate is
 * to[0] + to[1] * column + to[2] * row. */
typedef struct vxc_warp {
    double to[2][3];
} vxc_warp;

vxc_warp vxc_warp_of(const vxc_detector *detector, vxc_move move);
vxc_warp vxc_warp_inverse(vxc_warp warp);
