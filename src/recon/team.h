/* Workers that take slabs as they come free: one for each device. */
#pragma once

#include "recon/fdk.h"
#include "recon/partition.h"

typedef struct vxc_team vxc_team;

/* The work's threads are those of each worker. The design and the levels must outlive the team,
 * which has to be destroyed even after a failure. */
vxc_status vxc_team_create(vxc_team **team, const vxc_work *work, const int *devices,
                           const vxc_levels *levels, vxc_report *report);
void vxc_team_destroy(vxc_team *team);

/* Takes each worker's buffers for a first slab, which a run does too if need be. */
vxc_status vxc_team_prepare(vxc_team *team, const vxc_partition *partition, vxc_report *report);

/* Frees the buffers, which are otherwise kept for a run of the same slabs. */
void vxc_team_rest(vxc_team *team);

/* The first worker's threads, which are idle between runs. */
const vxc_crew *vxc_team_crew(const vxc_team *team);

typedef struct vxc_team_job {
    const vxc_partition *partition;
    const vxc_source *views;
    vxc_sink *sink;

    /* Is called by any worker, once the sink has been given a slab. It may be NULL. */
    vxc_status (*finished)(void *context, const vxc_slab *slab, int64_t bad_pixels);
    void *context;
} vxc_team_job;

vxc_status vxc_team_run(vxc_team *team, const vxc_team_job *job, const vxc_run *run,
                        vxc_report *report);
