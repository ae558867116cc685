/* The tables of the transforms and of the ramp filter. */
#include <stdlib.h>

#include "device/cpu/routines.h"

static int place_of(int frequency, int points) {
    int place = 0;
    for (int radix; points > 1; frequency /= radix) {
        radix = vxc_radix(points);
        points /= radix;
        place += frequency % radix * points;
    }
    return place;
}

vxc_status vxc_twiddles_make(vxc_twiddles *twiddles, int points, vxc_report *report) {
    *twiddles = (vxc_twiddles){points, malloc((size_t)points * sizeof *twiddles->turns),
                               malloc((size_t)points * sizeof *twiddles->places)};
    if (!twiddles->turns || !twiddles->places)
        return vxc_no_memory(report);
    for (int k = 0; k < points; k++) {
        double angle = VXC_PI * k / points;
        twiddles->turns[k][0] = (float)cos(2 * angle);
        twiddles->turns[k][1] = (float)-sin(2 * angle);
        twiddles->places[k] = place_of(k, points);
    }
    return VXC_OK;
}

void vxc_twiddles_free(vxc_twiddles *twiddles) {
    free(twiddles->turns);
    free(twiddles->places);
}

vxc_status vxc_ramp_make(vxc_ramp *ramp, const vxc_design *design, bool hilbert,
                         vxc_report *report) {
    int points = design->length / 2;
    *ramp = (vxc_ramp){.gains = malloc((size_t)points * sizeof *ramp->gains), .hilbert = hilbert};
    VXC_TRY(vxc_twiddles_make(&ramp->twiddles, points, report));
    const float *response = design->response + (hilbert ? design->length : 0);
    if (!ramp->gains)
        return vxc_no_memory(report);
    for (int k = 0; k < points; k++) {
        double angle = VXC_PI * k / points;
        double low = response[k], high = response[k + points];
        ramp->gains[place_of(k, points)] =
            (vxc_gain){(float)(low + high - (low - high) * sin(angle)),
                       (float)((low - high) * cos(angle)), place_of((points - k) % points, points)};
    }
    return VXC_OK;
}
