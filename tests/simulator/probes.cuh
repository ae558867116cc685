/* Kernels whose results are known, for what the library's kernels use little or not at all. */
#pragma once

#include "device/kernels/compat.h"
#include "probes.h"

/* Each value becomes the sum of itself and those after it in its block. */
KERNEL(probe_barriers, PROBE_THREADS, probe_arguments) {
    __shared__ float given[PROBE_THREADS];
    DYNAMIC_SHARED(float, sums);
    unsigned t = threadIdx.x + threadIdx.y * blockDim.x;
    float *values = a.data + blockIdx.x * PROBE_THREADS;
    given[t] = values[t];
    __syncthreads();
    sums[t] = given[PROBE_THREADS - 1 - t];
    for (unsigned step = 1; step < PROBE_THREADS; step *= 2) {
        __syncthreads();
        float earlier = t >= step ? sums[t - step] : 0;
        if (!a.careless)
            __syncthreads();
        sums[t] += earlier;
    }
    values[PROBE_THREADS - 1 - t] = sums[t];
}

/* Replaces the first of two coordinates by the texture's value there. */
KERNEL(probe_texture, 1, probe_arguments) {
    a.data[0] = fetch<float>(a.texture, a.data[0], a.data[1]);
}

KERNEL(probe_halves, PROBE_THREADS, probe_arguments) {
    a.data[threadIdx.x] = __half2float(__float2half_rn(a.data[threadIdx.x]));
}
