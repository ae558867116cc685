/* What the host gives the kernels of the array operations. */
#pragma once

#include "backend/convert.h"
#include "backend/operations.h"

enum { VXC_ARRAY_BLOCK = 256 };

/* Scales `count` real numbers; or with lengths, copies and scales as many of a half spectrum's
 * complex ones. */
typedef struct vxc_scale_arguments {
    const void *from;
    void *to;
    int64_t count;
    int64_t lengths[3]; /* of the real side, with ones in front */
    double factor;
    int64_t doubles;
} vxc_scale_arguments;

/* A thread of the blur takes a segment of one line, so that even few lines fill a GPU. */
enum { VXC_SEGMENT = 64, VXC_BLUR_BLOCK = 128 };

/* One pass filters the lines of [length][lines], and writes [lines][length]. */
typedef struct vxc_blur_arguments {
    const float *from;
    float *to;
    float *states; /* complex, [segment][forward 0 and 1, backward 0 and 1][line] */
    int64_t length, lines, segments;
    vxc_gaussian filter;
    float leap[2][2]; /* the poles to the power of a segment */
    int clamp;
} vxc_blur_arguments;

enum { VXC_RESAMPLE_X = 64, VXC_RESAMPLE_Y = 4, VXC_RESAMPLE_ROWS = 8 };

typedef struct vxc_resample_arguments {
    vxc_resample_job job;
    const float *from;
    float *to;
    uint64_t texture;
    float scale[2]; /* from pixels to the texture's coordinates */
} vxc_resample_arguments;

/* The values that a thread of the batch normalisation keeps in registers. */
enum { VXC_KEPT = 32 };

typedef struct vxc_batchnorm_arguments {
    vxc_batchnorm_job job;
    const float *from;
    float *to, *mean, *variance;
} vxc_batchnorm_arguments;
