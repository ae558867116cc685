/* Reading a layer between its texels. */
#pragma once

#include "device/kernels/compat.h"

#define TEXEL_SHIFT 1.5F /* past the zeros, to the middle of a texel */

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
DEVICE texel<CHANNELS> blend(texel<CHANNELS> a, float a_share, texel<CHANNELS> b, float b_share) {
#pragma unroll
    for (int i = 0; i < CHANNELS; i++)
        a.at[i] = fmaf(b.at[i], b_share, a.at[i] * a_share);
    return a;
}

/* One place in every row of a layer of floats, with a weight. */
template <int CHANNELS> struct layer_column {
    const char *start;
    unsigned pitch;
    float left, right;

    __device__ layer_column(const vxc_layers &layers, int layer, float column, float weight) {
        place x = locate(column, layers.columns);
        start = layers.data + layer * layers.stride + x.index * sizeof(texel<CHANNELS>);
        pitch = (unsigned)layers.pitch;
        right = weight * x.fraction;
        left = weight - right;
    }

    __device__ texel<CHANNELS> row(unsigned index) const {
        const texel<CHANNELS> *at = (const texel<CHANNELS> *)(start + (size_t)index * pitch);
        return blend(at[0], left, at[1], right);
    }

    __device__ texel<CHANNELS> between(place y) const {
        return blend(row(y.index), 1 - y.fraction, row(y.index + 1), y.fraction);
    }
};

/* A row of a layer's matrix, for the point (x, y, 0). */
DEVICE float applied(const float (&row)[4], float x, float y) {
    return fmaf(row[0], x, fmaf(row[1], y, row[3]));
}

/* The middle of the tile that holds this index of a voxel, in voxels from the axis. */
DEVICE float tile_middle(const vxc_backproject_arguments &a, int axis, int index, int side) {
    float middle = a.origin[axis] + (index & -a.windows.tile) + 0.5F * (a.windows.tile - 1);
    return side && a.flips[axis] ? -middle : middle;
}

/* The height of the middle of a pass's band. */
DEVICE float band_middle(const vxc_backproject_arguments &a, int band) {
    return a.origin[2] + (a.first_level + band * VXC_WINDOW_LEVELS) +
           0.5F * (VXC_WINDOW_LEVELS - 1);
}

/* A window has this many rows to a level, and row 0 is so many rows above the source's plane. That
 * is a whole number, so that its rows fall on the detector's wherever there is no magnification. */
DEVICE float window_rows(const vxc_layer &view) {
    return 2 * view.v[2];
}

DEVICE float window_start(const vxc_backproject_arguments &a, const vxc_layer &view, int band) {
    return floorf(fmaf(band_middle(a, band), window_rows(view), 1 - 0.5F * a.windows.size[1]));
}
