/* A scan's corrections: from its options, through the survey, to a run. */
#pragma once

#include "api/scan.h"
#include "survey/coarse.h"

/* Checks the options, once the job is known. */
vxc_status vxc_scan_resolve_corrections(vxc_scan *scan, vxc_report *report);

/* Fills scan->corrections.found. The levels and the geometry must be final. */
vxc_status vxc_scan_measure_corrections(vxc_scan *scan, const vxc_crew *crew, const vxc_run *run,
                                        vxc_report *report);

/* For the scan's own views. The pass is on the CPU, so that every back end gets the same result. */
vxc_coarse_survey vxc_scan_coarse_survey(const vxc_scan *scan, const vxc_crew *crew);

/* The views of one run, as its engines read them. */
typedef struct vxc_feed {
    const vxc_source *views;
    vxc_source *corrected; /* NULL without corrections */
    vxc_corrections corrections;
    vxc_stage_id own; /* the first stage whose table is not the scan's */
} vxc_feed;

/* Views that are not the scan's own get their own drift and rings. A first pass covers `rows`, and
 * may take `budget` bytes. The feed must not move, and has to be closed even after a failure. */
vxc_status vxc_feed_open(vxc_feed *feed, const vxc_scan *scan, const vxc_source *views,
                         vxc_range rows, uint64_t budget, vxc_pool *pool, const vxc_run *run,
                         vxc_report *report);
void vxc_feed_close(vxc_feed *feed);

/* With a warning if there were any. */
void vxc_publish_bad_pixels(int64_t count, vxc_report *report);
