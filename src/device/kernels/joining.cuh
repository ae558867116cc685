/* From filtered rows to the joined views of sectors. The grid's z is the view within the batch. */
#pragma once

#include "device/kernels/packing.cuh"
#include "device/kernels/sampling.cuh"
#include "device/kernels/sector_arguments.h"
#include "device/stretching.h"

DEVICE float *image_row(const vxc_images &images, int view, int row) {
    return images.data + ((size_t)view * images.rows + row) * images.columns;
}

KERNEL_OF_BLOCKS(unpack, VXC_BLOCK_X *VXC_BLOCK_Y, 4, vxc_unpack_arguments) {
    int x = blockIdx.x * VXC_BLOCK_X * VXC_PACK_COLUMNS + threadIdx.x, view = blockIdx.z;
    int y = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (view >= a.rows.views || y >= a.to.rows)
        return;
    float values[VXC_PACK_COLUMNS] = {}, *row = image_row(a.to, view, y);
    read_upright(a.rows, false, view, a.rows.first + a.rows.count - 1 - y, x, values);
#pragma unroll
    for (int i = 0; i < VXC_PACK_COLUMNS; i++, x += VXC_BLOCK_X)
        if (x < a.to.columns)
            row[x] = values[i];
}

/* Moves each row sideways and scales it; see geometry/shortcuts/slant.h. */
KERNEL(straighten, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_join_arguments) {
    int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x, view = blockIdx.z;
    int y = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (view >= a.views || y >= a.from.rows || x >= a.upright.columns)
        return;
    const vxc_member &own = a.to.members[a.slots[view].index];
    const float *row = image_row(a.from, view, y);
    float up = (float)y - a.from.principal[1], scale = 1 - own.keystone * up;
    float step = scale / (float)a.fineness, values[3], blur = 0;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        float place = fmaf((float)(x + i - 1) - a.upright.principal[0], step,
                           fmaf(own.shear, up, a.from.principal[0]));
        float whole = floorf(place), across = place - whole;
        int at = (int)whole;
        float left = (unsigned)at < (unsigned)a.from.columns ? row[at] : 0;
        float right = (unsigned)(at + 1) < (unsigned)a.from.columns ? row[at + 1] : 0;
        values[i] = fmaf(across, right - left, left);
        float part = across * (float)a.fineness - floorf(across * (float)a.fineness);
        blur = i == 1 ? part * (1 - part) : blur;
    }
    image_row(a.upright, view, y)[x] =
        scale * scale * (values[1] + VXC_UNBLUR * blur * (2 * values[1] - values[0] - values[2]));
}

/* As vxc_stretching_of: the scale and the shift, for a column so far right of the principal point.
 */
DEVICE float2 stretching_of(const vxc_member &own, float right, float aspect) {
    float p = fmaf(-right, own.w[0], own.u[0]), q = fmaf(-right, own.w[1], own.u[1]);
    float along = fmaf(right, own.w[3], -own.u[3]) / fmaf(p, p, aspect * q * q);
    float x = along * p, y = along * aspect * q;
    float near = 1 / applied(own.w, x, y), rise = own.v[2] * near / own.mean_v[2];
    return make_float2(rise * applied(own.mean_w, x, y),
                       applied(own.v, x, y) * near - rise * applied(own.mean_v, x, y));
}

/* A column's value at a height, by cubic convolution. It has zeros beyond its ends. */
DEVICE float stretched(const float *column, int stride, int rows, float height) {
    float whole = floorf(height), f = height - whole, p[4];
    int first = (int)whole - 1;
#pragma unroll
    for (int i = 0; i < 4; i++)
        p[i] = (unsigned)(first + i) < (unsigned)rows ? __ldg(column + (first + i) * stride) : 0;
    float slope = p[2] - p[1], low = slope - (p[1] - p[0]), high = p[3] - p[2] - slope;
    float bow = f - f * f;
    return p[1] + f * slope - bow * (0.5F + VXC_SHARPNESS / 2 * bow) * (low + f * (high - low));
}

struct __attribute__((aligned(16))) piece {
    __half2 rows[VXC_PIECE_ROWS / 2];
};

/* Its column 0. */
DEVICE piece *joined_view(const vxc_joined &views, int layer) {
    return (piece *)views.data + (size_t)layer * (views.pieces + 1) * vxc_joined_pitch(&views) +
           VXC_SHADOW_COLUMNS;
}

/* A thread makes one piece. Its scale leaves room for the sum of a run. */
KERNEL(stretch, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_join_arguments) {
    int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x - VXC_SHADOW_COLUMNS, view = blockIdx.z;
    int y = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (view >= a.views || y > a.to.pieces || x >= a.to.columns + VXC_SHADOW_COLUMNS)
        return;
    const vxc_slot &slot = a.slots[view];
    piece *to = joined_view(a.to, slot.layer) + (size_t)y * vxc_joined_pitch(&a.to) + x;
    if (y == a.to.pieces || x < 0 || x >= a.to.columns) {
        *to = piece{};
        return;
    }
    const vxc_member own = a.to.members[slot.index];
    const float2 by = stretching_of(own, (float)x - a.to.principal[0], a.aspect);
    const float *column = image_row(a.upright, view, 0) + x;
    float scale = half_scale(a.peaks[view]) / VXC_LONGEST_RUN, values[VXC_PIECE_ROWS];
#pragma unroll
    for (int i = 0; i < VXC_PIECE_ROWS; i++) {
        float up = fmaf((float)(y * VXC_PIECE_ROWS + i) - a.to.principal[1], by.x, by.y);
        float height = fmaf(up, reciprocal(fmaf(own.keystone, up, 1)), a.upright.principal[1]);
        values[i] = scale * stretched(column, a.upright.columns, a.upright.rows, height);
    }
    piece result;
#pragma unroll
    for (int i = 0; i < VXC_PIECE_ROWS / 2; i++)
        result.rows[i] = __floats2half2_rn(values[2 * i], values[2 * i + 1]);
    *to = result;
    if (x == 0 && y == 0)
        a.to.scales[slot.index] = half_unscale(a.peaks[view]) * VXC_LONGEST_RUN;
}
