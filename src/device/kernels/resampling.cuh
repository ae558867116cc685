/* An affine map of an image, through a texture or by arithmetic. A thread takes a few pixels of one
 * column, so that several reads are in flight. */
#pragma once

#include "device/kernels/compat.h"

#define FIXED_HALF ((int64_t)1 << 31)

struct pixel_run {
    int x, y;
    int64_t u, v;
};

DEVICE pixel_run first_pixel(const vxc_resample_job &job) {
    int x = blockIdx.x * VXC_RESAMPLE_X + threadIdx.x;
    int y = (blockIdx.y * VXC_RESAMPLE_Y + threadIdx.y) * VXC_RESAMPLE_ROWS;
    const int64_t *m = job.matrix;
    if (x >= job.to[0] || y >= job.to[1])
        return {-1};
    int64_t rounding = job.linear ? 0 : FIXED_HALF;
    return {x, y, m[0] * x + m[1] * y + m[2] + rounding, m[3] * x + m[4] * y + m[5] + rounding};
}

/* The host keeps places below 2^15 here. The nearest pixel is asked for by its very middle. */
template <class T> DEVICE void resample_through_texture(const vxc_resample_arguments &a) {
    pixel_run at = first_pixel(a.job);
    if (at.x < 0)
        return;
    unsigned kept = a.job.linear ? ~0U : ~0U << 16;
    T values[VXC_RESAMPLE_ROWS];
#pragma unroll
    for (int k = 0; k < VXC_RESAMPLE_ROWS; k++) {
        float u = fmaf((float)(int)((unsigned)((at.u + k * a.job.matrix[1]) >> 16) & kept),
                       1.F / 65536, 0.5F);
        float v = fmaf((float)(int)((unsigned)((at.v + k * a.job.matrix[4]) >> 16) & kept),
                       1.F / 65536, 0.5F);
        values[k] = fetch<T>(a.texture, u * a.scale[0], v * a.scale[1]);
    }
    T *to = (T *)a.to + (size_t)at.y * a.job.to[0] + at.x;
#pragma unroll
    for (int k = 0; k < VXC_RESAMPLE_ROWS; k++)
        if (at.y + k < a.job.to[1])
            to[(size_t)k * a.job.to[0]] = values[k];
}

KERNEL(resample_grey, VXC_RESAMPLE_X *VXC_RESAMPLE_Y, vxc_resample_arguments) {
    resample_through_texture<float>(a);
}

KERNEL(resample_rgba, VXC_RESAMPLE_X *VXC_RESAMPLE_Y, vxc_resample_arguments) {
    resample_through_texture<float4>(a);
}

DEVICE float read_pixel(const vxc_resample_arguments &a, int x, int y, int colour) {
    return x < 0 || y < 0 ? 0 : a.from[((size_t)y * a.job.from[0] + x) * a.job.colours + colour];
}

DEVICE float blend(float from, float to, float fraction) {
    return fraction > 0 ? fmaf(fraction, to - from, from) : from;
}

KERNEL(resample_memory, VXC_RESAMPLE_X *VXC_RESAMPLE_Y, vxc_resample_arguments) {
    const vxc_resample_job &job = a.job;
    pixel_run at = first_pixel(job);
    for (int y = at.y; at.x >= 0 && y < min(at.y + VXC_RESAMPLE_ROWS, job.to[1]); y++) {
        int64_t u = at.u + (y - at.y) * job.matrix[1], v = at.v + (y - at.y) * job.matrix[4];
        int left = vxc_addressed((int)(u >> 32), job.from[0], job.address);
        int top = vxc_addressed((int)(v >> 32), job.from[1], job.address);
        int right = vxc_addressed((int)(u >> 32) + 1, job.from[0], job.address);
        int bottom = vxc_addressed((int)(v >> 32) + 1, job.from[1], job.address);
        float across = (float)(unsigned)u * 0x1p-32F, down = (float)(unsigned)v * 0x1p-32F;
        for (int colour = 0; colour < job.colours; colour++) {
            float value = read_pixel(a, left, top, colour);
            if (job.linear)
                value = blend(blend(value, read_pixel(a, right, top, colour), across),
                              blend(read_pixel(a, left, bottom, colour),
                                    read_pixel(a, right, bottom, colour), across),
                              down);
            a.to[((size_t)y * job.to[0] + at.x) * job.colours + colour] = value;
        }
    }
}
