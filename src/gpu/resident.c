#include "gpu/resident.h"

#include <pthread.h>
#include <stdlib.h>

#include "gpu/device.h"
#include "kernels/array_arguments.h"

vxc_number_type vxc_number_type_of(vxc_type type) {
    int kind = type >= VXC_COMPLEX64 ? VXC_COMPLEX
               : type >= VXC_FLOAT32 ? VXC_FLOAT
               : type >= VXC_INT8    ? VXC_SIGNED
                                     : VXC_UNSIGNED;
    return (vxc_number_type){kind, (int)vxc_type_size(type)};
}

typedef struct {
    vxc_source source;
    pthread_mutex_t lock; /* of the rest */
    vxc_gpu gpu;
    void *stream, *packed; /* taken at the first read that needs them; the latter holds a view */
} device_source;

/* Returns the rows as packed pixels, on the device. */
static const void *pack_rows(device_source *self, int view, vxc_range rows) {
    const vxc_source *source = &self->source;
    const vxc_stack *stack = &source->resident;
    vxc_type type = vxc_pixel_type(stack->type);
    int64_t start = view * stack->view_step + rows.first * stack->map.row_step;
    const char *from = stack->data + start * (int64_t)vxc_type_size(stack->type);
    if (type == stack->type && stack->map.column_step == 1 &&
        stack->map.row_step == source->columns)
        return from;
    if (!self->packed)
        self->packed =
            vxc_gpu_allocate(&self->gpu, (size_t)source->rows * vxc_source_row_bytes(source),
                             "give contiguous views, or host ones");
    const vxc_conversion conversion = {(char *)from,
                                       self->packed,
                                       {rows.count, source->columns},
                                       {stack->map.row_step, stack->map.column_step},
                                       (int64_t)rows.count * source->columns,
                                       vxc_number_type_of(stack->type),
                                       vxc_number_type_of(type),
                                       .rank = 2,
                                       .to_packed = true};
    vxc_gpu_launch(&self->gpu, self->stream, vxc_gpu_kernel(&self->gpu, "convert"),
                   (const int64_t[]){conversion.count, 1, 1}, (const int[]){VXC_ARRAY_BLOCK, 1, 1},
                   &conversion, sizeof conversion);
    return self->packed;
}

static vxc_status download_rows(const vxc_source *source, int view, vxc_range rows, void *pixels,
                                vxc_report *report) {
    device_source *self = (device_source *)source;
    vxc_gpu *gpu = &self->gpu;
    pthread_mutex_lock(&self->lock);
    vxc_gpu_enter(gpu, report);
    if (self->stream ? gpu->entered : VXC_GPU(gpu, stream_create, &self->stream)) {
        vxc_gpu_move(gpu, self->stream, VXC_DOWNLOAD, pixels, pack_rows(self, view, rows),
                     (size_t)rows.count * vxc_source_row_bytes(source));
        vxc_gpu_finish(gpu, self->stream);
    }
    vxc_status status = vxc_gpu_leave(gpu);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void destroy(vxc_source *source) {
    device_source *self = (device_source *)source;
    if (self->stream) {
        vxc_gpu_enter(&self->gpu, NULL);
        if (self->packed)
            self->gpu.driver->release(self->packed);
        self->gpu.driver->stream_destroy(self->stream);
        vxc_gpu_leave(&self->gpu);
    }
    pthread_mutex_destroy(&self->lock);
    free(self);
}

vxc_status vxc_source_on_device(vxc_source **source, const vxc_backend *backend,
                                const vxc_array *array, const char *name, vxc_report *report) {
    vxc_source base = {.read = download_rows, .destroy = destroy};
    vxc_gpu gpu;
    VXC_TRY(vxc_source_describe(&base, &base.resident, array, name, report));
    VXC_TRY(vxc_gpu_open(&gpu, (const vxc_vendor *)backend, array->device, report));
    device_source *self = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = (device_source){base, PTHREAD_MUTEX_INITIALIZER, gpu};
    *source = &self->source;
    return VXC_OK;
}

vxc_status vxc_gpu_await(const vxc_backend *backend, int device, void *stream, vxc_report *report) {
    vxc_gpu gpu;
    void *event = NULL;
    VXC_TRY(vxc_gpu_open(&gpu, (const vxc_vendor *)backend, device, report));
    vxc_gpu_enter(&gpu, report);
    if (VXC_GPU(&gpu, event_create, &event, false)) {
        (void)(VXC_GPU(&gpu, event_record, event, stream) && VXC_GPU(&gpu, event_finish, event));
        gpu.driver->event_destroy(event);
    }
    return vxc_gpu_leave(&gpu);
}

vxc_status vxc_gpu_send(const vxc_backend *backend, int device, void *to, const void *from,
                        size_t bytes, vxc_report *report) {
    vxc_gpu gpu;
    void *stream = NULL;
    VXC_TRY(vxc_gpu_open(&gpu, (const vxc_vendor *)backend, device, report));
    vxc_gpu_enter(&gpu, report);
    if (VXC_GPU(&gpu, stream_create, &stream)) {
        vxc_gpu_move(&gpu, stream, VXC_UPLOAD, to, from, bytes);
        vxc_gpu_finish(&gpu, stream);
        gpu.driver->stream_destroy(stream);
    }
    return vxc_gpu_leave(&gpu);
}
