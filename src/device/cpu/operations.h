/* The array operations on the CPU, with all of a pool's threads. */
#pragma once

#include "device/backend.h"
#include "device/operations.h"

enum {
    VXC_BLUR_LANES = 16,             /* a tile's width is a multiple of this */
    VXC_SEAM = 2 * VXC_SHORT_RADIUS, /* the floats that tie a segment to its neighbours */
    VXC_RESAMPLE_RUN = 128,          /* the most pixels that are resampled together */
    VXC_NORM_WIDTH = 1024            /* and the most positions that are normalised together */
};

/* The middle axis of [outer][length][inner], cut into segments of `span` samples. */
typedef struct vxc_cut {
    int64_t length, inner, segments;
    int span;
} vxc_cut;

/* One axis of a blur. Segments are filtered side by side in a tile, one in each lane, and need
 * nothing from each other but their seams: the forward states before them and the backward states
 * after them, or for a short filter the samples there. */
typedef struct vxc_blur_axis {
    const vxc_gaussian *filter;
    bool clamp;
    vxc_cut cut;
    bool transposed; /* a tile holds VXC_BLUR_LANES segments for every inner index, not just one */
    int stride;      /* floats from one sample to the next in a tile */
    const float *from;
    float *to;
    float *seams;        /* [outer][segments][VXC_SEAM][inner], if there are several segments */
    const float *powers; /* of both poles, [span][4] */
} vxc_blur_axis;

/* Segments count through all outer indices, and columns are inner indices. */
typedef struct vxc_blur_tile {
    int64_t first_segment, first_column;
    int segments, columns;
    float *samples, *seams; /* `span` and VXC_SEAM rows of the axis's stride */
    float *spare;           /* span + VXC_SEAM rows of VXC_BLUR_LANES */
} vxc_blur_tile;

/* Some columns of some rows of an array. */
typedef struct vxc_strip {
    const float *from;
    int64_t rows, stride;
    int width;
} vxc_strip;

/* Normalises column i as (x - centre[i]) * scale[i] + shift[i]. */
typedef struct vxc_scaling {
    float centre[VXC_NORM_WIDTH], scale[VXC_NORM_WIDTH], shift[VXC_NORM_WIDTH];
} vxc_scaling;

/* The inner loops, which each instruction set compiles for itself. */
typedef struct vxc_array_routines {
    /* Stores as each segment's seam the states that it would hand on, had it started from 0. */
    void (*summarise)(const vxc_blur_axis *axis, const vxc_blur_tile *tile);
    void (*blur)(const vxc_blur_axis *axis, const vxc_blur_tile *tile);

    void (*resample)(const vxc_resample_job *job, const float *from, float *to, int row,
                     vxc_range columns);

    /* Adds each column's differences from its origin, and their squares. */
    void (*add_moments)(const vxc_strip *strip, const float *origin, double *sums, double *squares);
    void (*normalise)(const vxc_strip *strip, const vxc_scaling *scaling, float *to);
} vxc_array_routines;

/* The routines are those of `isa`. */
typedef struct vxc_cpu {
    vxc_pool *pool;
    vxc_isa isa;
    const vxc_array_routines *routines;
} vxc_cpu;

/* `to` may be `from`. The work buffer is aligned to 64 bytes. */
size_t vxc_cpu_blur_workspace(const vxc_cpu *cpu, const vxc_blur_job *job);
void vxc_cpu_blur(const vxc_cpu *cpu, const vxc_blur_job *job, const float *from, float *to,
                  void *workspace);

/* `to` lies apart from `from`. */
void vxc_cpu_resample(const vxc_cpu *cpu, const vxc_resample_job *job, const float *from,
                      float *to);

/* `to` may be `from`; `mean` and `variance` may be NULL. With no variance and no epsilon, the
 * result is beta. */
void vxc_cpu_batchnorm(const vxc_cpu *cpu, const vxc_batchnorm_job *job, const float *from,
                       float *to, float *mean, float *variance);
