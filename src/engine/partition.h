/* The description of a run, and the slabs that make it fit in memory. */
#pragma once

#include "engine/held.h"
#include "engine/stream.h"

/* A volume to make, and what it is made with. All that this points to is borrowed. */
typedef struct vxc_work {
    vxc_design design;
    const vxc_flat_field *flat_field;
    const vxc_backend *backend;
    vxc_tuning tuning; /* its threads are each worker's */
    int workers;
    int devices[VXC_MAX_DEVICES];        /* of each worker */
    const vxc_threads *threads;          /* for a lone worker, or NULL if it is to have its own */
    uint64_t host_budget, device_budget; /* bytes for each worker */

    const bool *wanted; /* for each slice, or NULL for all */
    bool in_place;      /* the volume is floats in host memory, which a back end may work in */
    bool to_disk;       /* so slabs that are finished early can be written and kept */
    bool rereads;       /* a live run can have a view again, for a slab that had no room before */

    /* If a device is to hold corrected views: their need, and the rows that serve all slabs.
     * Without any such rows, each slab holds its own. */
    vxc_holding_need holding;
    vxc_range held_rows;
} vxc_work;

typedef struct vxc_partition {
    int count; /* 0 if nothing is wanted, or if no slab fits */
    vxc_slab *slabs;
    vxc_range *views;  /* that each needs. Slabs are in the order in which the scan comes to them */
    vxc_tuning tuning; /* to open the slabs' operators with */
    int fold;          /* as in device/slabs.h, if the back end gains by it */
    vxc_fdk choices;   /* a copy of the first slab's operator, whose pointers are stale */
    int thickness, thickest; /* that was allowed, and that a slab has */
    int64_t batches;
    int64_t rows; /* that all the slabs read of each view */
    bool fits;
    bool holds; /* corrected views on the device, with `held_rows` as in the work */
    vxc_range held_rows;
    int least, room; /* slabs that must be open at once, and that a live run can have open */
    vxc_need need;   /* a worker's, for the largest slab; if no slab fits, the least that would */
} vxc_partition;

/* A live run has one slab, whatever the budgets, unless it is `to_disk`. After a failure the
 * partition still has to be freed. */
vxc_status vxc_partition_make(vxc_partition *partition, const vxc_work *work, vxc_report *report);
void vxc_partition_free(vxc_partition *partition);

/* Narrows the work's design to the views and the rows that a slab needs. */
void vxc_slab_design(vxc_design *design, const vxc_work *work, const vxc_slab *slab);

/* The rows that are held for a slab. */
void vxc_held_runs(vxc_range runs[2], const vxc_partition *partition, const vxc_design *slab);
