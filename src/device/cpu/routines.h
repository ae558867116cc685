/* The CPU's inner loops. Each instruction set has a table of them, and all give the same results
 * but for rounding. */
#pragma once

#include "device/cpu/fan.h"
#include "device/cpu/operations.h"
#include "device/fdk.h"

enum {
    VXC_LINE = 16,         /* floats in a cache line */
    VXC_BAND = 16,         /* rows filtered at a time: one cache line of each packed column */
    VXC_TILE = 32,         /* the most voxels along x and y that are backprojected together */
    VXC_TILE_Z = 256,      /* and along z */
    VXC_BUNDLE = 16,       /* columns of voxels whose images are worked out together */
    VXC_GROUP = 8,         /* views that a tile takes at a time */
    VXC_INT16_STEP = 4,    /* the most rows that a voxel may span in a view of int16 */
    VXC_INT16_SIDE = 8192, /* the most rows in one, for floats to place a voxel finely enough */
    VXC_MARGIN = 64,       /* zeros between packed columns, which vector loads run into */
    VXC_FIXED_BITS = 23    /* of fraction, in a position along a packed column */
};

#define VXC_FIXED_ONE (1 << VXC_FIXED_BITS)

/* A band's rows in one column, from the bottom up. */
typedef float vxc_column[VXC_BAND];

/* A point of the spectrum becomes `own` times itself, plus `other` times its mirror image with the
 * parts swapped. */
typedef struct vxc_gain {
    float own, other;
    int mirror; /* the place of the opposite frequency */
} vxc_gain;

/* The tables for filtering a band of rows, with a row in each lane of a vector.
 *
 * A library's FFT takes a row at a time, and spends most of it shuffling within vectors and putting
 * the spectrum in order. This needs neither, and leaves each column's rows side by side, as the
 * backprojector wants them. Even and odd columns are the two parts of half as many complex points.
 */
typedef struct vxc_ramp {
    int points;
    float (*turns)[2]; /* exp(-2 pi i k / points) */
    vxc_gain *gains;   /* in the order in which the transform leaves the frequencies */
    bool hilbert;      /* then the result is also multiplied by i */
} vxc_ramp;

/* Into how many parts a transform of this many points is split. */
static inline int vxc_radix(int points) {
    return points % 3 == 0 ? 3 : points % 5 == 0 ? 5 : points & 0x55555555 ? 4 : 2;
}

/* Free its two tables, also after a failure. */
vxc_status vxc_ramp_make(vxc_ramp *ramp, const vxc_design *design, bool hilbert,
                         vxc_report *report);

/* A filtered view, stored as the backprojector reads it: a column at a time, from the bottom up.
 * Columns -1, `columns` and `columns` + 1 are there too, and hold zeros. */
typedef struct vxc_packed {
    int columns, rows;      /* the latter filled up with zeros to whole bands */
    ptrdiff_t stride, size; /* cells from column to column, and from view to view */
    double center[2];       /* of the whole detector */
    int bottom;             /* the row of the whole detector that is stored first */
    bool upright;           /* a line along z stays in one column */
} vxc_packed;

/* A packed view, whose cells are floats or int16. */
typedef struct vxc_view {
    const void *cells; /* row 0 of column 0 */
    float unit;        /* what an int16 of 1 stands for; 0 for floats */
    vxc_projection projection;
    vxc_leg leg;
} vxc_view;

/* Neighbouring columns of voxels that are not masked. Places past `count` repeat the first. */
typedef struct vxc_bundle {
    double x[VXC_BUNDLE], y[VXC_BUNDLE];
    float rough[2][VXC_BUNDLE];    /* the same places */
    uint8_t places[2][VXC_BUNDLE]; /* and in the tile */
    float *sums[VXC_BUNDLE];
    int count;
} vxc_bundle;

/* A leg's shares of one column, which are 0 before `first` and from `end` on. */
typedef struct vxc_shares {
    _Alignas(64) float at[VXC_TILE_Z];
    int first, end;
    bool known;
} vxc_shares;

/* Shares change slowly across a slice, so they are worked out only for every `cell`th column of a
 * tile along x and y, when those are first needed. A cell is a power of two from VXC_LEAST_CELL up,
 * or 1. */
enum {
    VXC_LEAST_CELL = 4,
    VXC_MOST_NODES = (VXC_TILE / VXC_LEAST_CELL + 1) * (VXC_TILE / VXC_LEAST_CELL + 1)
};
typedef struct vxc_lattice {
    const vxc_redundancy *redundancy;
    const vxc_leg *leg;
    int cell;
    vxc_shares nodes[VXC_MOST_NODES];
} vxc_lattice;

/* Columns of voxels along z, each `depth` floats from the next, with x faster than y. */
typedef struct vxc_tile {
    const vxc_grid *grid;
    int first[3], size[3];
    int side;  /* columns from one y to the next */
    int depth; /* a multiple of 16 */
    float *sums;
    const vxc_bundle *bundles;
    int count;            /* of those */
    vxc_lattice *lattice; /* NULL unless the scan climbs */
} vxc_tile;

typedef struct vxc_routines {
    const char *name;

    /* Makes one view's weighted line integrals, and returns its number of bad readings. `scratch`
     * holds two stored rows of floats. */
    int64_t (*prepare)(const vxc_preparation *preparation, const void *pixels, vxc_weights weights,
                       float *scratch, float *image);

    /* These work in place on a padded band, which has VXC_TAPS spare columns before it. `scratch`
     * holds VXC_BAND measured rows, each VXC_BAND longer. */
    void (*pad)(const vxc_design *design, const float *image, vxc_range rows, float *scratch,
                vxc_column *band);
    void (*transform)(const vxc_ramp *ramp, vxc_column *band, bool inverse);
    void (*filter)(const vxc_ramp *ramp, vxc_column *band);
    void (*pack)(const vxc_design *design, const vxc_packed *layout, vxc_column *band,
                 vxc_range rows, float *view);

    /* Of VXC_GROUP views at most, all with the same leg, adds those that are floats. */
    void (*add_floats)(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                       int count);

    /* Moves a tile from the volume, [z][y][x], or back to it; with `adding`, on top of it. */
    void (*load)(const vxc_tile *tile, const float *volume);
    void (*store)(const vxc_tile *tile, float *volume, bool adding);

    const vxc_array_routines *arrays;

    /* Joseph's projector for one fan in some slices, and its adjoint; see device/cpu/fan.h. */
    void (*project_column)(const vxc_ray_volume *volume, const vxc_fan *fan, vxc_range slices,
                           float *sums);
    void (*spread_column)(const vxc_ray_volume *volume, const vxc_fan *fan, vxc_range slices,
                          const float *values);

    /* The same for a band. */
    void (*project_band)(const vxc_ray_volume *volume, vxc_ray_band *band, vxc_range slices);
    void (*spread_band)(const vxc_ray_volume *volume, vxc_ray_band *band, vxc_range slices);

    /* The rest are NULL where int16 gains nothing. The first returns the unit for a view, or 0 if
     * int16 would be too coarse for it. These two take its margins too. `dither` is added before
     * rounding, and is half a unit at most, so zeros stay zeros. */
    float (*find_unit)(const vxc_packed *layout, const float *cells);
    void (*narrow)(int16_t *to, const float *cells, ptrdiff_t count, float unit, float dither);

    /* As `add_floats`. Meanwhile it fetches what it will need of the `next` views after these. */
    void (*add_int16)(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                      int count, int next);
} vxc_routines;

#define VXC_DECLARE_ROUTINES(name, where, usable) extern const vxc_routines vxc_routines_##name;
VXC_INSTRUCTION_SETS(VXC_DECLARE_ROUTINES)

/* Settles `auto`, and fails if the processor lacks the instruction set. */
vxc_status vxc_routines_choose(const vxc_routines **routines, vxc_isa *isa, vxc_report *report);
