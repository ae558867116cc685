#include "cpu/x86/shared.h"

#define LANES 16

/* Sixteen voxels read at most 32 rows. If they read at most 16, one register holds them. */
static inline __attribute__((always_inline)) void
add_windows(float *restrict sums, int count, const float *left, ptrdiff_t stride, float left_weight,
            float right_weight, int64_t height, int32_t step, ptrdiff_t registers) {
    const __m512 weights[] = {_mm512_set1_ps(left_weight), _mm512_set1_ps(right_weight)};
    const __m512i fraction_bits = _mm512_set1_epi32(VXC_FIXED_ONE - 1);
    const __m512i steps = _mm512_set1_epi32(step), advance = _mm512_slli_epi32(steps, 4);
    const __m512i ramp = _mm512_mullo_epi32(
        steps, _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    const __m512 one = _mm512_set1_ps(1);
    __m512i start = _mm512_set1_epi32((int)height);
    for (int z = 0; z < count; z += LANES, height += LANES * (int64_t)step) {
        __m512 window[2];
        for (ptrdiff_t i = 0; i < registers; i++) {
            const float *cell = left + (height >> VXC_FIXED_BITS) + i * LANES;
            window[i] = _mm512_fmadd_ps(_mm512_loadu_ps(cell + stride), weights[1],
                                        _mm512_mul_ps(_mm512_loadu_ps(cell), weights[0]));
        }
        __m512i within = _mm512_add_epi32(_mm512_and_si512(start, fraction_bits), ramp);
        start = _mm512_add_epi32(start, advance);
        __m512i rows = _mm512_srli_epi32(within, VXC_FIXED_BITS);
        __m512i next = _mm512_add_epi32(rows, _mm512_set1_epi32(1));
        __m512 below = _mm512_permutex2var_ps(window[0], rows, window[registers - 1]);
        __m512 above = _mm512_permutex2var_ps(window[0], next, window[registers - 1]);
        /* The fraction has a float's 23 bits, so under the exponent of 1 it is 1 + itself. */
        __m512i plus_one =
            _mm512_ternarylogic_epi32(within, fraction_bits, _mm512_castps_si512(one), 0xEA);
        __m512 fraction = _mm512_sub_ps(_mm512_castsi512_ps(plus_one), one);
        _mm512_store_ps(sums + z, _mm512_fmadd_ps(fraction, _mm512_sub_ps(above, below),
                                                  _mm512_add_ps(_mm512_load_ps(sums + z), below)));
    }
}

static inline void add_vectors(float *restrict sums, int count, const float *left, ptrdiff_t stride,
                               float left_weight, float right_weight, int64_t height,
                               int32_t step) {
    if (15 * step <= 14 * VXC_FIXED_ONE)
        add_windows(sums, count, left, stride, left_weight, right_weight, height, step, 1);
    else
        add_windows(sums, count, left, stride, left_weight, right_weight, height, step, 2);
}

#include "cpu/filtering.inc"

#include "cpu/backprojection.inc"

#include "cpu/operations.inc"

const vxc_routines vxc_routines_avx512 = {"avx512",    prepare, pad,   filter,         pack,
                                          backproject, load,    store, &array_routines};
