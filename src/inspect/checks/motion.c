/* A sample that moved. Turning it about the axis leaves the sum of each row as it was, but for the
 * changing magnification of a cone. And after a full turn, the last view leads up to the first. */
#include "inspect/check.h"

enum { FEWEST_PIXELS = 16, COARSE_STEPS = 32 };

#define LEAST_MOVE 1.0 /* binned pixels */
#define LEAST_GAIN \
    3.0 /* times by which a shift must lower the mismatch; twice that for views far apart */
#define DEVIATIONS 3.2
#define PLAIN_GAIN 1.75 /* the same for a shift of a size that noise seldom gives twice */

/* The variance of b(x + shift) - a(x) where both are known, so that a flickering beam does not
 * count. It is given as a share of their own, so that plain stretches are no match. */
static double mismatch(const float *a, const float *b, int count, double shift) {
    int whole = (int)floor(shift), margin = count / 64;
    int first = margin + VXC_MAX(-whole, 0), end = count - margin - VXC_MAX(whole + 1, 0);
    double part = shift - whole, used = end - first, sums[2] = {0}, squares = 0, products = 0;
    for (int x = first; x < end; x++) {
        double u = a[x], v = (1 - part) * b[x + whole] + part * b[x + whole + 1];
        sums[0] += u;
        sums[1] += v;
        squares += u * u + v * v;
        products += u * v;
    }
    double own = squares - (sums[0] * sums[0] + sums[1] * sums[1]) / used;
    double shared = 2 * (products - sums[0] * sums[1] / used);
    return 1 - shared / (own + 1e-9 * squares + 1e-12);
}

/* The shift that best turns `a` into `b`. `gain` is how much better it fits than `rival` does, or 0
 * if noise alone could fit as well. */
static double find_shift(double *gain, const float *a, const float *b, int count, double rival) {
    int reach = 2 * count / 5, stride = VXC_MAX(VXC_DIVIDE_UP(reach, COARSE_STEPS), 1);
    const struct {
        double step;
        int steps;
    } levels[] = {{1, stride > 1 ? FEWEST_PIXELS : 0},
                  {stride, reach / stride},
                  {1, stride - 1},
                  {1 / 8.0, 7}};
    double best = 0, least = mismatch(a, b, count, 0);
    for (int level = 0; level < VXC_COUNT(levels); level++) {
        double around = level < 2 ? 0 : best;
        for (int i = -levels[level].steps; i <= levels[level].steps; i++) {
            double shift = around + i * levels[level].step, cost = mismatch(a, b, count, shift);
            best = cost < least ? shift : best;
            least = fmin(cost, least);
        }
    }
    bool sure = 1 - least > tanh(DEVIATIONS / sqrt(count - fabs(best) - 3));
    *gain = sure ? mismatch(a, b, count, VXC_CLAMP(rival, -reach, reach)) / (least + 1e-6) : 0;
    return best;
}

/* Rows from the central one to where the profile's detail is. */
static double lever_of(const float *profile, const vxc_detector *detector) {
    double sum = 0, weights = 0;
    for (int row = 1; row < detector->rows; row++) {
        double weight = pow(profile[row] - profile[row - 1], 2);
        sum += weight * fabs(row - 0.5 - detector->center[VXC_ROW]);
        weights += weight;
    }
    return weights > 0 ? sum / weights : 0;
}

/* Rows by which the picture moved down from one thumbnail to another, or 0 if turning explains it.
 */
static double sinking(const vxc_subject *subject, double slope, int from, int to) {
    const vxc_thumbnail *a = &subject->sample->thumbnails[from],
                        *b = &subject->sample->thumbnails[to];
    const vxc_trajectory *geometry = &subject->design->job.geometry;
    const vxc_detector *detector = &geometry->detector;
    double turn =
        fabs(remainder(geometry->angles[b->view] - geometry->angles[a->view], 2 * VXC_PI));
    double travel = 2 * sin(turn / 2) * vxc_fov_radius(geometry);
    double slant = fabs(detector->tilt) + fabs(tan(geometry->circle.lean));
    double explained =
        lever_of(a->rows, detector) * travel / geometry->circle.sod +
        (slant + slope) * vxc_at_detector(&geometry->circle, travel) / detector->pitch[VXC_ROW];
    double gain, shift = find_shift(&gain, a->rows, b->rows, detector->rows, 0);
    double moved = (fabs(shift) - explained) / subject->design->job.bin;
    bool plain = moved > 3 * LEAST_MOVE && 6 * fabs(shift) < detector->rows;
    double least_gain = turn >= VXC_PI / 4 || to < VXC_FIRST ? 2 * LEAST_GAIN
                        : plain                              ? PLAIN_GAIN
                                                             : LEAST_GAIN;
    return gain > least_gain && moved > LEAST_MOVE ? shift : 0;
}

/* Whether two shifts have one sign, and about one size. */
static bool agree(double a, double b) {
    return a * b > 0 && fabs(a - b) < 1 + 0.35 * fmax(fabs(a), fabs(b));
}

/* What leaves the view takes its part of the sums along, and a sloping top then looks like a shift.
 * The steps at the scan's ends show how steep that is there, in rows for each column of travel. */
static double slope_at_ends(const vxc_subject *subject) {
    const vxc_thumbnail *at = subject->sample->thumbnails;
    const vxc_trajectory *geometry = &subject->design->job.geometry;
    int rows = geometry->detector.rows;
    double gain, step = fabs(geometry->angles[1] - geometry->angles[0]);
    double shift =
        fmax(fabs(find_shift(&gain, at[VXC_FIRST].rows, at[VXC_SECOND].rows, rows, 0)),
             fabs(find_shift(&gain, at[VXC_LAST_BUT_ONE].rows, at[VXC_LAST].rows, rows, 0)));
    double travel = vxc_at_detector(&geometry->circle, step * vxc_fov_radius(geometry)) /
                    geometry->detector.pitch[VXC_ROW];
    return fmin(1.5 * shift / travel, 1);
}

/* Two pairs of views must agree, and none of one pair is in the other. */
static double vertical_move(const vxc_subject *subject, bool cut) {
    double slope = !cut ? 0 : subject->design->orbit.full ? slope_at_ends(subject) : 1;
    double largest = sinking(subject, slope, VXC_FIRST, VXC_LAST);
    if (agree(largest, sinking(subject, slope, VXC_SECOND, VXC_LAST_BUT_ONE)))
        return largest;
    largest = 0;
    for (int i = 1; i < VXC_SPREAD_VIEWS; i++) {
        double shift = sinking(subject, cut, VXC_FIRST, i);
        if (fabs(shift) > fabs(largest) &&
            agree(shift,
                  sinking(subject, cut, VXC_SECOND, i + 1 < VXC_SPREAD_VIEWS ? i + 1 : VXC_LAST)))
            largest = shift;
    }
    return largest;
}

/* Columns by which the last view of a full turn is off, beyond what a step moves the sample by. */
static double sideways_move(const vxc_subject *subject) {
    const vxc_thumbnail *at = subject->sample->thumbnails;
    const double *angles = subject->design->job.geometry.angles;
    int columns = subject->sample->columns, last = subject->sample->views - 1;
    double step = angles[1] - angles[0], gap = remainder(angles[0] - angles[last], 2 * VXC_PI);
    if (!(fabs(gap) <= 3.5 * fabs(step)) || fabs(angles[last] - angles[0]) < VXC_PI)
        return 0;
    double gain,
        before = find_shift(&gain, at[VXC_LAST_BUT_ONE].columns, at[VXC_LAST].columns, columns, 0);
    double after = find_shift(&gain, at[VXC_FIRST].columns, at[VXC_SECOND].columns, columns, 0);
    double expected = (before + after) / 2 * gap / step;
    double shift =
        find_shift(&gain, at[VXC_LAST].columns, at[VXC_FIRST].columns, columns, expected);
    double limit = LEAST_MOVE * subject->design->job.bin +
                   fmax(fabs(before), fabs(after)) * fmax(fabs(gap / step), 1);
    return gain > LEAST_GAIN && fabs(shift - expected) > limit ? expected - shift : 0;
}

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_sample *sample = subject->sample;
    if (subject->knows_motion || !subject->design->job.geometry.circular ||
        sample->views < VXC_SAMPLE_VIEWS)
        return VXC_OK;
    bool cut = subject->design->overlap.side || subject->widened ||
               vxc_has_warned(report, "truncated") || vxc_has_warned(report, "no-air");
    double down = sample->rows >= FEWEST_PIXELS ? vertical_move(subject, cut) : 0;
    double right = sample->columns >= FEWEST_PIXELS ? sideways_move(subject) : 0;
    if (down != 0 || right != 0)
        vxc_warn(
            report, "sample-moved",
            "the picture moves %s by about %.1f pixels during the scan, so edges will be "
            "blurred or doubled; say `align shifts` to measure and undo that, or check `tilt`, "
            "`feed` and the angles",
            fabs(down) > fabs(right) ? down > 0 ? "down" : "up"
            : right > 0              ? "right"
                                     : "left",
            fmax(fabs(down), fabs(right)));
    return VXC_OK;
}

const vxc_check vxc_motion_check = {.looks_at = VXC_AT_SAMPLE, .look = look};
