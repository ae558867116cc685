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

/* Like vxc_fdk_run, with the corrections, if there are any; the engine then has their design and
 * levels. Views that are not the scan's own get their own drift and rings. */
vxc_status vxc_scan_run_corrected(const vxc_scan *scan, vxc_engine *engine, const vxc_crew *crew,
                                  const vxc_source *views, vxc_sink *sink, const vxc_run *run,
                                  vxc_report *report);
