/* Gives each view a blend of the flats from before and after the scan. The table holds those two
 * images, as transmissions under the scan's levels. */
#include "prepare/stage.h"

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    const vxc_corrections *corrections = band->corrections;
    const float *before = corrections->found.tables[VXC_FLATS] +
                          (size_t)band->want.first * (size_t)corrections->columns;
    const float *after = before + vxc_view_pixels(corrections);
    float late = (float)band->view / (float)VXC_MAX(corrections->views - 1, 1);
    for (size_t i = 0, count = vxc_wanted_pixels(band); i < count; i++)
        to[i] = from[i] + vxc_log((1 - late) * before[i] + late * after[i]);
}

static size_t table_floats(const vxc_corrections *corrections) {
    return 2 * vxc_view_pixels(corrections);
}

const vxc_stage vxc_flats_stage = {apply, .table_floats = table_floats};
