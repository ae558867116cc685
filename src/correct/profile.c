#include "correct/profile.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/vectorised.h"
#include "os/common.h"

enum { NARROW_HALF = 10, LANES = 32, BOX_HALF = 2, LINES = 2 };

/* Columns before and after each line. */
static int margin_of(int half) {
    return VXC_MAX(half, BOX_HALF) + LANES;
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
    memset(line + count + half, 0, LANES * sizeof *line);
}

/* Each sweep carries a window's greatest value away. It writes into the margin of `to`. */
VXC_VECTORISED static void narrow_median(float *restrict to, const float *from, int count,
                                         int half) {
    float window[2 * NARROW_HALF + 1][LANES] = {0}, top[LANES] = {0};
    for (int x = 0; x < count; x += LANES) {
        for (int k = 0; k <= 2 * half; k++)
            memcpy(window[k], from + x + k - half, sizeof top);
        for (int left = 2 * half; left >= half; left--) {
            memcpy(top, window[left], sizeof top);
            for (int k = 0; k < left; k++)
#pragma GCC unroll 1
                for (int i = 0; i < LANES; i++) {
                    float a = window[k][i], b = top[i];
                    window[k][i] = a < b ? a : b;
                    top[i] = a > b ? a : b;
                }
        }
        memcpy(to + x, top, sizeof top);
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

VXC_VECTORISED static void box(float *restrict to, const float *from, int count) {
    memset(to, 0, (size_t)count * sizeof *to);
    for (int k = -BOX_HALF; k <= BOX_HALF; k++)
        for (int x = 0; x < count; x++)
            to[x] += from[x + k];
    for (int x = 0; x < count; x++)
        to[x] /= 2 * BOX_HALF + 1;
}

/* A median alone leaves the stripes on a slope, so it is taken again once the slope is gone. */
void vxc_profile_detail(float *detail, const float *profile, int count, int width, float *spare) {
    ptrdiff_t margin = margin_of(width);
    float *line = spare + margin, *median = line + count + 2 * margin;
    for (int pass = 0; pass < 2; pass++) {
        const float *from = pass ? detail : profile;
        memcpy(line, from, (size_t)count * sizeof *line);
        extend(line, count, width, !pass);
        if (width <= NARROW_HALF)
            narrow_median(median, line, count, width);
        else
            wide_median(median, line, count, width, median + count + margin);
        extend(median, count, BOX_HALF, !pass);
        box(line, median, count);
        for (int x = 0; x < count; x++)
            detail[x] = from[x] - line[x];
    }
}

float vxc_usual_size(const float *values, int count) {
    float limit = INFINITY, mean = 0;
    for (int turn = 0; turn < 3; turn++) {
        float sum = 0;
        for (int x = 0; x < count; x++)
            sum += VXC_MIN(fabsf(values[x]), limit);
        mean = sum / (float)count;
        limit = 2.5F * mean;
    }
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
