/* Whether the last view repeats the first or leads up to it, judged by how much neighbouring views
 * differ. */
#include "calibrate/axis.h"

/* Between slopes, so that a change of brightness does not count. */
static double distance(const vxc_strips *strips, int first, int second) {
    ptrdiff_t width = VXC_MAX(strips->columns / 256, 2);
    double sum = 0;
    for (int strip = 0; strip < strips->count; strip++) {
        const float *a = vxc_strip(strips, first, strip), *b = vxc_strip(strips, second, strip);
        for (ptrdiff_t x = width; x + width <= strips->columns; x++) {
            double change =
                (a[x + width] - b[x + width]) - 2.0 * (a[x] - b[x]) + (a[x - width] - b[x - width]);
            sum += change * change;
        }
    }
    return sum;
}

/* From each end's last view to the view `index` from the same end, or from the other. */
static double from_ends(const vxc_strips *strips, bool other, int index) {
    return (distance(strips, vxc_end_slot(strips, 0, 0), vxc_end_slot(strips, other, index)) +
            distance(strips, vxc_end_slot(strips, 1, 0), vxc_end_slot(strips, !other, index))) /
           2;
}

/* From the first view to a typical one. */
static double across_scan(const vxc_strips *strips) {
    double sum = 0;
    for (int i = 1; i < 8; i++)
        sum += distance(strips, vxc_end_slot(strips, 0, 0), i * strips->views / 8);
    return sum / 7;
}

/* The least distance between neighbours, which is at least that of their noise. */
static double quietest_step(const vxc_strips *strips) {
    double least = INFINITY;
    for (int view = 1; view < strips->views - 1; view += 1 + strips->views / 16)
        least = fmin(least, distance(strips, view, view + 1));
    return least;
}

/* Whether the last view can stand in for the first. Two views may also be alike because the sample
 * moves slowly there, as a plate does when it is edge on, or by chance if the steps are long. */
static bool is_repeat(const vxc_strips *strips, double far) {
    const int ends[] = {vxc_end_slot(strips, 0, 0), vxc_end_slot(strips, 1, 0)};
    double apart = distance(strips, ends[0], ends[1]), shortest = INFINITY, longest = 0;
    /* Noise alone makes distances differ, by less the more independent slopes they sum. */
    double slopes = VXC_MIN(strips->columns / 3.0, 170) * fmax(strips->count / 3.0, 1);
    double chance = 2.5 * sqrt(2 / slopes) * apart;
    bool long_steps = false;
    for (int end = 0; end < 2; end++) {
        int next = vxc_end_slot(strips, end, 1);
        double one = distance(strips, ends[end], next);
        double growth = distance(strips, ends[end], vxc_end_slot(strips, end, 2)) - one;
        double across = distance(strips, ends[!end], next) - one;
        if (!(one - apart > fmax(0.15 * growth, chance)) ||
            fabs(across) > fmax(0.35 * growth, 0.5 * (one - apart)))
            return false;
        long_steps |= far - one < 4 * growth || growth < 0.1 * one;
        shortest = fmin(shortest, one);
        longest = fmax(longest, one);
    }
    /* Where two steps make views nearly as unlike as they get, one step is far above the noise. */
    if (long_steps && apart > fmin(0.5 * shortest, 4 * quietest_step(strips)))
        return false;
    /* A repeated view's neighbours are two steps apart. Around a turning point they are alike. */
    return distance(strips, vxc_end_slot(strips, 0, 1), vxc_end_slot(strips, 1, 1)) >
           VXC_CLAMP(4 * apart, 0.5 * longest, longest);
}

vxc_closing vxc_check_closing(const vxc_strips *strips, const vxc_trajectory *geometry) {
    const double *angles = geometry->angles;
    int last = geometry->views - 1;
    if (last < 4 * VXC_END_VIEWS)
        return VXC_CLOSING_AGREES;
    double step = angles[1] - angles[0];
    for (int i = 0; i < VXC_END_VIEWS - 1; i++)
        if (fabs(angles[i + 1] - angles[i] - step) > 0.2 * fabs(step) ||
            fabs(angles[last - i] - angles[last - i - 1] - step) > 0.2 * fabs(step))
            return VXC_CLOSING_AGREES;

    /* Noise adds alike to every distance, so all are set against the growth from 1 step to 2. */
    double one = from_ends(strips, false, 1), growth = from_ends(strips, false, 2) - one;
    double apart = from_ends(strips, true, 0) - one, far = across_scan(strips) - one;
    double gap = fabs(remainder(angles[last] - angles[0], 2 * VXC_PI) / step);
    if (gap < 1.5 && far > 0.3 * one && apart > 2 * fmax(growth, 0) + 0.25 * far)
        return VXC_CLOSING_OPEN;
    if (gap > 0.75 && (growth > 0.1 * one || apart < -0.5 * one) && is_repeat(strips, far + one))
        return VXC_CLOSING_REPEATS;
    if (!(growth > 0.1 * one) || fabs(step) > 30 * VXC_DEGREE)
        return VXC_CLOSING_AGREES;
    double ends = apart / growth;
    double across = (from_ends(strips, true, 1) - one) / growth;
    if (!strips->full && gap > 4 && fabs(ends) < 0.15 && across > 0.65)
        return VXC_CLOSING_CLOSED;
    if (gap < 0.25 && fabs(ends) < 0.15 && across > 0.65)
        return VXC_CLOSING_DIFFERS;
    return VXC_CLOSING_AGREES;
}
