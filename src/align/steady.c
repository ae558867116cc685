#include "align/steady.h"

#include <stdlib.h>

#include "operators/integrals.h"

typedef struct {
    vxc_source source;
    const vxc_source *views;
    const vxc_flat_field *flat_field;
    const vxc_detector *detector;
    const vxc_move *moves;
} steady_source;

static double place(const vxc_warp *warp, int axis, int column, int row) {
    return warp->to[axis][0] + warp->to[axis][2] * row + warp->to[axis][1] * column;
}

static vxc_range rows_needed(const vxc_source *source, const vxc_warp *warp, vxc_range rows) {
    double top = INFINITY, bottom = -INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        double row = place(warp, VXC_ROW, corner % 2 * (source->columns - 1),
                           rows.first + corner / 2 * (rows.count - 1));
        top = fmin(top, row);
        bottom = fmax(bottom, row);
    }
    int first = (int)VXC_CLAMP(top, 0, source->rows - 1);
    return (vxc_range){first, (int)VXC_CLAMP(bottom + 1, first, source->rows - 1) + 1 - first};
}

/* It is linear between pixels, and repeats those at the edges. */
static float sample(const float *image, int columns, int rows, float column, float row) {
    column = VXC_CLAMP(column, 0, (float)(columns - 1));
    row = VXC_CLAMP(row, 0, (float)(rows - 1));
    int left = (int)column, top = (int)row, right = left + (left < columns - 1);
    const float *upper = image + (ptrdiff_t)top * columns;
    const float *lower = upper + (top < rows - 1 ? columns : 0);
    float across = column - (float)left;
    float above = upper[left] + across * (upper[right] - upper[left]);
    float below = lower[left] + across * (lower[right] - lower[left]);
    return above + (row - (float)top) * (below - above);
}

static vxc_status read_rows(const vxc_source *source, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    const steady_source *self = (const steady_source *)source;
    const vxc_warp warp = vxc_warp_of(self->detector, self->moves[view]);
    const vxc_range band = rows_needed(source, &warp, rows);
    float *moved = malloc((size_t)band.count * vxc_source_row_bytes(source)), *to = pixels;
    vxc_status status =
        moved ? vxc_read_integrals(moved, self->views, self->flat_field, 1, view, band, report)
              : vxc_no_memory(report);
    for (int row = rows.first; status == VXC_OK && row < rows.first + rows.count; row++)
        for (int column = 0; column < source->columns; column++)
            *to++ = sample(moved, source->columns, band.count,
                           (float)place(&warp, VXC_COLUMN, column, row),
                           (float)(place(&warp, VXC_ROW, column, row) - band.first));
    free(moved);
    return status;
}

static void destroy(vxc_source *source) {
    free(source);
}

vxc_status vxc_steady_open(vxc_source **source, const vxc_reader *reader,
                           const vxc_detector *detector, const vxc_move *moves) {
    const vxc_source *views = reader->views;
    steady_source *self = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(reader->report);
    *self = (steady_source){{views->views, views->rows, views->columns, VXC_FLOAT32, read_rows,
                             destroy, .piecemeal = views->piecemeal},
                            views,
                            reader->levels,
                            detector,
                            moves};
    *source = &self->source;
    return VXC_OK;
}
