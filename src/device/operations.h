/* The array operations, as every back end is asked for them: on contiguous float32 arrays, with all
 * options turned into numbers. GPU kernels include this too. */
#pragma once

#include "device/pixel.h"
#include "geometry/gaussian.h"

/* An array of rank 1 to 3, perhaps followed by an axis of colours, which is not filtered. */
typedef struct vxc_blur_job {
    int rank;
    int64_t shape[3];
    int64_t colours; /* 1 if there is no such axis */
    vxc_gaussian filters[3];
    int clamp; /* beyond the ends there is the nearest value; else 0 */
} vxc_blur_job;

#define VXC_ADDRESS_NAMES "wrap|clamp|mirror|border"
typedef enum { VXC_WRAP, VXC_CLAMP_TO_EDGE, VXC_MIRROR, VXC_BORDER } vxc_address_mode;

/* Images are [row][column][colour], and places name pixel centres. */
typedef struct vxc_resample_job {
    /* Output pixel (x, y) reads (m0 x + m1 y + m2, m3 x + m4 y + m5). These are fixed-point numbers
     * with 32 bits of fraction, so every back end picks the same pixels; no place reaches 2^30. */
    int64_t matrix[6];
    int from[2], to[2]; /* widths and heights */
    int colours;
    int linear; /* else the nearest pixel, with halves rounded up */
    int address;
    int unused;
} vxc_resample_job;

/* The pixel that stands at any index along an axis, or -1 for the border's 0. Mirroring repeats the
 * edge pixel. */
VXC_PIXEL_FUNCTION int vxc_addressed(int index, int size, int mode) {
    if ((unsigned)index < (unsigned)size)
        return index;
    if (mode == VXC_BORDER)
        return -1;
    if (mode == VXC_CLAMP_TO_EDGE)
        return index < 0 ? 0 : size - 1;
    int period = mode == VXC_WRAP ? size : 2 * size;
    index %= period;
    index += index < 0 ? period : 0;
    return index < size ? index : period - 1 - index;
}

/* The array is [count][positions]. */
typedef struct vxc_batchnorm_job {
    int64_t count, positions;
    const float *gammas, *betas; /* for each position, or NULL for the scalar */
    float gamma, beta, epsilon;
    int unused;
} vxc_batchnorm_job;
