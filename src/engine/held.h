/* Corrected views that a device holds for its slabs. They then cross the bus as they are stored,
 * and a stage that works on sinograms needs no pass on the host. */
#pragma once

#include "device/backend.h"

/* Bytes of memory. */
typedef struct vxc_need {
    uint64_t host, device;
} vxc_need;

/* What it takes to hold one or two runs of measured rows. */
typedef struct vxc_holding_need {
    vxc_need (*of)(const void *context, const vxc_range runs[2], const vxc_tuning *tuning);
    const void *context;
} vxc_holding_need;

typedef struct vxc_holding {
    vxc_range runs[2]; /* of measured rows; the second may be empty */
    const vxc_backend *backend;
    const vxc_tuning *tuning; /* which names the device */
    vxc_pool *readers;
    const vxc_run *run;
    vxc_report *report;
} vxc_holding;

typedef struct vxc_held {
    vxc_source source;  /* which is only resident, and cannot be read */
    const int64_t *bad; /* readings that were mended, for each measured row */
} vxc_held;
