/* From stored pixels to filtered rows. The grid's z is the view within the batch. */
#pragma once

#include "device/kernels/compat.h"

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

/* Loads a thread's readings all at once. Returns whether they need no binning and no mending. */
DEVICE bool read_plain(const vxc_preparation *p, const char *pixels, int first, int column,
                       float (&values)[VXC_PREPARE_ROWS]) {
    if (p->bin != 1 || first + VXC_PREPARE_ROWS > p->rows)
        return false;
    size_t at = (size_t)first * p->stored_columns + column;
#pragma unroll
    for (int i = 0; i < VXC_PREPARE_ROWS; i++)
        values[i] = vxc_stored(p, pixels, at + (size_t)i * p->stored_columns);
    bool good = true;
#pragma unroll
    for (int i = 0; i < VXC_PREPARE_ROWS; i++, at += p->stored_columns) {
        values[i] = p->gain ? (values[i] - p->dark[at]) * p->gain[at] : values[i] * p->uniform_gain;
        good &= vxc_is_good(p->counts, values[i]);
    }
    return good;
}

KERNEL_OF_BLOCKS(prepare, VXC_BLOCK_X *VXC_BLOCK_Y, 4, vxc_prepare_arguments) {
    const vxc_preparation *p = &a.preparation;
    int column = blockIdx.x * VXC_BLOCK_X + threadIdx.x, view = blockIdx.z;
    int first = (blockIdx.y * VXC_BLOCK_Y + threadIdx.y) * VXC_PREPARE_ROWS;
    if (view >= a.views || column >= p->columns)
        return;
    const vxc_slot *slot = a.slots + view;
    const vxc_weights weights = slot->weights;
    const char *pixels = a.pixels + (a.in_place ? slot->view : view) * a.view_bytes;
    float *image = a.images + (size_t)view * p->rows * p->columns + column;
    unsigned peak = 0, bad = 0;
    const bool rows_alike = weights.pitch[1] == 0; /* as in a parallel beam */
    const float faded =
        rows_alike && p->short_scan ? vxc_parker_weight(&weights, p->excess, 0, column) : 1;
    auto put = [&](int row, float value) {
        int y = vxc_detector_row(p, row);
        value = p->counts ? -vxc_log(value) : value;
        if (weights.curved || p->offset) { /* from the slot, to spare other scans the registers */
            value *=
                vxc_pixel_weight(&slot->weights, p->short_scan, p->offset, p->excess, y, column);
        } else {
            value *= vxc_cosine_weight(&weights, y, column);
            if (p->short_scan)
                value *= rows_alike ? faded : vxc_parker_weight(&weights, p->excess, y, column);
        }
        image[(size_t)row * p->columns] = value;
        peak = max(peak, __float_as_uint(value) & 0x7f800000U);
    };
    float values[VXC_PREPARE_ROWS];
    int end = min(first + VXC_PREPARE_ROWS, p->rows);
    if (!slot->present) {
        for (int row = first; row < end; row++)
            image[(size_t)row * p->columns] = 0;
    } else if (read_plain(p, pixels, first, column, values)) {
#pragma unroll
        for (int i = 0; i < VXC_PREPARE_ROWS; i++)
            put(first + i, values[i]);
    } else {
        for (int row = first, count; row < end; row++) {
            put(row, vxc_binned(p, pixels, row, column, &count));
            bad += vxc_is_counted(p, vxc_detector_row(p, row)) ? count : 0;
        }
    }
    /* Looking first spares nearly all the atomics, even if the cache shows an earlier peak. Neither
     * result depends on their order. */
    if (peak > a.peaks[view])
        atomicMax(a.peaks + view, peak);
    if (bad && !slot->weights.hilbert)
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
    int hilbert = a.slots ? a.slots[view].weights.hilbert : a.hilbert;
    float2 gain = ((const float2 *)(a.response + (hilbert ? a.rows.length : 0)))[index];
    float even = min(2 * index, a.rows.length - 2 * index);
    float odd = min(2 * index + 1, a.rows.length - 2 * index - 1);
    gain.x *= fmaf(a.sharpening * even, even, 1);
    gain.y *= fmaf(a.sharpening * odd, odd, 1);
    float4 value = *at;
    if (hilbert)
        value = make_float4(-hilbert * value.y, hilbert * value.x, -hilbert * value.w,
                            hilbert * value.z);
    *at = make_float4(value.x * gain.x, value.y * gain.x, value.z * gain.y, value.w * gain.y);
}
