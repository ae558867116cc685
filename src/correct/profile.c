#include "correct/profile.h"

#include "device/stripes/lines.h"

enum { NARROW_HALF = 10, LANES = 16 };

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

#include "device/stripes/profile.inc"
