/* From filtered rows to layers. The grid's z is the view within the batch. */
#pragma once

#include "device/kernels/filtering.cuh"

/* The power of two that brings a view's peak to 2^12, which leaves room for the filter's gain. */
DEVICE float half_scale(unsigned peak) {
    return __uint_as_float(((127U + 127U + 12U) << 23) - max(peak, 32U << 23));
}

DEVICE float half_unscale(unsigned peak) {
    return __uint_as_float(max(peak, 32U << 23) - (12U << 23));
}

/* Sets a thread's values to weighted sums of a filtered row's samples. The first value's sum starts
 * at sample `x`, and each later one's `step` further on. */
template <int TAPS>
DEVICE void resample_row(const vxc_rows &rows, const float *line, int row, int x, int step,
                         const float *weights, float (&values)[VXC_PACK_COLUMNS]) {
    /* Only rows near the top and the bottom have been shifted partly off the detector. */
    const float *shifts =
        rows.level ? rows.level + (size_t)VXC_KERNEL_SHIFT * rows.columns : nullptr;
    bool partly = shifts && vxc_coverage(row + shifts[0], rows.measured) *
                                    vxc_coverage(row + shifts[rows.columns - 1], rows.measured) <
                                1;
    auto sample = [&](int i) {
        int column = i - rows.before;
        return (unsigned)i < (unsigned)rows.width
                   ? line[2 * (column < 0 ? column + rows.length : column)]
                   : 0;
    };
    auto covered = [&](int i) {
        int column = min(max(i - rows.before, 0), rows.columns - 1);
        return sample(i) * vxc_coverage(row + shifts[column], rows.measured);
    };
    auto add = [&](auto read) {
#pragma unroll
        for (int i = 0; i < VXC_PACK_COLUMNS; i++)
#pragma unroll
            for (int tap = 0; tap < TAPS; tap++)
                values[i] = fmaf(weights[tap], read(x + i * step + tap), values[i]);
    };
    if (partly)
        add(covered);
    else
        add(sample);
}

/* A thread's columns of an upright row: `x`, and those a multiple of VXC_BLOCK_X after it. */
DEVICE void read_upright(const vxc_rows &rows, bool refined, int view, int row, int x,
                         float (&values)[VXC_PACK_COLUMNS]) {
    int index = row - rows.first;
    bool beyond = index >= rows.gap_at;
    index -= beyond ? rows.gap : 0;
    if (index < (beyond ? rows.gap_at : 0) || index >= rows.count)
        return;
    const float *line = complex_row(rows, view, index / 2) + index % 2;
    if (rows.plumb) {
        const float *table = rows.plumb + 2 * row + (x & 1);
        size_t stride = 2 * (size_t)rows.rectified;
        /* The outer two of the table's weights are 0. */
        const float weights[] = {table[stride], table[2 * stride], table[3 * stride],
                                 table[4 * stride]};
        resample_row<4>(rows, line, row, (x >> 1) + (int)table[VXC_KERNEL_WHOLE * stride] - 1,
                        VXC_BLOCK_X / 2, weights, values);
    } else if (refined) { /* column x lies at (x - 1) / 2 */
        const float weights[] = {x & 1 ? 1 : 0.5F, x & 1 ? 0 : 0.5F};
        resample_row<2>(rows, line, row, (x - 1) >> 1, VXC_BLOCK_X / 2, weights, values);
    } else {
        const float weights[] = {1};
        resample_row<1>(rows, line, row, x, VXC_BLOCK_X, weights, values);
    }
}

KERNEL_OF_BLOCKS(pack, VXC_BLOCK_X *VXC_BLOCK_Y, 4, vxc_pack_arguments) {
    const vxc_layers &layers = a.layers;
    int x = blockIdx.x * VXC_BLOCK_X * VXC_PACK_COLUMNS + threadIdx.x, view = blockIdx.z;
    int y = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (view >= a.rows.views || y >= layers.rows)
        return;
    const vxc_slot &slot = a.slots[view];
    int side = (a.first_side + view) & layers.paired;
    float scale = half_scale(a.peaks[view]);
    char *row = layers.data + slot.layer * layers.stride + (y + 1) * layers.pitch;
    float upper[VXC_PACK_COLUMNS] = {}, lower[VXC_PACK_COLUMNS] = {};
    read_upright(a.rows, a.refined, view, layers.upper - y, x, upper);
    bool both = layers.mirror || layers.twin;
    if (both)
        read_upright(a.rows, a.refined, view,
                     layers.mirror ? layers.lower + y : layers.upper - y - layers.twin, x, lower);

    if (x == 0 && y == 0) {
        vxc_layer &layer = layers.table[slot.layer];
        layer.scales[side] = half_unscale(a.peaks[view]);
        for (int i = 0; !side && i < 4; i++) {
            layer.u[i] = slot.u[i];
            layer.v[i] = slot.v[i];
            layer.w[i] = slot.w[i];
        }
        if (layers.extras)
            layers.extras[slot.layer] = slot.extra;
    }
    int start = side ? a.start[1] : a.start[0], step = side ? a.step[1] : a.step[0];
#pragma unroll
    for (int i = 0; i < VXC_PACK_COLUMNS; i++, x += VXC_BLOCK_X) {
        int index = ((start + step * x + 1) * (1 + layers.paired)) + side;
        if (x >= a.columns)
            return;
        if (layers.halves && both)
            ((__half2 *)row)[index] = __floats2half2_rn(upper[i] * scale, lower[i] * scale);
        else if (layers.halves)
            ((__half *)row)[index] = __float2half_rn(upper[i] * scale);
        else if (layers.mirror)
            ((float2 *)row)[index] = make_float2(upper[i], lower[i]);
        else
            ((float *)row)[index] = upper[i];
    }
}
