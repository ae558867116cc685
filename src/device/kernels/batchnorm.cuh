/* Batch normalisation. A block's x is the position, and its y shares out the batch. If each
 * thread's share fits its registers, the input is read once.
 *
 * Values are taken relative to the first, and the variance is summed about the mean, so a large
 * mean costs no accuracy. */
#pragma once

#include "device/kernels/compat.h"

/* The sum over the threads that share a position, in a fixed order. */
DEVICE float position_mean(double own, double *sums, int64_t count) {
    sums[threadIdx.y * blockDim.x + threadIdx.x] = own;
    __syncthreads();
    double total = 0;
    for (unsigned y = 0; y < blockDim.y; y++)
        total += sums[y * blockDim.x + threadIdx.x];
    return (float)total / (float)count;
}

/* Returns how many values from `first` on exist, and loads them less `origin`. */
DEVICE int load_share(const vxc_batchnorm_arguments &a, int64_t position, int64_t first,
                      float origin, float (&x)[VXC_KEPT]) {
    int64_t left = position < a.job.positions ? a.job.count - first : 0;
    int count = left < 0 ? 0 : left < VXC_KEPT ? (int)left : VXC_KEPT;
    const float *from = a.from + (count ? first * a.job.positions + position : 0);
#pragma unroll
    for (int k = 0; k < VXC_KEPT; k++, from += k < count ? a.job.positions : 0)
        x[k] = *from;
#pragma unroll
    for (int k = 0; k < VXC_KEPT; k++)
        x[k] = k < count ? x[k] - origin : 0;
    return count;
}

template <bool ONCE> DEVICE void normalise(const vxc_batchnorm_arguments &a) {
    __shared__ double sums[2][VXC_ARRAY_BLOCK];
    const vxc_batchnorm_job &job = a.job;
    int64_t position = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    int64_t start = (int64_t)threadIdx.y * VXC_KEPT, stride = (int64_t)blockDim.y * VXC_KEPT;
    int64_t end = ONCE ? start + 1 : job.count;
    bool exists = position < job.positions;
    float origin = exists ? a.from[position] : 0, x[VXC_KEPT];
    int count = 0;

    double own = 0;
    for (int64_t first = start; first < end; first += stride) {
        count = load_share(a, position, first, origin, x);
        float sum = 0;
#pragma unroll
        for (int k = 0; k < VXC_KEPT; k++)
            sum += x[k];
        own += sum;
    }
    float mean = position_mean(own, sums[0], job.count);

    own = 0;
    for (int64_t first = start; first < end; first += stride) {
        count = ONCE ? count : load_share(a, position, first, origin, x);
        float sum = 0;
#pragma unroll
        for (int k = 0; k < VXC_KEPT; k++)
            sum = k < count ? fmaf(x[k] - mean, x[k] - mean, sum) : sum;
        own += sum;
    }
    float variance = position_mean(own, sums[1], job.count);
    if (!exists)
        return;

    float gamma = job.gammas ? job.gammas[position] : job.gamma;
    float beta = job.betas ? job.betas[position] : job.beta;
    float gain = variance + job.epsilon == 0 ? 0 : gamma / sqrtf(variance + job.epsilon);
    for (int64_t first = start; first < end; first += stride) {
        count = ONCE ? count : load_share(a, position, first, origin, x);
        float *to = a.to + (count ? first * job.positions + position : 0);
#pragma unroll
        for (int k = 0; k < VXC_KEPT; k++, to += k < count ? job.positions : 0)
            if (k < count)
                *to = fmaf(x[k] - mean, gain, beta);
    }
    if (threadIdx.y == 0 && a.mean)
        a.mean[position] = origin + mean;
    if (threadIdx.y == 0 && a.variance)
        a.variance[position] = variance;
}

KERNEL(batchnorm_once, VXC_ARRAY_BLOCK, vxc_batchnorm_arguments) {
    normalise<true>(a);
}

KERNEL(batchnorm_long, VXC_ARRAY_BLOCK, vxc_batchnorm_arguments) {
    normalise<false>(a);
}
