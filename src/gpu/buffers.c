/* Taking and freeing all that the pipeline holds on a GPU. */
#include <stdlib.h>

#include "base/text.h"
#include "gpu/engine.h"

_Static_assert((int)VXC_KERNEL_TAPS == (int)VXC_TAPS &&
                   (int)VXC_KERNEL_SHIFT == (int)VXC_SHEAR_SHIFT &&
                   (int)VXC_KERNEL_WHOLE == (int)VXC_SHEAR_WHOLE,
               "the kernels read the shear tables as they are made");

static void find_kernels(vxc_gpu_engine *self) {
    const vxc_layers *layers = &self->sweep.layers;
    char form[32], name[64];
    vxc_format(form, sizeof form, "%s%s%s", layers->mirror ? "_mirror" : "",
               layers->paired ? "_paired" : "", self->any_geometry ? "_any" : "");
    const char *kind = self->pages ? "windows" : layers->halves ? "texture" : "memory";
    self->backproject =
        vxc_gpu_kernel(&self->gpu, vxc_format(name, sizeof name, "backproject_%s%s", kind, form));
    if (self->pages)
        self->merge =
            vxc_gpu_kernel(&self->gpu, vxc_format(name, sizeof name, "merge_windows%s", form));
    self->gather = vxc_gpu_kernel(&self->gpu, "gather");
    self->deliver = vxc_gpu_kernel(&self->gpu, "deliver");
    self->prepare = vxc_gpu_kernel(&self->gpu, "prepare");
    self->pad = vxc_gpu_kernel(&self->gpu, "pad");
    self->filter = vxc_gpu_kernel(&self->gpu, "filter");
    self->pack = vxc_gpu_kernel(&self->gpu, "pack");
}

static void plan_transforms(vxc_gpu_engine *self) {
    vxc_gpu *gpu = &self->gpu;
    int lanes = self->engine.tuning.lanes;
    const vxc_fft_shape shape = {
        1, {self->rows.length}, (int64_t)self->rows.pairs * self->engine.schedule.batch};
    vxc_gpu_need_fft(gpu);
    for (int lane = 0; lane < lanes; lane++)
        (void)VXC_GPU(gpu, fft_create, &self->lanes[lane].plan, &self->plan_type, &self->work_bytes,
                      &shape);
    size_t each = VXC_ROUND_UP(self->work_bytes, VXC_TEXTURE_ALIGNMENT);
    self->work = each ? vxc_gpu_allocate(gpu, each * (size_t)lanes, VXC_GPU_REMEDY) : NULL;
    for (int lane = 0; self->work && lane < lanes; lane++)
        self->lanes[lane].work = self->work + each * (size_t)lane;
    self->engine.device_bytes += each * (size_t)lanes;
}

static void send(vxc_gpu_engine *self, const void *to, const void *from, size_t bytes) {
    if (to)
        vxc_gpu_move(&self->gpu, vxc_executor_stream(self->executor), from ? VXC_UPLOAD : VXC_CLEAR,
                     (void *)to, from, bytes);
}

static void make_textures(vxc_gpu_engine *self, vxc_layer *layers, int count, vxc_texture image,
                          size_t stride) {
    image.channels = vxc_gpu_channels(self);
    image.halves = image.linear = true;
    image.address = VXC_CLAMP_TO_EDGE;
    for (int i = 0; i < count; i++, image.data = (char *)image.data + stride)
        (void)VXC_GPU(&self->gpu, texture_create, &layers[i].texture, &image);
}

static void make_layers(vxc_gpu_engine *self) {
    const vxc_layers *layers = &self->sweep.layers;
    const vxc_merge_arguments *merging = &self->merging;
    send(self, layers->data, NULL, (size_t)layers->ring * layers->stride);
    make_textures(self, self->host_layers, layers->halves ? layers->ring : 0,
                  (vxc_texture){layers->data, layers->pitch, layers->columns + 3, layers->rows + 3},
                  layers->stride);
    make_textures(self, self->host_layers + layers->ring, self->pages,
                  (vxc_texture){merging->pages, merging->pitch, merging->size[0], merging->size[1]},
                  merging->stride);
    send(self, layers->table, self->host_layers,
         (size_t)(layers->ring + self->pages) * sizeof(vxc_layer));
}

static void send_tables(vxc_gpu_engine *self, const vxc_levels *levels) {
    const vxc_design *design = self->engine.design;
    const vxc_rows *rows = &self->rows;
    size_t shear = VXC_SHEAR_ROWS * sizeof(float);
    size_t columns = (size_t)self->preparation.stored_columns;
    vxc_range runs[2];
    vxc_design_stored_runs(design, runs);
    for (int i = 0; levels->gain && i < 2; i++) {
        size_t to = i ? runs[0].count * columns : 0, from = runs[i].first * columns;
        size_t bytes = runs[i].count * columns * sizeof(float);
        send(self, self->preparation.dark + to, levels->dark + from, bytes);
        send(self, self->preparation.gain + to, levels->gain + from, bytes);
    }
    send(self, rows->level, design->rectifier.level, shear * (size_t)rows->columns);
    send(self, rows->plumb, design->rectifier.plumb, shear * 2 * (size_t)rows->rectified);
    send(self, self->response, design->response, (size_t)rows->length * sizeof(float));
    send(self, self->sweep.spans, design->spans,
         (size_t)self->sweep.size[VXC_Y] * sizeof(vxc_range));
    make_layers(self);
}

vxc_status vxc_gpu_engine_allocate(vxc_engine *engine, const vxc_levels *levels, vxc_pool *pool,
                                   vxc_report *report) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    vxc_gpu *gpu = &self->gpu;
    vxc_gpu_place(self, 0, 0, levels->gain);
    vxc_gpu_enter(gpu, report);
    find_kernels(self);
    self->device = vxc_gpu_allocate(gpu, engine->device_bytes, VXC_GPU_REMEDY);
    if (gpu->status == VXC_OK && !vxc_pages_take(&self->host, engine->host_bytes))
        gpu->status = vxc_no_memory(report);
    if (gpu->status != VXC_OK)
        return vxc_gpu_leave(gpu);

    /* Pinning memory that many threads have touched is ten times as fast as allocating it pinned.
     */
    vxc_pool_touch(pool, self->host.data, self->host.bytes);
    self->pinned = VXC_GPU(gpu, pin, self->host.data, self->host.bytes);
    self->preparation = vxc_preparation_of(engine->design, levels);
    vxc_gpu_place(self, (uintptr_t)self->host.data, (uintptr_t)self->device, levels->gain);
    plan_transforms(self);
    self->executor = vxc_executor_create(gpu, engine->tuning.executor, engine->tuning.lanes);
    send_tables(self, levels);
    void *stream = vxc_executor_stream(self->executor);
    if (stream) /* even after a failure */
        vxc_gpu_finish(gpu, stream);
    return vxc_gpu_leave(gpu);
}

static void release(vxc_gpu_engine *self) {
    const vxc_driver *driver = self->gpu.driver;
    vxc_gpu_enter(&self->gpu, NULL);
    if (!self->gpu.entered) /* nothing can be freed from outside, and nobody can try again later */
        vxc_gpu_enter(&self->gpu, NULL);
    vxc_executor_destroy(self->executor);
    for (int lane = 0; lane < VXC_MAX_LANES; lane++)
        if (self->lanes[lane].plan)
            driver->fft_destroy(self->lanes[lane].plan);
    for (int i = 0; self->host.data && i < self->sweep.layers.ring + self->pages; i++)
        if (self->host_layers[i].texture)
            driver->texture_destroy(self->host_layers[i].texture);
    if (self->pinned)
        driver->unpin(self->host.data);
    if (self->work)
        driver->release(self->work);
    driver->release(self->device);
    vxc_gpu_leave(&self->gpu);
}

void vxc_gpu_engine_destroy(vxc_engine *engine) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    if (self->device)
        release(self);
    vxc_pages_free(&self->host);
    vxc_commands_free(&self->list);
    free(self);
}
