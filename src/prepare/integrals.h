/* Reading views as line integrals, for work that is done outside a back end. */
#pragma once

#include "backend/backend.h"
#include "base/source.h"

/* Fills `integrals` with `rows` of one view, after binning: views->columns / bin values a row. Bad
 * readings are mended as a back end mends them. Several threads may read at once. */
vxc_status vxc_read_integrals(float *integrals, const vxc_source *views, const vxc_levels *levels,
                              int bin, int view, vxc_range rows, vxc_report *report);
