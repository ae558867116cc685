/* Finding what the detector reads with no sample, and with no beam. */
#pragma once

#include "data/source.h"
#include "device/backend.h"

/* Makes a flat field from the mean of the flats, or without any from `white`, less the mean of the
 * darks. Either source may be NULL. After a failure it still has to be freed. */
vxc_status vxc_flat_field_make(vxc_flat_field *field, const vxc_source *views,
                               const vxc_source *flats, const vxc_source *darks, double white,
                               const vxc_run *run, vxc_report *report);
void vxc_flat_field_free(vxc_flat_field *field);

/* Measures the open beam in the air around the sample. It warns if that is needed and missing. */
vxc_status vxc_measure_white(double *white, const vxc_source *views, bool needs_air, vxc_pool *pool,
                             vxc_report *report);
