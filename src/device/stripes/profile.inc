/* The statistics of correct/profile.h. The including file defines NARROW_HALF, the LANES in which a
 * mean is summed, and narrow_median() for windows up to that wide. */

/* Fills the margin before `end` with a mirror image. If slopes are to go on, it is also turned
 * over, about the median of three, since the last column may be faulty too. `step` leads inward. */
VXC_INNER void extend_end(vxc_floats end, ptrdiff_t step, int count, int half, bool keep_slope) {
    float a = end[0], b = end[step * VXC_MIN(1, count - 1)], c = end[step * VXC_MIN(2, count - 1)];
    float pivot = fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
    for (int k = 1; k <= half; k++)
        end[-k * step] = keep_slope ? 2 * pivot - end[step * VXC_MIN(k + 2, count - 1)]
                                    : end[step * VXC_MIN(k, count - 1)];
}

VXC_INNER void extend(vxc_floats line, int count, int half, bool keep_slope) {
    extend_end(line, 1, count, half, keep_slope);
    extend_end(line + count - 1, -1, count, half, keep_slope);
    fill_line(line + count + half, VXC_OVERRUN, 0);
}

/* Puts `value` into a sorted list of `count`, whose place `hole` is free. */
VXC_INNER void insert(vxc_floats sorted, int count, int hole, float value) {
    for (; hole > 0 && sorted[hole - 1] > value; hole--)
        sorted[hole] = sorted[hole - 1];
    for (; hole < count - 1 && sorted[hole + 1] < value; hole++)
        sorted[hole] = sorted[hole + 1];
    sorted[hole] = value;
}

/* Keeps the window sorted while it slides. */
VXC_INNER void wide_median(vxc_floats to, vxc_given from, int count, int half, vxc_floats window) {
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

VXC_VECTORISED VXC_INNER void subtract_box(vxc_floats detail, vxc_given profile,
                                           vxc_given VXC_ALONE median, int count) {
    for (int x = 0; x < count; x++) {
        float sum = 0;
        for (int k = -VXC_BOX_HALF; k <= VXC_BOX_HALF; k++)
            sum += median[x + k];
        detail[x] = profile[x] - sum / (2 * VXC_BOX_HALF + 1);
    }
}

/* A median alone leaves the stripes on a slope, so it is taken again once the slope is gone. */
VXC_OUTER void vxc_profile_detail(vxc_floats detail, vxc_given profile, int count, int width,
                                  vxc_floats spare) {
    ptrdiff_t margin = vxc_median_margin(width);
    vxc_floats line = spare + margin, median = line + count + 2 * margin;
    for (int pass = 0; pass < 2; pass++) {
        copy_line(line, pass ? (vxc_given)detail : profile, count);
        extend(line, count, width, !pass);
        if (width <= NARROW_HALF)
            narrow_median(median, line, count, width);
        else
            wide_median(median, line, count, width, median + count + margin);
        extend(median, count, VXC_BOX_HALF, !pass);
        subtract_box(detail, line, median, count);
    }
}

VXC_VECTORISED VXC_INNER float mean_size(vxc_given values, int count, float limit) {
    float sums[LANES] = {0}, sum = 0;
    int whole = count - count % LANES;
    for (int x = 0; x < whole; x += LANES)
        VXC_PLAIN_LOOP
    for (int i = 0; i < LANES; i++)
        sums[i] += VXC_MIN(fabsf(values[x + i]), limit);
    for (int x = whole; x < count; x++)
        sum += VXC_MIN(fabsf(values[x]), limit);
    for (int i = 0; i < LANES; i++)
        sum += sums[i];
    return sum / (float)count;
}

VXC_OUTER float vxc_usual_size(vxc_given values, int count) {
    float mean = INFINITY;
    for (int turn = 0; turn < 3; turn++)
        mean = mean_size(values, count, 2.5F * mean);
    return mean;
}

/* The leading bits of a float are nearly its logarithm, so they index a histogram: eight bins to
 * the octave, from 2^-24 to 2^8. A few hundred values are enough. */
VXC_OUTER float vxc_size_quantile(vxc_given values, int count, float share) {
    enum { SHIFT = 20, FIRST = (127 - 24) * 8, BINS = 32 * 8, ENOUGH = 200 };
    uint16_t histogram[BINS] = {0};
    int bin = 0, used = 0;
    for (int x = 0, stride = count / ENOUGH | 1; x < count; x += stride, used++) {
        uint32_t bits;
        const float value = values[x];
        memcpy(&bits, &value, sizeof bits);
        histogram[VXC_CLAMP((int)(bits << 1 >> (SHIFT + 1)) - FIRST, 0, BINS - 1)]++;
    }
    for (int left = (int)(share * (float)(used - 1)); left >= histogram[bin]; bin++)
        left -= histogram[bin];
    uint32_t middle = (uint32_t)(FIRST + bin) << SHIFT | 1U << (SHIFT - 1);
    float size;
    memcpy(&size, &middle, sizeof size);
    return size;
}
