/* The search of device/stripes/, for a thread with a line of its own. */
#pragma once

#include "device/kernels/compat.h"

#include "device/kernels/ring_arguments.h"
#include "os/common.h"

/* The lines of VXC_ABREAST threads take turns in memory, so that those read it together. */
template <class T> struct abreast {
    T *at;

    __device__ T &operator[](ptrdiff_t index) const {
        return at[index * VXC_ABREAST];
    }

    __device__ abreast operator+(ptrdiff_t count) const {
        return {at + count * VXC_ABREAST};
    }

    __device__ abreast operator-(ptrdiff_t count) const {
        return {at - count * VXC_ABREAST};
    }

    template <class U> __device__ operator abreast<U>() const {
        return {at};
    }
};

typedef abreast<float> vxc_floats, vxc_marks;
typedef abreast<const float> vxc_given;

#define VXC_INNER static __device__
#define VXC_OUTER static __device__ __attribute__((noinline))
#define VXC_VECTORISED
#define VXC_ALONE
#define VXC_WHOLE_LOOP VXC_UNROLL
#define VXC_SHORT_LOOP
#define VXC_PLAIN_LOOP VXC_UNROLL
#define VXC_AS_MARKS(line) (line)
#include "device/stripes/levels.h"

namespace stripes {
enum { NARROW_HALF = 10, LANES = 16 };

/* Keeps a sorted window in registers while it slides. A narrower one is filled up at both ends. */
VXC_INNER void narrow_median(vxc_floats to, vxc_given from, int count, int half) {
    enum { SIZE = 2 * NARROW_HALF + 1 };
    constexpr float FAR = 3e38F;
    float sorted[SIZE];
#pragma unroll
    for (int k = 0; k < SIZE; k++)
        sorted[k] = k < NARROW_HALF - half ? -FAR : FAR;
    float coming = from[-half];
    for (int x = -2 * half; x < count; x++) {
        const float leaving = x > 0 ? from[x - half - 1] : FAR, value = coming;
        float below = -FAR;
        coming = from[x + half + 1];
#pragma unroll
        for (int k = 0; k < SIZE; k++) {
            float kept = k + 1 == SIZE         ? FAR
                         : sorted[k] < leaving ? sorted[k]
                                               : sorted[(k + 1) % SIZE];
            sorted[k] = fmaxf(below, fminf(kept, value));
            below = kept;
        }
        if (x >= 0)
            to[x] = sorted[NARROW_HALF];
    }
}

/* Looks at several at a time, so as not to wait for each. */
VXC_INNER int next_marked(vxc_marks marks, int from, int count) {
    enum { AT_ONCE = 8 };
    for (; from < count; from += AT_ONCE) {
        int found = count;
#pragma unroll
        for (int i = AT_ONCE - 1; i >= 0; i--)
            found = marks[min(from + i, count - 1)] != 0 ? min(from + i, count - 1) : found;
        if (found < count)
            return found;
    }
    return count;
}

#include "device/stripes/profile.inc"
#include "device/stripes/stripes.inc"
} // namespace stripes
