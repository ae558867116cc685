/* From the caps on memory and the list of devices to the slabs of a run. */
#pragma once

#include <voxcone/parts.h>

#include "engine/partition.h"

enum { VXC_MEBIBYTE = 1 << 20 };

/* A limit on the memory of the host, or of each device. */
typedef struct vxc_cap {
    uint64_t bytes;
    double stated;    /* by the user, who may have given more than there is; else INFINITY */
    const char *name; /* of its option */
    char text[240];   /* what the user said, and where */
} vxc_cap;

/* The bytes of a pass over all views before the run: to run at all, and to need no file. */
typedef struct vxc_first_pass {
    uint64_t least, full;
} vxc_first_pass;

typedef struct vxc_budget {
    vxc_work work;
    vxc_cap host, device;
    int sharers;          /* the most workers on one device */
    uint64_t fixed;       /* bytes of the host that are taken throughout, beside the workers' */
    uint64_t passing;     /* the most that is taken beside those, before the slabs or after them */
    const char *thrift;   /* the option that makes that less, if there is one */
    uint64_t slice_bytes; /* as the output stores it */
    vxc_first_pass (*first_pass)(const void *context, vxc_range rows);
    const void *context;
    bool tilt_is_unknown;
} vxc_budget;

/* The devices that are asked for. With neither `list` nor `all`, it is that of the work's tuning.
 */
typedef struct vxc_device_request {
    const double *list;
    int count;
    bool all;
    const char *where; /* that was said, for messages */
    vxc_part part;     /* this process among those that share the machine */
} vxc_device_request;

/* Sets the work's workers, devices and device budget, and the bytes of the device's cap. */
vxc_status vxc_budget_devices(vxc_budget *budget, const vxc_device_request *request,
                              vxc_report *report);

/* How one run spends a budget. */
typedef struct vxc_allotment {
    vxc_partition partition; /* an iterative method gives only the slabs */
    bool has_work;
    vxc_need need;       /* of the whole host, and of each device */
    vxc_range rows;      /* that a first pass has to cover */
    uint64_t first_pass; /* the bytes that it may take */
    bool kept;           /* for the whole run; else they are the workers', before those start */
    int spool_slots;     /* finished slices that may wait in memory for the disk */
    int waiting;         /* slices of a stack that may wait for another scan's share */
} vxc_allotment;

/* Cuts the wanted slices into slabs, or says what the least cap would be. The allotment starts as
 * zeros. Free its partition, also after a failure. */
vxc_status vxc_allot_slabs(vxc_allotment *allotment, const vxc_budget *budget, vxc_report *report);

/* The cap that a need passes, or NULL if there is none. `bytes` receives the need for it. */
const vxc_cap *vxc_cap_passed(uint64_t *bytes, const vxc_budget *budget, vxc_need need);

/* What the host's cap leaves beside the fixed bytes and `more`. */
static inline uint64_t vxc_host_room(const vxc_budget *budget, uint64_t more) {
    return budget->host.bytes - VXC_MIN(budget->fixed + more, budget->host.bytes);
}

/* Nine tenths of a device's free memory, shared among so many processes; 0 for the CPU. */
vxc_status vxc_device_room(uint64_t *bytes, const vxc_backend *backend, int device, int processes,
                           vxc_report *report);
