/* A volume in the making, which survives its process and may be shared by several. */
#pragma once

#include "engine/scheduler.h"
#include "store/outputs.h"

typedef struct vxc_partial vxc_partial;

/* The value of an identity that release 0.1 did not record. */
#define VXC_ROLES "input roles"

typedef struct vxc_partial_job {
    vxc_output output;
    vxc_volume_header header;

    /* Its values, as text, are all that two runs must have in common to make one volume. Where one
     * is "auto", their records must agree. NULL if this run cannot be told from another. */
    const vxc_report *identity;
    bool resume;     /* keeps the slices of other runs; else those are dropped */
    bool shared;     /* other processes make the rest */
    bool idle;       /* they make all, and so may have finished the output already */
    int fold;        /* by which they share the slices out, if this is the first */
    vxc_range views; /* which of the output's inputs they are, to go on from a live run */
} vxc_partial_job;

/* Fails as opening would, and changes nothing but what killed runs have left and none can use. If
 * there is work to continue, `record` receives how that was made; else NULL. The header's record is
 * not used. */
vxc_status vxc_partial_check(vxc_report **record, const vxc_partial_job *job, vxc_report *report);

/* Other processes wait from here until the claim. All that the job points to must outlive the
 * partial, which has to be closed even after a failure. */
vxc_status vxc_partial_open(vxc_partial **partial, const vxc_partial_job *job, vxc_report *report);
int vxc_partial_fold(const vxc_partial *partial);

/* Takes these slices for this process, and sets `wanted` for those of them that are missing. */
vxc_status vxc_partial_claim(vxc_partial *partial, const vxc_slab *share, bool *wanted,
                             vxc_report *report);

vxc_sink *vxc_partial_sink(vxc_partial *partial);
bool vxc_partial_is_in_memory(const vxc_partial *partial);

/* There is no place for checkpoints where no run could resume, or they would take memory. */
vxc_checkpoint_place vxc_partial_checkpoints(const vxc_partial *partial);

/* Removes the checkpoints of finished slices, and counts the rest. */
int vxc_partial_sweep(const vxc_partial *partial);

/* A vxc_slab_keeper: waits until a slab's slices are on the disk, then records that they are. */
vxc_status vxc_partial_keep(void *partial, const vxc_slab *slab, vxc_report *report);

/* Starts on the first part of that, for the slices so far. */
void vxc_partial_hasten(void *partial);

/* Lets an ordinary run resume what a live one has finished. The rest is as in store/sources.h. */
vxc_status vxc_partial_hand_over(vxc_partial *partial, const vxc_report *identity,
                                 const vxc_inputs *inputs, vxc_range views, vxc_report *report);

/* Makes the output appear, if no slice is missing. */
vxc_status vxc_partial_finish(vxc_partial *partial, int *missing, vxc_report *report);

/* Leaves nothing behind, unless slices are finished, there are checkpoints, or others are at work.
 * Returns the number of slices that a later run could keep. */
int vxc_partial_close(vxc_partial *partial);

/* Drops the work toward that output, unless a process is at it. */
vxc_status vxc_partial_discard(const char *output, vxc_report *report);
