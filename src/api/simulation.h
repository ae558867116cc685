/* What lies behind a vxc_simulation. */
#pragma once

#include <voxcone/simulate.h>

#include "api/resolve.h"
#include "base/pool.h"
#include "model/exposure.h"
#include "model/phantom.h"

struct vxc_simulation {
    vxc_options *options;
    vxc_inputs inputs;
    vxc_table listed; /* the angles, as they were given */
    vxc_geometry geometry;
    vxc_grid grid;
    vxc_phantom phantom;
    vxc_source *volume; /* in place of the phantom, or NULL */
    bool voxelised;     /* whether views come from voxels, on a back end */
    int backend;        /* an index of that option */
    int device;
    vxc_exposure exposure;
    int stored_rows, stored_columns; /* of the images before rotate and flip */
    vxc_pool *pool;
};
