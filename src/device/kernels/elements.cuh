/* Kernels with a thread for each element of an array. */
#pragma once

#include "device/kernels/compat.h"

DEVICE int64_t thread_number() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

KERNEL(convert, VXC_ARRAY_BLOCK, vxc_conversion) {
    int64_t index = thread_number();
    if (index < a.count)
        vxc_convert_at(&a, index, vxc_strided_offset(&a, index));
}

KERNEL(scale_numbers, VXC_ARRAY_BLOCK, vxc_scale_arguments) {
    int64_t index = thread_number();
    if (index < a.count && a.doubles)
        ((double *)a.to)[index] *= a.factor;
    else if (index < a.count)
        ((float *)a.to)[index] *= (float)a.factor;
}

/* A real signal's spectrum is its own mirrored conjugate in the first column, and in the last if
 * the length is even. Only that part of them is kept: FFTW and NumPy ignore the rest, but what a
 * GPU's library makes of it is undefined. */
template <class T> DEVICE void copy_half_spectrum(const vxc_scale_arguments &a, int64_t index) {
    const T *from = (const T *)a.from;
    T real = from[2 * index], imaginary = from[2 * index + 1];
    int64_t width = a.lengths[2] / 2 + 1, row = index / width, column = index - row * width;
    if (column == 0 || 2 * column == a.lengths[2]) {
        int64_t y = row % a.lengths[1], z = row / a.lengths[1] % a.lengths[0];
        row += (y ? a.lengths[1] - 2 * y : 0) + (z ? a.lengths[0] - 2 * z : 0) * a.lengths[1];
        real = (real + from[2 * (row * width + column)]) / 2;
        imaginary = (imaginary - from[2 * (row * width + column) + 1]) / 2;
    }
    ((T *)a.to)[2 * index] = real * (T)a.factor;
    ((T *)a.to)[2 * index + 1] = imaginary * (T)a.factor;
}

KERNEL(half_spectrum, VXC_ARRAY_BLOCK, vxc_scale_arguments) {
    int64_t index = thread_number();
    if (index < a.count && a.doubles)
        copy_half_spectrum<double>(a, index);
    else if (index < a.count)
        copy_half_spectrum<float>(a, index);
}
