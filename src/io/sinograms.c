/* A view takes a row of every sinogram, and a compressed one would be decoded again for each view.
 * So the sinograms that are needed stay in memory, up to a quarter of what is free. */
#include "io/sinograms.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

typedef struct {
    pthread_mutex_t lock;
    bool tried;
    char *pixels; /* NULL if there was no room */
} sinogram;

typedef struct {
    vxc_source source;
    vxc_source *inner;
    _Atomic int64_t room; /* in sinograms */
    sinogram kept[];
} sinogram_source;

static vxc_status keep(sinogram_source *self, int row, vxc_report *report) {
    const vxc_source *inner = self->inner;
    sinogram *kept = &self->kept[row];
    vxc_status status = VXC_OK;
    pthread_mutex_lock(&kept->lock);
    if (!kept->tried && self->room-- > 0) {
        char *pixels = malloc(vxc_source_row_bytes(inner) * (size_t)inner->rows);
        if (pixels)
            status = inner->read(inner, row, (vxc_range){0, inner->rows}, pixels, report);
        if (status == VXC_OK)
            kept->pixels = pixels;
        else
            free(pixels);
    }
    kept->tried = true;
    pthread_mutex_unlock(&kept->lock);
    return status;
}

static vxc_status read_view(const vxc_source *source, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    sinogram_source *self = (sinogram_source *)source;
    size_t bytes = vxc_source_row_bytes(source);
    for (int i = 0; i < rows.count; i++) {
        /* Each view starts at another row, so that threads decode different sinograms. */
        int place = (int)((i + 37 * (int64_t)view) % rows.count), row = rows.first + place;
        char *to = (char *)pixels + (size_t)place * bytes;
        VXC_TRY(keep(self, row, report));
        if (self->kept[row].pixels)
            memcpy(to, self->kept[row].pixels + (size_t)view * bytes, bytes);
        else
            VXC_TRY(self->inner->read(self->inner, row, (vxc_range){view, 1}, to, report));
    }
    return VXC_OK;
}

static void destroy_sinograms(vxc_source *source) {
    sinogram_source *self = (sinogram_source *)source;
    for (int row = 0; row < source->rows; row++) {
        pthread_mutex_destroy(&self->kept[row].lock);
        free(self->kept[row].pixels);
    }
    vxc_source_destroy(self->inner);
    free(self);
}

vxc_status vxc_source_from_sinograms(vxc_source **source, const char *name, vxc_report *report) {
    vxc_source *inner = *source;
    vxc_source base = {.stored = inner->stored, .read = read_view, .destroy = destroy_sinograms};
    VXC_TRY(vxc_source_set_shape(&base, name, inner->rows, inner->views, inner->columns, report));
    sinogram_source *self = calloc(1, sizeof *self + (size_t)base.rows * sizeof(sinogram));
    if (!self)
        return vxc_no_memory(report);
    self->source = base;
    self->inner = inner;
    self->room = (int64_t)(vxc_memory_available() / 4 / vxc_source_row_bytes(inner) / inner->rows);
    for (int row = 0; row < base.rows; row++)
        pthread_mutex_init(&self->kept[row].lock, NULL);
    *source = &self->source;
    return VXC_OK;
}
