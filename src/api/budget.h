/* From the caps on memory and the list of devices to the slabs of a run. */
#pragma once

#include "api/scan.h"
#include "recon/partition.h"

typedef struct vxc_budget {
    const vxc_scan *scan;
    vxc_work work;
    int devices[VXC_MAX_DEVICES]; /* of each worker */
    uint64_t host, device;        /* the caps; the latter for each device */
    int sharers;                  /* the most workers on one device */
    uint64_t fixed;               /* of the host's, what is not the workers' */
} vxc_budget;

/* The cap on host memory, and the threads that it has room for. */
uint64_t vxc_host_cap(const vxc_scan *scan);
int vxc_affordable_threads(const vxc_scan *scan);

/* What a scan holds, and its readers take, while views are read. */
uint64_t vxc_scan_bytes(const vxc_scan *scan, int threads);

vxc_status vxc_budget_make(vxc_budget *budget, const vxc_scan *scan, const vxc_backend *backend,
                           vxc_report *report);

/* Where a run's voxels go. */
typedef enum { VXC_TO_FLOATS, VXC_TO_ARRAY, VXC_TO_DISK } vxc_destination;

/* Cuts the wanted slices into slabs and reports the plan, or says what the least cap would be.
 * After a failure the partition still has to be freed. */
vxc_status vxc_budget_cut(vxc_partition *partition, const vxc_budget *budget, const bool *wanted,
                          vxc_destination destination, vxc_report *report);

/* How many finished slices may wait in memory for the disk. */
int vxc_budget_spool_slots(const vxc_budget *budget, const vxc_partition *partition);
