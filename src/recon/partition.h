/* Choosing the slabs of a run, so that it fits in memory. */
#pragma once

#include "backend/backend.h"

/* A volume to make, and what one worker may take for it. */
typedef struct vxc_work {
    const vxc_design *design;
    const vxc_backend *backend;
    vxc_tuning tuning;
    int workers;
    uint64_t host_budget, device_budget;

    const bool *wanted; /* for each slice, or NULL for all */
    bool in_place;      /* the volume is floats in host memory, which a back end may work in */
    bool to_disk;       /* so slabs that are finished early can be written and kept */
} vxc_work;

/* What a worker needs for the largest slab. */
typedef struct vxc_need {
    uint64_t host, device;
} vxc_need;

typedef struct vxc_partition {
    int count; /* 0 if nothing is wanted, or if no slab fits */
    vxc_slab *slabs;
    vxc_tuning tuning;       /* to open the slabs' engines with */
    int fold;                /* as in plan/slabs.h, if the back end gains by it */
    vxc_engine engine;       /* the first slab's, as it was opened; only its choices may be read */
    int thickness, thickest; /* that was allowed, and that a slab has */
    int64_t batches;
    int64_t rows; /* that all the slabs read of each view */
    bool fits;
    vxc_need need; /* if no slab fits, the least that would */
} vxc_partition;

/* After a failure it still has to be freed. */
vxc_status vxc_partition_make(vxc_partition *partition, const vxc_work *work, vxc_report *report);
void vxc_partition_free(vxc_partition *partition);
