/* A small, quick reconstruction of a job's box, from corrected views. */
#pragma once

#include "correct/corrections.h"
#include "engine/scheduler.h"

/* A box is coarsened until no side is longer than this, and then gains a layer all round. */
enum { VXC_TRIAL_SIDE = 192 };

/* A job, and what it takes to run a coarser one like it. */
typedef struct vxc_trial {
    const vxc_problem *job;
    vxc_correcting from;
    const vxc_backend *backend;
    const vxc_tuning *tuning;
    const vxc_threads *threads;

    /* If these are set, the job's box stays as it is, its pixels are binned so much further, and
     * every `stride`th view is used. */
    int bin, stride;
} vxc_trial;

typedef struct vxc_trial_volume {
    vxc_grid grid;
    float *voxels;
} vxc_trial_volume;

/* The most that it takes, but for a first pass. */
uint64_t vxc_trial_bytes(const vxc_problem *job, int threads);

/* Its progress shows as `stage`. Free the voxels, also after a failure. */
vxc_status vxc_trial_reconstruct(vxc_trial_volume *volume, const vxc_trial *trial,
                                 const char *stage, const vxc_run *run, vxc_report *report);
