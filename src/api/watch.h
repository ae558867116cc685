/* Watching a folder. Whatever turns out to have been taken wrongly, such as a file that changes
 * again or the number that the series starts at, is mended by beginning anew from the files. */
#pragma once

#include "api/live.h"
#include "io/arrivals.h"

typedef struct vxc_watcher {
    const char *input, *output;
    vxc_options *options;
    const vxc_run *run;
    vxc_report *report;
    vxc_report *trial; /* for failures that time may mend */
    char picture[VXC_PATH_SIZE];
    size_t compared; /* the views that the picture's and the output's names were held against */

    vxc_scan *found; /* the options, as the folder last gave them; it has no views */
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

/* Reads the files that are new, have changed, or are due another try, and adds those that are
 * whole, until it is `until`. `more` says whether some that are new or have changed were left. */
vxc_status vxc_watcher_take(vxc_watcher *watcher, double until, bool *more);

/* Drops the volume, so that all files are taken again. */
void vxc_watcher_restart(vxc_watcher *watcher);

/* Fails, and names the views that are missing. */
vxc_status vxc_watcher_give_up(vxc_watcher *watcher);
