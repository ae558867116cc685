/* What lies behind a vxc_live. */
#pragma once

#include <voxcone/live.h>

#include "api/budget.h"
#include "api/corrections.h"
#include "recon/stream.h"

struct vxc_live {
    vxc_scan *scan;
    vxc_source stored;        /* the views' extents and type, before they are oriented */
    const vxc_source **given; /* for each view, its image while that is being added */
    const vxc_source *sample; /* stands for every view in the survey; may be NULL */
    bool *added;              /* for each view */
    int count;                /* of those that are */
    double pushed;            /* when the latest came, by vxc_now() */

    /* With `white-level auto`, these wait for the first view. */
    vxc_budget budget;
    vxc_crew crew;
    vxc_engine *engine;
    vxc_feed feed;
    vxc_report *record;
    vxc_stream *stream;
};

/* Takes over a scan that has been begun, even if this fails. `stored` gives only extents and a
 * type. `first` is as for vxc_scan_await. */
vxc_status vxc_live_open(vxc_live **live, vxc_scan *scan, const vxc_source *stored,
                         const char *first, const vxc_run *run, vxc_report *report);

/* Adds views that have not come yet. Each image has the stored extents and type. */
vxc_status vxc_live_add(vxc_live *live, const int *views, vxc_source *const *images, int count,
                        const vxc_run *run, vxc_report *report);

/* Fails as writing the volume there would. */
vxc_status vxc_live_check_output(const vxc_scan *scan, const char *output, vxc_report *report);

/* Draws three sections of the volume so far, which has a view or more, into a PNG file. */
vxc_status vxc_live_draw(vxc_live *live, const char *path, const vxc_run *run, vxc_report *report);

/* Lists those of `count` indices that are not `there`, such as "3, 7 to 9". */
char *vxc_format_missing(char *text, size_t size, const bool *there, int count);
