/* Takes the same stripes from every view. The table holds them, as one image, with NaN for a broken
 * pixel. That is never at the end of a row, nor beside another. */
#include "prepare/stage.h"

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    int columns = band->corrections->columns;
    const float *stripes = band->corrections->found.tables[VXC_RINGS_MEAN] +
                           (size_t)band->want.first * (size_t)columns;
    for (int i = 0; i < band->want.count; i++, from += columns, to += columns, stripes += columns) {
        int broken = 0;
        for (int x = 0; x < columns; x++) {
            to[x] = from[x] - stripes[x];
            broken |= isnan(stripes[x]);
        }
        for (int x = 1; broken && x < columns - 1; x++)
            if (isnan(stripes[x]))
                to[x] = 0.5F * (to[x - 1] + to[x + 1]);
    }
}

const vxc_stage vxc_rings_mean_stage = {apply, .table_floats = vxc_view_pixels};
