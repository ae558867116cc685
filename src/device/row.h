/* From stored pixels to a binned row of line integrals, on the host. These are plain loops, which
 * are vectorised for the instruction set of whatever function they are inlined in. */
#pragma once

#include <stdbool.h>

#include "device/pixel.h"

/* One stored row as transmissions, or line integrals. Returns whether all of them are good. */
VXC_PIXEL_FUNCTION bool vxc_normalise_row(float *restrict values, const vxc_preparation *p,
                                          const void *pixels, int row) {
    size_t start = (size_t)row * (size_t)p->stored_columns;
    int count = p->columns * p->bin, counts = p->counts, good = 1;
    float gain = p->gain ? 1 : p->uniform_gain;
    if (p->pixel_bytes == 1)
        for (int x = 0; x < count; x++)
            values[x] = (float)((const uint8_t *)pixels + start)[x] * gain;
    else if (p->pixel_bytes == 2)
        for (int x = 0; x < count; x++)
            values[x] = (float)((const uint16_t *)pixels + start)[x] * gain;
    else
        for (int x = 0; x < count; x++)
            values[x] = ((const float *)pixels + start)[x] * gain;
    if (p->gain)
        for (int x = 0; x < count; x++)
            values[x] = (values[x] - (p->dark + start)[x]) * (p->gain + start)[x];
    for (int x = 0; x < count; x++)
        good &= vxc_is_good(counts, values[x]);
    return good;
}

/* Bins that hold a bad reading become NaN. Returns whether there is none. */
VXC_PIXEL_FUNCTION bool vxc_average_row(float *restrict values, const vxc_preparation *p,
                                        const void *pixels, int row, float *spare) {
    int bin = p->bin, count = p->columns * bin, counts = p->counts;
    float *sums = bin == 1 ? values : spare + count;
    bool all_good = true;
    for (int y = 0; y < bin; y++) {
        float *line = y ? spare : sums;
        if (!vxc_normalise_row(line, p, pixels, row * bin + y)) {
            all_good = false;
            for (int x = 0; x < count; x++)
                line[x] = vxc_is_good(counts, line[x]) ? line[x] : NAN;
        }
        for (int x = 0; y && x < count; x++)
            sums[x] += line[x];
    }
    for (int column = 0; bin > 1 && column < p->columns; column++) {
        float sum = 0;
        for (int x = 0; x < bin; x++)
            sum += sums[column * bin + x];
        values[column] = sum / (float)(bin * bin);
    }
    return all_good;
}

/* `spare` holds two stored rows as floats. Returns the number of bad readings. Only bins that hold
 * one take the slow way. */
VXC_PIXEL_FUNCTION int64_t vxc_row_integrals(float *restrict values, const vxc_preparation *p,
                                             const void *pixels, int row, float *spare) {
    int64_t total = 0;
    if (!vxc_average_row(values, p, pixels, row, spare))
        for (int column = 0, bad = 0; column < p->columns; column++)
            if (isnan(values[column])) {
                values[column] = vxc_binned(p, pixels, row, column, &bad);
                total += bad;
            }
    if (p->counts)
        for (int x = 0; x < p->columns; x++)
            values[x] = -vxc_log(values[x]);
    return total;
}
