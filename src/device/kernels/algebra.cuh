/* The solvers' steps. A block is a part, and takes a few lines at a time. */
#pragma once

#include "device/kernels/compat.h"

#include "device/algebra.h"

#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
enum { STEP_BLOCKS = 8 }; /* these multiprocessors have 2048 threads */
#else
enum { STEP_BLOCKS = 4 };
#endif

/* A thread has outputs that lie a block's width apart, and takes inputs that do too. Each tap then
 * serves a diagonal of those. */
DEVICE void filter_line(const vxc_step &a, size_t start) {
    enum { EACH = 8, SPAN = EACH * VXC_STEP_WIDTH };
    const int count = a.size[0];
    for (int own = threadIdx.x; own < count; own += SPAN) {
        float sums[EACH] = {};
        for (int first = 0; first < count; first += SPAN)
            for (int x = first; x < min(first + VXC_STEP_WIDTH, count); x++) {
                float taps[2 * EACH - 1];
#pragma unroll
                for (int i = 0; i < 2 * EACH - 1; i++) {
                    unsigned at = own - x + count - 1 + (i - EACH + 1) * VXC_STEP_WIDTH;
                    taps[i] = at < 2U * count ? __ldg(a.c + at) : 0;
                }
#pragma unroll
                for (int k = 0; k < EACH; k++) {
                    int at = x + k * VXC_STEP_WIDTH;
                    float value = at < count ? __ldg(a.a + start + at) : 0;
#pragma unroll
                    for (int i = 0; i < EACH; i++)
                        sums[i] = fmaf(value, taps[i - k + EACH - 1], sums[i]);
                }
            }
#pragma unroll
        for (int i = 0; i < EACH; i++)
            if (own + i * VXC_STEP_WIDTH < count)
                vxc_step_filtered(&a, start + own + i * VXC_STEP_WIDTH, sums[i]);
    }
}

template <int KIND> DEVICE void step_lines(const vxc_step &a, double sums[2]) {
    for (size_t line = blockIdx.x * VXC_STEP_LINES + threadIdx.y; line < vxc_step_lines(&a);
         line += (size_t)a.parts * VXC_STEP_LINES) {
        const vxc_step_line at = vxc_step_line_at(&a, line);
        if constexpr (KIND == VXC_FILTER)
            filter_line(a, at.start);
        else
#pragma unroll 1
            for (int x = threadIdx.x; x < a.size[0]; x += VXC_STEP_WIDTH)
                vxc_step_at(&a, KIND, vxc_step_place{at, x, 0}, &sums[0], &sums[1]);
    }
}

template <int KIND> DEVICE void vector_step(const vxc_step &a) {
    __shared__ double sums[2][VXC_STEP_WIDTH * VXC_STEP_LINES];
    double own[2] = {0, 0};
    step_lines<KIND>(a, own);
    if (a.rule == VXC_NO_RULE)
        return;
    unsigned thread = threadIdx.y * VXC_STEP_WIDTH + threadIdx.x;
    sums[0][thread] = own[0];
    sums[1][thread] = own[1];
    __syncthreads();
    if (thread >= 2)
        return;
    double total = 0;
    for (int i = 0; i < VXC_STEP_WIDTH * VXC_STEP_LINES; i++)
        total += sums[thread][i];
    a.scalars->parts[blockIdx.x][thread] = total;
}

constexpr int step_blocks(int kind) {
    return kind == VXC_FILTER || kind == VXC_DESCEND || kind == VXC_DIVERGENCE ? 4 : STEP_BLOCKS;
}

/* Each kind has a kernel, with so few registers that all its blocks wait for memory together. */
#define STEP_KERNEL(KIND)                                                                        \
    KERNEL_OF_BLOCKS(step_##KIND, VXC_STEP_WIDTH *VXC_STEP_LINES, step_blocks(KIND), vxc_step) { \
        vector_step<KIND>(a);                                                                    \
    }
VXC_EACH_STEP(STEP_KERNEL)

KERNEL(conclude_step, 1, vxc_step) {
    vxc_step_conclude(&a);
}
