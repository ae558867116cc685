/* A view's stored rows are read at once, since a file may have to be decoded whole. They then go
 * through all stages in bands that stay in the cache. */
#include "correct/chain.h"

#include <stdlib.h>

#include "operators/integrals.h"
#include "os/system.h"
#include "os/thread.h"

enum { BAND_ROWS = 32, ALIGNMENT = 64 };

/* One thread's memory, which is kept from view to view. */
typedef struct workspace {
    struct workspace *next;
    vxc_pages pages;
} workspace;

typedef struct {
    vxc_source source;
    const vxc_source *views;
    vxc_source *owned;
    const vxc_flat_field *flat_field;
    vxc_corrections corrections;
    void *states[VXC_STAGES];
    vxc_range counted;
    _Atomic int64_t *bad, *passes; /* for each row: readings mended, and reads of the first view */
    int64_t earlier;
    vxc_mutex lock;
    workspace *idle;
} chain;

/* The bytes of a workspace's parts: two bands, the stages' spare floats, and the stored rows. */
typedef struct {
    int band_rows;
    size_t band, spare, total;
} layout;

static int whole_halo(const vxc_corrections *corrections) {
    int halo = 0;
    for (int stage = 0; stage < corrections->count; stage++)
        halo += corrections->stages[stage].needs.halo;
    return halo;
}

/* One more row each way holds the neighbours that mend a bad pixel. */
vxc_range vxc_chain_reach(const vxc_corrections *corrections, vxc_range rows) {
    return vxc_widen(rows, whole_halo(corrections) + 1, corrections->rows);
}

static layout lay_out(const vxc_corrections *corrections, size_t row_bytes, vxc_range rows) {
    int halo = whole_halo(corrections), reach = vxc_chain_reach(corrections, rows).count;
    size_t columns = (size_t)corrections->columns, bin = (size_t)corrections->bin;
    size_t spare = 2 * columns * bin;
    for (int stage = 0; stage < corrections->count; stage++)
        spare = VXC_MAX(spare, corrections->stages[stage].needs.spare_floats);
    layout parts = {.band_rows = VXC_MAX(BAND_ROWS, 8 * halo)};
    size_t band = (size_t)VXC_MIN(parts.band_rows + 2 * halo, reach) * columns;
    parts.band = VXC_ROUND_UP(band * sizeof(float), ALIGNMENT);
    parts.spare = VXC_ROUND_UP(spare * sizeof(float), ALIGNMENT);
    parts.total = 2 * parts.band + parts.spare + (size_t)reach * bin * row_bytes;
    return parts;
}

size_t vxc_chain_bytes(const vxc_corrections *corrections, size_t row_bytes, vxc_range rows) {
    return lay_out(corrections, row_bytes, rows).total;
}

static bool holds(vxc_range rows, int row) {
    return row >= rows.first && row < rows.first + rows.count;
}

static void correct_band(const chain *self, const vxc_preparation *p, const void *stored, int view,
                         vxc_range rows, float *const buffers[3], float *result) {
    const vxc_corrections *corrections = &self->corrections;
    int halo = whole_halo(corrections), last = corrections->count - 1;
    vxc_range have = vxc_widen(rows, halo, corrections->rows);
    float *from = last < 0 ? result : buffers[0];
    for (int i = 0, row = have.first; i < have.count; i++, row++) {
        int64_t found = vxc_integrate_row(from + (size_t)i * (size_t)p->columns, p, stored,
                                          row - p->first_row, buffers[2]);
        if (found && holds(rows, row))
            self->bad[row] += found;
        if (!view && holds(rows, row))
            self->passes[row]++;
    }
    for (int index = 0; index <= last; index++) {
        const vxc_stage *stage = &corrections->stages[index];
        halo -= stage->needs.halo;
        vxc_range want = vxc_widen(rows, halo, corrections->rows);
        const vxc_stage_rows band = {.stage = stage,
                                     .state = self->states[index],
                                     .view = view,
                                     .have = have,
                                     .want = want,
                                     .spare = buffers[2]};
        float *to = index == last ? result : buffers[from == buffers[0]];
        stage->kind->apply(&band, from, to);
        from = to;
        have = want;
    }
}

static vxc_status correct_view(chain *self, workspace *space, int view, vxc_range rows,
                               float *result, vxc_report *report) {
    const vxc_source *views = self->views;
    layout parts = lay_out(&self->corrections, vxc_source_row_bytes(views), rows);
    if (space->pages.bytes < parts.total) {
        vxc_pages_free(&space->pages);
        if (!vxc_pages_take(&space->pages, parts.total)) {
            space->pages = (vxc_pages){0};
            return vxc_no_memory(report);
        }
    }
    float *first = space->pages.data, *second = first + parts.band / sizeof(float);
    float *const buffers[] = {first, second, second + parts.band / sizeof(float)};
    void *stored = buffers[2] + parts.spare / sizeof(float);

    /* Rows that are read a band at a time are still in the cache when they are corrected. */
    int bin = self->corrections.bin;
    vxc_range reach = {0};
    for (int done = 0; done < rows.count; done += parts.band_rows) {
        vxc_range band = {rows.first + done, VXC_MIN(parts.band_rows, rows.count - done)};
        if (!done || self->source.piecemeal) {
            reach = vxc_chain_reach(&self->corrections, self->source.piecemeal ? band : rows);
            VXC_TRY(views->read(views, view, (vxc_range){reach.first * bin, reach.count * bin},
                                stored, report));
        }
        vxc_preparation p =
            vxc_preparation_for(self->flat_field, views->stored, views->columns, bin, reach);
        correct_band(self, &p, stored, view, band, buffers,
                     result + (size_t)done * (size_t)p.columns);
    }
    return VXC_OK;
}

static vxc_status read_chain(const vxc_source *source, int view, vxc_range rows, void *pixels,
                             vxc_report *report) {
    chain *self = (chain *)source; /* which changes only atomically, or under the lock */
    vxc_lock(&self->lock);
    workspace *space = self->idle;
    self->idle = space ? space->next : NULL;
    vxc_unlock(&self->lock);
    space = space ? space : calloc(1, sizeof *space);
    if (!space)
        return vxc_no_memory(report);
    vxc_status status = correct_view(self, space, view, rows, pixels, report);
    vxc_lock(&self->lock);
    space->next = self->idle;
    self->idle = space;
    vxc_unlock(&self->lock);
    return status;
}

static void destroy_chain(vxc_source *source) {
    chain *self = (chain *)source;
    for (workspace *space = self->idle, *next; space; space = next) {
        next = space->next;
        vxc_pages_free(&space->pages);
        free(space);
    }
    for (int stage = 0; stage < VXC_STAGES; stage++)
        if (self->states[stage])
            self->corrections.stages[stage].kind->close(self->states[stage]);
    vxc_mutex_destroy(&self->lock);
    vxc_source_destroy(self->owned);
    free(self->bad);
    free(self);
}

vxc_status vxc_chain_open(vxc_source **result, const vxc_source *views,
                          const vxc_flat_field *flat_field, const vxc_corrections *corrections,
                          vxc_range counted, vxc_source *owned, vxc_report *report) {
    chain *self = malloc(sizeof *self);
    if (!self) {
        vxc_source_destroy(owned);
        return vxc_no_memory(report);
    }
    *self = (chain){.source = {.views = views->views,
                               .rows = corrections->rows,
                               .columns = corrections->columns,
                               .stored = VXC_FLOAT32,
                               .read = read_chain,
                               .destroy = destroy_chain},
                    .views = views,
                    .owned = owned,
                    .flat_field = flat_field,
                    .corrections = *corrections,
                    .counted = counted,
                    .bad = calloc(2 * (size_t)corrections->rows, sizeof *self->bad),
                    .lock = VXC_MUTEX_INIT};
    self->source.piecemeal = views->piecemeal && 8 * whole_halo(corrections) <= BAND_ROWS;
    self->passes = self->bad ? self->bad + corrections->rows : NULL;
    vxc_status status = self->bad ? VXC_OK : vxc_no_memory(report);
    for (int stage = 0; status == VXC_OK && stage < corrections->count; stage++) {
        const vxc_stage *own = &self->corrections.stages[stage];
        if (own->kind->open)
            status = own->kind->open(&self->states[stage], own, report);
    }
    if (status == VXC_OK)
        *result = &self->source;
    else
        destroy_chain(&self->source);
    return status;
}

int64_t vxc_chain_bad_pixels(const vxc_source *source) {
    const chain *self = (const chain *)source;
    int64_t total = self->earlier;
    for (int row = self->counted.first; holds(self->counted, row); row++) {
        int64_t passes = self->passes[row];
        total += VXC_DIVIDE_UP(self->bad[row], VXC_MAX(passes, 1));
    }
    return total;
}

void vxc_chain_add_bad_pixels(vxc_source *source, int64_t count) {
    ((chain *)source)->earlier += count;
}
