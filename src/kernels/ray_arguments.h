/* What the host gives the kernels that project and that take the adjoint. */
#pragma once

#include "backend/ray.h"

enum {
    VXC_RAY_THREADS = 256,

    /* To transpose an array, a block has this many threads across and along its runs. */
    VXC_TURN_WIDTH = 32,
    VXC_TURN_RUNS = 8,
    VXC_TURN_RUN = 8,

    /* A thread of `gather` has this many voxels across the rays and along z, and a block has this
     * many threads along z and along the rays. */
    VXC_GATHER_ACROSS = 4,
    VXC_GATHER_LEVELS = 8,
    VXC_UPRIGHT_LANES = 32,
    VXC_GATHER_PLANES = 4,
    VXC_UPRIGHT_ROWS = 8 /* of a thread that projects */
};

typedef struct vxc_turn_volume_arguments {
    vxc_ray_volume turned;
    float *volume;    /* [z][y][x] */
    const int *spans; /* first and count, for each y; or NULL */
} vxc_turn_volume_arguments;

typedef struct vxc_project_arguments {
    vxc_ray_volume volume;
    const vxc_rays *rays; /* of the first view */
    float *integrals;     /* likewise */
    int columns, rows, views;

    /* For `gather`: the views are [column][row] with `margin` zeros around each column, and each
     * pixel is multiplied by its ray's pace. */
    int margin;
    float *turned;
    int reach;     /* rows each way from the nearest, whose rays may touch a voxel */
    int lead;      /* only rays that lead along this axis count */
    float per_row; /* 1 / (rows + margin) */
    int unused;
} vxc_project_arguments;
