/* Evens out the beam's brightness. The table holds each view's line integral in the air. */
#include "prepare/stage.h"

VXC_VECTORISED static void apply(const vxc_band *band, const float *restrict from,
                                 float *restrict to) {
    float air = band->corrections->found.tables[VXC_DRIFT][band->view];
    for (size_t i = 0, count = vxc_band_pixels(band); i < count; i++)
        to[i] = from[i] - air;
}

static size_t table_floats(const vxc_corrections *corrections) {
    return (size_t)corrections->views;
}

const vxc_stage vxc_drift_stage = {apply, .table_floats = table_floats};
