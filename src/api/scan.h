/* What lies behind a vxc_scan. */
#pragma once

#include <voxcone/parts.h>

#include "api/resolve.h"
#include "api/values.h"
#include "backend/backend.h"
#include "base/text.h"
#include "io/scanner.h"
#include "prepare/corrections.h"
#include "recon/solvers.h"
#include "survey/axis.h"

struct vxc_scan {
    vxc_options *options;
    char input[VXC_PATH_SIZE]; /* as it was named; "" for views in memory */
    vxc_inputs inputs;
    vxc_scanner scanner;
    vxc_source *views; /* oriented; NULL if there are no images */
    vxc_source *flats, *darks, *late_flats;
    vxc_orientation fitted; /* what `vectors` needs, after rotate and flip */
    bool counts;
    bool unfiltered; /* it is not for FDK, so what troubles only that is no cause for a warning */
    vxc_job job;
    vxc_design design;
    vxc_solver solver;
    vxc_tuning tuning;
    bool threads_are_auto;
    vxc_report *asked; /* see api/identity.h */
    vxc_values values;
    vxc_part part; /* all 0 without vxc_scan_take_part */
    bool joins;    /* other runs of this output may have written its `report` and `dot` */

    bool surveyed; /* what follows is known, and nothing is `auto` any more */
    vxc_levels levels;
    bool skips_corrections; /* it is surveyed for other scans, and is never run */
    bool has_levels;        /* they came from another scan, and the survey keeps them */

    bool calibrated; /* `axis` has been measured */
    bool unsettled;  /* and the job could not be made for it */
    vxc_axis axis;
    vxc_corrections corrections; /* all but `found` is known before */
};

/* Makes the job and the design, once the views, flats and darks are open and oriented. */
vxc_status vxc_scan_resolve(vxc_scan *scan, vxc_report *report);

/* As vxc_scan_wrap, for a scan that only places its views and its volume. */
vxc_status vxc_scan_place(vxc_scan **scan, const vxc_array *views, const vxc_options *options,
                          vxc_report *report);

/* Opens those flats and darks that the options name, and that are not open yet. */
vxc_status vxc_scan_open_references(vxc_scan *scan, vxc_report *report);

/* A scan whose views are yet to come is opened in two steps. The first reads the options; `input`
 * is NULL for views in memory. The second takes over a source that stands for the views, of which
 * `first` is the first file. Destroy the scan even after a failure. */
vxc_status vxc_scan_begin(vxc_scan **scan, const char *input, const vxc_options *options,
                          vxc_report *report);
vxc_status vxc_scan_await(vxc_scan *scan, vxc_source *views, const char *first, vxc_report *report);

/* Whether the centre or the tilt has yet to be measured. The job then rests on their starts. */
static inline bool vxc_scan_awaits_axis(const vxc_scan *scan) {
    return scan->options->at[OPT_CENTER].is_auto || scan->options->at[OPT_TILT].is_auto;
}

/* Measures the centre and the tilt, in columns and degrees, into `values`; what cannot be found
 * keeps its start. Those that are not `wanted` raise no doubts. This needs the levels. */
vxc_status vxc_scan_measure_axis(vxc_scan *scan, double values[2], const bool wanted[2],
                                 vxc_pool *pool, const vxc_run *run, vxc_report *report);
void vxc_scan_publish_axis(const vxc_scan *scan, vxc_report *report);

/* Makes the detector, the box and the design anew, once the centre and the tilt have numbers. */
vxc_status vxc_scan_settle_axis(vxc_scan *scan, vxc_report *report);

/* Gives what is `auto` the numbers that a volume's record has for it. */
vxc_status vxc_scan_adopt(vxc_scan *scan, const vxc_report *record, vxc_report *report);

/* Fails if a run to the disk would not fit its caps, and reports its plan. */
vxc_status vxc_scan_check_memory(const vxc_scan *scan, vxc_report *report);

/* Refuses an output that the next run would take for one of the scan's images. */
vxc_status vxc_scan_keep_apart(const vxc_scan *scan, const char *output, vxc_report *report);

/* Warns of what the design cannot do well. */
void vxc_scan_check_design(const vxc_scan *scan, vxc_report *report);

/* Wraps and orients views in memory, as this scan's are. */
vxc_status vxc_scan_wrap_views(vxc_source **source, const vxc_scan *scan, const vxc_array *views,
                               vxc_report *report);

/* Fails, and says why, if the scan lacks its images, or some of them. */
vxc_status vxc_scan_require_views(const vxc_scan *scan, vxc_report *report);

/* Writes the file that `dot` names, if any. A GPU's choices of lanes and batch are kept. Without
 * an engine, this only checks that the file can be written. */
vxc_status vxc_scan_draw(const vxc_scan *scan, const vxc_engine *chosen, vxc_report *report);
