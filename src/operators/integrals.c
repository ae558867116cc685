#include "operators/integrals.h"

#include <stdlib.h>

#include "core/vectorised.h"
#include "device/row.h"

VXC_VECTORISED static int64_t integrate(float *integrals, const vxc_preparation *preparation,
                                        const void *pixels, int row, float *spare) {
    const vxc_preparation p = *preparation; /* a copy, which the stores cannot change */
    return vxc_row_integrals(integrals, &p, pixels, row, spare);
}

int64_t vxc_integrate_row(float *integrals, const vxc_preparation *p, const void *pixels, int row,
                          float *spare) {
    return integrate(integrals, p, pixels, row, spare);
}

vxc_status vxc_read_integrals(float *integrals, const vxc_source *views,
                              const vxc_flat_field *flat_field, int bin, int view, vxc_range rows,
                              vxc_report *report) {
    return vxc_read_and_count(integrals, &(int64_t){0}, views, flat_field, bin, view, rows, report);
}

vxc_status vxc_read_and_count(float *integrals, int64_t *bad, const vxc_source *views,
                              const vxc_flat_field *flat_field, int bin, int view, vxc_range rows,
                              vxc_report *report) {
    vxc_preparation p = vxc_preparation_for(flat_field, views->stored, views->columns, bin, rows);
    size_t floats = 2 * (size_t)views->columns;
    float *spare = malloc(floats * sizeof *spare +
                          (size_t)rows.count * (size_t)bin * vxc_source_row_bytes(views));
    if (!spare)
        return vxc_no_memory(report);
    void *pixels = spare + floats;
    vxc_status status =
        views->read(views, view, (vxc_range){rows.first * bin, rows.count * bin}, pixels, report);
    for (int row = 0; status == VXC_OK && row < rows.count; row++)
        *bad +=
            vxc_integrate_row(integrals + (size_t)row * (size_t)p.columns, &p, pixels, row, spare);
    free(spare);
    return status;
}
