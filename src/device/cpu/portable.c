/* The routines for any processor. */
#include "device/cpu/routines.h"

#define LANES 1

#include "device/cpu/vector.h"

static inline void transpose_block(float *to, ptrdiff_t to_step, const float *from,
                                   ptrdiff_t from_step) {
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++)
            to[j * to_step + i] = from[i * from_step + j];
}

static inline void add_vectors(float *restrict sums, int count, const float *left, ptrdiff_t stride,
                               float left_weight, float right_weight, int64_t height,
                               int32_t step) {
    for (int z = 0; z < count; z++, height += step) {
        const float *cell = left + (height >> VXC_FIXED_BITS);
        float fraction = (float)(int32_t)(height & (VXC_FIXED_ONE - 1)) * (1.F / VXC_FIXED_ONE);
        float below = left_weight * cell[0] + right_weight * cell[stride];
        float above = left_weight * cell[1] + right_weight * cell[stride + 1];
        sums[z] += below + fraction * (above - below);
    }
}

/* Adds bilinear samples, each from the four pixels that start at its offset. Vector versions need
 * `count` to be a multiple of 8. */
static inline void add_cells(float *restrict sums, int count, const float *view, int stride,
                             const float *weights, const int *offsets, const float *across,
                             const float *along) {
    for (int z = 0; z < count; z++) {
        const float *left = view + offsets[z], *right = left + stride;
        float below = left[0] + across[z] * (right[0] - left[0]);
        float above = left[1] + across[z] * (right[1] - left[1]);
        sums[z] += weights[z] * (below + along[z] * (above - below));
    }
}

static inline vector pick(const float *window, integers places) {
    return (vector){window[places[0]], window[places[1]], window[places[2]], window[places[3]]};
}

#define HAS_WORDS false
#define FUSES_WORDS false
#define add_products(sums, cells, weights, fused) ((void)(weights), sums)

#include "device/cpu/routines.inc"

const vxc_routines vxc_routines_portable = {.name = "portable", ROUTINES};
