/* The CPU's inner loops. Each instruction set has a table of them, and all give the same results
 * but for rounding. */
#pragma once

#include "backend/backend.h"
#include "cpu/array_routines.h"

enum {
    VXC_BAND = 16,      /* rows filtered at a time: one cache line of each packed column */
    VXC_TILE = 32,      /* the most voxels along x and y that are backprojected together */
    VXC_TILE_Z = 256,   /* and along z */
    VXC_MARGIN = 48,    /* zeros between packed columns, which vector loads run into */
    VXC_FIXED_BITS = 23 /* of fraction, in a position along a packed column */
};

#define VXC_FIXED_ONE (1 << VXC_FIXED_BITS)

/* A filtered view, stored as the backprojector reads it: a column at a time, from the bottom up.
 * Columns -1, `columns` and `columns` + 1 are there too, and hold zeros. */
typedef struct vxc_packed {
    int columns, rows;
    ptrdiff_t stride, size; /* floats from column to column, and from view to view */
    double center[2];       /* of the whole detector */
    int bottom;             /* the row of the whole detector that is stored first */
    bool upright;           /* a line along z stays in one column */
} vxc_packed;

/* Columns of voxels along z, each `depth` floats from the next, with x faster than y. */
typedef struct vxc_tile {
    const vxc_grid *grid;
    int first[3], size[3];
    int side;               /* columns from one y to the next */
    int depth;              /* a multiple of 16 */
    const vxc_range *spans; /* of the whole grid */
    float *sums;
} vxc_tile;

typedef struct vxc_routines {
    const char *name;

    /* Makes one view's weighted line integrals, and returns its number of bad readings. `scratch`
     * holds two stored rows of floats. */
    int64_t (*prepare)(const vxc_preparation *preparation, const void *pixels, vxc_weights weights,
                       float *scratch, float *image);

    /* Fills VXC_BAND / 2 complex rows. `scratch` holds two measured rows. */
    void (*pad)(const vxc_design *design, const float *image, vxc_range rows, float *scratch,
                float *padded);
    void (*filter)(const vxc_design *design, float *spectra);

    /* `scratch` holds VXC_BAND filtered rows and one more, each 2 * VXC_TAPS longer. */
    void (*pack)(const vxc_design *design, const vxc_packed *layout, const float *padded,
                 vxc_range rows, float *scratch, float *view);

    /* Adds `count` views, which lie one after another. */
    void (*backproject)(const vxc_tile *tile, const vxc_packed *layout, const float *views,
                        const vxc_projection *projections, int count);

    /* Moves a tile from the volume, [z][y][x], or back to it. */
    void (*load)(const vxc_tile *tile, const float *volume);
    void (*store)(const vxc_tile *tile, float *volume);

    const vxc_array_routines *arrays;
} vxc_routines;

extern const vxc_routines vxc_routines_portable, vxc_routines_avx2, vxc_routines_avx512;

/* Settles `auto`. Returns NULL if the processor lacks the instruction set. */
const vxc_routines *vxc_routines_for(vxc_isa *isa);
