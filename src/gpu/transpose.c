/* FDK's transpose on a GPU: a batch of views at a time, on one stream. A host volume that does not
 * fit is uploaded again for each batch, slab by slab. */
#include <stdlib.h>

#include "gpu/engine.h"
#include "gpu/gpu.h"

enum { BATCH_BYTES = 32 << 20, MOST_VIEWS = 64, MOST_SLICES = 1 << 15 };

/* The blocks of device memory. */
enum { VIEWS, SPANS, RESPONSE, ROWS, WORK, IMAGES, SLAB, BLOCKS };

typedef struct {
    const vxc_transposing *job;
    vxc_gpu gpu;
    vxc_spread spread;
    int batch, slab;                             /* views and slices at a time */
    size_t rows_bytes, image_bytes, slice_bytes; /* of one view or slice */
    size_t work_bytes;
    void *blocks[BLOCKS], *stream, *plan;
    int plan_type;
} transposer;

static void take(transposer *self, int block, size_t bytes, const void *contents) {
    if (bytes)
        self->blocks[block] = vxc_gpu_allocate(&self->gpu, bytes, VXC_GPU_REMEDY);
    if (contents)
        vxc_gpu_move(&self->gpu, self->stream, VXC_UPLOAD, self->blocks[block], contents, bytes);
}

/* The batch takes at most half of the room, with a work area as large as its rows. */
static void equip(transposer *self, const vxc_spread_view *views) {
    const vxc_transposing *job = self->job;
    const vxc_design *design = job->design;
    const vxc_spread *spread = &self->spread;
    bool stages = job->views->memory == VXC_MEMORY_HOST;
    bool uploads = job->volume->memory == VXC_MEMORY_HOST;
    self->rows_bytes = vxc_spread_floats(spread) * sizeof(float);
    self->image_bytes = (size_t)spread->stored[0] * (size_t)spread->stored[1] * sizeof(float);
    self->slice_bytes = vxc_slice_voxels(&design->job.grid) * sizeof(float);
    size_t each = 2 * self->rows_bytes + stages * self->image_bytes;
    size_t batch = VXC_MIN(BATCH_BYTES / self->rows_bytes, job->device_bytes / 2 / each);
    batch = VXC_CLAMP(batch, 1, (size_t)VXC_MIN(MOST_VIEWS, design->measured.views));
    size_t slab = uploads ? job->device_bytes / 2 / self->slice_bytes : MOST_SLICES;
    slab = VXC_CLAMP(slab, 1, (size_t)VXC_MIN(MOST_SLICES, design->job.grid.size[VXC_Z]));
    self->batch = (int)batch;
    self->slab = (int)slab;

    const vxc_fft_shape shape = {
        1, {spread->length}, (int64_t)batch * VXC_DIVIDE_UP(spread->rows, 2)};
    vxc_gpu_need_fft(&self->gpu);
    (void)VXC_GPU(&self->gpu, stream_create, &self->stream);
    (void)VXC_GPU(&self->gpu, fft_create, &self->plan, &self->plan_type, &self->work_bytes, &shape);
    take(self, VIEWS, (size_t)design->measured.views * sizeof *views, views);
    take(self, SPANS, (size_t)spread->size[1] * sizeof(vxc_range), design->spans);
    take(self, RESPONSE, (size_t)spread->length * sizeof(float), design->response);
    take(self, ROWS, batch * self->rows_bytes, NULL);
    take(self, WORK, self->work_bytes, NULL);
    take(self, IMAGES, stages * batch * self->image_bytes, NULL);
    take(self, SLAB, uploads * slab * self->slice_bytes, NULL);
}

static void launch(transposer *self, const char *kernel, int x, int y, int z, const void *arguments,
                   size_t bytes) {
    vxc_gpu_launch(&self->gpu, self->stream, vxc_gpu_kernel(&self->gpu, kernel),
                   (const int64_t[]){x, y, z}, (const int[]){VXC_BLOCK_X, VXC_BLOCK_Y, 1},
                   arguments, bytes);
}

static void transform(transposer *self, bool inverse) {
    const vxc_extent rows = {self->blocks[ROWS], (size_t)self->batch * self->rows_bytes};
    const vxc_command command = {VXC_TRANSFORM, .reads = {rows},
                                 .writes = {rows, {self->blocks[WORK], self->work_bytes}},
                                 .transform = {self->plan, self->plan_type, inverse}};
    (void)VXC_GPU(&self->gpu, issue, self->stream, &command);
}

static void make_views(transposer *self, vxc_range views) {
    const vxc_spread *spread = &self->spread;
    vxc_gpu *gpu = &self->gpu;
    void *const *blocks = self->blocks;
    char *images = (char *)self->job->views->data + (size_t)views.first * self->image_bytes;
    vxc_spread_arguments arguments = {*spread,
                                      (vxc_spread_view *)blocks[VIEWS] + views.first,
                                      blocks[SPANS],
                                      .rows = blocks[ROWS],
                                      .images = blocks[IMAGES] ? blocks[IMAGES] : images,
                                      .count = views.count};
    vxc_gpu_move(gpu, self->stream, VXC_CLEAR, blocks[ROWS], NULL,
                 (size_t)self->batch * self->rows_bytes);
    int slices = self->job->design->job.grid.size[VXC_Z];
    for (int first = 0; first < slices; first += self->slab) {
        int count = VXC_MIN(self->slab, slices - first);
        char *slab = (char *)self->job->volume->data + (size_t)first * self->slice_bytes;
        if (blocks[SLAB] && (self->slab < slices || !views.first))
            vxc_gpu_move(gpu, self->stream, VXC_UPLOAD, blocks[SLAB], slab,
                         (size_t)count * self->slice_bytes);
        arguments.slices = blocks[SLAB] ? blocks[SLAB] : slab;
        arguments.first_slice = first;
        launch(self, "spread", spread->size[0], spread->size[1], count, &arguments,
               sizeof arguments);
    }
    const vxc_filter_arguments ramp = {{blocks[ROWS], .length = spread->length,
                                        .pairs = VXC_DIVIDE_UP(spread->rows, 2),
                                        .views = views.count},
                                       blocks[RESPONSE]};
    transform(self, false);
    launch(self, "filter", spread->length / 2, ramp.rows.pairs, views.count, &ramp, sizeof ramp);
    transform(self, true);
    launch(self, "collect", spread->stored[0], spread->stored[1], views.count, &arguments,
           sizeof arguments);
    if (blocks[IMAGES])
        vxc_gpu_move(gpu, self->stream, VXC_DOWNLOAD, images, blocks[IMAGES],
                     (size_t)views.count * self->image_bytes);
    (void)VXC_GPU(gpu, stream_finish, self->stream);
}

static void release(transposer *self) {
    const vxc_driver *driver = self->gpu.driver;
    if (!self->stream)
        return;
    vxc_gpu_finish(&self->gpu, self->stream);
    if (self->plan)
        driver->fft_destroy(self->plan);
    for (int block = 0; block < BLOCKS; block++)
        if (self->blocks[block])
            driver->release(self->blocks[block]);
    driver->stream_destroy(self->stream);
}

vxc_status vxc_gpu_transpose(const vxc_backend *backend, const vxc_transposing *job,
                             const vxc_run *run, vxc_report *report) {
    transposer self = {job, .spread = vxc_spread_of(job)};
    vxc_gpu *gpu = &self.gpu;
    VXC_TRY(vxc_gpu_open(gpu, (const vxc_vendor *)backend, job->device, report));
    int count = job->design->measured.views;
    vxc_spread_view *views = malloc((size_t)count * sizeof *views);
    if (!views)
        return vxc_no_memory(report);
    for (int view = 0; view < count; view++)
        views[view] = vxc_spread_view_of(job->design, view);
    vxc_gpu_enter(gpu, report);
    equip(&self, views);
    for (int first = 0; first < count && gpu->status == VXC_OK; first += self.batch) {
        vxc_range batch = {first, VXC_MIN(self.batch, count - first)};
        make_views(&self, batch);
        if (gpu->status == VXC_OK)
            gpu->status = vxc_tick(run, "transpose", first + batch.count, count, report);
    }
    release(&self);
    free(views);
    return vxc_gpu_leave(gpu);
}
