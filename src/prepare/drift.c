/* Evens out the beam's brightness, which may change more at one end of the axis than at the other.
 * The table holds the line integral in the air, [view][band], for even bands of rows. */
#include "prepare/stage.h"

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    int rows = band->corrections->rows, columns = band->corrections->columns;
    int bands = VXC_MIN(rows, VXC_DRIFT_BANDS);
    const float *air = band->corrections->found.tables[VXC_DRIFT] + (ptrdiff_t)band->view * bands;
    for (int i = 0; i < band->want.count; i++, from += columns, to += columns) {
        double at = VXC_CLAMP((band->want.first + i + 0.5) * bands / rows - 0.5, 0, bands - 1);
        int above = (int)at, below = VXC_MIN(above + 1, bands - 1);
        float level = air[above] + (float)(at - above) * (air[below] - air[above]);
        for (int x = 0; x < columns; x++)
            to[x] = from[x] - level;
    }
}

static size_t table_floats(const vxc_corrections *corrections) {
    return (size_t)corrections->views * (size_t)VXC_MIN(corrections->rows, VXC_DRIFT_BANDS);
}

const vxc_stage vxc_drift_stage = {apply, .table_floats = table_floats};
