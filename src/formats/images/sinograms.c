/* Views, from images that each hold one row of every view. */
#include <stdlib.h>
#include <string.h>

#include "formats/images.h"

typedef struct {
    vxc_source source; /* has the shape of the views, and is read only in blocks */
    vxc_source *inner;
} sinogram_source;

static vxc_status read_sinograms(const vxc_source *source, const vxc_range box[3], void *pixels,
                                 vxc_report *report) {
    const vxc_source *inner = ((const sinogram_source *)source)->inner;
    if (box[1].count == 1)
        return inner->read(inner, box[1].first, box[0], pixels, report);
    size_t bytes = vxc_source_row_bytes(source);
    char *sinogram = malloc(box[0].count * bytes);
    vxc_status status = sinogram ? VXC_OK : vxc_no_memory(report);
    for (int row = 0; status == VXC_OK && row < box[1].count; row++) {
        status = inner->read(inner, box[1].first + row, box[0], sinogram, report);
        for (size_t view = 0; status == VXC_OK && view < (size_t)box[0].count; view++)
            memcpy((char *)pixels + (view * box[1].count + row) * bytes, sinogram + view * bytes,
                   bytes);
    }
    free(sinogram);
    return status;
}

static void destroy(vxc_source *source) {
    vxc_source_destroy(((sinogram_source *)source)->inner);
    free(source);
}

vxc_status vxc_source_from_sinograms(vxc_source **source, const char *name, vxc_reader_room room,
                                     vxc_report *report) {
    vxc_source *inner = *source;
    /* Decoding a sinogram may take twice its size. */
    vxc_source base = {.stored = inner->stored,
                       .destroy = destroy,
                       .held = inner->held + 2 * vxc_source_row_bytes(inner) * inner->rows};
    VXC_TRY(vxc_source_set_shape(&base, name, inner->rows, inner->views, inner->columns, report));
    sinogram_source *self = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = (sinogram_source){.source = base, .inner = inner};
    *source = &self->source;
    const vxc_blocks blocks = {.size = {base.views, 1, base.columns}, .read = read_sinograms};
    return vxc_source_tile(source, blocks, room, report);
}
