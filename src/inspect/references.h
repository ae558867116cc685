/* Finding the flats and the darks that do not belong with their fellows. */
#pragma once

#include "core/pool.h"
#include "data/source.h"

/* Gives a source of the images that do belong, and warns of the others. If there are none such, it
 * gives NULL. `name` is their option. Flats set `beam`, the open beam's reading, and darks are
 * held against it. */
vxc_status vxc_drop_strays(vxc_source **kept, const vxc_source *images, const char *name, bool dark,
                           double *beam, vxc_pool *pool, vxc_report *report);
