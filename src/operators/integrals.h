/* Reading views as line integrals, for work that is done outside a back end. */
#pragma once

#include "data/source.h"
#include "device/backend.h"

/* Fills `integrals` with `rows` of one view, after binning: views->columns / bin values a row. Bad
 * readings are mended as a back end mends them. Several threads may read at once. */
vxc_status vxc_read_integrals(float *integrals, const vxc_source *views,
                              const vxc_flat_field *flat_field, int bin, int view, vxc_range rows,
                              vxc_report *report);

/* The same, which adds the number of bad readings to `bad`. */
vxc_status vxc_read_and_count(float *integrals, int64_t *bad, const vxc_source *views,
                              const vxc_flat_field *flat_field, int bin, int view, vxc_range rows,
                              vxc_report *report);

/* The same for one binned row of stored pixels, counted from the preparation's first. `spare` holds
 * two stored rows as floats. Returns the number of bad readings. */
int64_t vxc_integrate_row(float *integrals, const vxc_preparation *p, const void *pixels, int row,
                          float *spare);
