/* The stages that work on one view at a time, as a source. */
#pragma once

#include "correct/stage.h"

/* The corrections are copied, and must have no first pass. `owned` may be NULL; it is destroyed
 * with the chain, or at once if that fails to open. Bad readings are counted in rows `counted`. */
vxc_status vxc_chain_open(vxc_source **chain, const vxc_source *views,
                          const vxc_flat_field *flat_field, const vxc_corrections *corrections,
                          vxc_range counted, vxc_source *owned, vxc_report *report);

/* The readings that it has mended, each counted once however many slabs read its row. */
int64_t vxc_chain_bad_pixels(const vxc_source *chain);
void vxc_chain_add_bad_pixels(vxc_source *chain, int64_t count);

/* The binned rows that it reads to give `rows`. */
vxc_range vxc_chain_reach(const vxc_corrections *corrections, vxc_range rows);

/* What each reading thread holds. A stored row has `row_bytes`. */
size_t vxc_chain_bytes(const vxc_corrections *corrections, size_t row_bytes, vxc_range rows);
