/* A sink that lets computing go on while slices are written and made safe, on its own threads. */
#pragma once

#include "data/sink.h"

typedef struct vxc_spool vxc_spool;

enum { VXC_SPOOL_WRITERS = 4 }; /* more do not make one file system faster, unless they compress */

/* Is called, for one slab at a time, once the target has all of the slab's slices. */
typedef vxc_status (*vxc_slab_keeper)(void *context, const vxc_slab *slab, vxc_report *report);

typedef struct vxc_spool_job {
    vxc_sink *target;
    int slices;
    size_t slice_bytes;
    int slots;   /* slices that may wait in memory; with none, they go straight to the target */
    int writers; /* threads that take them from there to the target */
    vxc_slab_keeper keep;
    void (*hasten)(void *context); /* sets the disk to work, between calls of that */
    void *context;
    vxc_report *report;
} vxc_spool_job;

vxc_status vxc_spool_start(vxc_spool **spool, const vxc_spool_job *job);

/* It needs neither finishing nor destroying. A failure in the background shows at a later write. */
vxc_sink *vxc_spool_sink(vxc_spool *spool);

/* Says that all of a slab's slices have been given to the sink. Any thread may call this. */
vxc_status vxc_spool_keep(vxc_spool *spool, const vxc_slab *slab);

/* Waits for all that has been given, frees the spool, and returns the first failure. */
vxc_status vxc_spool_stop(vxc_spool *spool);
