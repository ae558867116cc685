/* A Gaussian, with the edges repeated. It is a plain sum, since a recursive filter's values would
 * depend on the row at which it starts. */
#include <stdlib.h>

#include "prepare/stage.h"

static int radius_of(const vxc_corrections *corrections) {
    return (int)ceil(4 * corrections->amounts[VXC_SMOOTH]);
}

static size_t spare_floats(const vxc_corrections *corrections) {
    return (size_t)corrections->columns + 2 * (size_t)radius_of(corrections);
}

/* The state is the taps, from the middle outward. */
static vxc_status make_taps(void **state, const vxc_corrections *corrections, vxc_report *report) {
    int radius = radius_of(corrections);
    float *taps = *state = calloc((size_t)radius + 1, sizeof *taps);
    if (!taps)
        return vxc_no_memory(report);
    double sum = 0;
    for (int k = -radius; k <= radius; k++)
        sum += exp(-0.5 * pow(k / corrections->amounts[VXC_SMOOTH], 2));
    for (int k = 0; k <= radius; k++)
        taps[k] = (float)(exp(-0.5 * pow(k / corrections->amounts[VXC_SMOOTH], 2)) / sum);
    return VXC_OK;
}

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    const float *taps = band->state;
    int radius = radius_of(band->corrections), last = band->have.count - 1;
    ptrdiff_t columns = band->corrections->columns;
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

const vxc_stage vxc_smooth_stage = {apply, radius_of, spare_floats, .open = make_taps,
                                    .close = free};
