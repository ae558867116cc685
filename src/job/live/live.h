/* What lies behind a vxc_live. */
#pragma once

#include <voxcone/live.h>

#include "engine/live_slabs.h"
#include "job/run/plan.h"
#include "present/tap.h"

struct vxc_live {
    vxc_dataset *dataset;
    vxc_calibration *calibration; /* with `white-level auto`, NULL until the first view */
    vxc_job job;                  /* of those two */
    vxc_inputs inputs;            /* the dataset's files, and the views' */
    vxc_source stored;            /* the views' extents and type, before they are oriented */
    const vxc_source **given;     /* for each stored view, its image while that is being added */
    const vxc_source *first;      /* stands for every view in the calibration; may be NULL */
    bool *added;                  /* for each stored view; true too for one that is not used */
    int count;                    /* of those that are */
    vxc_sample *sample;           /* for the checks */
    vxc_source *stand_in;         /* the latest good view, for a bad one */
    void *stand_in_pixels;
    double pushed; /* when the latest came, by vxc_now() */
    char *output;  /* if it was named at the start */
    bool streams;  /* slabs are written there, and freed, as they are finished */

    /* With `white-level auto`, these wait for the first view. */
    vxc_reconstruction recipe;
    uint64_t held; /* bytes of the host, while the output is finished */
    vxc_live_slabs *slabs;
    vxc_feed feed;
    vxc_report *record;
    vxc_partial *partial; /* throughout if it streams, and else only while it is written */
    vxc_run finishing;    /* for the sink, which is made before that run is known */
    vxc_tap *tap;         /* the finished slices, for the picture of a watched folder */
    int finished;         /* slices */
    int64_t clipped;      /* voxels of those */
};

/* Takes over a request, even if this fails. `stored` gives only extents and a
 * type. `first` is as for vxc_dataset_await. `output` may be NULL. */
vxc_status vxc_live_open(vxc_live **live, vxc_request *request, const vxc_source *stored,
                         const char *first, const char *output, const vxc_run *run,
                         vxc_report *report);

/* Steps of opening: taking the memory that adding views needs, and calibrating and starting the
 * back end. */
vxc_status vxc_live_prepare(vxc_live *live, vxc_report *report);
vxc_status vxc_live_start(vxc_live *live, const vxc_run *run, vxc_report *report);

/* A stored view's index among those that are used, or -1. */
int vxc_live_index(const vxc_live *live, int view);

/* What the slabs want of a stored view. */
vxc_demand vxc_live_demand(const vxc_live *live, int view);

/* Adds up to VXC_LIVE_AT_ONCE stored views. Each image has the stored extents and type. A view that
 * has come before goes to the slabs that had no room then. */
vxc_status vxc_live_add(vxc_live *live, const int *views, vxc_source *const *images, int count,
                        const vxc_run *run, vxc_report *report);

/* Fails if views are missing, and else waits until all have been added. */
vxc_status vxc_live_await_whole(vxc_live *live, const vxc_run *run, vxc_report *report);

int64_t vxc_live_bad_pixels(const vxc_live *live);

/* Runs the checks that need all views, and reports as vxc_publish_flaws does. */
vxc_status vxc_live_publish_flaws(vxc_live *live, int64_t clipped, vxc_report *report);

/* Opens the partial output; writes, syncs and frees the slabs that have had all their views, if
 * the run streams; and removes an output that has not appeared. */
vxc_status vxc_live_claim(vxc_live *live, const char *output, vxc_report *report);
vxc_status vxc_live_flush(vxc_live *live, const vxc_run *run, vxc_report *report);
void vxc_live_drop_output(vxc_live *live);

/* Fails as writing the volume there would. */
vxc_status vxc_live_check_output(const vxc_settings *settings, const vxc_inputs *inputs,
                                 const char *output, vxc_report *report);

/* A tap for the picture. */
vxc_status vxc_live_tap(vxc_tap **tap, const vxc_job *job, vxc_report *report);

/* Draws three sections of the volume so far, which has a view or more, into a PNG file. */
vxc_status vxc_live_draw(vxc_live *live, const char *path, const vxc_run *run, vxc_report *report);

/* Lists those of `count` indices that are not `there`, such as "3, 7 to 9". */
char *vxc_format_missing(char *text, size_t size, const bool *there, int count);
