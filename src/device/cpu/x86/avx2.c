/* Built with -mavx2 -mfma */
#include "device/cpu/x86/shared.h"

#define LANES 8
#define WINDOW 4
#define TRACK_RUN 4
#define larger _mm256_max_ps
#define smaller _mm256_min_ps

#include "device/cpu/vector.h"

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

/* Bytes are shuffled only within each half of a register, so each half has a window of its own. */
typedef struct {
    _Alignas(32) struct { int16_t fraction, row; } starts[VXC_TILE_Z / WINDOW];
    __m128i ramp, kept;
    column_pair columns;
} track;

static inline void lay_track(track *to, float height, float step, vxc_range voxels, int windows,
                             int rows) {
    __m128i places = _mm_sub_epi32(_mm_setr_epi32(0, 1, 2, 3), _mm_set1_epi32(voxels.first));
    __m128i kept = _mm_andnot_si128(_mm_cmplt_epi32(places, _mm_setzero_si128()),
                                    _mm_cmplt_epi32(places, _mm_set1_epi32(voxels.count)));
    __m128i ramp = _mm_cvtps_epi32(_mm_mul_ps(_mm_cvtepi32_ps(places), _mm_set1_ps(step)));
    to->ramp =
        _mm_add_epi32(_mm_add_epi32(ramp, _mm_set1_epi32(ROW << 16)), _mm_slli_epi32(ramp, 16));
    to->kept = _mm_and_si128(kept, _mm_set1_epi16(ROW - 1));

    /* Here a row is 2^16, so that the errors of the steps stay small, and the high word is the row.
     */
    enum { FINER = 16 - ROW_BITS };
    const __m256i lowest = _mm256_set1_epi32(-2 * WINDOW * 65536);
    const __m256i highest = _mm256_set1_epi32(rows * 65536);
    const __m256 rise = _mm256_set1_ps(step * (WINDOW << FINER));
    const __m256i advance = _mm256_cvtps_epi32(_mm256_mul_ps(rise, _mm256_set1_ps(LANES)));
    __m256i heights =
        _mm256_cvtps_epi32(_mm256_fmadd_ps(rise, _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7),
                                           _mm256_set1_ps((height + 0.5F) * (1 << FINER))));
    for (int i = 0; i < windows; i += LANES, heights = _mm256_add_epi32(heights, advance)) {
        __m256i starts = _mm256_min_epi32(_mm256_max_epi32(heights, lowest), highest);
        _mm256_store_si256((__m256i *)&to->starts[i],
                           _mm256_blend_epi16(starts, _mm256_srli_epi16(starts, FINER), 0x55));
    }
}

static inline __m256i load_windows(const int16_t *column, ptrdiff_t low, ptrdiff_t high) {
    return _mm256_loadu2_m128i((const __m128i *)(column + high), (const __m128i *)(column + low));
}

static inline __attribute__((always_inline)) void add_tracks(float *sums, float unit,
                                                             const track *from, const track *end,
                                                             ptrdiff_t stride, ptrdiff_t first,
                                                             ptrdiff_t vectors) {
    const __m256i fractions = _mm256_setr_m128i(_mm_set1_epi16(0x100), _mm_set1_epi16(0x504));
    integers totals[TRACK_RUN] = {0};
    __m256i twice = _mm256_set1_epi16(0x202);
    __asm__("" : "+x"(twice)); /* or one multiplication is turned into three instructions */
    for (; from < end; from++) {
        const __m256i ramp = _mm256_broadcastsi128_si256(from->ramp);
        const __m256i kept = _mm256_broadcastsi128_si256(from->kept);
        const __m256i left = _mm256_set1_epi32(from->columns.weights[0]);
        const __m256i right = _mm256_set1_epi32(from->columns.weights[1]);
        const int16_t *cells = from->columns.left;
#pragma GCC unroll 8
        for (ptrdiff_t i = 0; i < vectors; i++) {
            const ptrdiff_t window = first + 2 * i;
            ptrdiff_t low = from->starts[window].row, high = from->starts[window + 1].row;
            __m256i windows = _mm256_add_epi16(
                _mm256_mulhrs_epi16(load_windows(cells, low, high), left),
                _mm256_mulhrs_epi16(load_windows(cells + stride, low, high), right));
            __m256i starts = _mm256_broadcastq_epi64(_mm_loadu_si64(&from->starts[window]));
            __m256i heights = _mm256_add_epi32(ramp, _mm256_shuffle_epi8(starts, fractions));
            __m256i bytes =
                _mm256_add_epi16(_mm256_mullo_epi16(_mm256_srli_epi16(heights, ROW_BITS), twice),
                                 _mm256_set1_epi16(0x100));
            __m256i shares =
                _mm256_and_si256(_mm256_xor_si256(heights, _mm256_set1_epi32(0xFFFF)), kept);
            totals[i] += (integers)_mm256_madd_epi16(_mm256_shuffle_epi8(windows, bytes), shares);
        }
    }
#pragma GCC unroll 8
    for (ptrdiff_t i = 0; i < vectors; i++)
        VECTOR(sums[i * LANES]) += unit * __builtin_convertvector(totals[i], vector);
}

static inline vector pick(const float *window, integers places) {
    const __m256i at = (__m256i)places;
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(_mm256_loadu_ps(window), at),
                            _mm256_permutevar8x32_ps(_mm256_loadu_ps(window + LANES), at),
                            _mm256_castsi256_ps(_mm256_slli_epi32(at, 28)));
}

#define HAS_WORDS true
#define FUSES_WORDS false

VXC_PIXEL_FUNCTION integers add_products(integers sums, const float *cells, int32_t weights,
                                         bool fused) {
    return sums + (integers)_mm256_madd_epi16(_mm256_set1_epi32(weights),
                                              _mm256_load_si256((const __m256i *)cells));
}

#include "device/cpu/routines.inc"

#include "device/cpu/x86/int16.inc"

const vxc_routines vxc_routines_avx2 = {
    .name = "avx2", ROUTINES, .narrow = narrow, .add_int16 = add_int16};
