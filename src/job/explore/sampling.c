/* Pictures that are picked from a stack of images, whether those are views or slices. */
#include <stdlib.h>

#include "core/pool.h"
#include "job/explore/explorer.h"
#include "os/system.h"

vxc_status vxc_picture_take(vxc_array *values, int width, int height, vxc_report *report) {
    *values = (vxc_array){
        calloc((size_t)width * (size_t)height, sizeof(float)), VXC_FLOAT32, 2, {height, width}};
    return values->data ? VXC_OK : vxc_no_memory(report);
}

typedef struct {
    float *values;
    const vxc_source *images;
    const vxc_sampling *which;
    const vxc_run *run;
    vxc_report *report;
} sampler;

static int place(const vxc_sampling *which, int axis, int i, int size) {
    return VXC_MIN(which->first[axis] + i * which->step[axis], size - 1);
}

static void pick_row(float *to, const sampler *self, const char *row) {
    vxc_type type = vxc_pixel_type(self->images->stored);
    for (int i = 0; i < self->which->count[VXC_X]; i++) {
        int x = place(self->which, VXC_X, i, self->images->columns);
        to[i] = type == VXC_UINT8    ? (float)((const uint8_t *)row)[x]
                : type == VXC_UINT16 ? (float)((const uint16_t *)row)[x]
                                     : ((const float *)row)[x];
    }
}

/* Rows that lie apart are read one by one, if that spares the rest. */
static vxc_status sample_image(void *context, int64_t index, int worker) {
    const sampler *self = context;
    const vxc_source *images = self->images;
    const vxc_sampling *which = self->which;
    if (!worker)
        VXC_TRY(vxc_tick(self->run, "read", index, which->count[VXC_Z], self->report));
    int image = place(which, VXC_Z, (int)index, images->views), lines = which->count[VXC_Y];
    bool singly = images->piecemeal && which->step[VXC_Y] > 1;
    vxc_range rows = {place(which, VXC_Y, 0, images->rows), 1};
    rows.count += singly ? 0 : place(which, VXC_Y, lines - 1, images->rows) - rows.first;
    size_t row_bytes = vxc_source_row_bytes(images);
    char *pixels = malloc((size_t)rows.count * row_bytes);
    vxc_status status = pixels ? VXC_OK : vxc_no_memory(self->report);
    for (int i = 0; status == VXC_OK && i < lines; i++) {
        int y = place(which, VXC_Y, i, images->rows);
        rows.first = singly ? y : rows.first;
        if (singly || !i)
            status = images->read(images, image, rows, pixels, self->report);
        if (status == VXC_OK)
            pick_row(self->values + (index * lines + i) * which->count[VXC_X], self,
                     pixels + (size_t)(y - rows.first) * row_bytes);
    }
    free(pixels);
    return status;
}

vxc_status vxc_pick_values(float *values, const vxc_source *images, const vxc_sampling *which,
                           const vxc_run *run, vxc_report *report) {
    enum { MOST_READERS = 8 };
    vxc_pool *pool = NULL;
    VXC_TRY(vxc_pool_create(
        &pool, VXC_MIN(VXC_MIN(vxc_processor_count(), MOST_READERS), which->count[VXC_Z]), report));
    vxc_status status = vxc_pool_run(pool, which->count[VXC_Z], sample_image,
                                     &(sampler){values, images, which, run, report});
    vxc_pool_destroy(pool);
    return status;
}
