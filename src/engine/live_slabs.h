/* The slabs of a live run. Each is opened, with an operator and a stream of its own, when a view
 * that it needs comes, and can be closed once it has had them all.
 *
 * The partition says how many have room at once. Part of that is kept for the first that are still
 * unfinished, so that a run can always go on, whatever order the views have come in. */
#pragma once

#include "engine/partition.h"

typedef struct vxc_live_slabs vxc_live_slabs;

enum { VXC_LIVE_AT_ONCE = 32 };

/* Takes over the partition, and takes the first slab's buffers. The work must outlive the slabs,
 * which are NULL after a failure. */
vxc_status vxc_live_slabs_create(vxc_live_slabs **slabs, const vxc_work *work,
                                 vxc_partition *partition, vxc_report *report);
void vxc_live_slabs_destroy(vxc_live_slabs *slabs);

/* Makes the first slab ready for views. Its operator lasts until it is closed. */
vxc_status vxc_live_slabs_start(vxc_live_slabs *slabs, const vxc_run *run, vxc_report *report);
const vxc_fdk *vxc_live_slabs_first(const vxc_live_slabs *slabs);
const vxc_threads *vxc_live_slabs_threads(const vxc_live_slabs *slabs);

/* Of the slabs that lack a view: how many could take it now, and how many have no room. */
typedef struct vxc_demand {
    int ready, waiting;
} vxc_demand;
vxc_demand vxc_live_slabs_demand(const vxc_live_slabs *slabs, int view);

/* Gives up to VXC_LIVE_AT_ONCE views to the slabs that lack them and have room. */
vxc_status vxc_live_slabs_add(vxc_live_slabs *slabs, const vxc_source *source, const int *views,
                              int count, const vxc_run *run, vxc_report *report);

/* Waits until all those have been added. `idle_since`, by vxc_now(), is when they were. */
vxc_status vxc_live_slabs_settle(vxc_live_slabs *slabs, double *idle_since, const vxc_run *run,
                                 vxc_report *report);

/* Gives a sink the sums so far of an open slab. Progress shows as `stage`. */
vxc_status vxc_live_slabs_give(vxc_live_slabs *slabs, int index, vxc_sink *sink, const char *stage,
                               const vxc_run *run, vxc_report *report);

/* The index of an open slab that has had all its views, and its slices; or -1. */
int vxc_live_slabs_whole(const vxc_live_slabs *slabs, vxc_slab *slices);

/* Frees a slab for good. */
void vxc_live_slabs_close(vxc_live_slabs *slabs, int index);

/* Whether a slab that has been closed took the view. */
bool vxc_live_slabs_used(const vxc_live_slabs *slabs, int view);

/* The readings that the operators have mended so far. */
int64_t vxc_live_slabs_bad_pixels(const vxc_live_slabs *slabs);
