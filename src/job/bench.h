/* Measuring the numbers of the bench for a job, and saying what came of it. */
#pragma once

#include "calibrate/bench.h"
#include "job/job.h"

typedef enum { VXC_EDGE_UNASKED, VXC_EDGE_UNDECIDED, VXC_EDGE_TOP, VXC_EDGE_BOTTOM } vxc_edge;

typedef struct vxc_bench {
    double errors[VXC_BENCH_OPTIONS]; /* 0 for one that was not `auto` */
    vxc_edge edge;                    /* that a scanner's row counts from */
} vxc_bench;

/* Gives numbers to those of `options` that await them. The centre and the tilt are fitted too if
 * they are `auto`, or with `doubts_axis` if they are not stated, but that only moves their starts.
 */
vxc_status vxc_measure_bench(vxc_bench *bench, vxc_options *options, const vxc_job *job,
                             bool doubts_axis, const vxc_reader *reader);

void vxc_publish_bench(const vxc_bench *bench, vxc_report *report);
