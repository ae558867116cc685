/* Taking and freeing all that FDK holds on a GPU. */
#include <stdlib.h>

#include "core/text.h"
#include "device/gpu/fdk.h"

_Static_assert((int)VXC_KERNEL_TAPS == (int)VXC_TAPS &&
                   (int)VXC_KERNEL_SHIFT == (int)VXC_SHEAR_SHIFT &&
                   (int)VXC_KERNEL_WHOLE == (int)VXC_SHEAR_WHOLE,
               "the kernels read the shear tables as they are made");

static void find_kernels(vxc_gpu_fdk *self) {
    const vxc_layers *layers = &self->adjoint.layers;
    char form[32], name[64];
    vxc_format(form, sizeof form, "%s%s%s%s",
               layers->mirror ? "_mirror"
               : layers->twin ? "_twin"
                              : "",
               layers->paired ? "_paired" : "", self->any_geometry ? "_any" : "",
               self->redundancy.curved ? "_curved" : "");
    const char *kind = self->pages ? "windows" : layers->halves ? "texture" : "memory";
    self->backproject =
        vxc_gpu_kernel(&self->gpu, vxc_format(name, sizeof name, "%s_%s%s",
                                              self->sharing ? "share" : "backproject", kind, form));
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

static void plan_transforms(vxc_gpu_fdk *self) {
    vxc_gpu *gpu = &self->gpu;
    int lanes = self->fdk.tuning.lanes;
    const vxc_fft_shape shape = {
        1, {self->rows.length}, (int64_t)self->rows.pairs * self->fdk.schedule.batch};
    for (int lane = 0; lane < lanes; lane++)
        vxc_gpu_plan_fft(gpu, &self->lanes[lane].transform, &shape);
    size_t each = VXC_ROUND_UP(self->lanes[0].transform.writes[1].bytes, VXC_TEXTURE_ALIGNMENT);
    char *work = each ? vxc_gpu_allocate(gpu, each * (size_t)lanes, VXC_GPU_REMEDY) : NULL;
    for (int lane = 0; work && lane < lanes; lane++)
        self->lanes[lane].transform.writes[1].start = work + each * (size_t)lane;
    self->fdk.device_bytes += each * (size_t)lanes;
}

static void send(vxc_gpu_fdk *self, const void *to, const void *from, size_t bytes) {
    if (to)
        vxc_gpu_move(&self->gpu, vxc_executor_stream(self->executor), from ? VXC_UPLOAD : VXC_CLEAR,
                     (void *)to, from, bytes);
}

static void make_textures(vxc_gpu_fdk *self, vxc_layer *layers, int count, vxc_texture image,
                          size_t stride) {
    image.channels = vxc_gpu_channels(self);
    image.halves = image.linear = true;
    image.address = VXC_CLAMP_TO_EDGE;
    for (int i = 0; i < count; i++, image.data = (char *)image.data + stride)
        (void)VXC_GPU(&self->gpu, texture_create, &layers[i].texture, &image);
}

static void make_layers(vxc_gpu_fdk *self) {
    const vxc_layers *layers = &self->adjoint.layers;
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

static void send_tables(vxc_gpu_fdk *self, const vxc_flat_field *flat_field) {
    const vxc_design *design = self->fdk.design;
    const vxc_rows *rows = &self->rows;
    size_t shear = VXC_SHEAR_ROWS * sizeof(float);
    size_t columns = (size_t)self->fdk.preparation.stored_columns;
    vxc_range runs[2];
    vxc_design_stored_runs(design, runs);
    for (int i = 0; flat_field->gain && i < 2; i++) {
        size_t to = i ? runs[0].count * columns : 0, from = runs[i].first * columns;
        size_t bytes = runs[i].count * columns * sizeof(float);
        send(self, self->fdk.preparation.dark + to, flat_field->dark + from, bytes);
        send(self, self->fdk.preparation.gain + to, flat_field->gain + from, bytes);
    }
    send(self, rows->level, design->rectifier.level, shear * (size_t)rows->columns);
    send(self, rows->plumb, design->rectifier.plumb, shear * 2 * (size_t)rows->rectified);
    send(self, self->response, design->response, vxc_response_floats(design) * sizeof(float));
    send(self, self->redundancy.stretches, design->climb.redundancy.stretches,
         (size_t)self->redundancy.count * sizeof(vxc_stretch));
    send(self, self->adjoint.spans, design->spans,
         (size_t)self->adjoint.size[VXC_Y] * sizeof(vxc_range));
    make_layers(self);
}

vxc_status vxc_gpu_fdk_allocate(vxc_fdk *fdk, const vxc_flat_field *flat_field,
                                vxc_report *report) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    vxc_gpu *gpu = &self->gpu;
    vxc_gpu_place(self, 0, 0, flat_field->gain);
    vxc_gpu_enter(gpu, report);
    find_kernels(self);
    void *device = vxc_gpu_allocate(gpu, fdk->device_bytes, VXC_GPU_REMEDY);
    if (!vxc_gpu_pin(gpu, &self->host, fdk->host_bytes, fdk->op.job.pool))
        return vxc_gpu_leave(gpu);
    vxc_gpu_place(self, (uintptr_t)self->host.data, (uintptr_t)device, flat_field->gain);
    plan_transforms(self);
    self->executor = vxc_executor_create(gpu, fdk->tuning.executor, fdk->tuning.lanes);
    send_tables(self, flat_field);
    void *stream = vxc_executor_stream(self->executor);
    if (stream) /* even after a failure */
        vxc_gpu_finish(gpu, stream);
    return vxc_gpu_leave(gpu);
}

void vxc_gpu_fdk_destroy(vxc_fdk *fdk) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    vxc_gpu_reenter(&self->gpu);
    for (int i = 0; self->executor && i < self->adjoint.layers.ring + self->pages; i++)
        if (self->host_layers[i].texture)
            self->gpu.driver->texture_destroy(self->host_layers[i].texture);
    vxc_executor_destroy(self->executor);
    vxc_gpu_close(&self->gpu);
    vxc_pages_free(&self->host);
    vxc_commands_free(&self->list);
    free(self);
}
