/* A dark that is brighter than the views. Noise puts up to half of the readings behind a dense part
 * below their dark level, but only just. */
#include "inspect/check.h"

#define LEAST_SHARE 0.02 /* of the readings */
#define FAR_BELOW 0.03F  /* of the open beam, and twice that of the dark level */

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_sample *sample = subject->sample;
    const float *dark = subject->flat_field->dark, *gain = subject->flat_field->gain;
    int views = 0, most = 0;
    for (int i = 0; dark && i < VXC_SPREAD_VIEWS; i++) {
        int below = 0;
        for (int k = 0; k < sample->probes; k++) {
            const float *readings = sample->thumbnails[i].probes[k];
            size_t at = vxc_probe_place(sample, k);
            float highest = -INFINITY, lowest = INFINITY, least_read = INFINITY;
            for (size_t x = 0; x < VXC_PROBE_WIDTH; x++) {
                highest = fmaxf(highest, dark[at + x] - readings[x]);
                lowest = fminf(lowest, dark[at + x] - readings[x]);
                least_read = fminf(least_read, readings[x]);
            }
            float beam = gain[at] > 0 ? 1 / gain[at] : 0;
            below += least_read > 0 && lowest > FAR_BELOW * fmaxf(beam, 2 * dark[at]) &&
                     lowest > 2 * (highest - lowest);
        }
        views += below > LEAST_SHARE * sample->probes;
        most = VXC_MAX(below, most);
    }
    if (views > VXC_SPREAD_VIEWS / 2)
        vxc_warn(report, "dark-too-bright",
                 "up to %.0f%% of a view reads far less than `dark` does, so values will be far "
                 "too high; give a dark that was taken with the beam off, at the views' exposure",
                 100.0 * most / sample->probes);
    return VXC_OK;
}

const vxc_check vxc_dark_check = {.looks_at = VXC_AT_READINGS, .look = look};
