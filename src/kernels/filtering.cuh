/* From stored pixels to layers. The grid's z is the view within the batch. */
#pragma once

#include "kernels/compat.h"

/* The power of two that brings a view's peak to 2^12, which leaves room for the filter's gain. */
DEVICE float half_scale(unsigned peak) {
    return __uint_as_float(((127U + 127U + 12U) << 23) - max(peak, 32U << 23));
}

DEVICE float half_unscale(unsigned peak) {
    return __uint_as_float(max(peak, 32U << 23) - (12U << 23));
}

KERNEL(gather, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_gather_arguments) {
    int column = blockIdx.x * VXC_BLOCK_X + threadIdx.x, view = blockIdx.z;
    int row = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (view >= a.views || column >= a.columns || row >= a.rows || !a.slots[view].present)
        return;
    int y = a.first_row + row + (row < a.gap_at ? 0 : a.gap);
    vxc_convert_element(
        a.pixels + (((size_t)view * a.rows + row) * a.columns + column) * a.to_type.bytes,
        a.to_type, a.from + a.slots[view].view * a.steps[0] + y * a.steps[1] + column * a.steps[2],
        a.from_type);
}

KERNEL(prepare, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_prepare_arguments) {
    const vxc_preparation *p = &a.preparation;
    int column = blockIdx.x * VXC_BLOCK_X + threadIdx.x, view = blockIdx.z;
    int first = (blockIdx.y * VXC_BLOCK_Y + threadIdx.y) * VXC_PREPARE_ROWS;
    if (view >= a.views || column >= p->columns)
        return;
    const vxc_slot *slot = a.slots + view;
    const vxc_weights weights = slot->weights;
    const bool present = slot->present;
    const char *__restrict__ pixels = a.pixels + view * a.view_bytes;
    float *__restrict__ image = a.images + (size_t)view * p->rows * p->columns + column;
    unsigned peak = 0, bad = 0;
    for (int row = first; row < min(first + VXC_PREPARE_ROWS, p->rows); row++) {
        float value = 0;
        if (present) {
            int count, y = vxc_detector_row(p, row);
            value = vxc_binned(p, pixels, row, column, &count);
            bad += vxc_is_counted(p, y) ? count : 0;
            value = p->counts ? -vxc_log(value) : value;
            value *= vxc_cosine_weight(&weights, y, column);
            if (p->short_scan)
                value *= vxc_parker_weight(&weights, p->excess, y, column);
            else if (p->offset) /* from the slot, to spare other scans the registers */
                value *= vxc_offset_weight(&slot->weights, y, column);
        }
        image[(size_t)row * p->columns] = value;
        peak = max(peak, __float_as_uint(value) & 0x7f800000U);
    }
    /* Looking first spares nearly all the atomics. Neither result depends on their order. */
    if (peak > *(volatile unsigned *)(a.peaks + view))
        atomicMax(a.peaks + view, peak);
    if (bad)
        atomicAdd(a.bad, (unsigned long long)bad);
}

DEVICE float levelled(const vxc_pad_arguments &a, const float *column, int x, int row) {
    const float *table = a.rows.level;
    size_t columns = a.rows.columns;
    if (!table)
        return column[row * columns];
    row += (int)table[VXC_KERNEL_WHOLE * columns + x] - 2;
    float sum = 0;
#pragma unroll
    for (int tap = 0; tap < VXC_KERNEL_TAPS; tap++)
        sum +=
            column[min(max(row + tap, 0), a.image_rows - 1) * columns] * table[tap * columns + x];
    return sum;
}

DEVICE float *complex_row(const vxc_rows &rows, int view, int pair) {
    return rows.data + ((size_t)view * rows.pairs + pair) * rows.length * 2;
}

/* Each thread fills one place in each half of a row. Only the first half holds measured pixels. */
KERNEL(pad, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_pad_arguments) {
    const vxc_rows &rows = a.rows;
    int index = blockIdx.x * VXC_BLOCK_X + threadIdx.x, view = blockIdx.z;
    int pair = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (view >= rows.views || index >= rows.length / 2 || pair >= rows.pairs)
        return;
    const float *image = a.images + (size_t)view * a.image_rows * rows.columns;
    /* The two rows, counted as the image counts its own. */
    int real = rows.first + 2 * pair - a.image_first;
    real += 2 * pair < rows.gap_at ? 0 : rows.gap - a.image_gap;
    int imaginary = real + (2 * pair + 1 < rows.count);
    float2 values[2];
#pragma unroll
    for (int half = 0; half < 2; half++) {
        int x = vxc_padded_column(index + half * rows.length / 2, rows.columns, rows.length);
        values[half] =
            make_float2(levelled(a, image + x, x, real), levelled(a, image + x, x, imaginary));
    }
    float2 *line = (float2 *)complex_row(rows, view, pair);
    line[index] = values[0];
    line[index + rows.length / 2] = values[1];
}

/* Each thread takes two frequencies. */
KERNEL(filter, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_filter_arguments) {
    int index = blockIdx.x * VXC_BLOCK_X + threadIdx.x, view = blockIdx.z;
    int pair = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (view >= a.rows.views || index >= a.rows.length / 2 || pair >= a.rows.pairs)
        return;
    float4 *at = (float4 *)complex_row(a.rows, view, pair) + index;
    float2 gain = ((const float2 *)a.response)[index];
    float4 value = *at;
    *at = make_float4(value.x * gain.x, value.y * gain.x, value.z * gain.y, value.w * gain.y);
}

DEVICE float covered(const vxc_rows &rows, const float *line, int row, int x) {
    if (x < 0 || x >= rows.width)
        return 0;
    x -= rows.before;
    float value = line[2 * (x < 0 ? x + rows.length : x)];
    if (!rows.level)
        return value;
    x = min(max(x, 0), rows.columns - 1);
    float shift = rows.level[(size_t)VXC_KERNEL_SHIFT * rows.columns + x];
    return value * vxc_coverage((float)row + shift, rows.measured);
}

DEVICE float plumbed(const vxc_rows &rows, int view, int row, int x, bool refined) {
    int index = row - rows.first;
    bool beyond = index >= rows.gap_at;
    index -= beyond ? rows.gap : 0;
    if (index < (beyond ? rows.gap_at : 0) || index >= rows.count)
        return 0;
    const float *line = complex_row(rows, view, index / 2) + index % 2;
    if (!rows.plumb && !refined)
        return covered(rows, line, row, x);
    if (!rows.plumb) /* column x lies at (x - 1) / 2 */
        return 0.5F * (covered(rows, line, row, (x - 1) >> 1) + covered(rows, line, row, x >> 1));
    const float *table = rows.plumb + 2 * row + (x & 1);
    size_t stride = 2 * (size_t)rows.rectified;
    x = (x >> 1) + (int)table[VXC_KERNEL_WHOLE * stride] - 2;
    float sum = 0;
#pragma unroll
    for (int tap = 1; tap < VXC_KERNEL_TAPS - 1; tap++) /* the outer two weights are 0 */
        sum += table[tap * stride] * covered(rows, line, row, x + tap);
    return sum;
}

KERNEL(pack, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_pack_arguments) {
    const vxc_layers &layers = a.layers;
    int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x, view = blockIdx.z;
    int y = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (view >= a.rows.views || x >= layers.columns || y >= layers.rows)
        return;
    float upper = plumbed(a.rows, view, layers.upper - y, x, layers.refined);
    float lower = layers.mirror ? plumbed(a.rows, view, layers.lower + y, x, layers.refined) : 0;

    int slot = (int)a.first_slot + view;
    char *row = layers.data + (slot >> layers.paired) * layers.stride + (y + 1) * layers.pitch;
    int index = ((x + 1) << layers.paired) + (slot & layers.paired);
    float scale = half_scale(a.peaks[slot]);
    if (layers.halves && layers.mirror)
        ((__half2 *)row)[index] = __floats2half2_rn(upper * scale, lower * scale);
    else if (layers.halves)
        ((__half *)row)[index] = __float2half_rn(upper * scale);
    else if (layers.mirror)
        ((float2 *)row)[index] = make_float2(upper, lower);
    else
        ((float *)row)[index] = upper;
}
