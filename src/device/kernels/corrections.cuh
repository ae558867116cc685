/* The stages that work on one view at a time. Each file in correct/ describes its own, with its
 * parameters and its table. The grid's z is the view within the batch. */
#pragma once

#include "device/kernels/compat.h"

#include "device/kernels/band_arguments.h"
#include "device/kernels/filtering.cuh"

KERNEL_OF_BLOCKS(integrate, VXC_BLOCK_X *VXC_BLOCK_Y, 4, vxc_integrate_arguments) {
    const vxc_preparation *p = &a.preparation;
    int column = blockIdx.x * VXC_BLOCK_X + threadIdx.x, view = blockIdx.z;
    int done = (blockIdx.y * VXC_BLOCK_Y + threadIdx.y) * VXC_PREPARE_ROWS;
    int count = min(a.want.count - done, (int)VXC_PREPARE_ROWS);
    if (column >= p->columns || count <= 0)
        return;
    const char *pixels = a.pixels + view * a.view_bytes;
    float *to = a.to + view * a.to_step + (size_t)done * p->columns + column;
    float values[VXC_PREPARE_ROWS];
    const int row = a.want.first + done;
    if (count == VXC_PREPARE_ROWS && read_plain(p, pixels, row - p->first_row, column, values)) {
#pragma unroll
        for (int i = 0; i < VXC_PREPARE_ROWS; i++)
            to[(size_t)i * p->columns] = p->counts ? -vxc_log(values[i]) : values[i];
        return;
    }
    for (int i = 0, bad; i < count; i++) {
        float value = vxc_binned(p, pixels, row + i - p->first_row, column, &bad);
        to[(size_t)i * p->columns] = p->counts ? -vxc_log(value) : value;
        if (bad && (unsigned)(row + i - a.counted.first) < (unsigned)a.counted.count)
            atomicAdd(a.bad + row + i, (unsigned long long)bad);
    }
}

/* A thread's pixel. */
struct band_pixel {
    const vxc_view_band &band;
    int x, y, view; /* the last within the batch */

    __device__ const float *row(int at) const {
        return band.from + view * band.from_step + (ptrdiff_t)(at - band.have.first) * band.pitch;
    }

    __device__ float value() const {
        return row(y)[x];
    }

    /* In a table of the detector's size. */
    __device__ const float *entry() const {
        return band.table + (size_t)y * band.columns + x;
    }
};

template <class T, T (*MAKE)(const vxc_view_band &, const band_pixel &)>
DEVICE void make_band(const vxc_view_band &a) {
    int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x, y = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (x < a.width && y < a.want.count)
        ((T *)(a.to + blockIdx.z * a.to_step))[(size_t)y * a.width + x] =
            MAKE(a, {a, x, a.want.first + y, (int)blockIdx.z});
}

/* Is followed by the body of a function that gives the pixel `at` of the band `a`. */
#define BAND_KERNEL(type, name)                                          \
    DEVICE type name##_pixel(const vxc_view_band &, const band_pixel &); \
    KERNEL(name, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_view_band) {              \
        make_band<type, name##_pixel>(a);                                \
    }                                                                    \
    DEVICE type name##_pixel(const vxc_view_band &a, const band_pixel &at)

namespace outliers {
#include "device/outliers.inc"
}

BAND_KERNEL(float, replace_outliers) {
    using outliers::mirrored;
    const outliers::tolerance allowed = outliers::tolerance_of(a.parameters[1]);
    if (a.rows == 1)
        return outliers::mended_in_line(at.row(0), at.x, a.columns, allowed);
    return outliers::mended(at.row(mirrored(at.y - 1, a.rows)), at.row(at.y),
                            at.row(mirrored(at.y + 1, a.rows)), mirrored(at.x - 1, a.columns), at.x,
                            mirrored(at.x + 1, a.columns), allowed);
}

BAND_KERNEL(float, blend_flats) {
    float late = (float)a.numbers[a.first_view + at.view] / a.parameters[0];
    float after = at.entry()[(size_t)a.rows * a.columns];
    return at.value() + vxc_log((1 - late) * *at.entry() + late * after);
}

BAND_KERNEL(float, even_drift) {
    const int bands = (int)a.table_floats;
    const float *air = a.table + (size_t)(a.first_view + at.view) * bands;
    float place = fminf(fmaxf((at.y + 0.5F) * bands / a.rows - 0.5F, 0), bands - 1);
    int above = (int)place, below = min(above + 1, bands - 1);
    return at.value() - fmaf(place - above, air[below] - air[above], air[above]);
}

BAND_KERNEL(float, subtract_stripes) {
    const float *own = at.row(at.y) + at.x, *stripe = at.entry();
    return *stripe == *stripe ? *own - *stripe
                              : 0.5F * ((own[-1] - stripe[-1]) + (own[1] - stripe[1]));
}

BAND_KERNEL(float, harden) {
    float sum = 0, value = at.value();
#pragma unroll
    for (int k = VXC_BAND_PARAMETERS - 1; k >= 0; k--)
        sum = (sum + a.parameters[k]) * value;
    return sum;
}

/* Element `own` of a line of `count`, after a Gaussian. */
DEVICE float smoothed(const float *line, ptrdiff_t step, int own, int count, float sigma) {
    float sum = line[own * step], total = 1;
    for (int k = 1; k <= (int)ceilf(4 * sigma); k++) {
        float tap = expf(-0.5F * (k / sigma) * (k / sigma));
        sum = fmaf(tap, line[max(own - k, 0) * step] + line[min(own + k, count - 1) * step], sum);
        total += 2 * tap;
    }
    return sum / total;
}

BAND_KERNEL(float, smooth_columns) {
    return smoothed(at.row(a.have.first) + at.x, a.pitch, at.y - a.have.first, a.have.count,
                    a.parameters[0]);
}

BAND_KERNEL(float, smooth_rows) {
    return smoothed(at.row(at.y), 1, at.x, a.columns, a.parameters[0]);
}

/* The three steps of phase retrieval. The first two make whole padded views. */
BAND_KERNEL(float, transmit) {
    const float *row = at.row(vxc_padded_column(at.y, a.rows, a.want.count));
    return expf(-fminf(fmaxf(row[vxc_padded_column(at.x, a.columns, a.width)], -40), 80));
}

BAND_KERNEL(float2, damp_waves) {
    const float height = a.want.count, width = max(2 * (a.width - 1), 1);
    float across = at.x / width, down = min(at.y, a.want.count - at.y) / height;
    float gain = 1 / (1 + a.parameters[0] * across * across + a.parameters[1] * down * down) /
                 (height * width);
    const float2 wave =
        ((const float2 *)(a.to + at.view * a.to_step))[(size_t)at.y * a.width + at.x];
    return make_float2(gain * wave.x, gain * wave.y);
}

BAND_KERNEL(float, take_logarithm) {
    return -vxc_log(fmaxf(at.value(), VXC_DARKEST));
}

BAND_KERNEL(float, copy_band) {
    return at.value();
}
