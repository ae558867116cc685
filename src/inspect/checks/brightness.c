/* A first view that is far brighter than the open beam. */
#include <stdlib.h>

#include "inspect/check.h"

enum { MOST_ROWS = 32 };

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_source *views = subject->views;
    const vxc_range rows = subject->design->stored_rows;
    if (!subject->flat_field->counts || !rows.count)
        return VXC_OK;
    vxc_range held = {rows.first, views->piecemeal ? 1 : rows.count};
    void *pixels = malloc((size_t)held.count * vxc_source_row_bytes(views));
    if (!pixels)
        return vxc_no_memory(report);
    vxc_status status = VXC_OK;
    size_t sampled = 0, bright = 0;
    for (int row = 0; status == VXC_OK && row < rows.count;
         row += VXC_DIVIDE_UP(rows.count, MOST_ROWS)) {
        held.first = rows.first + row - row % held.count;
        if (row % held.count == 0)
            status = views->read(views, 0, held, pixels, report);
        const vxc_preparation p =
            vxc_preparation_for(subject->flat_field, views->stored, views->columns, 1, held);
        size_t at = (size_t)(row % held.count) * (size_t)views->columns;
        for (int x = 0; status == VXC_OK && x < views->columns; x++, sampled++) {
            float value = vxc_normalised(&p, pixels, at++);
            bright += vxc_is_good(1, value) && value > 1.5F;
        }
    }
    if (10 * bright > sampled)
        vxc_warn(report, "too-bright",
                 "%.0f%% of the first view is over 1.5 times as bright as the open beam, so values "
                 "will be too low; check `flat` or `white-level`",
                 100.0 * (double)bright / (double)sampled);
    free(pixels);
    return status;
}

const vxc_check vxc_brightness_check = {.looks_at = VXC_AT_FIRST_VIEW, .look = look};
