/* The CPU's inner loops. Each instruction set has a table of them, and all give the same results
 * but for rounding. */
#pragma once

#include "device/cpu/fan.h"
#include "device/cpu/operations.h"
#include "device/fdk.h"

enum {
    VXC_LINE = 16,         /* floats in a cache line */
    VXC_BAND = 16,         /* rows filtered at a time: one cache line of each packed column */
    VXC_TILE_Z = 256,      /* the most voxels along z that are backprojected together */
    VXC_BUNDLE = 32,       /* columns of voxels whose images are worked out together */
    VXC_GROUP = 8,         /* single views that a tile takes at a time */
    VXC_MARGIN = 64,       /* zeros between packed columns, which vector loads run into */
    VXC_INT16_STEP = 4,    /* the most rows that a voxel may span in a single view of words */
    VXC_INT16_SIDE = 8192, /* the most rows in one, for floats to place a voxel finely enough */
    VXC_FIXED_BITS = 23    /* of fraction, in a position along a packed column */
};

#define VXC_MOST_PACKED ((uint64_t)1 << 34) /* bytes in all the views of a subset */
#define VXC_FIXED_ONE (1 << VXC_FIXED_BITS)

/* A band's rows in one column, from the bottom up. */
typedef float vxc_column[VXC_BAND];

/* A point of the spectrum becomes `own` times itself, plus `other` times its mirror image with the
 * parts swapped. */
typedef struct vxc_gain {
    float own, other;
    int mirror; /* the place of the opposite frequency */
} vxc_gain;

/* The tables for transforming a band of rows, with a row in each lane of a vector. A complex point
 * is two columns.
 *
 * A library's FFT takes a row at a time, and spends most of it shuffling within vectors and putting
 * the spectrum in order. This needs neither, and leaves each column's rows side by side, as the
 * backprojector wants them. */
typedef struct vxc_twiddles {
    int points;        /* with no prime factor over 5 */
    float (*turns)[2]; /* exp(-2 pi i k / points) */
    int *places;       /* where the transform leaves each frequency */
} vxc_twiddles;

/* Free them, also after a failure. */
vxc_status vxc_twiddles_make(vxc_twiddles *twiddles, int points, vxc_report *report);
void vxc_twiddles_free(vxc_twiddles *twiddles);

/* A filter along the rows. Even and odd columns are the two parts of half as many complex points.
 */
typedef struct vxc_ramp {
    vxc_twiddles twiddles;
    vxc_gain *gains; /* in the order in which the transform leaves the frequencies */
    bool hilbert;    /* then the result is also multiplied by i */
} vxc_ramp;

/* Into how many parts a transform of this many points is split. */
static inline int vxc_radix(int points) {
    return points % 3 == 0 ? 3 : points % 5 == 0 ? 5 : points & 0x55555555 ? 4 : 2;
}

/* Free its twiddles and its gains, also after a failure. */
vxc_status vxc_ramp_make(vxc_ramp *ramp, const vxc_design *design, bool hilbert,
                         vxc_report *report);

/* An odd number of lines keeps neighbouring columns out of each other's cache sets. */
static inline ptrdiff_t vxc_stride_for(int cells) {
    return (ptrdiff_t)(VXC_DIVIDE_UP(cells, VXC_LINE) | 1) * VXC_LINE;
}

/* A filtered view, stored as the backprojector reads it: a column at a time, from the bottom up.
 * Columns -1, `columns` and `columns` + 1 are there too, and hold zeros. So do VXC_MARGIN cells
 * between the columns, unless the view has joined a sector. */
typedef struct vxc_packed {
    int columns, rows;      /* the latter filled up with zeros to whole bands */
    ptrdiff_t stride, size; /* cells from column to column, and from view to view */
    double center[2];       /* of the whole detector */
    int bottom;             /* the row of the whole detector that is stored first */
    int64_t filled;         /* cells that hold a pixel */
    bool upright;           /* a line along z stays in one column */
} vxc_packed;

/* A packed view's cells are floats, or 16-bit words. In a sector those come in pairs, of a column
 * and of the next. */
typedef struct vxc_view {
    const float *cells;       /* row 0 of column 0, packed */
    float unit;               /* what a word of 1 stands for; 0 for floats */
    const vxc_sector *sector; /* or NULL */
    vxc_projection projection;
    vxc_leg leg;
    int term;
} vxc_view;

/* A view on its way into a sector: from the packed `cells`, by way of `upright`, which has their
 * rows and the joined columns. Those two may be the same, if it has no slant. */
typedef struct vxc_joining {
    const vxc_packed *packed, *joined;
    const float *cells;
    float *upright;
    bool slanted, stretched;
    vxc_slant slant; /* in packed columns and rows */
    int fineness;    /* joined columns in a packed one */
    float blur;      /* the variance that is to be undone, in joined columns squared */
    float peak, sum; /* of the magnitudes in `upright`, so far */
} vxc_joining;

/* Neighbouring columns of voxels that are not masked. Places past `count` repeat the first. */
typedef struct vxc_bundle {
    double x[VXC_BUNDLE], y[VXC_BUNDLE];
    float places[2][VXC_BUNDLE]; /* in voxels, from the tile's anchor */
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
 * tile along x and y, when those are first needed. A cell is a power of two between these, or 1. */
enum { VXC_LEAST_CELL = 4, VXC_MOST_CELL = 32 };
typedef struct vxc_lattice {
    const vxc_redundancy *redundancy;
    const vxc_leg *leg;
    int cell;
    vxc_shares *nodes;
} vxc_lattice;

/* A column of voxels in a mesh. */
typedef struct vxc_meshed {
    double lowest, step;  /* its heights, in the joined rows */
    float across, along;  /* past its node */
    int ray, level;       /* of that */
    int16_t start, end;   /* its voxels that see those rows */
    int16_t bundle, lane; /* where the tile has it */
} vxc_meshed;

/* The nodes of a ray that a tile needs, and the columns that lie between it and the next. */
typedef struct vxc_mesh_ray_part {
    int low, high; /* levels */
    int origin;    /* the number that level 0 would have among all the nodes */
    int columns;
} vxc_mesh_ray_part;

/* A lane's room for a tile's part of a mesh. */
typedef struct vxc_mesh_room {
    vxc_meshed *columns;
    uint16_t *order;
    vxc_mesh_ray_part *rays;
    float *nodes; /* a ring of joined columns */
    int ring;     /* their number, a power of two */
} vxc_mesh_room;

/* Columns of voxels along z, each `depth` floats from the next, with x faster than y. */
typedef struct vxc_tile {
    const vxc_grid *grid;
    int first[3], size[3];
    int side;  /* columns from one y to the next */
    int depth; /* a multiple of 16 */
    float *sums;
    const vxc_bundle *bundles;
    int count;            /* of those */
    int along;            /* the axis that their lines follow; each line is further up the other */
    vxc_lattice *lattice; /* NULL unless the scan climbs */
    float *columns;  /* room for a joined column for each of a bundle, with zeros around them */
    ptrdiff_t pitch; /* from one of those to the next */
    vxc_mesh_room mesh;
} vxc_tile;

/* The voxel that places in a tile count from. It is the same for tiles of any side, and so are the
 * sums' bits. */
static inline int vxc_anchor(const vxc_tile *tile, int axis) {
    return tile->first[axis] & -VXC_TILE;
}

/* The place of a tile's near or far side. */
static inline float vxc_side_place(const vxc_tile *tile, int axis, bool far) {
    return (float)(tile->first[axis] - vxc_anchor(tile, axis) + (far ? tile->size[axis] : 0));
}

typedef struct vxc_point {
    vxc_column re, im;
} vxc_point;

/* What the Fourier method works with; see geometry/shortcuts/gridding.h. A band is VXC_BAND slices.
 */
enum { VXC_STRIPE = 8 }; /* lines of the grid, along y, that are filled together */
typedef struct vxc_fourier {
    const vxc_design *design;
    vxc_gridding_tables tables;
    vxc_twiddles along_rows, along[2];
    int stored; /* points of a spectrum */
    int lines;  /* of the grid, from x = -1 to two past its middle; the others mirror those */

    vxc_point *spectra; /* [band][view][stored] */
    vxc_point *halfway; /* of one band, transformed along y alone: [y / 2][line][y % 2] */
} vxc_fourier;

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
    void (*transform)(const vxc_twiddles *twiddles, vxc_column *band, bool inverse);
    void (*filter)(const vxc_ramp *ramp, vxc_column *band);
    void (*pack)(const vxc_design *design, const vxc_packed *layout, vxc_column *band,
                 vxc_range rows, float *view);

    /* Adds VXC_GROUP views at most, all with the same leg. */
    void (*add_views)(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                      int count);

    /* Moves a tile from the volume, [z][y][x], or back to it; with `adding`, on top of it. */
    void (*load)(const vxc_tile *tile, const float *volume);
    void (*store)(const vxc_tile *tile, float *volume, bool adding);

    const vxc_array_routines *arrays;

    /* Joseph's projector for one upright fan in some slices, and its adjoint; see device/cpu/fan.h.
     */
    void (*project_column)(const vxc_ray_volume *volume, const vxc_fan *fan, vxc_range slices,
                           float *sums);
    void (*spread_column)(const vxc_ray_volume *volume, const vxc_fan *fan, vxc_range slices,
                          const float *values);

    /* The same for a skewed fan, given each row's t. */
    void (*project_skewed)(const vxc_ray_volume *volume, const vxc_fan *fan, vxc_range slices,
                           const float *places, float *sums);
    void (*spread_skewed)(const vxc_ray_volume *volume, const vxc_fan *fan, vxc_range slices,
                          const float *places, const float *values);

    /* These two are NULL where words gain nothing. The first moves a single view to `to` as words,
     * with its margins, unless they would be too coarse. The second is as `add_views` for such
     * views, and meanwhile fetches what it will need of the `next` views after these. */
    bool (*narrow)(vxc_view *view, const vxc_packed *layout, float *to);
    void (*add_int16)(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                      int count, int next);

    /* The first stands a band upright and sharpens it, from that packed row on. After the last
     * band, the second moves the view to `to`, in its sector's heights, and in words if those are
     * fine enough. `scratch` holds a column. */
    void (*straighten)(vxc_joining *joining, int row);
    void (*join_sector)(vxc_view *view, const vxc_joining *joining, float *to, float *scratch);

    /* As `add_views`, for VXC_SECTOR_GROUP views at most, of one sector and one kind of cell. The
     * second is for a sector with a mesh. */
    void (*add_sector)(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                       int count);
    void (*add_mesh)(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                     int count);

    /* The Fourier method. The first stores a packed view's spectra. The second fills a stripe of a
     * band's `halfway`, and the third makes two rows of each of its slices from that. */
    void (*take_spectra)(const vxc_fourier *fourier, const vxc_packed *layout, const vxc_view *view,
                         vxc_point *scratch);
    void (*grid_stripe)(const vxc_fourier *fourier, int band, int stripe, vxc_point *scratch);
    void (*finish_rows)(const vxc_fourier *fourier, int band, int pair, vxc_point *scratch,
                        float *volume);
} vxc_routines;

#define VXC_DECLARE_ROUTINES(name, where, usable) extern const vxc_routines vxc_routines_##name;
VXC_INSTRUCTION_SETS(VXC_DECLARE_ROUTINES)

/* Settles `auto`, and fails if the processor lacks the instruction set. */
vxc_status vxc_routines_choose(const vxc_routines **routines, vxc_isa *isa, vxc_report *report);
