/* Poses of a bench that is not quite a circle. */
#pragma once

#include "reference.h"

/* Angles are in degrees. */
typedef struct misalignment {
    /* The most by which each view differs, at random: */
    double jump;   /* the detector in its plane, in pixels */
    double roll;   /* the detector about its normal */
    double wobble; /* the stage about x, y and z */
    double runout; /* the stage along x, y and z, in mm */

    /* The same in every view: */
    double yaw, pitch; /* the detector about its middle column, and about its middle row */
} misalignment;

/* Returns a pose for each view of that circle, to be freed. */
reference_pose *misaligned(const reference_scan *circle, const misalignment *faults);
