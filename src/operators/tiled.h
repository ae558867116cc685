/* Joseph's projector for a problem that is too large for its device. The vectors stay on the host,
 * or in scratch files, and the CPU does the algebra. The projector is linear, so the device takes a
 * few slices at a time, the tile, and the result is that of one large device but for rounding. */
#pragma once

#include "core/shelf.h"
#include "device/backend.h"

typedef struct vxc_tiling {
    const vxc_backend *backend;
    int slices;       /* in a tile */
    int views;        /* that pass through a window at a time */
    double radius;    /* that the mask keeps to */
    vxc_shelf *shelf; /* which gives the vectors */
} vxc_tiling;

/* The bytes that a tile takes, beside the vectors. `filed` says that those are in files. */
uint64_t vxc_tile_host_bytes(const vxc_tiling *tiling, const vxc_projecting *job, bool filed);
uint64_t vxc_tile_device_bytes(const vxc_tiling *tiling, const vxc_projecting *job);

/* Between `load` and `store` it takes one `adjoint`, whose pixels have to last until then. */
vxc_status vxc_open_tiled(vxc_operator **op, const vxc_tiling *tiling, const vxc_projecting *job,
                          vxc_report *report);
