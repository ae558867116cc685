#include "cpu/x86/shared.h"

#define LANES 8

/* Four voxels read at most eight rows, so each half of the vector has a window of its own, and one
 * permutation of a window gives the rows both below and above them. */
static inline void add_vectors(float *restrict sums, int count, const float *left, ptrdiff_t stride,
                               float left_weight, float right_weight, int64_t height,
                               int32_t step) {
    const __m256 weights[] = {_mm256_set1_ps(left_weight), _mm256_set1_ps(right_weight)};
    const __m256i fraction_bits = _mm256_set1_epi32(VXC_FIXED_ONE - 1);
    const __m256i steps = _mm256_set1_epi32(step), advance = _mm256_slli_epi32(steps, 3);
    const __m256i ramp = _mm256_mullo_epi32(steps, _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3));
    const __m256i raised = _mm256_add_epi32(ramp, _mm256_set1_epi32(VXC_FIXED_ONE));
    const __m256i ramps[] = {_mm256_blend_epi32(ramp, raised, 0xF0),
                             _mm256_blend_epi32(raised, ramp, 0xF0)};
    const int64_t half = 4 * (int64_t)step;
    __m256i starts[] = {_mm256_set1_epi32((int)height), _mm256_set1_epi32((int)(height + half))};
    for (int z = 0; z < count; z += LANES) {
        __m256 rows[2];
        __m256i within[2];
        for (int i = 0; i < 2; i++, height += half) {
            const float *cell = left + (height >> VXC_FIXED_BITS);
            __m256 window = _mm256_fmadd_ps(_mm256_loadu_ps(cell + stride), weights[1],
                                            _mm256_mul_ps(_mm256_loadu_ps(cell), weights[0]));
            within[i] = _mm256_add_epi32(_mm256_and_si256(starts[i], fraction_bits), ramps[i]);
            starts[i] = _mm256_add_epi32(starts[i], advance);
            rows[i] =
                _mm256_permutevar8x32_ps(window, _mm256_srli_epi32(within[i], VXC_FIXED_BITS));
        }
        __m256i bits =
            _mm256_and_si256(_mm256_blend_epi32(within[0], within[1], 0xF0), fraction_bits);
        __m256 fraction =
            _mm256_mul_ps(_mm256_cvtepi32_ps(bits), _mm256_set1_ps(1.F / VXC_FIXED_ONE));
        __m256 below = _mm256_blend_ps(rows[0], rows[1], 0xF0);
        __m256 above = _mm256_permute2f128_ps(rows[0], rows[1], 0x21);
        _mm256_store_ps(sums + z, _mm256_fmadd_ps(fraction, _mm256_sub_ps(above, below),
                                                  _mm256_add_ps(_mm256_load_ps(sums + z), below)));
    }
}

#include "cpu/filtering.inc"

#include "cpu/backprojection.inc"

#include "cpu/operations.inc"

const vxc_routines vxc_routines_avx2 = {"avx2",      prepare, pad,   filter,         pack,
                                        backproject, load,    store, &array_routines};
