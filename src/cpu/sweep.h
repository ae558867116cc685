/* One round's trip through the volume, as tiles that threads can take in any order. */
#pragma once

#include "cpu/routines.h"

typedef struct vxc_sweep {
    const vxc_routines *routines;
    const vxc_design *design;
    const vxc_packed *layout;
    const vxc_view *views;
    int count; /* of those */
    float *volume;
    bool blank; /* it holds only zeros */
    bool words; /* some views may be stored in 16 bits */
    int side, tiles[3];
} vxc_sweep;

enum { VXC_TILE_FLOATS = VXC_TILE * VXC_TILE * (VXC_TILE_Z + VXC_LINE) };

/* Sets `side` and `tiles`, and returns the number of tiles. */
int64_t vxc_sweep_cut(vxc_sweep *sweep, int threads);

/* `scratch` holds VXC_TILE_FLOATS. */
void vxc_sweep_tile(const vxc_sweep *sweep, int64_t index, float *scratch);
