/* The solvers' steps. A block is a part, and takes a few lines at a time. */
#pragma once

#include "device/kernels/compat.h"

#include "device/algebra.h"

template <int KIND> DEVICE void step_lines(const vxc_step &a, double sums[2]) {
    for (size_t line = blockIdx.x * VXC_STEP_LINES + threadIdx.y; line < vxc_step_lines(&a);
         line += (size_t)a.parts * VXC_STEP_LINES) {
        const vxc_step_line at = vxc_step_line_at(&a, line);
        for (int x = threadIdx.x; x < a.size[0]; x += VXC_STEP_WIDTH)
            vxc_step_at(&a, KIND, vxc_step_place{at, x, 0}, &sums[0], &sums[1]);
    }
}

#define STEP_IF(KIND)     \
    if (a.kind == (KIND)) \
        step_lines<KIND>(a, own);

KERNEL(vector_step, VXC_STEP_WIDTH *VXC_STEP_LINES, vxc_step) {
    __shared__ double sums[2][VXC_STEP_WIDTH * VXC_STEP_LINES];
    double own[2] = {0, 0};
    VXC_EACH_STEP(STEP_IF)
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

KERNEL(conclude_step, 1, vxc_step) {
    vxc_step_conclude(&a);
}
