/* Backprojection for curved detectors, and for scans that climb. A thread sums each group of layers
 * by itself, and then gives its voxels their shares of that; see geometry/redundancy.h.
 *
 * No symmetry serves a helix. So with twins, a fetch half way between two slices serves both: its
 * texel has two rows that lie as far apart as those slices' images do, near enough. */
#pragma once

#include "device/kernels/backprojection.cuh"

DEVICE int block_x(const vxc_backproject_arguments &a) {
    return (blockIdx.y * a.strip + blockIdx.x % a.strip) * VXC_COLUMNS;
}

DEVICE int block_y(const vxc_backproject_arguments &a) {
    return blockIdx.x / a.strip * VXC_COLUMNS;
}

/* Adds a layer to a column of voxels from (x, y, z) up. Unless ANY, the layer is upright. */
template <layer_kind KIND, int TWINS, bool ANY, bool CURVED, int LEVELS>
DEVICE void add_to_column(float (&sums)[LEVELS], const vxc_share_arguments &all, int index, float x,
                          float y, float z) {
    const vxc_backproject_arguments &a = all.pass;
    constexpr float SHIFT = KIND == IN_TEXTURES ? TEXEL_SHIFT : 0;
    const vxc_layer layer = a.layers.table[index];
    float depth = applied(layer.w, x, y), across = applied(layer.u, x, y),
          lift = applied(layer.v, x, y);
    float column = 0, row = 0, rise = 0, weight = 0;
#pragma unroll
    for (int k = 0; k < LEVELS; k += TWINS) {
        if (ANY || !k) {
            float height = z + k + 0.5F * (TWINS - 1), slant = ANY ? height : 0;
            float near = reciprocal(fmaxf(fmaf(layer.w[2], slant, depth), VXC_LEAST_DEPTH));
            column = fmaf(layer.u[2], slant, across) * near;
            row = fmaf(layer.v[2], height, lift) * near;
            if (CURVED)
                near *= vxc_bend_image(&a.layers.extras[index].curve, &column, &row);
            column += a.principal[0] + SHIFT;
            row += a.principal[1] + SHIFT;
            rise = ANY ? 0 : layer.v[2] * near;
            weight = near * near * (KIND == IN_TEXTURES ? layer.scales[0] : 1);
        }
        float at = fmaf((float)k, rise, row);
        texel<TWINS> value;
        if constexpr (KIND == IN_TEXTURES)
            value = sample_texture<TWINS>(layer.texture, column, at);
        else
            value =
                layer_column<TWINS>(a.layers, index, column, 1).between(locate(at, a.layers.rows));
#pragma unroll
        for (int i = 0; i < TWINS; i++)
            sums[k + i] = fmaf(weight, value.at[i], sums[k + i]);
    }
}

/* Whether a leg may have a share of any voxel of the block. All its threads agree, which a GPU
 * needs to know if they are to fetch from a texture together. */
DEVICE bool reaches_block(const vxc_share_arguments &all, const vxc_leg *leg, float low,
                          float high) {
    const vxc_backproject_arguments &a = all.pass;
    const vxc_redundancy *r = &all.redundancy;
    float x = (a.origin[0] + block_x(a) + 0.5F * VXC_COLUMNS) * all.voxel[0];
    float y = (a.origin[1] + block_y(a) + 0.5F * VXC_COLUMNS) * all.voxel[1];
    float margin = 0.75F * VXC_COLUMNS * fmaxf(all.voxel[0], all.voxel[1]) *
                   fmaxf(fabsf(r->edges[0][1]), fabsf(r->edges[1][1]));
    const vxc_sight sight = vxc_leg_sight(r, leg, x, y);
    return sight.high + margin > low && sight.low - margin < high;
}

enum { SHARE_THREADS = VXC_COLUMNS * VXC_COLUMNS };

/* The first threads of a block each work out the share of one corner of one of its levels. */
template <int LEVELS>
DEVICE void share_corners(float4 (&corners)[LEVELS], const vxc_share_arguments &all,
                          const vxc_leg *leg, float z) {
    const vxc_backproject_arguments &a = all.pass;
    int t = threadIdx.x;
    if (t >= 4 * LEVELS)
        return;
    const vxc_column_points point = {
        (a.origin[0] + block_x(a) + (t & 1) * (VXC_COLUMNS - 1)) * all.voxel[0],
        (a.origin[1] + block_y(a) + (t >> 1 & 1) * (VXC_COLUMNS - 1)) * all.voxel[1],
        (z + (t >> 2)) * all.voxel[2], 0, 0};
    float share, claims;
    vxc_leg_shares(&share, &claims, 1, &all.redundancy, leg, point);
    (&corners[0].x)[t] = share;
}

template <int LEVELS>
DEVICE void blend_corners(float (&shares)[LEVELS], const float4 (&corners)[LEVELS]) {
    float right = square_x(threadIdx.x) * (1.F / (VXC_COLUMNS - 1));
    float back = square_y(threadIdx.x) * (1.F / (VXC_COLUMNS - 1));
#pragma unroll
    for (int k = 0; k < LEVELS; k++) {
        const float4 at = corners[k];
        shares[k] = (1 - right) * (1 - back) * at.x + right * (1 - back) * at.y +
                    (1 - right) * back * at.z + right * back * at.w;
    }
}

/* Returns whether any layer has a share of the block. */
template <layer_kind KIND, int TWINS, bool ANY, bool CURVED, int LEVELS>
DEVICE bool add_groups(float (&sums)[LEVELS], const vxc_share_arguments &all, bool masked, float x,
                       float y, float z) {
    __shared__ float4 corners[2][LEVELS]; /* for one group and the next */
    const vxc_backproject_arguments &a = all.pass;
    const vxc_redundancy *r = &all.redundancy;
    const vxc_column_points points = {x * all.voxel[0], y * all.voxel[1], z * all.voxel[2],
                                      all.voxel[2], 0};
    bool blends = TWINS > 1 || all.blends;
    int groups = 0, first = a.first % a.layers.ring;
    for (int done = 0, run; done < a.count;
         done += run, first += run, first -= first < a.layers.ring ? 0 : a.layers.ring) {
        const vxc_layer_extra *extra = &a.layers.extras[first];
        run = r->stretches ? min(extra->run, a.count - done) : a.count;
        if (r->stretches &&
            !reaches_block(all, &extra->leg, points.z, fmaf(LEVELS - 1, points.step, points.z)))
            continue;
        groups++;
        if (r->stretches && blends)
            share_corners(corners[groups & 1], all, &extra->leg, z);
        float values[LEVELS] = {}, shares[LEVELS], claims[LEVELS];
        if (!masked)
            for (int i = 0, index = first; i < run;
                 i++, index = index + 1 < a.layers.ring ? index + 1 : 0)
                add_to_column<KIND, TWINS, ANY, CURVED>(values, all, index, x, y, z);
        if (r->stretches && blends) {
            __syncthreads();
            blend_corners(shares, corners[groups & 1]);
        } else if (r->stretches) {
            vxc_leg_shares(shares, claims, LEVELS, r, &extra->leg, points);
        }
#pragma unroll
        for (int k = 0; k < LEVELS; k++)
            sums[k] = fmaf(values[k], r->stretches ? shares[k] : 1, sums[k]);
    }
    return groups > 0;
}

template <layer_kind KIND, int TWINS, bool ANY, bool CURVED>
DEVICE void share(const vxc_share_arguments &all) {
    constexpr int LEVELS = TWINS * VXC_THREAD_LEVELS(true, 1);
    const vxc_backproject_arguments &a = all.pass;
    int level = a.first_level + blockIdx.z * LEVELS;
    int x = block_x(a) + square_x(threadIdx.x), y = block_y(a) + square_y(threadIdx.x);
    if (level >= a.end_level)
        return;
    bool inside = x < a.reach[0] && y < a.reach[1];
    bool masked = !inside || (unsigned)(x - a.spans[2 * y]) >= (unsigned)a.spans[2 * y + 1];
    float sums[LEVELS] = {};
    bool reached = add_groups<KIND, TWINS, ANY, CURVED>(sums, all, masked, a.origin[0] + x,
                                                        a.origin[1] + y, a.origin[2] + level);
    if (!inside || (a.first && (masked || !reached)))
        return;
    float *column = a.volume + ((ptrdiff_t)(a.up + level) * a.size[1] + y) * a.size[0] + x;
    ptrdiff_t slice = (ptrdiff_t)a.size[1] * a.size[0];
    int lowest = a.up + level < 0, count = a.end_level - level;
#pragma unroll
    for (int k = 0; k < LEVELS; k++)
        if (a.first && k >= lowest && k < count)
            sums[k] += column[k * slice];
#pragma unroll
    for (int k = 0; k < LEVELS; k++)
        if (k >= lowest && k < count)
            column[k * slice] = masked ? 0 : sums[k];
}

#define SHARERS(name, blocks, ...)                                                \
    KERNEL_OF_BLOCKS(name, SHARE_THREADS, blocks, vxc_share_arguments) {          \
        share<__VA_ARGS__, false>(a);                                             \
    }                                                                             \
    KERNEL_OF_BLOCKS(name##_curved, SHARE_THREADS, blocks, vxc_share_arguments) { \
        share<__VA_ARGS__, true>(a);                                              \
    }

SHARERS(share_memory, 3, IN_MEMORY, 1, false)
SHARERS(share_memory_any, 3, IN_MEMORY, 1, true)
SHARERS(share_texture, 4, IN_TEXTURES, 1, false)
SHARERS(share_texture_twin, 4, IN_TEXTURES, 2, false)
SHARERS(share_texture_any, 3, IN_TEXTURES, 1, true)
