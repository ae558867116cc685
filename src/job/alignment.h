/* Measuring a job's axis together with its views' moves, and saying what came of those. */
#pragma once

#include "job/axis.h"

/* As vxc_measure_axis, but it also puts the moves that are sought into `options`. If there are any,
 * a centre or a tilt that is stated stays, and the moves count from it. With nothing `wanted`, the
 * axis is not searched for. */
vxc_status vxc_measure_axis_and_moves(vxc_axis *axis, double values[2], const bool wanted[2],
                                      vxc_options *options, const vxc_job *job,
                                      const vxc_reader *reader);

/* The memory that the moves take to measure, beside three images for each thread. */
uint64_t vxc_alignment_bytes(const vxc_job *job, int threads);
