/* Of a pixel's eight neighbours, the second highest and the second lowest span what is usual there,
 * be that noise or an edge. A pixel that lies too far from the middle of that span is put there. So
 * pairs of outliers go too, and lines one pixel wide stay. CPU loops and GPU kernels share this
 * code. */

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
    const ends both = {lesser(a, b), greater(a, b), lesser(a, b), greater(a, b)};
    return both;
}

VXC_PIXEL_FUNCTION ends merge(ends a, ends b) {
    const ends all = {lesser(a.low, b.low),
                      lesser(greater(a.low, b.low), lesser(a.next_low, b.next_low)),
                      greater(lesser(a.high, b.high), greater(a.next_high, b.next_high)),
                      greater(a.high, b.high)};
    return all;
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

VXC_PIXEL_FUNCTION int mirrored(int index, int count) {
    index = index < 0 ? -index : index >= count ? 2 * count - 2 - index : index;
    return VXC_CLAMP(index, 0, count - 1);
}

VXC_PIXEL_FUNCTION tolerance tolerance_of(double sigmas) {
    const tolerance allowed = {(float)(sigmas * SIGMA_PER_SPAN), (float)(sigmas * LEAST_SIGMA)};
    return allowed;
}

/* A detector of one row has all its neighbours at the sides. */
VXC_PIXEL_FUNCTION float mended_in_line(const float *line, int x, int count, tolerance allowed) {
    ends at[3];
    for (int i = 0; i < 3; i++)
        at[i] = pair(line[mirrored(x - i - 1, count)], line[mirrored(x + i + 1, count)]);
    return judge(line[x], merge(merge(at[0], at[1]), at[2]), allowed);
}
