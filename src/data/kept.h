/* Keeping a source's pixels in memory, once they have been read. */
#pragma once

#include "data/source.h"

/* The memory that it takes when all has been read. */
uint64_t vxc_kept_bytes(const vxc_source *source);

/* Replaces *source by one that owns it, and reads each of its rows only once. */
vxc_status vxc_source_keep(vxc_source **source, vxc_report *report);
