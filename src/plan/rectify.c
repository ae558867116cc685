#include "plan/rectify.h"

#include <math.h>
#include <stdlib.h>

/* Line i is shifted by start + i * slope. */
static float *shear_table(int lines, double start, double slope) {
    float *table = malloc(sizeof *table * VXC_SHEAR_ROWS * (size_t)lines);
    for (int line = 0; table && line < lines; line++) {
        double shift = start + line * slope, weights[VXC_TAPS];
        vxc_shift_weights(weights, shift - floor(shift));
        for (size_t tap = 0; tap < VXC_TAPS; tap++)
            table[tap * lines + line] = (float)weights[tap];
        table[(size_t)VXC_SHEAR_SHIFT * lines + line] = (float)shift;
        table[(size_t)VXC_SHEAR_WHOLE * lines + line] = (float)floor(shift);
    }
    return table;
}

/* Extends an axis of `count` samples, and moves its centre, so that it loses nothing to shifts
 * between `a` and `b`. */
static void widen(int *count, double *center, double a, double b) {
    double before = ceil(fmax(a, b)) + 1, after = ceil(-fmin(a, b)) + 1;
    *count += (int)(before + after);
    *center += before;
}

vxc_status vxc_rectifier_make(vxc_rectifier *rectifier, const vxc_detector *measured, bool wanted,
                              vxc_report *report) {
    *rectifier = (vxc_rectifier){*measured};
    vxc_detector *upright = &rectifier->upright;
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
    rectifier->level = shear_table(measured->columns, row - middle - column * rise, rise);
    if (tilt != 0) {
        widen(&upright->columns, &upright->center[VXC_COLUMN], middle * drift,
              (middle - (upright->rows - 1)) * drift);
        rectifier->plumb = shear_table(
            upright->rows, column - upright->center[VXC_COLUMN] + middle * drift, -drift);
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
