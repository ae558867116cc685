/* A job, as far as it has got. This is a view of the values, and owns none. */
#pragma once

#include <voxcone/parts.h>

#include "job/dataset.h"

/* How a run stands toward others that make the same output. */
typedef struct vxc_sharing {
    vxc_part part;       /* all 0 without vxc_scan_take_part */
    bool joins;          /* it joins their output, so it may replace their `report` and `dot` */
    const char *picture; /* from vxc_scan_draw_sections, or NULL */
    uint64_t beside,
        passing; /* bytes that the rest of its stack holds: throughout, and for a while */
} vxc_sharing;

typedef struct vxc_job {
    const vxc_dataset *dataset;
    const struct vxc_calibration *calibration; /* NULL until there is one */
    const vxc_settings *settings;              /* the calibration's, or else the dataset's */
    const vxc_sharing *sharing;

    /* Short ways to members of the dataset and the settings. */
    const vxc_options *options;
    const vxc_source *views;
    const vxc_grid *grid;
} vxc_job;

/* The job's share of the output, from `part` or vxc_scan_take_part. Without one, the count is 0. */
static inline vxc_part vxc_part_of(const vxc_job *job) {
    const double *numbers = job->options->at[OPT_PART].numbers;
    return job->sharing->part.count
               ? job->sharing->part
               : (vxc_part){.index = VXC_MAX((int)numbers[0] - 1, 0), .count = (int)numbers[1]};
}

/* The cap on host memory, if each part on this machine is about to fill `taken` bytes of it with a
 * file; and the threads that it has room for. */
uint64_t vxc_host_cap(const vxc_job *job, uint64_t taken);
int vxc_affordable_threads(const vxc_job *job);

uint64_t vxc_stored_slice_bytes(const vxc_job *job);

/* The host memory that a scan holds while another of its stack is at work. */
uint64_t vxc_scan_bytes(const vxc_job *job);

/* The host memory that is held from the calibration to the end of a run. */
uint64_t vxc_fixed_bytes(const vxc_job *job, int threads);

/* The most that is held on top of that for a while: to calibrate, or to finish an output. */
uint64_t vxc_passing_bytes(const vxc_job *job, int threads, bool to_disk);

/* The same for measuring the views' moves alone; 0 if that is not to be done. */
uint64_t vxc_aligning_bytes(const vxc_job *job, int threads);

/* What the cap leaves for a first pass of the corrections, in a trial reconstruction. */
uint64_t vxc_trial_budget(const vxc_job *job);
