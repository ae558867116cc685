/* Of a pixel's eight neighbours, the second highest and the second lowest span what is usual there,
 * be that noise or an edge. A pixel that lies outside that span, by more than its width, is put in
 * its middle. So pairs of outliers go too, and lines one pixel wide stay. */
#include "prepare/stage.h"

#define LEAST_MARGIN 0.02F /* a line integral, or a share of the brightness */

typedef struct {
    float low, next_low, next_high, high;
} ends;

VXC_PIXEL_FUNCTION float lesser(float a, float b) {
    return a < b ? a : b;
}

VXC_PIXEL_FUNCTION float greater(float a, float b) {
    return a > b ? a : b;
}

VXC_PIXEL_FUNCTION ends pair(float a, float b) {
    return (ends){lesser(a, b), greater(a, b), lesser(a, b), greater(a, b)};
}

VXC_PIXEL_FUNCTION ends merge(ends a, ends b) {
    return (ends){lesser(a.low, b.low),
                  lesser(greater(a.low, b.low), lesser(a.next_low, b.next_low)),
                  greater(lesser(a.high, b.high), greater(a.next_high, b.next_high)),
                  greater(a.high, b.high)};
}

VXC_PIXEL_FUNCTION float judge(float value, ends around) {
    float middle = 0.5F * (around.next_low + around.next_high);
    float reach = 1.5F * (around.next_high - around.next_low) + LEAST_MARGIN;
    return fabsf(value - middle) > reach ? middle : value;
}

VXC_PIXEL_FUNCTION float mended(const float *above, const float *line, const float *below, int left,
                                int x, int right) {
    ends corners = merge(pair(above[left], above[right]), pair(below[left], below[right]));
    ends sides = merge(pair(above[x], below[x]), pair(line[left], line[right]));
    return judge(line[x], merge(corners, sides));
}

static int mirrored(int index, int count) {
    index = index < 0 ? -index : index >= count ? 2 * count - 2 - index : index;
    return VXC_CLAMP(index, 0, count - 1);
}

VXC_VECTORISED static void mend_row(float *restrict to, const float *above, const float *line,
                                    const float *below, int count) {
    for (int x = 1; x < count - 1; x++)
        to[x] = mended(above, line, below, x - 1, x, x + 1);
    for (int x = 0; x < count; x += VXC_MAX(count - 1, 1))
        to[x] = mended(above, line, below, mirrored(x - 1, count), x, mirrored(x + 1, count));
}

/* A detector of one row has all its neighbours at the sides. */
static void mend_lone_row(float *to, const float *line, int count) {
    for (int x = 0; x < count; x++) {
        ends at[3];
        for (int i = 0; i < 3; i++)
            at[i] = pair(line[mirrored(x - i - 1, count)], line[mirrored(x + i + 1, count)]);
        to[x] = judge(line[x], merge(merge(at[0], at[1]), at[2]));
    }
}

static void apply(const vxc_stage_rows *band, const float *restrict from, float *restrict to) {
    int rows = band->corrections->rows, columns = band->corrections->columns;
    for (int i = 0; i < band->want.count; i++, to += columns) {
        const float *lines[3];
        for (int k = 0; k < 3; k++)
            lines[k] = from + (ptrdiff_t)columns *
                                  (mirrored(band->want.first + i + k - 1, rows) - band->have.first);
        if (rows > 1)
            mend_row(to, lines[0], lines[1], lines[2], columns);
        else
            mend_lone_row(to, from, columns);
    }
}

static int halo(const vxc_corrections *corrections) {
    return 1;
}

const vxc_stage vxc_outliers_stage = {apply, halo};
