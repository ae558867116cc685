/* A sample that is wider than the view is taken to fill a cylinder along z, its outline. */
#pragma once

#include "geometry/trajectory.h"

typedef struct vxc_outline {
    double center[2], radius; /* in mm; without a radius, nothing is known */
} vxc_outline;

/* How far it reaches from the axis. */
static inline double vxc_outline_reach(const vxc_outline *outline) {
    return hypot(outline->center[VXC_X], outline->center[VXC_Y]) + outline->radius;
}

/* The rays of one detector row, as seen from above. The one that meets the detector's plane t steps
 * right of the principal point passes the outline's centre at a distance of miss . (1, t) /
 * sqrt(run . (1, t, t^2)). */
typedef struct vxc_row_rays {
    double miss[2], run[3];
    double principal; /* the column of that point */
    vxc_bend bend;
} vxc_row_rays;

vxc_row_rays vxc_row_rays_of(const vxc_pose *pose, const vxc_detector *detector, double row,
                             const double center[2]);

/* Fills `chords` with the lengths, as seen from above, of `count` rays within `radius` of that
 * centre. They meet the columns first, first + step, ..., which may lie off the detector. */
void vxc_chords(float *chords, const vxc_row_rays *rays, double radius, double first, double step,
                int count);

/* The columns that a detector lacks, before its first and after its last, to see all that is within
 * `reach` of the axis. An offset detector's short side lacks none. They may be infinite. */
void vxc_columns_lacking(double lacking[2], const vxc_trajectory *geometry, double reach);
