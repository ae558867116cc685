/* Measuring the centre and the tilt of a scan, and saying what was found. */
#pragma once

#include "calibrate/axis.h"
#include "geometry/motion.h"
#include "job/job.h"

/* Values are rounded to what is printed, so that typing them in gives the same volume. */
static inline double vxc_round_center(double columns) {
    return round(100 * columns) / 100 + 0;
}

static inline double vxc_round_tilt(double degrees) {
    return round(1000 * degrees) / 1000 + 0;
}

/* `values` receives the centre in columns and the tilt in degrees, or the starting value of one
 * that cannot be found. Only those that are `wanted` draw warnings. `moves`, unless NULL, are
 * undone first. */
vxc_status vxc_measure_axis(vxc_axis *axis, double values[2], const bool wanted[2],
                            const vxc_job *job, const vxc_move *moves, const vxc_reader *reader);
void vxc_publish_axis(const vxc_axis *axis, vxc_report *report);
