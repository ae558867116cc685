/* Stripes are a profile less its smoothed copy. A median alone leaves the stripes on a slope, so it
 * is taken again once the slope is gone.
 *
 * A wall that is centred on the axis stands out as a stripe does, but on both sides of the axis,
 * where a fault is on one. What stands out on both sides is left alone. Where an offset detector
 * sees only one side, so is what stands out over several columns. */
#include "prepare/stripes.h"

#include "prepare/stage.h"

enum { LEAST_HALF = 5, MOST_HALF = 10, LANES = 32, MARGIN = MOST_HALF + LANES, LINES = 4 };
enum { BOX_HALF = 2 };
enum { WALL_REACH = 2 }; /* columns beside a wall that are left alone too */
#define STANDS_OUT 3.5F  /* times the usual size of a stripe */

size_t vxc_stripes_spare_floats(const vxc_corrections *corrections) {
    return LINES * ((size_t)corrections->columns + 2 * (size_t)MARGIN);
}

/* Fills the margin before `end` with a mirror image. If slopes are to go on, it is also turned
 * over, about the median of three, since the last column may be faulty too. `step` leads inward. */
static void extend_end(float *end, ptrdiff_t step, int count, bool keep_slope) {
    float a = end[0], b = end[step * VXC_MIN(1, count - 1)], c = end[step * VXC_MIN(2, count - 1)];
    float pivot = fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
    for (int k = 1; k <= MOST_HALF; k++)
        end[-k * step] = keep_slope ? 2 * pivot - end[step * VXC_MIN(k + 2, count - 1)]
                                    : end[step * VXC_MIN(k, count - 1)];
}

static void extend(float *line, int count, bool keep_slope) {
    extend_end(line, 1, count, keep_slope);
    extend_end(line + count - 1, -1, count, keep_slope);
    memset(line + count + MOST_HALF, 0, LANES * sizeof *line);
}

/* Each sweep carries a window's greatest value away. It writes into the margin of `to`. */
VXC_VECTORISED static void median(float *restrict to, const float *from, int count, int half) {
    for (int x = 0; x < count; x += LANES) {
        float window[2 * MOST_HALF + 1][LANES], top[LANES];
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

VXC_VECTORISED static void box(float *restrict to, const float *from, int count) {
    memset(to, 0, (size_t)count * sizeof *to);
    for (int k = -BOX_HALF; k <= BOX_HALF; k++)
        for (int x = 0; x < count; x++)
            to[x] += from[x + k];
    for (int x = 0; x < count; x++)
        to[x] /= 2 * BOX_HALF + 1;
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

/* Whether a column beside `mirror` stands out in the same direction as x, and by a like amount. */
static bool is_mirrored(const float *found, int count, int x, int mirror, float limit) {
    float least = VXC_MAX(0.6F * limit, 0.2F * fabsf(found[x]));
    for (int at = VXC_MAX(mirror - 1, 0); at <= VXC_MIN(mirror + 1, count - 1); at++)
        if ((at < x - 1 || at > x + 1) && (found[x] > 0 ? found[at] : -found[at]) > least)
            return true;
    return false;
}

/* Whether a neighbour stands out with x. */
static bool is_broad(const float *found, int count, int x, float limit) {
    float least = VXC_MAX(limit, 0.2F * fabsf(found[x]));
    for (int at = x - 1; at <= x + 1; at += 2)
        if (at >= 0 && at < count && (found[x] > 0 ? found[at] : -found[at]) > least)
            return true;
    return false;
}

void vxc_find_stripes(float *stripes, const float *profile, const vxc_corrections *corrections,
                      int row, float *spare) {
    int count = corrections->columns, half = VXC_CLAMP(count / 50, LEAST_HALF, MOST_HALF);
    size_t step = vxc_stripes_spare_floats(corrections) / LINES;
    float *line = spare + MARGIN, *plain = line + step, *rest = plain + step, *found = rest + step;
    memcpy(line, profile, (size_t)count * sizeof *line);
    extend(line, count, true);
    median(plain, line, count, half);
    extend(plain, count, true);
    box(line, plain, count);
    for (int x = 0; x < count; x++)
        line[x] = profile[x] - line[x];
    extend(line, count, false);
    median(rest, line, count, half);
    extend(rest, count, false);
    box(found, rest, count);
    for (int x = 0; x < count; x++)
        stripes[x] = found[x] = line[x] - found[x];

    float limit = STANDS_OUT * vxc_usual_size(found, count);
    double axis = corrections->found.axis[0] + corrections->found.axis[1] * row;
    int twice = (int)lround(2 * fmin(fmax(axis, -1), count));
    for (int x = 0; x < count; x++) {
        int mirror = twice - x;
        if (fabsf(found[x]) <= limit)
            continue;
        bool seen = mirror >= 0 && mirror < count;
        if (!seen && !is_broad(found, count, x, limit))
            stripes[x] = profile[x] - plain[x]; /* the plain median at least keeps edges */
        else if (!seen || is_mirrored(found, count, x, mirror, limit))
            for (int at = VXC_MAX(x - WALL_REACH, 0); at <= VXC_MIN(x + WALL_REACH, count - 1);
                 at++)
                stripes[at] = 0;
    }
}
