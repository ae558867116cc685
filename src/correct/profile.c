#include "correct/profile.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/vectorised.h"
#include "os/common.h"

enum { NARROW_HALF = 10, LANES = 16, BOX_HALF = 2, LINES = 2 };
enum { OVERRUN = 3 * LANES }; /* columns that whole vectors may reach past a line */

/* Columns before and after each line. */
static int margin_of(int half) {
    return VXC_MAX(half, BOX_HALF) + OVERRUN;
}

size_t vxc_detail_spare_floats(int count, int width) {
    return LINES * ((size_t)count + 2 * (size_t)margin_of(width)) + 2 * (size_t)width + 1;
}

/* Fills the margin before `end` with a mirror image. If slopes are to go on, it is also turned
 * over, about the median of three, since the last column may be faulty too. `step` leads inward. */
static void extend_end(float *end, ptrdiff_t step, int count, int half, bool keep_slope) {
    float a = end[0], b = end[step * VXC_MIN(1, count - 1)], c = end[step * VXC_MIN(2, count - 1)];
    float pivot = fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
    for (int k = 1; k <= half; k++)
        end[-k * step] = keep_slope ? 2 * pivot - end[step * VXC_MIN(k + 2, count - 1)]
                                    : end[step * VXC_MIN(k, count - 1)];
}

static void extend(float *line, int count, int half, bool keep_slope) {
    extend_end(line, 1, count, half, keep_slope);
    extend_end(line + count - 1, -1, count, half, keep_slope);
    memset(line + count + half, 0, OVERRUN * sizeof *line);
}

static inline void order(float *low, float *high) {
    float a = *low, b = *high;
    *low = VXC_MIN(a, b);
    *high = VXC_MAX(a, b);
}

/* Waksman's network, which has the fewest steps that sort ten. */
static inline void sort_ten(float v[NARROW_HALF]) {
    static const uint8_t steps[][2] = {
        {0, 8}, {1, 9}, {2, 7}, {3, 5}, {4, 6}, {0, 2}, {1, 4}, {5, 8}, {7, 9}, {0, 3},
        {2, 4}, {5, 7}, {6, 9}, {0, 1}, {3, 6}, {8, 9}, {1, 5}, {2, 3}, {4, 8}, {6, 7},
        {1, 2}, {3, 5}, {4, 6}, {7, 8}, {2, 3}, {4, 5}, {6, 7}, {3, 4}, {5, 6}};
#pragma GCC unroll 29
    for (int i = 0; i < VXC_COUNT(steps); i++)
        order(&v[steps[i][0]], &v[steps[i][1]]);
}

/* Each run of `half` columns is sorted once, and is the left side of one window and the right side
 * of another. Pairing the least of one side with the greatest of the other, and so on, parts their
 * lower half from the upper. The median is the middle column, held between the halves. This writes
 * into the margin of `to`. */
VXC_VECTORISED static void narrow_median(float *restrict to, const float *from, int count,
                                         int half) {
    enum { PIECE = 240, RUNS = PIECE + LANES };
    _Alignas(64) float runs[NARROW_HALF][RUNS];
    float floors[NARROW_HALF];
    const float *left[NARROW_HALF], *right[NARROW_HALF];
    for (int k = 0; k < NARROW_HALF; k++) {
        floors[k] = k < half ? -INFINITY : INFINITY;
        left[k] = runs[VXC_MIN(k, half - 1)];
        right[k] = runs[VXC_MAX(half - 1 - k, 0)] + half + 1;
    }
    for (int done = 0; done < count; done += PIECE) {
        int length = VXC_ROUND_UP(VXC_MIN(count - done, PIECE), LANES);
        for (int x = 0; x < length + LANES; x++) {
            float run[NARROW_HALF];
            for (int k = 0; k < NARROW_HALF; k++)
                run[k] = VXC_MAX(from[done - half + x + k], floors[k]);
            sort_ten(run);
            for (int k = 0; k < NARROW_HALF; k++)
                runs[k][x] = run[k];
        }
        for (int x = 0; x < length; x++) {
            float low = -INFINITY, high = INFINITY;
#pragma GCC unroll 10
            for (int k = 0; k < NARROW_HALF; k++) {
                float a = left[k][x], b = right[k][x];
                order(&a, &b);
                low = VXC_MAX(low, a);
                high = VXC_MIN(high, b);
            }
            float middle = VXC_MAX(from[done + x], low);
            to[done + x] = VXC_MIN(middle, high);
        }
    }
}

/* Puts `value` into a sorted list of `count`, whose place `hole` is free. */
static void insert(float *sorted, int count, int hole, float value) {
    for (; hole > 0 && sorted[hole - 1] > value; hole--)
        sorted[hole] = sorted[hole - 1];
    for (; hole < count - 1 && sorted[hole + 1] < value; hole++)
        sorted[hole] = sorted[hole + 1];
    sorted[hole] = value;
}

/* Keeps the window sorted while it slides. */
static void wide_median(float *to, const float *from, int count, int half, float *window) {
    int size = 2 * half + 1;
    for (int k = 0; k < size; k++)
        insert(window, k + 1, k, from[k - half]);
    for (int x = 0; x < count; x++) {
        to[x] = window[half];
        int hole = 0;
        while (hole < size - 1 && window[hole] < from[x - half])
            hole++;
        insert(window, size, hole, from[x + half + 1]);
    }
}

VXC_VECTORISED static void subtract_box(float *detail, const float *profile,
                                        const float *restrict median, int count) {
    for (int x = 0; x < count; x++) {
        float sum = 0;
        for (int k = -BOX_HALF; k <= BOX_HALF; k++)
            sum += median[x + k];
        detail[x] = profile[x] - sum / (2 * BOX_HALF + 1);
    }
}

/* A median alone leaves the stripes on a slope, so it is taken again once the slope is gone. */
void vxc_profile_detail(float *detail, const float *profile, int count, int width, float *spare) {
    ptrdiff_t margin = margin_of(width);
    float *line = spare + margin, *median = line + count + 2 * margin;
    for (int pass = 0; pass < 2; pass++) {
        memcpy(line, pass ? detail : profile, (size_t)count * sizeof *line);
        extend(line, count, width, !pass);
        if (width <= NARROW_HALF)
            narrow_median(median, line, count, width);
        else
            wide_median(median, line, count, width, median + count + margin);
        extend(median, count, BOX_HALF, !pass);
        subtract_box(detail, line, median, count);
    }
}

VXC_VECTORISED static float mean_size(const float *values, int count, float limit) {
    float sums[LANES] = {0}, sum = 0;
    int whole = count - count % LANES;
    for (int x = 0; x < whole; x += LANES)
#pragma GCC unroll 1
        for (int i = 0; i < LANES; i++)
            sums[i] += VXC_MIN(fabsf(values[x + i]), limit);
    for (int x = whole; x < count; x++)
        sum += VXC_MIN(fabsf(values[x]), limit);
    for (int i = 0; i < LANES; i++)
        sum += sums[i];
    return sum / (float)count;
}

float vxc_usual_size(const float *values, int count) {
    float mean = INFINITY;
    for (int turn = 0; turn < 3; turn++)
        mean = mean_size(values, count, 2.5F * mean);
    return mean;
}

/* The leading bits of a float are nearly its logarithm, so they index a histogram: eight bins to
 * the octave, from 2^-24 to 2^8. A few hundred values are enough. */
float vxc_size_quantile(const float *values, int count, float share) {
    enum { SHIFT = 20, FIRST = (127 - 24) * 8, BINS = 32 * 8, ENOUGH = 200 };
    int histogram[BINS] = {0}, bin = 0, used = 0;
    for (int x = 0, stride = count / ENOUGH | 1; x < count; x += stride, used++) {
        uint32_t bits;
        memcpy(&bits, &values[x], sizeof bits);
        histogram[VXC_CLAMP((int)(bits << 1 >> (SHIFT + 1)) - FIRST, 0, BINS - 1)]++;
    }
    for (int left = (int)(share * (float)(used - 1)); left >= histogram[bin]; bin++)
        left -= histogram[bin];
    uint32_t middle = (uint32_t)(FIRST + bin) << SHIFT | 1U << (SHIFT - 1);
    float size;
    memcpy(&size, &middle, sizeof size);
    return size;
}
