/* What the AVX2 and AVX-512 routines have in common. */
#pragma once

#include <immintrin.h>

#include "device/cpu/routines.h"

/* In a view of words, a voxel's place in its window is a pair of words: its height, and that plus a
 * row. Their high bits pick two cells, and their low bits weigh them. */
enum { ROW_BITS = 11, ROW = 1 << ROW_BITS, BOTH_WORDS = 0x10001 };

/* Two neighbouring columns of words. */
typedef struct {
    const int16_t *left; /* row 0 */
    int32_t weights[2];  /* each in both words; they sum to INT16_MAX at most */
} column_pair;

static inline void transpose_block(float *to, ptrdiff_t to_step, const float *from,
                                   ptrdiff_t from_step) {
    for (int column = 0; column < 8; column += 4) {
        __m256 rows[4]; /* each holds four columns of row i and of row i + 4 */
        for (int i = 0; i < 4; i++)
            rows[i] = _mm256_loadu2_m128(from + (i + 4) * from_step + column,
                                         from + i * from_step + column);
        __m256 a = _mm256_unpacklo_ps(rows[0], rows[1]), b = _mm256_unpacklo_ps(rows[2], rows[3]);
        __m256 c = _mm256_unpackhi_ps(rows[0], rows[1]), d = _mm256_unpackhi_ps(rows[2], rows[3]);
        float *line = to + column * to_step;
        _mm256_storeu_ps(line, _mm256_shuffle_ps(a, b, 0x44));
        _mm256_storeu_ps(line + to_step, _mm256_shuffle_ps(a, b, 0xEE));
        _mm256_storeu_ps(line + 2 * to_step, _mm256_shuffle_ps(c, d, 0x44));
        _mm256_storeu_ps(line + 3 * to_step, _mm256_shuffle_ps(c, d, 0xEE));
    }
}

/* Two neighbouring floats from each of two places. */
static inline __m128 load_pairs(const float *first, const float *second) {
    return _mm_loadh_pi(_mm_castsi128_ps(_mm_loadu_si64(first)), (const __m64 *)second);
}

/* The pixels at eight offsets, and those above them. Plain loads of both beat two gathers. */
static inline void load_cells(const float *view, const int *at, __m256 *below, __m256 *above) {
    __m256 a = _mm256_set_m128(load_pairs(view + at[4], view + at[5]),
                               load_pairs(view + at[0], view + at[1]));
    __m256 b = _mm256_set_m128(load_pairs(view + at[6], view + at[7]),
                               load_pairs(view + at[2], view + at[3]));
    *below = _mm256_shuffle_ps(a, b, 0x88);
    *above = _mm256_shuffle_ps(a, b, 0xDD);
}

static inline __m256 mix(__m256 from, __m256 to, __m256 fraction) {
    return _mm256_fmadd_ps(fraction, _mm256_sub_ps(to, from), from);
}

static inline void add_cells(float *restrict sums, int count, const float *view, int stride,
                             const float *weights, const int *offsets, const float *across,
                             const float *along) {
    for (int z = 0; z < count; z += 8) {
        __m256 left[2], right[2], fraction = _mm256_loadu_ps(across + z);
        load_cells(view, offsets + z, &left[0], &left[1]);
        load_cells(view + stride, offsets + z, &right[0], &right[1]);
        __m256 value = mix(mix(left[0], right[0], fraction), mix(left[1], right[1], fraction),
                           _mm256_loadu_ps(along + z));
        _mm256_store_ps(sums + z, _mm256_fmadd_ps(_mm256_loadu_ps(weights + z), value,
                                                  _mm256_load_ps(sums + z)));
    }
}
