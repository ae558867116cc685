/* Watching a folder. Whatever turns out to have been taken wrongly, such as a file that changes
 * again or the number that the series starts at, is mended by beginning anew from the files. */
#pragma once

#include "formats/arrivals.h"
#include "job/live/live.h"

typedef struct vxc_watcher {
    const char *input, *output;
    vxc_options *options;
    const vxc_run *run;
    vxc_run steady; /* the same, but it shows the files taken, whichever slab is at work */
    vxc_report *report;
    vxc_report *trial; /* for failures that time may mend */
    char picture[VXC_PATH_SIZE];
    size_t compared; /* the views that the picture's and the output's names were held against */

    vxc_request *found; /* as the folder last gave it */
    vxc_raw_layout raw;
    vxc_inputs references; /* the files of flats and darks */
    uint64_t reference_digest;
    double references_changed; /* by vxc_now() */
    vxc_arrivals arrivals;

    vxc_live *live;     /* from the first whole view */
    int taken;          /* files */
    size_t least_blank; /* of those, as in vxc_loaded */
    int restarts;
    char obstacle[VXC_MESSAGE_SIZE / 2]; /* why whole views cannot be used yet, or "" */
} vxc_watcher;

/* Reads the options as the folder gives them now. */
vxc_status vxc_watcher_ask(vxc_request **request, const vxc_watcher *watcher, vxc_report *report);

/* Reads the files that are new, have changed, are due another try or are wanted again, and adds
 * those that are whole, until it is `until`. `more` says whether some that need no wait were left.
 */
vxc_status vxc_watcher_take(vxc_watcher *watcher, double until, bool *more);

/* Drops the volume, so that all files are taken again. */
void vxc_watcher_restart(vxc_watcher *watcher);

/* After a failure, leaves the finished slices for an ordinary run to resume, if all that they rest
 * on is as it was taken. */
void vxc_watcher_hand_over(vxc_watcher *watcher);

/* Fails, and names the views that are missing. */
vxc_status vxc_watcher_give_up(vxc_watcher *watcher);
