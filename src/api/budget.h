/* From the caps on memory and the list of devices to the slabs of a run. */
#pragma once

#include "api/scan.h"
#include "recon/partition.h"

typedef struct vxc_budget {
    const vxc_scan *scan;
    vxc_design design;        /* the engines', which borrows from the scan's */
    const vxc_levels *levels; /* likewise */
    vxc_work work;
    int devices[VXC_MAX_DEVICES]; /* of each worker */
    uint64_t host, device;        /* the caps; the latter for each device */
    int threads;
    int sharers;    /* the most workers on one device */
    uint64_t fixed; /* of the host's, what is not the workers' */
} vxc_budget;

/* The budget must not move. */
vxc_status vxc_budget_make(vxc_budget *budget, const vxc_scan *scan, const vxc_backend *backend,
                           vxc_report *report);

/* Where a run's voxels go. */
typedef enum { VXC_TO_FLOATS, VXC_TO_ARRAY, VXC_TO_DISK } vxc_destination;

/* How one run spends the budget. */
typedef struct vxc_allotment {
    vxc_partition partition;
    vxc_range rows;      /* that a first pass of the corrections has to cover */
    uint64_t first_pass; /* the bytes that it may take */
    bool kept;           /* for the whole run; else they are the workers', before those start */
    int spool_slots;     /* finished slices that may wait in memory for the disk */
} vxc_allotment;

/* Cuts the wanted slices into slabs and reports the plan, or says what the least cap would be.
 * Free the partition, also after a failure. */
vxc_status vxc_budget_allot(vxc_allotment *allotment, const vxc_budget *budget, const bool *wanted,
                            vxc_destination destination, vxc_report *report);
