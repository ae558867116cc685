/* Fills the windows of geometry/shortcuts/merging.h.
 *
 * A group's stand-in is the mean of its first and last view. A window is the plane through a tile's
 * middle that faces the stand-in. Its samples are as far apart as a layer's texels are at the axis,
 * and its rows twice as close. A thread takes one column of a window; the grid's z is the page. */
#pragma once

#include "device/kernels/sampling.cuh"

enum { MERGE_ROWS = 8, MERGE_MARGIN = 2 /* in columns */ };

template <int CHANNELS> struct __attribute__((aligned(2 * CHANNELS))) half_texel {
    __half at[CHANNELS];
};

/* Whether any voxel of the tile that starts at (x, y) is unmasked. The row nearest the axis has the
 * widest span. */
DEVICE bool is_wanted(const vxc_backproject_arguments &a, int x, int y) {
    int last = min(y + a.windows.tile, a.size[1]) - 1;
    const int *span = a.spans + 2 * min(max((int)floorf(0.5F - a.origin[1]), y), last);
    return span[1] && span[0] < x + a.windows.tile && span[0] + span[1] > x;
}

/* Its scales suit the mean of the group's half floats. */
template <int SIDES> DEVICE vxc_layer stand_in(const vxc_layers &layers, int first, int count) {
    vxc_layer view = layers.table[first % layers.ring];
    const vxc_layer last = layers.table[(first + count - 1) % layers.ring];
    for (int i = 0; i < 4; i++) {
        view.u[i] = 0.5F * (view.u[i] + last.u[i]);
        view.w[i] = 0.5F * (view.w[i] + last.w[i]);
    }
    for (int i = 1, index = first % layers.ring; i < count; i++) {
        index = index + 1 < layers.ring ? index + 1 : 0;
        for (int side = 0; side < SIDES; side++)
            view.scales[side] = fmaxf(view.scales[side], layers.table[index].scales[side]);
    }
    for (int side = 0; side < SIDES; side++)
        view.scales[side] *= count;
    return view;
}

/* The least and the greatest of the columns, and of the heights, that a tile's band falls on. The
 * former count from the window's middle. */
struct shadow {
    float columns[2], heights[2];
};

DEVICE shadow shadow_of(const vxc_layer &view, float x, float y, float z, int tile) {
    shadow cast = {{0, 0}, {z, z}};
    float half = 0.5F * (tile - 1), tall = 0.5F * (VXC_WINDOW_LEVELS - 1);
#pragma unroll
    for (int corner = 0; corner < 4; corner++) {
        float cx = x + (corner & 1 ? half : -half), cy = y + (corner & 2 ? half : -half);
        float zoom = applied(view.w, x, y) * reciprocal(applied(view.w, cx, cy));
        float column = applied(view.u, cx, cy) * zoom - applied(view.u, x, y);
        cast = {
            {fminf(cast.columns[0], column), fmaxf(cast.columns[1], column)},
            {fminf(cast.heights[0], (z - tall) * zoom), fmaxf(cast.heights[1], (z + tall) * zoom)}};
    }
    return cast;
}

template <int HALVES, int SIDES> DEVICE void merge(const vxc_merge_arguments &a) {
    constexpr int CHANNELS = HALVES * SIDES;
    const vxc_backproject_arguments &pass = a.pass;
    const vxc_windows &windows = pass.windows;
    int page = blockIdx.z, groups = (pass.count + windows.group - 1) / windows.group;
    int texel_x = blockIdx.x * VXC_MERGE_THREADS + threadIdx.x, across = texel_x / windows.size[0];
    if (!groups || texel_x >= a.size[0])
        return;
    int first = page % groups * windows.group, count = min(windows.group, pass.count - first);
    first += pass.first;
    vxc_layer view = stand_in<SIDES>(pass.layers, first, count);
    if (texel_x == 0 && blockIdx.y == 0) {
        view.texture = windows.table[page].texture;
        windows.table[page] = view;
    }
    int left = across * windows.tile, front = blockIdx.y / SIDES * windows.tile;
    if (!is_wanted(pass, left, front))
        return;

    int side = blockIdx.y % SIDES;
    float x = tile_middle(pass, 0, left, side), y = tile_middle(pass, 1, front, side);
    float z = band_middle(pass, page / groups), depth = applied(view.w, x, y);
    float column = texel_x % windows.size[0] + 0.5F - 0.5F * windows.size[0];
    const shadow cast = shadow_of(view, x, y, z, windows.tile);
    if (column < cast.columns[0] - MERGE_MARGIN || column > cast.columns[1] + MERGE_MARGIN)
        return;
    float rows = window_rows(view), step = reciprocal(rows);
    float lowest = window_start(pass, view, page / groups);
    int bottom = max((int)floorf(fmaf(cast.heights[0], rows, -lowest) - 0.01F), 0);
    int top = min((int)ceilf(fmaf(cast.heights[1], rows, -lowest) + 0.01F), windows.size[1] - 1);
    float along = column / fmaf(view.u[0], view.u[0], view.u[1] * view.u[1] * a.aspect);
    x = fmaf(along, view.u[0], x);
    y = fmaf(along, view.u[1] * a.aspect, y);

    char *start = a.pages + page * a.stride + (size_t)blockIdx.y * windows.size[1] * a.pitch;
    float shares[SIDES];
    for (int i = 0; i < SIDES; i++)
        shares[i] = depth * depth / view.scales[i];
    /* Interpolating between rows that lie a fraction f off the detector's adds a variance of
     * f (1 - f) rows squared. Each row takes that back with its two neighbours, so the sums start
     * with the last two of the rows before. */
    float sums[2 + MERGE_ROWS][CHANNELS] = {};
    for (int row = bottom - 1; row <= top + 1; row += MERGE_ROWS) {
        float height = (lowest + row) * step;
#pragma unroll
        for (int k = 0; k < 2 + MERGE_ROWS; k++)
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                sums[k][c] = k < 2 ? sums[MERGE_ROWS + k][c] : 0;
        for (int i = 0, index = first % pass.layers.ring; i < count; i++) {
            const vxc_layer layer = pass.layers.table[index];
            float near = reciprocal(applied(layer.w, x, y)), rise = layer.v[2] * near;
            float u = fmaf(applied(layer.u, x, y), near, pass.principal[0] + TEXEL_SHIFT);
            float v = fmaf(height, rise, pass.principal[1] + TEXEL_SHIFT);
#pragma unroll
            for (int k = 0; k < MERGE_ROWS; k++) {
                texel<CHANNELS> value =
                    sample_texture<CHANNELS>(layer.texture, u, fmaf(k, step * rise, v));
#pragma unroll
                for (int c = 0; c < CHANNELS; c++)
                    sums[2 + k][c] =
                        fmaf(near * near * (layer.scales[c / HALVES] * shares[c / HALVES]),
                             value.at[c], sums[2 + k][c]);
            }
            index = index + 1 < pass.layers.ring ? index + 1 : 0;
        }
#pragma unroll
        for (int k = 0; k < MERGE_ROWS; k++) {
            int done = row + k - 1;
            float place = (lowest + done) * reciprocal(depth), f = place - floorf(place);
            half_texel<CHANNELS> value;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                float bend = sums[k][c] - 2 * sums[k + 1][c] + sums[k + 2][c];
                value.at[c] = __float2half_rn(fmaf(0.5F * f * (f - 1), bend, sums[k + 1][c]));
            }
            if (done >= bottom && done <= top)
                ((half_texel<CHANNELS> *)(start + done * a.pitch))[texel_x] = value;
        }
    }
}

#define MERGER(name, ...)                                               \
    KERNEL_OF_BLOCKS(name, VXC_MERGE_THREADS, 4, vxc_merge_arguments) { \
        merge<__VA_ARGS__>(a);                                          \
    }

MERGER(merge_windows, 1, 1)
MERGER(merge_windows_mirror, 2, 1)
MERGER(merge_windows_paired, 1, 2)
MERGER(merge_windows_mirror_paired, 2, 2)
