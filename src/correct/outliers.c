/* Of a pixel's eight neighbours, the second highest and the second lowest span what is usual there,
 * be that noise or an edge. A pixel that lies too far from the middle of that span is put there. So
 * pairs of outliers go too, and lines one pixel wide stay. */
#include "correct/stage.h"

enum { OUTLIERS, THRESHOLD }; /* the options */

/* In Gaussian noise the span is 1.7 sigma on average, so sigma is taken as this much of it, plus a
 * line integral that keeps noiseless views from having outliers everywhere. */
#define SIGMA_PER_SPAN 0.6
#define LEAST_SIGMA 0.008

/* How far from the middle a pixel may lie: `per_span` times the span, plus `least`. */
typedef struct {
    float per_span, least;
} tolerance;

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

VXC_PIXEL_FUNCTION float judge(float value, ends around, tolerance allowed) {
    float middle = 0.5F * (around.next_low + around.next_high);
    float reach = allowed.per_span * (around.next_high - around.next_low) + allowed.least;
    return fabsf(value - middle) > reach ? middle : value;
}

VXC_PIXEL_FUNCTION float mended(const float *above, const float *line, const float *below, int left,
                                int x, int right, tolerance allowed) {
    ends corners = merge(pair(above[left], above[right]), pair(below[left], below[right]));
    ends sides = merge(pair(above[x], below[x]), pair(line[left], line[right]));
    return judge(line[x], merge(corners, sides), allowed);
}

static int mirrored(int index, int count) {
    index = index < 0 ? -index : index >= count ? 2 * count - 2 - index : index;
    return VXC_CLAMP(index, 0, count - 1);
}

VXC_VECTORISED static void mend_row(float *restrict to, const float *above, const float *line,
                                    const float *below, int count, tolerance allowed) {
    for (int x = 1; x < count - 1; x++)
        to[x] = mended(above, line, below, x - 1, x, x + 1, allowed);
    for (int x = 0; x < count; x += VXC_MAX(count - 1, 1))
        to[x] =
            mended(above, line, below, mirrored(x - 1, count), x, mirrored(x + 1, count), allowed);
}

/* A detector of one row has all its neighbours at the sides. */
static void mend_lone_row(float *to, const float *line, int count, tolerance allowed) {
    for (int x = 0; x < count; x++) {
        ends at[3];
        for (int i = 0; i < 3; i++)
            at[i] = pair(line[mirrored(x - i - 1, count)], line[mirrored(x + i + 1, count)]);
        to[x] = judge(line[x], merge(merge(at[0], at[1]), at[2]), allowed);
    }
}

static void apply(const vxc_stage_rows *band, const float *restrict from, float *restrict to) {
    int rows = band->stage->rows, columns = band->stage->columns;
    double sigmas = band->stage->parameters[THRESHOLD];
    const tolerance allowed = {.per_span = (float)(sigmas * SIGMA_PER_SPAN),
                               .least = (float)(sigmas * LEAST_SIGMA)};
    for (int i = 0; i < band->want.count; i++, to += columns) {
        const float *lines[3];
        for (int k = 0; k < 3; k++)
            lines[k] = from + (ptrdiff_t)columns *
                                  (mirrored(band->want.first + i + k - 1, rows) - band->have.first);
        if (rows > 1)
            mend_row(to, lines[0], lines[1], lines[2], columns, allowed);
        else
            mend_lone_row(to, from, columns, allowed);
    }
}

static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    const vxc_option_value *threshold = &options[THRESHOLD];
    if (threshold->stated && !stage->on)
        vxc_warn(report, "outlier-threshold-unused",
                 "outlier-threshold%s does nothing without `outliers`", threshold->where);
    stage->parameters[THRESHOLD] = threshold->numbers[0];
    stage->needs.halo = 1;
    return VXC_OK;
}

const vxc_stage_kind vxc_outliers_stage = {
    .options =
        {[OUTLIERS] = {VXC_STAGE_OPTION(
                           "outliers", "yes|no", "no",
                           "Replace hot pixels, dead pixels and zingers by their neighbours"),
                       VXC_BOOLEAN},
         [THRESHOLD] =
             {VXC_STAGE_OPTION(
                  "outlier-threshold", "SIGMAS", "2.5",
                  "How far a pixel must stand out from its neighbours for outliers to replace it"),
              VXC_NUMBERS(1, 0, 1000), .flags = VXC_ABOVE_LOW, .initial = "2.5"}},
    .configure = configure,
    .apply = apply,
};
