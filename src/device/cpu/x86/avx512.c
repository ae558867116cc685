/* Built with -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mprefer-vector-width=512 */
#include "device/cpu/x86/shared.h"

#define LANES 16
#define WINDOW 16
#define TRACK_RUN 8
#define larger _mm512_max_ps
#define smaller _mm512_min_ps

#include "device/cpu/vector.h"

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

/* A window of words fills a register, and one permutation pairs the rows around each voxel. */
typedef struct {
    __m512i ramp, kept;
    int32_t rows[VXC_TILE_Z / WINDOW], starts[VXC_TILE_Z / WINDOW];
    column_pair columns;
} track;
_Static_assert(VXC_TILE_Z == LANES * WINDOW, "one vector holds the starts of all windows");

static inline __m512i in_both_words(__m512i low) {
    return _mm512_shuffle_epi8(low, _mm512_set4_epi32(0xD0C0D0C, 0x9080908, 0x5040504, 0x1000100));
}

static inline void lay_track(track *to, float height, float step, vxc_range voxels, int windows,
                             int rows) {
    const __m512 lanes = _mm512_setr_ps(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m512i fraction = _mm512_set1_epi16(ROW - 1);
    __m512 ramp = _mm512_mul_ps(_mm512_sub_ps(lanes, _mm512_set1_ps((float)voxels.first)),
                                _mm512_set1_ps(step));
    to->ramp =
        _mm512_add_epi32(in_both_words(_mm512_cvtps_epi32(ramp)), _mm512_set1_epi32(ROW << 16));
    to->kept =
        _mm512_maskz_mov_epi32((__mmask16)(((1U << voxels.count) - 1) << voxels.first), fraction);

    __m512 heights = _mm512_fmadd_ps(_mm512_mul_ps(lanes, _mm512_set1_ps(WINDOW)),
                                     _mm512_set1_ps(step), _mm512_set1_ps(height));
    heights = _mm512_max_ps(heights, _mm512_set1_ps(-2 * WINDOW * ROW));
    __m512i starts = _mm512_cvtps_epi32(_mm512_min_ps(heights, _mm512_set1_ps((float)rows * ROW)));
    _mm512_store_si512(to->rows, _mm512_srai_epi32(starts, ROW_BITS));
    _mm512_store_si512(to->starts, _mm512_and_si512(in_both_words(starts), fraction));
}

static inline __attribute__((always_inline)) void sum_tracks(float *sums, float unit,
                                                             const track *from, const track *end,
                                                             ptrdiff_t stride, ptrdiff_t first,
                                                             ptrdiff_t vectors, bool fused) {
    const __m512i lower = _mm512_set1_epi32(0xFFFF);
    integers totals[TRACK_RUN] = {0};
    for (; from < end; from++) {
        const __m512i ramp = from->ramp, kept = from->kept;
        const __m512i left = _mm512_set1_epi32(from->columns.weights[0]);
        const __m512i right = _mm512_set1_epi32(from->columns.weights[1]);
#pragma GCC unroll 8
        for (ptrdiff_t i = 0; i < vectors; i++) {
            const int16_t *cells = from->columns.left + from->rows[first + i];
            __m512i window =
                _mm512_add_epi16(_mm512_mulhrs_epi16(_mm512_loadu_si512(cells), left),
                                 _mm512_mulhrs_epi16(_mm512_loadu_si512(cells + stride), right));
            __m512i heights = _mm512_add_epi32(ramp, _mm512_set1_epi32(from->starts[first + i]));
            __m512i pairs = _mm512_permutexvar_epi16(_mm512_srli_epi16(heights, ROW_BITS), window);
            __m512i shares =
                _mm512_ternarylogic_epi32(heights, lower, kept, 0x28); /* (a ^ b) & c */
            if (fused) /* the intrinsic would need the whole file to be built for VNNI */
                __asm__("vpdpwssd %2, %1, %0" : "+v"(totals[i]) : "v"(pairs), "v"(shares));
            else
                totals[i] += (integers)_mm512_madd_epi16(pairs, shares);
        }
    }
#pragma GCC unroll 8
    for (ptrdiff_t i = 0; i < vectors; i++)
        VECTOR(sums[i * LANES]) += unit * __builtin_convertvector(totals[i], vector);
}

/* Both ways give the same bits. */
static inline __attribute__((always_inline)) void add_tracks(float *sums, float unit,
                                                             const track *from, const track *end,
                                                             ptrdiff_t stride, ptrdiff_t first,
                                                             ptrdiff_t vectors) {
    if (__builtin_cpu_supports("avx512vnni"))
        sum_tracks(sums, unit, from, end, stride, first, vectors, true);
    else
        sum_tracks(sums, unit, from, end, stride, first, vectors, false);
}

static inline vector pick(const float *window, integers places) {
    return _mm512_permutex2var_ps(_mm512_loadu_ps(window), (__m512i)places,
                                  _mm512_loadu_ps(window + LANES));
}

#define HAS_WORDS true
#define FUSES_WORDS __builtin_cpu_supports("avx512vnni")

/* Both ways give the same bits. */
VXC_PIXEL_FUNCTION integers add_products(integers sums, const float *cells, int32_t weights,
                                         bool fused) {
    const __m512i both = _mm512_set1_epi32(weights);
    if (!fused)
        return sums + (integers)_mm512_madd_epi16(both, _mm512_load_si512(cells));
    /* The intrinsic would need the whole file to be built for VNNI. */
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(both), "m"(*(const __m512i *)cells));
    return sums;
}

#include "device/cpu/routines.inc"

#include "device/cpu/x86/int16.inc"

const vxc_routines vxc_routines_avx512 = {
    .name = "avx512", ROUTINES, .narrow = narrow, .add_int16 = add_int16};
