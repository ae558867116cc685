/* Backprojection is bound by fetches, so each fetch serves as many voxels as symmetry allows. The
 * slice mirrored in the source's plane reads the same place in the mirrored view. A voxel's image
 * (see vxc_pairing) reads the same place in the view's partner. A texel holds up to all four. */
#pragma once

#include "device/kernels/sampling.cuh"

enum layer_kind { IN_MEMORY, IN_TEXTURES, IN_WINDOWS };

/* A thread's voxels: a column on side 0, its image on side 1, and of each the half above the
 * source's plane and the half below. */
template <layer_kind KIND, int HALVES, int SIDES> struct voxels {
    static constexpr int CHANNELS = HALVES * SIDES;
    static constexpr int LEVELS = VXC_THREAD_LEVELS(KIND != IN_MEMORY, SIDES);
    static constexpr int TIERS = VXC_TIERS(KIND != IN_MEMORY, CHANNELS); /* between its levels */

    float x[SIDES], y[SIDES], z;
    float sums[SIDES][HALVES][LEVELS];

    __device__ float height(int k) const {
        return z + k * TIERS;
    }

    __device__ void add(int side, int k, texel<CHANNELS> value, float weight, const float *scales) {
#pragma unroll
        for (int i = 0; i < CHANNELS; i++) {
            float &sum = sums[side ^ (i / HALVES)][i % HALVES][k];
            sum = fmaf(weight * scales[i / HALVES], value.at[i], sum);
        }
    }
};

template <int HALVES, int SIDES>
DEVICE void add_layer(voxels<IN_TEXTURES, HALVES, SIDES> &mine, const vxc_backproject_arguments &a,
                      int index) {
    const vxc_layer layer = a.layers.table[index];
#pragma unroll
    for (int side = 0; side < SIDES; side++) {
        float x = mine.x[side], y = mine.y[side], near = reciprocal(applied(layer.w, x, y));
        float column = fmaf(applied(layer.u, x, y), near, a.principal[0] + TEXEL_SHIFT);
        float lift = HALVES == 2 ? 0 : applied(layer.v, x, y) * near;
        float row = lift + (a.principal[1] + TEXEL_SHIFT), rise = layer.v[2] * near;
#pragma unroll
        for (int k = 0; k < mine.LEVELS; k++)
            mine.add(side, k,
                     sample_texture<HALVES * SIDES>(layer.texture, column,
                                                    fmaf(mine.height(k), rise, row)),
                     near * near, layer.scales);
    }
}

/* A mirrored layer is upright, so a level's upper row is mostly the next one's lower. */
template <int HALVES, int SIDES>
DEVICE void add_layer(voxels<IN_MEMORY, HALVES, SIDES> &mine, const vxc_backproject_arguments &a,
                      int index) {
    using column_type = layer_column<HALVES * SIDES>;
    const vxc_layer layer = a.layers.table[index];
    const float ones[] = {1, 1};
#pragma unroll
    for (int side = 0; side < SIDES; side++) {
        float x = mine.x[side], y = mine.y[side], near = reciprocal(applied(layer.w, x, y));
        float column = fmaf(applied(layer.u, x, y), near, a.principal[0]);
        float row = a.principal[1] + (HALVES == 2 ? 0 : applied(layer.v, x, y) * near);
        float rise = layer.v[2] * near, drift = layer.u[2] * near;
        const column_type upright(a.layers, index, column, near * near);
        texel<HALVES *SIDES> below = {}, above = {};
        int last = -2;
#pragma unroll
        for (int k = 0; k < mine.LEVELS; k++) {
            place at = locate(fmaf(mine.height(k), rise, row), a.layers.rows);
            if constexpr (HALVES == 2) {
                if (k && at.index == last + 1)
                    below = above;
                if (!k || (at.index != last && at.index != last + 1))
                    below = upright.row(at.index);
                above = upright.row(at.index + 1);
                last = at.index;
                mine.add(side, k, below, 1 - at.fraction, ones);
                mine.add(side, k, above, at.fraction, ones);
            } else {
                float moved = fmaf(mine.height(k), drift, column);
                mine.add(side, k, column_type(a.layers, index, moved, near * near).between(at), 1,
                         ones);
            }
        }
    }
}

/* For any geometry at all, which leaves no symmetry to use. */
template <layer_kind KIND>
DEVICE void add_any_layer(voxels<KIND, 1, 1> &mine, const vxc_backproject_arguments &a, int index) {
    constexpr float SHIFT = KIND == IN_TEXTURES ? TEXEL_SHIFT : 0;
    const vxc_layer layer = a.layers.table[index];
    const float scale = KIND == IN_TEXTURES ? layer.scales[0] : 1;
    float x = mine.x[0], y = mine.y[0], depth = applied(layer.w, x, y);
    float across = applied(layer.u, x, y), lift = applied(layer.v, x, y);
#pragma unroll
    for (int k = 0; k < mine.LEVELS; k++) {
        float z = mine.height(k);
        float near = reciprocal(fmaxf(fmaf(layer.w[2], z, depth), VXC_LEAST_DEPTH));
        float u = fmaf(fmaf(layer.u[2], z, across), near, a.principal[0] + SHIFT);
        float v = fmaf(fmaf(layer.v[2], z, lift), near, a.principal[1] + SHIFT);
        texel<1> value;
        if constexpr (KIND == IN_TEXTURES)
            value = sample_texture<1>(layer.texture, u, v);
        else
            value = layer_column<1>(a.layers, index, u, 1).between(locate(v, a.layers.rows));
        mine.add(0, k, value, near * near, &scale);
    }
}

/* Adds every group's window for the tile of voxel (x, y). See device/kernels/merging.cuh. */
template <int HALVES, int SIDES>
DEVICE void add_windows(voxels<IN_WINDOWS, HALVES, SIDES> &mine, const vxc_backproject_arguments &a,
                        int x, int y) {
    const vxc_windows &windows = a.windows;
    int groups = (a.count + windows.group - 1) / windows.group;
    int band = blockIdx.z * (mine.LEVELS * mine.TIERS) / VXC_WINDOW_LEVELS;
    int across = x / windows.tile, along = y / windows.tile;
    float middle_column = (across + 0.5F) * windows.size[0];
    float first_row = along * SIDES * windows.size[1] + 0.5F;
    for (int page = band * groups; page < (band + 1) * groups; page++) {
        const vxc_layer view = windows.table[page];
#pragma unroll
        for (int side = 0; side < SIDES; side++) {
            float tile_x = tile_middle(a, 0, x, side), tile_y = tile_middle(a, 1, y, side);
            float near = reciprocal(applied(view.w, mine.x[side], mine.y[side]));
            float zoom = applied(view.w, tile_x, tile_y) * near, rise = window_rows(view);
            float column = fmaf(applied(view.u, mine.x[side], mine.y[side]), zoom,
                                middle_column - applied(view.u, tile_x, tile_y));
            float row = first_row + side * windows.size[1] - window_start(a, view, band);
#pragma unroll
            for (int k = 0; k < mine.LEVELS; k++)
                mine.add(side, k,
                         sample_texture<HALVES * SIDES>(view.texture, column,
                                                        fmaf(mine.height(k), rise * zoom, row)),
                         near * near, view.scales);
        }
    }
}

/* Loads a thread's voxels, or stores them. Sums that start from the volume take their views in one
 * order, however the views are split into passes. */
template <bool STORE, layer_kind KIND, int HALVES, int SIDES>
DEVICE void move_sums(voxels<KIND, HALVES, SIDES> &mine, const vxc_backproject_arguments &a,
                      const size_t (&columns)[2], int level) {
    size_t slice = (size_t)a.size[0] * a.size[1];
#pragma unroll
    for (int k = 0; k < mine.LEVELS; k++, level += mine.TIERS)
#pragma unroll
        for (int half = 0; half < HALVES; half++) {
            int z = half ? a.down - level : a.up + level;
            if (level >= a.end_level || z < 0 || z >= a.size[2] || (half && z == a.up))
                continue;
#pragma unroll
            for (int side = 0; side < SIDES; side++) {
                float *voxel = a.volume + z * slice + columns[side];
                /* A column that is its own image keeps side 0's sum alone. */
                if (!STORE)
                    mine.sums[side][half][k] = *voxel;
                else if (!side || columns[0] != columns[1])
                    *voxel = mine.sums[side][half][k];
            }
        }
}

/* A thread's place in a block of one tier. */
DEVICE int square_x(int t) {
    return (t & 1) + (t >> 1 & 6) + (t >> 2 & 8);
}

DEVICE int square_y(int t) {
    return (t >> 1 & 1) + (t >> 3 & 2) + (t >> 4 & 12);
}

template <layer_kind KIND, int HALVES, int SIDES, bool ANY = false>
DEVICE void backproject(const vxc_backproject_arguments &a) {
    voxels<KIND, HALVES, SIDES> mine = {};
    constexpr int TIERS = decltype(mine)::TIERS, LEVELS = decltype(mine)::LEVELS;
    /* Four threads fetch together. They take a square of columns, or two tiers of two columns that
     * stand across the rays. 32 threads make a block that is nearly a square too. */
    int t = threadIdx.x, level = a.first_level + blockIdx.z * (LEVELS * TIERS);
    int x = (blockIdx.y * a.strip + blockIdx.x % a.strip) * VXC_COLUMNS;
    int y = blockIdx.x / a.strip * (VXC_COLUMNS / TIERS);
    if constexpr (TIERS == 2) {
        int pair = t & 1, other = t >> 3 & 1;
        x += (a.turned ? other : pair) + (t >> 1 & 2) + (t >> 2 & 4) + (t >> 4 & 8);
        y += (a.turned ? pair : other) + (t >> 4 & 6);
        level += t >> 1 & 1;
    } else {
        x += square_x(t);
        y += square_y(t);
    }
    if (x >= a.reach[0] || y >= a.reach[1] || level >= a.end_level)
        return;
    const size_t columns[] = {(size_t)y * a.size[0] + x,
                              (size_t)(a.flips[1] ? a.size[1] - 1 - y : y) * a.size[0] +
                                  (a.flips[0] ? a.size[0] - 1 - x : x)};
    bool masked = (unsigned)(x - a.spans[2 * y]) >= (unsigned)a.spans[2 * y + 1];
    if (columns[0] > columns[1] || (masked && a.first))
        return;
#pragma unroll
    for (int side = 0; side < SIDES; side++) {
        mine.x[side] = (a.origin[0] + x) * (side && a.flips[0] ? -1 : 1);
        mine.y[side] = (a.origin[1] + y) * (side && a.flips[1] ? -1 : 1);
    }
    mine.z = a.origin[2] + level;

    if (a.first)
        move_sums<false>(mine, a, columns, level);
    if (!masked) {
        if constexpr (KIND == IN_WINDOWS) {
            add_windows(mine, a, x, y);
        } else {
            int index = a.first % a.layers.ring;
#pragma unroll TIERS
            for (int i = 0; i < a.count; i++, index = index + 1 < a.layers.ring ? index + 1 : 0)
                if constexpr (ANY)
                    add_any_layer(mine, a, index);
                else
                    add_layer(mine, a, index);
        }
    }
    move_sums<true>(mine, a, columns, level);
}

#define BACKPROJECTOR(name, blocks, ...)                                                  \
    KERNEL_OF_BLOCKS(name, VXC_COLUMNS *VXC_COLUMNS, blocks, vxc_backproject_arguments) { \
        backproject<__VA_ARGS__>(a);                                                      \
    }

BACKPROJECTOR(backproject_memory, 4, IN_MEMORY, 1, 1)
BACKPROJECTOR(backproject_memory_mirror, 4, IN_MEMORY, 2, 1)
BACKPROJECTOR(backproject_memory_paired, 4, IN_MEMORY, 1, 2)
BACKPROJECTOR(backproject_memory_mirror_paired, 4, IN_MEMORY, 2, 2)
BACKPROJECTOR(backproject_memory_any, 4, IN_MEMORY, 1, 1, true)
BACKPROJECTOR(backproject_texture, 4, IN_TEXTURES, 1, 1)
BACKPROJECTOR(backproject_texture_mirror, 4, IN_TEXTURES, 2, 1)
BACKPROJECTOR(backproject_texture_paired, 4, IN_TEXTURES, 1, 2)
BACKPROJECTOR(backproject_texture_mirror_paired, 2, IN_TEXTURES, 2, 2)
BACKPROJECTOR(backproject_texture_any, 4, IN_TEXTURES, 1, 1, true)
BACKPROJECTOR(backproject_windows, 4, IN_WINDOWS, 1, 1)
BACKPROJECTOR(backproject_windows_mirror, 4, IN_WINDOWS, 2, 1)
BACKPROJECTOR(backproject_windows_paired, 3, IN_WINDOWS, 1, 2)
BACKPROJECTOR(backproject_windows_mirror_paired, 2, IN_WINDOWS, 2, 2)

/* Puts finished slices into the caller's volume on the device. */
KERNEL(deliver, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_deliver_arguments) {
    int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (index < a.count)
        a.to[index] = (float)(a.slope * a.from[index] + a.intercept);
}
