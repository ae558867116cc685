/* Telling helices and stacks of circles from the poses alone, however those were given. */
#pragma once

#include "core/report.h"
#include "geometry/trajectory.h"

/* A scan keeps to one height within this many mm: a share of what the detector sees at the axis. */
double vxc_most_wobble(const vxc_trajectory *trajectory);

/* Takes whole turns off each angle, or adds them, to bring it nearest to the one before. */
void vxc_unwrap(double *angles, int count);

/* Sets the course of a trajectory that has its poses. A helix's angles are unwrapped. */
vxc_status vxc_course_find(vxc_trajectory *trajectory, vxc_report *report);
