/* Finding what the detector reads with no sample, and with no beam. */
#pragma once

#include "backend/backend.h"
#include "base/source.h"

/* Makes levels from the mean of the flats, or without any from `white`, less the mean of the darks.
 * Either source may be NULL. After a failure the levels still have to be freed. */
vxc_status vxc_levels_make(vxc_levels *levels, const vxc_source *views, const vxc_source *flats,
                           const vxc_source *darks, double white, const vxc_run *run,
                           vxc_report *report);
void vxc_levels_free(vxc_levels *levels);

/* Warns if the first view is far brighter than the levels' open beam. */
vxc_status vxc_levels_check(const vxc_levels *levels, const vxc_design *design,
                            const vxc_source *views, vxc_report *report);

/* Measures the open beam in the air around the sample, and warns if there seems to be none. */
vxc_status vxc_measure_white(double *white, const vxc_source *views, vxc_pool *pool,
                             vxc_report *report);
