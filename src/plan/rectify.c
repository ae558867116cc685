#include "plan/rectify.h"

#include <math.h>
#include <stdlib.h>

/* Line i is shifted by start + i * slope. It has `phases` entries, which share out one sample. */
static float *shear_table(int lines, int phases, double start, double slope,
                          vxc_resampler resampler) {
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
        shear_table(measured->columns, 1, row - middle - column * rise, rise, vxc_shift_weights);
    if (tilt != 0) {
        upright->center[VXC_COLUMN] = margins[0] + round(4 * column) / 4;
        widen(&upright->columns, &upright->center[VXC_COLUMN], middle * drift,
              (middle - (upright->rows - 1)) * drift);
        rectifier->plumb = shear_table(
            upright->rows, 2, margins[0] + column - upright->center[VXC_COLUMN] + middle * drift,
            -drift, vxc_refine_weights);
        upright->columns *= 2;
        upright->center[VXC_COLUMN] *= 2;
        upright->pitch[VXC_COLUMN] /= 2;
    }
    if (rectifier->level && (tilt == 0 || rectifier->plumb))
        return VXC_OK;
    vxc_rectifier_free(rectifier);
    return vxc_no_memory(report);
}

void vxc_rectifier_free(vxc_rectifier *rectifier) {
    free(rectifier->level);
    free(rectifier->plumb);
    rectifier->level = rectifier->plumb = NULL;
}

void vxc_rectifier_reach(const vxc_rectifier *rectifier, int measured_columns, int reach[2]) {
    reach[0] = reach[1] = 0;
    if (!rectifier->level)
        return;
    const float *whole = rectifier->level + (size_t)VXC_SHEAR_WHOLE * measured_columns;
    reach[0] = (int)fminf(whole[0], whole[measured_columns - 1]) - 2;
    reach[1] = (int)fmaxf(whole[0], whole[measured_columns - 1]) + 3;
}
