#include "prepare/integrals.h"

#include <stdlib.h>

vxc_status vxc_read_integrals(float *integrals, const vxc_source *views, const vxc_levels *levels,
                              int bin, int view, vxc_range rows, vxc_report *report) {
    vxc_preparation p = vxc_preparation_for(levels, views->stored, views->columns, bin, rows);
    void *pixels = malloc((size_t)rows.count * (size_t)bin * vxc_source_row_bytes(views));
    if (!pixels)
        return vxc_no_memory(report);
    vxc_status status =
        views->read(views, view, (vxc_range){rows.first * bin, rows.count * bin}, pixels, report);
    for (int row = 0, bad = 0; status == VXC_OK && row < rows.count; row++) {
        float *line = integrals + (size_t)row * (size_t)p.columns;
        for (int column = 0; column < p.columns; column++)
            line[column] = vxc_binned(&p, pixels, row, column, &bad);
        for (int column = 0; p.counts && column < p.columns; column++)
            line[column] = -vxc_log(line[column]);
    }
    free(pixels);
    return status;
}
