/* Measuring what the stages need, over the whole detector. */
#pragma once

#include "correct/trial.h"

/* What a stage's `estimate` is given. */
typedef struct vxc_estimating {
    vxc_correcting from; /* the stored views, and the stages before this one */

    /* Line integrals after those of the earlier stages that work on one view at a time. */
    const vxc_source *views;

    const vxc_source *flats, *late_flats;
    const vxc_trial *trial;
    const vxc_run *run;
    vxc_report *report;
} vxc_estimating;

/* Opens other images, such as flats, corrected as `with->views` are. */
vxc_status vxc_open_as_given(vxc_source **source, const vxc_source *images,
                             const vxc_estimating *with);

/* Gives a zeroed table to each stage that wants one and has none, and lets those, and the stages
 * that are `auto`, estimate. Of `with`, this sets `views` and the corrections. */
vxc_status vxc_corrections_estimate(vxc_corrections *corrections, vxc_estimating with);

/* The views of one run, as its engines read them. */
typedef struct vxc_feed {
    const vxc_source *views;
    vxc_source *corrected, *widened; /* either is NULL if there is nothing for it to do */
    vxc_corrections corrections;
    bool other; /* the views are not those that the tables were estimated from */
} vxc_feed;

/* If the views are not those that the tables were estimated from, `other` says how to make trials
 * of them, and stages that pass over the views estimate anew; else it is NULL. A first pass covers
 * `rows`. Without those, the views are left for a device to correct. The feed must not move, and
 * has to be closed even after a failure. */
vxc_status vxc_feed_open(vxc_feed *feed, vxc_correcting from, const vxc_trial *other,
                         const vxc_range *rows, const vxc_run *run, vxc_report *report);
void vxc_feed_close(vxc_feed *feed);
