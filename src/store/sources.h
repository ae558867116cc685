/* What a live run's finished slices rest on. It stops before all its files are there, so it cannot
 * give the digest of them all that an identity has. Its record names those that it used instead. */
#pragma once

#include <jansson.h>

#include "core/files.h"

/* The identity's value that this stands in for, and the record's key for it. */
#define VXC_FILES "input files"
#define VXC_RESTS_ON "rests-on"

/* `views` says which of the inputs are the views; those that were not used have an empty path.
 * This gives NULL if memory is short. */
json_t *vxc_sources_describe(const vxc_inputs *inputs, vxc_range views);

/* Whether those files are among these, unchanged, and each view in its place. */
bool vxc_sources_hold(const json_t *described, const vxc_inputs *inputs, vxc_range views);
