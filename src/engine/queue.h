/* The queue of views between one thread that reads them and one that adds them to a block. They
 * wait in the operator's staging buffers, a subset in each. */
#pragma once

#include "operators/fdk.h"
#include "os/thread.h"

typedef struct vxc_queue {
    vxc_fdk *fdk;
    vxc_mutex lock; /* for what follows */
    vxc_condition changed;
    _Atomic vxc_status status; /* a failure ends every wait, and is its result */
    vxc_subset open;           /* that takes new views */
    bool filling;              /* its buffer is being written */
    vxc_subset next;           /* to be taken; its count is not known yet */
    int released;              /* subsets that have left their buffers */
    bool idle;                 /* all views that have been taken are in the block */
    double idle_since;         /* by vxc_now() */
} vxc_queue;

/* With `resident` views, which are on the device already, it starts with every subset ready. */
void vxc_queue_init(vxc_queue *queue, vxc_fdk *fdk, bool resident);
void vxc_queue_destroy(vxc_queue *queue);
void vxc_queue_fail(vxc_queue *queue, vxc_status status);

/* Each of these lets `run` cancel while it waits.
 *
 * Reads the views of these terms into the next slots. With `added` they have come in an order of
 * their own, which is written to the schedule, and added[term] is set for each that has been read.
 */
vxc_status vxc_queue_put(vxc_queue *queue, const vxc_source *source, const int *views, int count,
                         bool *added, vxc_pool *pool, const vxc_run *run, vxc_report *report);

/* Gives the next subset once it is full. A live one is given as soon as it has a view, or empty if
 * the operator has work pending. All subsets before the last `lag` must have left their buffers. */
vxc_status vxc_queue_take(vxc_queue *queue, vxc_subset *subset, int lag, const vxc_run *run,
                          vxc_report *report);

/* Waits until all the views that have been put are in the block, and says since when they are. */
vxc_status vxc_queue_drain(vxc_queue *queue, double *since, const vxc_run *run, vxc_report *report);
