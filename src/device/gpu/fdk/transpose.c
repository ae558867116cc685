/* FDK's transpose on a GPU: a batch of views at a time, on one stream. A host volume that does not
 * fit is uploaded again for each batch, slab by slab. */
#include <stdlib.h>

#include "device/gpu/fdk.h"

enum { BATCH_BYTES = 32 << 20, MOST_VIEWS = 64, MOST_SLICES = 1 << 15 };

typedef struct {
    const vxc_fdk *fdk;
    vxc_subset subset;
    vxc_gpu gpu;
    vxc_spread spread;
    int kinds; /* of terms: 2 if there are Hilbert terms, which follow all the others in `views` */
    int batch, slab;                             /* views and slices at a time */
    size_t rows_bytes, image_bytes, slice_bytes; /* of one view or slice */
    void *stream, *views, *spans, *response, *rows;
    void *images, *slices; /* NULL for an array that is on the device already */
    vxc_command transform;
} transposer;

static void *take(transposer *self, size_t bytes, const void *contents) {
    void *block = bytes ? vxc_gpu_allocate(&self->gpu, bytes, VXC_GPU_REMEDY) : NULL;
    if (contents)
        vxc_gpu_move(&self->gpu, self->stream, VXC_UPLOAD, block, contents, bytes);
    return block;
}

/* The batch takes at most half of the room, with a work area as large as its rows. */
static void equip(transposer *self, const vxc_spread_view *views) {
    const vxc_call *call = &self->fdk->op.call;
    const vxc_design *design = self->fdk->design;
    const vxc_spread *spread = &self->spread;
    bool stages = call->views.memory == VXC_MEMORY_HOST;
    bool uploads = call->volume.memory == VXC_MEMORY_HOST;
    self->rows_bytes = vxc_spread_floats(spread) * sizeof(float);
    self->image_bytes = (size_t)spread->stored[0] * (size_t)spread->stored[1] * sizeof(float);
    self->slice_bytes = vxc_slice_voxels(&design->job.grid) * sizeof(float);
    size_t each = 2 * self->rows_bytes + stages * self->image_bytes;
    size_t batch = VXC_MIN(BATCH_BYTES / self->rows_bytes, call->device_bytes / 2 / each);
    batch = VXC_CLAMP(batch, 1, (size_t)VXC_MIN(MOST_VIEWS, self->subset.views.count));
    size_t slab = uploads ? call->device_bytes / 2 / self->slice_bytes : MOST_SLICES;
    slab = VXC_CLAMP(slab, 1, (size_t)VXC_MIN(MOST_SLICES, design->job.grid.size[VXC_Z]));
    self->batch = (int)batch;
    self->slab = (int)slab;

    const vxc_fft_shape shape = {
        1, {spread->length}, (int64_t)batch * VXC_DIVIDE_UP(spread->rows, 2)};
    self->stream = vxc_gpu_stream(&self->gpu);
    vxc_gpu_plan_fft(&self->gpu, &self->transform, &shape);
    self->views =
        take(self, (size_t)self->kinds * (size_t)self->subset.views.count * sizeof *views, views);
    self->spread.redundancy.stretches = take(
        self, (size_t)spread->redundancy.count * sizeof(vxc_stretch), spread->redundancy.stretches);
    self->spans = take(self, (size_t)spread->size[1] * sizeof(vxc_range), design->spans);
    self->response = take(self, vxc_response_floats(design) * sizeof(float), design->response);
    self->rows = take(self, batch * self->rows_bytes, NULL);
    self->transform.reads[0] = self->transform.writes[0] =
        (vxc_extent){self->rows, batch * self->rows_bytes};
    self->transform.writes[1].start = take(self, self->transform.writes[1].bytes, NULL);
    self->images = take(self, stages * batch * self->image_bytes, NULL);
    self->slices = take(self, uploads * slab * self->slice_bytes, NULL);
}

static void launch(transposer *self, const char *kernel, int x, int y, int z, const void *arguments,
                   size_t bytes) {
    vxc_gpu_launch(&self->gpu, self->stream, vxc_gpu_kernel(&self->gpu, kernel),
                   (const int64_t[]){x, y, z}, (const int[]){VXC_BLOCK_X, VXC_BLOCK_Y, 1},
                   arguments, bytes);
}

static void transform(transposer *self, bool inverse) {
    self->transform.transform.inverse = inverse;
    (void)VXC_GPU(&self->gpu, issue, self->stream, &self->transform);
}

static void add_terms(transposer *self, vxc_range views, char *images, int hilbert) {
    const vxc_spread *spread = &self->spread;
    vxc_gpu *gpu = &self->gpu;
    vxc_spread_arguments arguments = {*spread,
                                      (vxc_spread_view *)self->views + views.first +
                                          (ptrdiff_t)hilbert * self->subset.views.count,
                                      self->spans,
                                      .rows = self->rows,
                                      .images = self->images ? self->images : images,
                                      .count = views.count};
    vxc_gpu_move(gpu, self->stream, VXC_CLEAR, self->rows, NULL,
                 (size_t)self->batch * self->rows_bytes);
    int slices = self->fdk->design->job.grid.size[VXC_Z];
    for (int first = 0; first < slices; first += self->slab) {
        int count = VXC_MIN(self->slab, slices - first);
        char *slab = (char *)self->fdk->voxels + (size_t)first * self->slice_bytes;
        if (self->slices && (self->slab < slices || !views.first))
            vxc_gpu_move(gpu, self->stream, VXC_UPLOAD, self->slices, slab,
                         (size_t)count * self->slice_bytes);
        arguments.slices = self->slices ? self->slices : slab;
        arguments.first_slice = first;
        launch(self, "spread", spread->size[0], spread->size[1], count, &arguments,
               sizeof arguments);
    }
    const vxc_filter_arguments ramp = {{self->rows, .length = spread->length,
                                        .pairs = VXC_DIVIDE_UP(spread->rows, 2),
                                        .views = views.count},
                                       self->response,
                                       .hilbert = -hilbert};
    transform(self, false);
    launch(self, "filter", spread->length / 2, ramp.rows.pairs, views.count, &ramp, sizeof ramp);
    transform(self, true);
    launch(self, "collect", spread->stored[0], spread->stored[1], views.count, &arguments,
           sizeof arguments);
}

static void make_views(transposer *self, vxc_range views) {
    vxc_gpu *gpu = &self->gpu;
    char *images = (char *)self->subset.pixels + (size_t)views.first * self->image_bytes;
    for (int hilbert = 0; hilbert < self->kinds; hilbert++)
        add_terms(self, views, images, hilbert);
    if (self->images)
        vxc_gpu_move(gpu, self->stream, VXC_DOWNLOAD, images, self->images,
                     (size_t)views.count * self->image_bytes);
    (void)VXC_GPU(gpu, stream_finish, self->stream);
}

vxc_status vxc_gpu_transpose(vxc_fdk *fdk, vxc_subset subset) {
    transposer self = {.fdk = fdk,
                       .subset = subset,
                       .gpu = ((vxc_gpu_fdk *)fdk)->gpu,
                       .spread = vxc_spread_of(fdk),
                       .kinds = 1 + vxc_climbs(&fdk->design->measured)};
    vxc_gpu *gpu = &self.gpu;
    gpu->owned_count = 0; /* what the copy lists stays the operator's */
    vxc_report *report = fdk->op.call.report;
    int count = subset.views.count;
    vxc_spread_view *views = calloc((size_t)self.kinds * (size_t)count, sizeof *views);
    if (!views)
        return vxc_no_memory(report);
    for (int view = 0; view < count; view++) {
        int hilbert = vxc_hilbert_term(fdk->design, subset.views.first + view);
        views[view] = vxc_spread_view_of(fdk->design, subset.views.first + view);
        if (hilbert >= 0)
            views[count + view] = vxc_spread_view_of(fdk->design, hilbert);
    }
    vxc_gpu_enter(gpu, report);
    equip(&self, views);
    for (int first = 0; first < count && gpu->status == VXC_OK; first += self.batch) {
        vxc_range batch = {first, VXC_MIN(self.batch, count - first)};
        make_views(&self, batch);
        if (gpu->status == VXC_OK)
            gpu->status =
                vxc_tick(fdk->op.call.run, "transpose", first + batch.count, count, report);
    }
    if (self.stream)
        vxc_gpu_finish(gpu, self.stream);
    free(views);
    return vxc_gpu_close(gpu);
}
