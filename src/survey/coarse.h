/* A small, quick reconstruction of a job's box, from corrected views. */
#pragma once

#include "prepare/corrections.h"
#include "recon/fdk.h"

/* A job, and what it takes to run a coarser one like it. */
typedef struct vxc_coarse_survey {
    const vxc_job *job;
    vxc_correcting from;
    const vxc_backend *backend;
    const vxc_tuning *tuning;
    const vxc_crew *crew;
} vxc_coarse_survey;

typedef struct vxc_coarse_volume {
    vxc_grid grid;
    float *voxels;
} vxc_coarse_volume;

/* The most that it takes, but for a first pass. */
uint64_t vxc_coarse_bytes(const vxc_job *job, int threads);

/* Its progress shows as `stage`. Free the voxels, also after a failure. */
vxc_status vxc_coarse_reconstruct(vxc_coarse_volume *volume, const vxc_coarse_survey *survey,
                                  const char *stage, const vxc_run *run, vxc_report *report);
