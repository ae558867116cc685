/* A polynomial of the line integral, with no constant term. */
#include "prepare/stage.h"

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    float terms[VXC_MOST_TERMS];
    for (int k = 0; k < VXC_MOST_TERMS; k++)
        terms[k] = (float)band->corrections->found.hardening[k];
    for (size_t i = 0, count = vxc_wanted_pixels(band); i < count; i++) {
        float sum = 0;
        for (int k = VXC_MOST_TERMS - 1; k >= 0; k--)
            sum = (sum + terms[k]) * from[i];
        to[i] = sum;
    }
}

const vxc_stage vxc_hardening_stage = {apply};
