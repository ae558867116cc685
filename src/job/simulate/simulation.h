/* What lies behind a vxc_simulation. */
#pragma once

#include <voxcone/simulate.h>

#include "core/pool.h"
#include "geometry/phantoms/exposure.h"
#include "geometry/phantoms/phantom.h"
#include "job/resolve/resolve.h"

struct vxc_simulation {
    vxc_options *options;
    vxc_inputs inputs;
    vxc_table listed; /* the angles, as they were given */
    vxc_trajectory geometry;
    vxc_grid grid;
    vxc_phantom phantom;
    vxc_source *volume;                /* in place of the phantom, or NULL */
    bool voxelised;                    /* whether views come from voxels, on a back end */
    const struct vxc_backend *backend; /* NULL for `auto` */
    int device;
    vxc_exposure exposure;
    int stored_rows, stored_columns; /* of the images before rotate and flip */
    vxc_pool *pool;
};
