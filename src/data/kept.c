#include "data/kept.h"

#include <stdlib.h>
#include <string.h>

#include "os/thread.h"

enum { BAND_ROWS = 16, LOCKS = 64 };

typedef struct {
    vxc_source source;
    vxc_source *stored;
    char *pixels;
    int band, bands;  /* the rows that are read together, and how many such a view has */
    bool *known;      /* [view][band] */
    vxc_mutex *locks; /* a view's number picks one */
} kept;

uint64_t vxc_kept_bytes(const vxc_source *source) {
    return (uint64_t)source->views * (uint64_t)source->rows * vxc_source_row_bytes(source);
}

/* Reads each run of missing bands in one go. */
static vxc_status fill(const kept *self, int view, vxc_range rows, char *image,
                       vxc_report *report) {
    bool *known = self->known + (size_t)view * (size_t)self->bands;
    int last = (rows.first + rows.count - 1) / self->band;
    for (int first = rows.first / self->band, end; first <= last; first = end + 1) {
        for (end = first; end <= last && !known[end];)
            end++;
        const vxc_range run = {first * self->band,
                               VXC_MIN(end * self->band, self->source.rows) - first * self->band};
        if (end == first)
            continue;
        VXC_TRY(self->stored->read(self->stored, view, run,
                                   image + run.first * vxc_source_row_bytes(&self->source),
                                   report));
        memset(known + first, true, (size_t)(end - first));
    }
    return VXC_OK;
}

static vxc_status read_kept(const vxc_source *source, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    const kept *self = (const kept *)source;
    size_t row_bytes = vxc_source_row_bytes(source);
    char *image = self->pixels + (size_t)view * (size_t)source->rows * row_bytes;
    vxc_lock(&self->locks[view % LOCKS]);
    vxc_status status = fill(self, view, rows, image, report);
    vxc_unlock(&self->locks[view % LOCKS]);
    if (status == VXC_OK)
        memcpy(pixels, image + rows.first * row_bytes, rows.count * row_bytes);
    return status;
}

static void free_tables(kept *self) {
    free(self->pixels);
    free(self->known);
    free(self->locks);
    free(self);
}

static void destroy(vxc_source *source) {
    kept *self = (kept *)source;
    for (int i = 0; i < LOCKS; i++)
        vxc_mutex_destroy(&self->locks[i]);
    vxc_source_destroy(self->stored);
    free_tables(self);
}

vxc_status vxc_source_keep(vxc_source **source, vxc_report *report) {
    vxc_source *stored = *source;
    kept *self = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = (kept){*stored, stored, .band = stored->piecemeal ? BAND_ROWS : stored->rows};
    self->source.read = read_kept;
    self->source.destroy = destroy;
    self->bands = VXC_DIVIDE_UP(stored->rows, self->band);
    self->pixels = malloc(vxc_kept_bytes(stored));
    self->known = calloc((size_t)stored->views, (size_t)self->bands);
    self->locks = malloc(LOCKS * sizeof(vxc_mutex));
    if (!self->pixels || !self->known || !self->locks) {
        free_tables(self);
        return vxc_no_memory(report);
    }
    for (int i = 0; i < LOCKS; i++)
        vxc_mutex_init(&self->locks[i]);
    *source = &self->source;
    return VXC_OK;
}
