#include "geometry/shortcuts/rectify.h"

#include <stdlib.h>

static double tent(double x) {
    return fmax(1 - fabs(x), 0);
}

/* Gives the weights, summing to 1, of samples -2 to 3 for a point `fraction` past sample 0. They
 * are Lanczos-3, less a share of its own second difference. A shift loses what lies above Nyquist,
 * most of all half way between samples, and that share is fitted to give a sharp edge its width
 * back. */
static void shift_weights(double weights[VXC_TAPS], double fraction) {
    double sum = 0, sharpening = 0.2 * fraction * (1 - fraction);
    for (int tap = 0; tap < VXC_TAPS; tap++) {
        double x = tap - 2 - fraction;
        weights[tap] = vxc_sinc(x) * vxc_sinc(x / 3);
        sum += weights[tap];
    }
    for (int tap = 0; tap < VXC_TAPS; tap++) {
        double x = tap - 2 - fraction;
        weights[tap] = weights[tap] / sum + sharpening * (2 * tent(x) - tent(x - 1) - tent(x + 1));
    }
}

/* The same for new samples half as far apart. Samples the broken line through the old samples,
 * which is what the backprojector would have read. Joining the new samples by lines again blurs by
 * d (1/2 - d), at a distance d from the nearest old sample; a second difference takes that back. A
 * factor of 2 would cancel the variance, and 2.5 fits sharp edges better. */
static void refine_weights(double weights[VXC_TAPS], double fraction) {
    double d = fmod(fraction, 0.5), sharpening = 2.5 * d * (0.5 - d);
    for (int tap = 0; tap < VXC_TAPS; tap++) {
        double x = tap - 2 - fraction;
        weights[tap] = tent(x) + sharpening * (2 * tent(x) - tent(x - 0.5) - tent(x + 0.5));
    }
}

/* Line i is shifted by start + i * slope. It has `phases` entries, which share out one sample. */
static float *shear_table(int lines, int phases, double start, double slope,
                          void (*resampler)(double weights[VXC_TAPS], double fraction)) {
    size_t entries = (size_t)lines * (size_t)phases, entry = 0;
    float *table = malloc(sizeof *table * VXC_SHEAR_ROWS * entries);
    for (int line = 0; table && line < lines; line++)
        for (int phase = 0; phase < phases; phase++, entry++) {
            double shift = start + line * slope + (double)phase / phases, weights[VXC_TAPS];
            resampler(weights, shift - floor(shift));
            for (size_t tap = 0; tap < VXC_TAPS; tap++)
                table[tap * entries + entry] = (float)weights[tap];
            table[VXC_SHEAR_SHIFT * entries + entry] = (float)shift;
            table[VXC_SHEAR_WHOLE * entries + entry] = (float)floor(shift);
        }
    return table;
}

/* Extends an axis of `count` samples, and moves its centre, so that it loses nothing to shifts
 * between `a` and `b`. */
static void widen(int *count, double *center, double a, double b) {
    double before = ceil(fmax(a, b)) + 2, after = ceil(-fmin(a, b)) + 2;
    *count += (int)(before + after);
    *center += before;
}

vxc_status vxc_rectifier_make(vxc_rectifier *rectifier, const vxc_detector *measured,
                              const int margins[2], bool wanted, vxc_report *report) {
    *rectifier = (vxc_rectifier){*measured, measured->pitch[VXC_COLUMN]};
    vxc_detector *upright = &rectifier->upright;
    rectifier->before = margins[0];
    rectifier->width = upright->columns += margins[0] + margins[1];
    upright->center[VXC_COLUMN] += margins[0];
    double column = measured->center[VXC_COLUMN], row = measured->center[VXC_ROW];
    double tilt = measured->tilt, symmetric = round(2 * row) / 2;
    if (!wanted || (tilt == 0 && fabs(row - symmetric) < 1e-9))
        return VXC_OK;

    double aspect = measured->pitch[VXC_COLUMN] / measured->pitch[VXC_ROW];
    double rise = aspect * tan(tilt), drift = sin(tilt) * cos(tilt) / aspect;
    upright->tilt = 0;
    upright->pitch[VXC_COLUMN] /= cos(tilt);
    upright->pitch[VXC_ROW] *= cos(tilt);
    upright->center[VXC_ROW] = symmetric;
    widen(&upright->rows, &upright->center[VXC_ROW], -column * rise,
          (measured->columns - 1 - column) * rise);
    double middle = upright->center[VXC_ROW];
    rectifier->spacing = upright->pitch[VXC_COLUMN];
    rectifier->level =
        shear_table(measured->columns, 1, row - middle - column * rise, rise, shift_weights);
    if (tilt != 0) {
        upright->center[VXC_COLUMN] = margins[0] + round(4 * column) / 4;
        widen(&upright->columns, &upright->center[VXC_COLUMN], middle * drift,
              (middle - (upright->rows - 1)) * drift);
        rectifier->plumb = shear_table(
            upright->rows, 2, margins[0] + column - upright->center[VXC_COLUMN] + middle * drift,
            -drift, refine_weights);
        upright->columns *= 2;
        upright->center[VXC_COLUMN] *= 2;
        upright->pitch[VXC_COLUMN] /= 2;
    }
    return rectifier->level && (tilt == 0 || rectifier->plumb) ? VXC_OK : vxc_no_memory(report);
}
