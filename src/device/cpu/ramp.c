/* The tables of the ramp filter. */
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

vxc_status vxc_ramp_make(vxc_ramp *ramp, const vxc_design *design, bool hilbert,
                         vxc_report *report) {
    int points = design->length / 2;
    *ramp = (vxc_ramp){points, malloc((size_t)points * sizeof *ramp->turns),
                       malloc((size_t)points * sizeof *ramp->gains), hilbert};
    const float *response = design->response + (hilbert ? design->length : 0);
    if (!ramp->turns || !ramp->gains)
        return vxc_no_memory(report);
    for (int k = 0; k < points; k++) {
        double angle = VXC_PI * k / points;
        double low = response[k], high = response[k + points];
        ramp->turns[k][0] = (float)cos(2 * angle);
        ramp->turns[k][1] = (float)-sin(2 * angle);
        ramp->gains[place_of(k, points)] =
            (vxc_gain){(float)(low + high - (low - high) * sin(angle)),
                       (float)((low - high) * cos(angle)), place_of((points - k) % points, points)};
    }
    return VXC_OK;
}
