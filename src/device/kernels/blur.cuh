/* The recursive Gaussian, along the slowest axis. A recursion is linear, so each segment of a line
 * can be run from rest (blur_summarise), the states that it ends in can be carried along the line
 * (blur_carry), and it can then be run again from its true states (blur_recursive). */
#pragma once

#include "device/kernels/elements.cuh"

struct segment {
    int64_t index, line;
    bool exists;
};

DEVICE segment own_segment(const vxc_blur_arguments &a) {
    int64_t number = thread_number(), index = number / a.lines;
    return {index, number - index * a.lines, index < a.segments};
}

/* Loads COUNT values from `first` on. Those beyond the line are what its edge condition says. */
template <int COUNT>
DEVICE void load_run(const vxc_blur_arguments &a, int64_t line, int64_t first, float (&x)[COUNT]) {
    const float *__restrict__ from = a.from + line;
    if (first >= 0 && first + COUNT <= a.length) {
        from += first * a.lines;
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            x[k] = from[k * a.lines];
        return;
    }
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        int64_t at = first + k, nearest = at < 0 ? 0 : at < a.length ? at : a.length - 1;
        x[k] = at == nearest || a.clamp ? from[nearest * a.lines] : 0;
    }
}

DEVICE float2 advance(float2 state, const float pole[2], float real, float imaginary = 0) {
    return make_float2(fmaf(pole[0], state.x, fmaf(-pole[1], state.y, real)),
                       fmaf(pole[0], state.y, fmaf(pole[1], state.x, imaginary)));
}

DEVICE float2 *state_of(const vxc_blur_arguments &a, int64_t index, int which, int64_t line) {
    return (float2 *)a.states + (index * 4 + which) * a.lines + line;
}

KERNEL(blur_summarise, VXC_BLUR_BLOCK, vxc_blur_arguments) {
    segment own = own_segment(a);
    if (!own.exists)
        return;
    float x[VXC_SEGMENT];
    load_run(a, own.line, own.index * VXC_SEGMENT, x);
#pragma unroll
    for (int which = 0; which < 4; which++) {
        float2 state = make_float2(0, 0);
#pragma unroll
        for (int k = 0; k < VXC_SEGMENT; k++)
            state =
                advance(state, a.filter.pole[which % 2], x[which < 2 ? k : VXC_SEGMENT - 1 - k]);
        *state_of(a, own.index, which, own.line) = state;
    }
}

/* Replaces what each segment adds to a state by the state that enters it. The grid's y is `which`.
 */
KERNEL(blur_carry, VXC_BLUR_BLOCK, vxc_blur_arguments) {
    enum { AHEAD = 16 }; /* loads in flight */
    int64_t line = thread_number();
    if (line >= a.lines)
        return;
    int which = blockIdx.y;
    bool back = which >= 2, second = which % 2;
    const float leap[] = {second ? a.leap[1][0] : a.leap[0][0],
                          second ? a.leap[1][1] : a.leap[0][1]};
    float edge = a.clamp ? a.from[(back ? a.length - 1 : 0) * a.lines + line] : 0;
    float2 state = make_float2(edge * (second ? a.filter.rest[1][0] : a.filter.rest[0][0]),
                               edge * (second ? a.filter.rest[1][1] : a.filter.rest[0][1]));
    float2 *at = state_of(a, back ? a.segments - 1 : 0, which, line);
    int64_t step = back ? -4 * a.lines : 4 * a.lines;
    for (int64_t done = 0; done < a.segments; done += AHEAD) {
        float2 added[AHEAD];
#pragma unroll
        for (int k = 0; k < AHEAD; k++)
            added[k] = done + k < a.segments ? at[(done + k) * step] : make_float2(0, 0);
#pragma unroll
        for (int k = 0; k < AHEAD; k++) {
            if (done + k < a.segments)
                at[(done + k) * step] = state;
            state = advance(state, leap, added[k].x, added[k].y);
        }
    }
}

/* A block's results, a row for each thread. The extra column keeps them in different banks. */
struct results {
    float y[VXC_BLUR_BLOCK][VXC_SEGMENT + 1];
    int64_t starts[VXC_BLUR_BLOCK];
    int counts[VXC_BLUR_BLOCK];
};

/* Neighbouring threads write neighbouring results, which is what transposes the array. */
DEVICE void write_transposed(const vxc_blur_arguments &a, segment own, results &block) {
    int64_t first = own.index * VXC_SEGMENT, left = a.length - first;
    block.starts[threadIdx.x] = own.line * a.length + first;
    block.counts[threadIdx.x] = !own.exists ? 0 : left < VXC_SEGMENT ? (int)left : VXC_SEGMENT;
    __syncthreads();
    int k = threadIdx.x % VXC_SEGMENT;
#pragma unroll 8
    for (int row = threadIdx.x / VXC_SEGMENT; row < VXC_BLUR_BLOCK;
         row += VXC_BLUR_BLOCK / VXC_SEGMENT)
        if (k < block.counts[row])
            a.to[block.starts[row] + k] = block.y[row][k];
}

DEVICE float weigh(const vxc_gaussian &filter, float2 first, float2 second) {
    return filter.weight[0][0] * first.x - filter.weight[0][1] * first.y +
           filter.weight[1][0] * second.x - filter.weight[1][1] * second.y;
}

KERNEL(blur_recursive, VXC_BLUR_BLOCK, vxc_blur_arguments) {
    __shared__ results block;
    segment own = own_segment(a);
    if (own.exists) {
        float x[VXC_SEGMENT], *y = block.y[threadIdx.x];
        float2 states[4];
#pragma unroll
        for (int which = 0; which < 4; which++)
            states[which] = *state_of(a, own.index, which, own.line);
        load_run(a, own.line, own.index * VXC_SEGMENT, x);
#pragma unroll
        for (int k = 0; k < VXC_SEGMENT; k++) {
            states[0] = advance(states[0], a.filter.pole[0], x[k]);
            states[1] = advance(states[1], a.filter.pole[1], x[k]);
            y[k] = fmaf(a.filter.middle, x[k], weigh(a.filter, states[0], states[1]));
        }
#pragma unroll
        for (int k = VXC_SEGMENT - 1; k >= 0; k--) {
            states[2] = advance(states[2], a.filter.pole[0], x[k]);
            states[3] = advance(states[3], a.filter.pole[1], x[k]);
            y[k] = fmaf(a.filter.sign, weigh(a.filter, states[2], states[3]), y[k]);
        }
    }
    write_transposed(a, own, block);
}

/* Taps of 0 are skipped, so that a NaN spreads no further than the kernel reaches. */
KERNEL(blur_short, VXC_BLUR_BLOCK, vxc_blur_arguments) {
    __shared__ results block;
    segment own = own_segment(a);
    if (own.exists) {
        float x[VXC_SEGMENT + 2 * VXC_SHORT_RADIUS];
        load_run(a, own.line, own.index * VXC_SEGMENT - VXC_SHORT_RADIUS, x);
#pragma unroll
        for (int k = 0; k < VXC_SEGMENT; k++) {
            float sum = 0;
#pragma unroll
            for (int tap = 0; tap <= 2 * VXC_SHORT_RADIUS; tap++)
                if (a.filter.taps[tap] != 0)
                    sum = fmaf(a.filter.taps[tap], x[k + tap], sum);
            block.y[threadIdx.x][k] = sum;
        }
    }
    write_transposed(a, own, block);
}
