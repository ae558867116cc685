#include "prepare/integrals.h"

#include <stdlib.h>

#include "prepare/stage.h"

/* One stored row as transmissions, or line integrals. Returns whether all of them are good. */
VXC_VECTORISED static bool normalise(float *restrict values, const vxc_preparation *p,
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
VXC_VECTORISED static bool average(float *restrict values, const vxc_preparation *p,
                                   const void *pixels, int row, float *spare) {
    int bin = p->bin, count = p->columns * bin, counts = p->counts;
    float *sums = bin == 1 ? values : spare + count;
    bool all_good = true;
    for (int y = 0; y < bin; y++) {
        float *line = y ? spare : sums;
        if (!normalise(line, p, pixels, row * bin + y)) {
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

VXC_VECTORISED static void take_logs(float *values, int count) {
    for (int x = 0; x < count; x++)
        values[x] = -vxc_log(values[x]);
}

int64_t vxc_integrate_row(float *integrals, const vxc_preparation *p, const void *pixels, int row,
                          float *spare) {
    int64_t total = 0;
    if (!average(integrals, p, pixels, row, spare))
        for (int column = 0, bad = 0; column < p->columns; column++)
            if (isnan(integrals[column])) {
                integrals[column] = vxc_binned(p, pixels, row, column, &bad);
                total += bad;
            }
    if (p->counts)
        take_logs(integrals, p->columns);
    return total;
}

vxc_status vxc_read_integrals(float *integrals, const vxc_source *views, const vxc_levels *levels,
                              int bin, int view, vxc_range rows, vxc_report *report) {
    vxc_preparation p = vxc_preparation_for(levels, views->stored, views->columns, bin, rows);
    size_t floats = 2 * (size_t)views->columns;
    float *spare = malloc(floats * sizeof *spare +
                          (size_t)rows.count * (size_t)bin * vxc_source_row_bytes(views));
    if (!spare)
        return vxc_no_memory(report);
    void *pixels = spare + floats;
    vxc_status status =
        views->read(views, view, (vxc_range){rows.first * bin, rows.count * bin}, pixels, report);
    for (int row = 0; status == VXC_OK && row < rows.count; row++)
        vxc_integrate_row(integrals + (size_t)row * (size_t)p.columns, &p, pixels, row, spare);
    free(spare);
    return status;
}
