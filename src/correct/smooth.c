/* A Gaussian, with the edges repeated. It is a plain sum, since a recursive filter's values would
 * depend on the row at which it starts. */
#include <stdlib.h>

#include "correct/on_device.h"

enum { SIGMA }; /* the parameter, in binned pixels */

static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    stage->parameters[SIGMA] /= scan->bin;
    int radius = (int)ceil(4 * stage->parameters[SIGMA]);
    stage->needs.halo = radius;
    stage->needs.spare_floats = (size_t)stage->columns + 2 * (size_t)radius;
    return VXC_OK;
}

/* The state is the taps, from the middle outward. */
static vxc_status make_taps(void **state, const vxc_stage *stage, vxc_report *report) {
    int radius = stage->needs.halo;
    float *taps = *state = calloc((size_t)radius + 1, sizeof *taps);
    if (!taps)
        return vxc_no_memory(report);
    double sum = 0;
    for (int k = -radius; k <= radius; k++)
        sum += exp(-0.5 * pow(k / stage->parameters[SIGMA], 2));
    for (int k = 0; k <= radius; k++)
        taps[k] = (float)(exp(-0.5 * pow(k / stage->parameters[SIGMA], 2)) / sum);
    return VXC_OK;
}

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    const float *taps = band->state;
    int radius = band->stage->needs.halo, last = band->have.count - 1;
    ptrdiff_t columns = band->stage->columns;
    float *restrict line = band->spare + radius;
    for (int i = 0; i < band->want.count; i++, to += columns) {
        int row = band->want.first + i - band->have.first;
        for (int x = 0; x < columns; x++)
            line[x] = taps[0] * from[row * columns + x];
        for (int k = 1; k <= radius; k++) {
            const float *above = from + VXC_MAX(row - k, 0) * columns;
            const float *below = from + VXC_MIN(row + k, last) * columns;
            for (int x = 0; x < columns; x++)
                line[x] += taps[k] * (above[x] + below[x]);
        }
        for (int k = 1; k <= radius; k++) {
            line[-k] = line[0];
            line[columns - 1 + k] = line[columns - 1];
        }
        for (int x = 0; x < columns; x++)
            to[x] = taps[0] * line[x];
        for (int k = 1; k <= radius; k++)
            for (int x = 0; x < columns; x++)
                to[x] += taps[k] * (line[x - k] + line[x + k]);
    }
}

static void record(const vxc_stage_batch *batch) {
    vxc_view_band down = batch->band, across = batch->band;
    across.from = down.to = batch->spare;
    across.from_step = down.to_step = (int64_t)down.want.count * down.columns;
    across.have = across.want;
    vxc_launch_band(batch, "smooth_columns", &down);
    vxc_launch_band(batch, "smooth_rows", &across);
}

static size_t device_floats(const vxc_stage *stage, int views) {
    return (size_t)views * vxc_view_pixels(stage);
}

const vxc_stage_kind vxc_smooth_stage = {
    .options = {{VXC_STAGE_OPTION(
                     "smooth", "PIXELS", "0",
                     "Blur the views with a Gaussian of this sigma, in pixels before bin"),
                 VXC_NUMBERS(1, 0, 100)}},
    .configure = configure,
    .open = make_taps,
    .close = free,
    .apply = apply,
    .record = record,
    .device_floats = device_floats,
};
