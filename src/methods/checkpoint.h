/* A checkpoint is a file of all that a solver carries from one iteration to the next. A run that
 * resumes sets the solver up as before, and then loads it. */
#pragma once

#include "device/operator.h"
#include "engine/scheduler.h"

enum { VXC_MOST_CARRIED = 2 * VXC_MOST_VECTORS }; /* as many again on the host */

typedef struct vxc_carried {
    void *data;
    size_t bytes;
    bool is_vector; /* it is where the operator computes, and not on the host */
} vxc_carried;

typedef struct vxc_checkpoint {
    vxc_checkpoint_place place;
    vxc_range slices; /* of the run, that it is for */
    uint64_t name;    /* tells this solve from all others of the same volume */
    double interval;  /* seconds */
    bool thrifty;     /* or longer, so that saving takes little of the time */
    vxc_carried carried[VXC_MOST_CARRIED];
    int count;
    double since, cost; /* when the last was saved, and how long that took */
} vxc_checkpoint;

/* One that is missing or damaged changes nothing. Progress stays at 0 of `total` meanwhile. */
vxc_status vxc_checkpoint_load(vxc_checkpoint *checkpoint, vxc_operator *op, int64_t total);

/* Replaces the file, if that is due. It is no failure if the disk cannot take it. Progress stays at
 * `done` of `total` meanwhile. */
vxc_status vxc_checkpoint_renew(vxc_checkpoint *checkpoint, vxc_operator *op, int64_t done,
                                int64_t total);

/* Removes those of a folder whose slices are all finished, and counts the rest. `marks` is a string
 * with a '1' for each slice that is. */
int vxc_checkpoints_sweep(const char *folder, const char *marks);
