/* Measuring what the corrections need, over the whole detector. No result depends on the number of
 * threads. */
#pragma once

#include "survey/coarse.h"

enum { VXC_DRIFT_VIEW_BYTES = 4096 }; /* at most, held for each view while drift is measured */

/* Each of these reads `views`, float line integrals with the earlier corrections applied. */

/* The mean of these images' transmissions. */
vxc_status vxc_measure_flat(float *mean, const vxc_source *views, vxc_range images,
                            const vxc_run *run, vxc_report *report);

/* The line integral in the air, for each view and band of rows. It warns if there seems to be none.
 */
vxc_status vxc_measure_drift(float *air, const vxc_source *views, vxc_pool *pool,
                             const vxc_run *run, vxc_report *report);

/* The stripes in the mean of the views, as an image. */
vxc_status vxc_measure_rings(float *stripes, const vxc_source *views,
                             const vxc_corrections *corrections, vxc_pool *pool, const vxc_run *run,
                             vxc_report *report);

/* The polynomial that makes the main material most even. Its terms have few digits, so that typing
 * them gives the same volume. */
vxc_status vxc_measure_hardening(double terms[VXC_MOST_TERMS], const vxc_coarse_survey *survey,
                                 const vxc_run *run, vxc_report *report);

/* Puts NaN into those stripes for each pixel that no constant can mend. */
vxc_status vxc_mark_broken(float *stripes, const vxc_source *views, vxc_pool *pool,
                           vxc_report *report);
