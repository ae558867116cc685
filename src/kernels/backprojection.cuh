/* Backprojection is bound by fetches, so each fetch serves as many voxels as symmetry allows. The
 * slice mirrored in the source's plane reads the same place in the mirrored view. The voxel across
 * the axis reads the same place in the opposite view. A texel holds up to all four values. */
#pragma once

#include "kernels/filtering.cuh"

template <int CHANNELS> struct __attribute__((aligned(4 * CHANNELS))) texel { float at[CHANNELS]; };

template <int CHANNELS> DEVICE texel<CHANNELS> sample_texture(uint64_t texture, float x, float y) {
    if constexpr (CHANNELS == 4) {
        float4 value = fetch<float4>(texture, x, y);
        return {{value.x, value.y, value.z, value.w}};
    } else if constexpr (CHANNELS == 2) {
        float2 value = fetch<float2>(texture, x, y);
        return {{value.x, value.y}};
    } else {
        return {{fetch<float>(texture, x, y)}};
    }
}

/* A place along one axis of a layer. Those off the detector are moved onto the zeros around it. */
struct place {
    int index;
    float fraction;
};

DEVICE place locate(float position, int count) {
    position = fminf(fmaxf(position, -1), (float)count);
    float whole = floorf(position);
    return {(int)whole + 1, position - whole};
}

template <int CHANNELS>
DEVICE texel<CHANNELS> sample_memory(const char *layer, uint64_t pitch, place x, place y) {
    const texel<CHANNELS> *below = (const texel<CHANNELS> *)(layer + y.index * pitch) + x.index;
    const texel<CHANNELS> *above = (const texel<CHANNELS> *)((const char *)below + pitch);
    texel<CHANNELS> a = below[0], b = below[1], c = above[0], d = above[1];
#pragma unroll
    for (int i = 0; i < CHANNELS; i++) {
        float low = fmaf(x.fraction, b.at[i] - a.at[i], a.at[i]);
        float high = fmaf(x.fraction, d.at[i] - c.at[i], c.at[i]);
        a.at[i] = fmaf(y.fraction, high - low, low);
    }
    return a;
}

/* sums[side][half][level]: side 1 is across the axis, and half 1 below the source's plane. */
template <bool TEXTURE, int HALVES, int SIDES>
DEVICE void add_layer(const vxc_backproject_arguments &a, int layer, float x, float y, float z,
                      float (&sums)[SIDES][HALVES][VXC_LEVELS / SIDES]) {
    constexpr bool UPRIGHT = TEXTURE || HALVES == 2;
    constexpr float SHIFT = TEXTURE ? 1.5F : 0; /* past the zeros, to the middle of a texel */
    const vxc_slot slot = a.slots[layer * SIDES];
    const char *memory = a.layers.data + layer * a.layers.stride;
    float scales[SIDES];
#pragma unroll
    for (int view = 0; view < SIDES; view++)
        scales[view] = TEXTURE ? half_unscale(a.peaks[layer * SIDES + view]) : 1;
    float across = fmaf(slot.u[0], x, slot.u[1] * y), depth = fmaf(slot.w[0], x, slot.w[1] * y);
    float lift = HALVES == 2 ? 0 : fmaf(slot.v[0], x, slot.v[1] * y);
#pragma unroll
    for (int side = 0; side < SIDES; side++) {
        float sign = side ? -1 : 1, w = fmaf(sign, depth, slot.w[3]);
        float near = TEXTURE ? __fdividef(1, w) : 1 / w;
        float column = fmaf(fmaf(sign, across, slot.u[3]), near, a.principal[0] + SHIFT);
        float row = fmaf(fmaf(sign, lift, slot.v[3]), near, a.principal[1] + SHIFT);
        float rise = slot.v[2] * near, drift = UPRIGHT ? 0 : slot.u[2] * near;
#pragma unroll
        for (int k = 0; k < VXC_LEVELS / SIDES; k++) {
            float u = UPRIGHT ? column : fmaf(z + k, drift, column), v = fmaf(z + k, rise, row);
            texel<SIDES * HALVES> value;
            if constexpr (TEXTURE)
                value = sample_texture<SIDES * HALVES>(a.textures[layer], u, v);
            else
                value = sample_memory<SIDES * HALVES>(
                    memory, a.layers.pitch, locate(u, a.layers.columns), locate(v, a.layers.rows));
#pragma unroll
            for (int i = 0; i < SIDES * HALVES; i++) {
                float &sum = sums[side ^ (i / HALVES)][i % HALVES][k];
                sum = fmaf(near * near * scales[i / HALVES], value.at[i], sum);
            }
        }
    }
}

/* The same for any geometry at all, which leaves no symmetry to use. */
template <bool TEXTURE>
DEVICE void add_any_layer(const vxc_backproject_arguments &a, int layer, float x, float y, float z,
                          float (&sums)[VXC_LEVELS]) {
    constexpr float SHIFT = TEXTURE ? 1.5F : 0;
    const vxc_slot slot = a.slots[layer];
    float scale = TEXTURE ? half_unscale(a.peaks[layer]) : 1;
    float across = fmaf(slot.u[0], x, fmaf(slot.u[1], y, slot.u[3]));
    float lift = fmaf(slot.v[0], x, fmaf(slot.v[1], y, slot.v[3]));
    float depth = fmaf(slot.w[0], x, fmaf(slot.w[1], y, slot.w[3]));
#pragma unroll
    for (int k = 0; k < VXC_LEVELS; k++) {
        float near = 1 / fmaxf(fmaf(slot.w[2], z + k, depth), VXC_LEAST_DEPTH);
        float u = fmaf(fmaf(slot.u[2], z + k, across), near, a.principal[0] + SHIFT);
        float v = fmaf(fmaf(slot.v[2], z + k, lift), near, a.principal[1] + SHIFT);
        texel<1> value;
        if constexpr (TEXTURE)
            value = sample_texture<1>(a.textures[layer], u, v);
        else
            value = sample_memory<1>(a.layers.data + layer * a.layers.stride, a.layers.pitch,
                                     locate(u, a.layers.columns), locate(v, a.layers.rows));
        sums[k] = fmaf(near * near * scale, value.at[0], sums[k]);
    }
}

/* Loads a thread's voxels, or stores them. Sums that start from the volume take their views in one
 * order, however the views are split into rounds. */
template <bool STORE, int HALVES, int SIDES>
DEVICE void move_sums(const vxc_backproject_arguments &a, size_t column, int level,
                      float (&sums)[SIDES][HALVES][VXC_LEVELS / SIDES]) {
    size_t slice = (size_t)a.size[0] * a.size[1];
#pragma unroll
    for (int k = 0; k < VXC_LEVELS / SIDES; k++)
#pragma unroll
        for (int half = 0; half < HALVES; half++) {
            int z = half ? a.down - (level + k) : a.up + level + k;
            if (level + k >= a.end_level || z < 0 || z >= a.size[2] || (half && z == a.up))
                continue;
#pragma unroll
            for (int side = 0; side < SIDES; side++) {
                float *voxel = a.volume + z * slice + (side ? slice - 1 - column : column);
                if (STORE)
                    *voxel = sums[side][half][k];
                else
                    sums[side][half][k] = *voxel;
            }
        }
}

template <bool TEXTURE, int HALVES, int SIDES, bool ANY = false>
DEVICE void backproject(const vxc_backproject_arguments &a) {
    /* Four threads take a square of columns and 32 take 8 x 4, so that their fetches lie close. */
    int t = threadIdx.x, level = a.first_level + blockIdx.z * (VXC_LEVELS / SIDES);
    int x = blockIdx.x * VXC_COLUMNS + (t & 1) + (t >> 1 & 6) + (t >> 2 & 8);
    int y = blockIdx.y * VXC_COLUMNS + (t >> 1 & 1) + (t >> 3 & 2) + (t >> 4 & 12);
    size_t column = (size_t)y * a.size[0] + x;
    if (x >= a.size[0] || y >= a.size[1] ||
        (SIDES == 2 && 2 * column >= (size_t)a.size[0] * a.size[1]))
        return;

    float sums[SIDES][HALVES][VXC_LEVELS / SIDES] = {};
    if (a.count) {
        if ((unsigned)(x - a.spans[2 * y]) >= (unsigned)a.spans[2 * y + 1])
            return;
        move_sums<false>(a, column, level, sums);
    }
    for (int layer = 0; layer < a.count; layer++)
        if constexpr (ANY)
            add_any_layer<TEXTURE>(a, layer, a.origin[0] + x, a.origin[1] + y, a.origin[2] + level,
                                   sums[0][0]);
        else
            add_layer<TEXTURE>(a, layer, a.origin[0] + x, a.origin[1] + y, a.origin[2] + level,
                               sums);
    move_sums<true>(a, column, level, sums);
}

#define BACKPROJECTOR(name, ...)                                        \
    KERNEL(name, VXC_COLUMNS *VXC_COLUMNS, vxc_backproject_arguments) { \
        backproject<__VA_ARGS__>(a);                                    \
    }

BACKPROJECTOR(backproject_memory, false, 1, 1)
BACKPROJECTOR(backproject_memory_mirror, false, 2, 1)
BACKPROJECTOR(backproject_memory_paired, false, 1, 2)
BACKPROJECTOR(backproject_memory_mirror_paired, false, 2, 2)
BACKPROJECTOR(backproject_texture, true, 1, 1)
BACKPROJECTOR(backproject_texture_mirror, true, 2, 1)
BACKPROJECTOR(backproject_texture_paired, true, 1, 2)
BACKPROJECTOR(backproject_texture_mirror_paired, true, 2, 2)
BACKPROJECTOR(backproject_memory_any, false, 1, 1, true)
BACKPROJECTOR(backproject_texture_any, true, 1, 1, true)

/* Puts finished slices into the caller's volume on the device. */
KERNEL(deliver, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_deliver_arguments) {
    int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (index < a.count)
        a.to[index] = (float)(a.slope * a.from[index] + a.intercept);
}

/* The transpose. The grid's z is the slice here, and the view in `collect`. */
KERNEL(spread, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_spread_arguments) {
    const vxc_spread *s = &a.spread;
    int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x, y = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (y >= s->size[1] || (unsigned)(x - a.spans[2 * y]) >= (unsigned)a.spans[2 * y + 1])
        return;
    float value = a.slices[((size_t)blockIdx.z * s->size[1] + y) * s->size[0] + x];
    for (int view = 0; view < a.count; view++)
        vxc_spread_voxel(s, a.views + view, a.rows + view * vxc_spread_floats(s), x, y,
                         a.first_slice + blockIdx.z, value);
}

KERNEL(collect, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_spread_arguments) {
    const vxc_spread *s = &a.spread;
    int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x, y = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    size_t view = blockIdx.z;
    if (x < s->stored[0] && y < s->stored[1])
        vxc_collect_pixel(s, &a.views[view].weights, a.rows + view * vxc_spread_floats(s),
                          a.images + view * s->stored[0] * s->stored[1], y, x);
}
