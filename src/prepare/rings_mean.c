/* Takes the same stripes from every view. The table holds them, as one image. */
#include "prepare/stage.h"

VXC_VECTORISED static void apply(const vxc_band *band, const float *restrict from,
                                 float *restrict to) {
    const float *stripes = band->corrections->found.tables[VXC_RINGS_MEAN] +
                           (size_t)band->want.first * (size_t)band->corrections->columns;
    for (size_t i = 0, count = vxc_band_pixels(band); i < count; i++)
        to[i] = from[i] - stripes[i];
}

const vxc_stage vxc_rings_mean_stage = {apply, .table_floats = vxc_view_pixels};
