/* What the host gives the kernels that sum sectors of views; see geometry/shortcuts/sectors.h. */
#pragma once

#include "device/kernels/arguments.h"

enum {
    VXC_PIECE_ROWS = 8, /* of one column, which lie together as half floats */

    /* A block has a square of voxel columns and at most so many levels, and sums so many rows. */
    VXC_SECTOR_SIDE = 16,
    VXC_SECTOR_LEVELS = 64,
    VXC_SECTOR_ROWS = 96,
    VXC_SECTOR_THREADS = 512,
    VXC_LONGEST_RUN = 64, /* views of a sector that are summed together */

    /* Its shared memory holds a few stages, each with the shadows in a few views, and notes on
     * those of many more. A run starts with a stage. */
    VXC_STAGE_VIEWS = 4,
    VXC_SHADOW_COLUMNS = 68,
    VXC_HELD_STAGES = 4,
    VXC_NOTED_STAGES = 104,
    VXC_SECTOR_SHARED_BYTES = 227 << 10 /* all that a block can have */
};

/* A view in its sector. Matrices are for places in voxels, and give joined columns and rows from
 * the principal point. */
typedef struct __attribute__((aligned(16))) vxc_member {
    float u[4], v[4], w[4];     /* its own, stood upright */
    float mean_v[4], mean_w[4]; /* the sector's */
    float shear, keystone;      /* as in vxc_slant */
    int16_t before, left;       /* views of its run that come before it; and the rest, with it */
    int stage;
} vxc_member;

/* The ring of joined views. Each is [piece][column], from the bottom up. One more row of pieces is
 * zeros, and so are VXC_SHADOW_COLUMNS more columns on each side. */
typedef struct vxc_joined {
    char *data;
    const vxc_member *members; /* for each slot of the schedule, like the next */
    float *scales;             /* that restore a view's half floats */
    int ring, columns, pieces;
    float principal[2]; /* in its columns and rows */
    int unused;
} vxc_joined;

VXC_PIXEL_FUNCTION int vxc_joined_pitch(const vxc_joined *views) {
    return views->columns + 2 * VXC_SHADOW_COLUMNS;
}

/* The views of a batch as floats, [view][row][column], from the bottom up. */
typedef struct vxc_images {
    float *data;
    int columns, rows;
    float principal[2];
} vxc_images;

typedef struct vxc_unpack_arguments {
    vxc_rows rows;
    vxc_images to;
} vxc_unpack_arguments;

typedef struct vxc_join_arguments {
    vxc_images from, upright; /* the same, unless views slant */
    vxc_joined to;
    const vxc_slot *slots;
    const unsigned *peaks;
    int views;
    int fineness; /* upright columns in one of `from` */
    float aspect; /* the square of a voxel's width over its depth */
    int unused;
} vxc_join_arguments;

typedef struct vxc_sector_arguments {
    vxc_joined views;
    const int *stages; /* the first slot of each */
    const int *spans;
    float *volume;
    int size[3];
    float origin[3];  /* of voxel 0, in voxels */
    int first, count; /* of slots, in whole runs. With `first` 0, the volume starts from zeros */
    int first_block, end_block;
    int levels;     /* of a block */
    float nearness; /* the greatest square of 1 / depth */
} vxc_sector_arguments;
