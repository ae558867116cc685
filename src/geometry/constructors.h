/* The ways to make a trajectory. Each result has to be freed, also after a failure. */
#pragma once

#include "core/orientation.h"
#include "core/report.h"
#include "geometry/trajectory.h"

/* What all constructors end with. It copies the detector, the circle and the number of views from
 * `outline`, asks `place` for each view's pose and angle, and finds what shortcuts those allow. */
typedef vxc_pose (*vxc_placer)(const vxc_trajectory *outline, const void *context, int view,
                               double *angle);
vxc_status vxc_trajectory_make(vxc_trajectory *trajectory, vxc_trajectory outline, vxc_placer place,
                               const void *context, vxc_report *report);

/* The pose at an angle on a circle, with steps of 1 mm. */
vxc_pose vxc_circle_pose(const vxc_circle *circle, double angle);

/* Views at these angles on the outline's circle. */
vxc_status vxc_trajectory_circle(vxc_trajectory *trajectory, vxc_trajectory outline,
                                 const double *angles, vxc_report *report);

/* The same, but rising by `feed` mm in a turn, and level with the circle half way between the first
 * angle and the last. The angles are unwrapped. */
vxc_status vxc_trajectory_helix(vxc_trajectory *trajectory, vxc_trajectory outline,
                                const double *angles, double feed, vxc_report *report);

/* Every `stride`th view of another trajectory, from the first. */
vxc_status vxc_trajectory_thin(vxc_trajectory *trajectory, const vxc_trajectory *all, int stride,
                               vxc_report *report);

/* The views with these indices. */
vxc_status vxc_trajectory_select(vxc_trajectory *trajectory, vxc_trajectory all, const int *indices,
                                 int count, vxc_report *report);

/* The same rays, for the images as they were before they were given that orientation. The poses'
 * steps are whole pixels, and the detector's pitch is 1. */
vxc_status vxc_trajectory_unorient(vxc_trajectory *trajectory, const vxc_trajectory *oriented,
                                   vxc_orientation orientation, vxc_report *report);
