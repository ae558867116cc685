/* What lies behind a vxc_scan. */
#pragma once

#include <voxcone/reconstruct.h>

#include "api/resolve.h"
#include "api/values.h"
#include "backend/backend.h"
#include "io/scanner.h"
#include "prepare/corrections.h"

struct vxc_scan {
    vxc_options *options;
    vxc_inputs inputs;
    vxc_scanner scanner;
    vxc_source *views; /* oriented; NULL if there are no images */
    vxc_source *flats, *darks, *late_flats;
    vxc_orientation fitted; /* what `vectors` needs, after rotate and flip */
    bool counts;
    vxc_job job;
    vxc_design design;
    vxc_tuning tuning;
    vxc_values values;

    bool surveyed; /* what follows is known, and nothing is `auto` any more */
    vxc_levels levels;
    vxc_corrections corrections; /* all but `found` is known before */
};

/* Wraps and orients views in memory, as this scan's are. */
vxc_status vxc_scan_wrap_views(vxc_source **source, const vxc_scan *scan, const vxc_array *views,
                               vxc_report *report);

/* Fails, and says why, if the scan lacks its images, or some of them. */
vxc_status vxc_scan_require_views(const vxc_scan *scan, vxc_report *report);

/* Writes the file that `dot` names, if any. A GPU's choices of lanes and batch are kept. Without
 * an engine, this only checks that the file can be written. */
vxc_status vxc_scan_draw(const vxc_scan *scan, const vxc_engine *chosen, vxc_report *report);
