/* Watching every view for black, dim, bright and repeated frames, as they stream past.
 *
 * A view is judged by a few rows at the middle of the detector, whichever rows are being read. So
 * all slabs, parts and ranks judge alike. */
#pragma once

#include "core/pool.h"
#include "data/source.h"
#include "geometry/trajectory.h"

/* The views and their numbers must outlive the watch. */
typedef struct vxc_watched {
    const vxc_source *views;
    const int *numbers; /* of each view as stored */
    bool counts;
    const float *dark; /* an image, or NULL */
    const vxc_trajectory *geometry;
} vxc_watched;

/* Makes a source of the same views, in which a blend of its neighbours stands in for a bad frame.
 * It reads a few views to learn what is usual, and all views that are on a device. */
vxc_status vxc_frames_open(vxc_source **frames, vxc_watched scan, vxc_pool *pool,
                           vxc_report *report);

/* The same for views that cannot be read again, and come in any order. vxc_frames_admit judges each
 * against those before it, and reading passes them on as they are. */
vxc_status vxc_frames_await(vxc_source **frames, vxc_watched scan, vxc_report *report);
vxc_status vxc_frames_admit(bool *good, vxc_source *frames, int view, vxc_report *report);

/* Judges the views that have not been read yet. */
vxc_status vxc_frames_read_all(const vxc_source *frames, vxc_pool *pool, const vxc_run *run,
                               vxc_report *report);

bool vxc_is_left_out(const vxc_source *frames, int view);

/* Warns of what has been found so far, and reports `views-used`. */
void vxc_frames_publish(const vxc_source *frames, const vxc_trajectory *geometry,
                        vxc_report *report);
