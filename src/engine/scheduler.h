/* The scheduler, which runs every filtered backprojection of views that are all there: to a file
 * or to memory, for a preview or for a trial. It has a worker for each device, and they take slabs
 * as they come free. */
#pragma once

#include "engine/partition.h"

typedef struct vxc_scheduler vxc_scheduler;

/* Sets a run up. With a partition, each worker takes the buffers for its first slab now; otherwise
 * the run does. It keeps a copy of the work, and gives NULL after a failure. */
vxc_status vxc_scheduler_create(vxc_scheduler **scheduler, const vxc_work *work,
                                const vxc_partition *partition, vxc_report *report);
void vxc_scheduler_destroy(vxc_scheduler *scheduler);

/* Frees the buffers, which are otherwise kept for a run of the same slabs. */
void vxc_scheduler_release(vxc_scheduler *scheduler);

/* The first worker's threads, which are idle between runs, and its operator, if it has buffers. */
const vxc_threads *vxc_scheduler_threads(const vxc_scheduler *scheduler);
vxc_fdk *vxc_scheduler_fdk(const vxc_scheduler *scheduler);

/* Where a method may save work that is not yet a slab, for a run that resumes this one. */
typedef struct vxc_checkpoint_place {
    const char *folder; /* NULL for nowhere. It is made when it is needed */
    uint64_t key;       /* is the same only in runs that make the same volume of the same scan */
    int first;          /* the output's slice that is the run's slice 0 */
    uint64_t reserve;   /* bytes of that disk that the output may yet need */
} vxc_checkpoint_place;

/* Where the views of one run come from, and where its slices go. */
typedef struct vxc_transfer {
    const vxc_source *views;
    vxc_sink *sink;

    /* Is called by any worker, once the sink has been given a slab. It may be NULL. */
    vxc_status (*finished)(void *context, const vxc_slab *slab, int64_t bad_pixels);

    /* Corrects views on a worker's device, if the partition says so. */
    vxc_status (*hold)(void *context, vxc_held **held, const vxc_holding *wanted);
    void *context;
    vxc_checkpoint_place checkpoints;
} vxc_transfer;

vxc_status vxc_scheduler_run(vxc_scheduler *scheduler, const vxc_partition *partition,
                             const vxc_transfer *transfer, const vxc_run *run, vxc_report *report);

/* Plans the work, runs it once into floats on the host, and frees all that it took. */
vxc_status vxc_reconstruct_once(vxc_work work, const vxc_source *views, float *volume,
                                const vxc_run *run, vxc_report *report);
