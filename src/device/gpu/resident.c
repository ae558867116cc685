#include "device/gpu/resident.h"

#include <stdlib.h>

#include "device/backends.h"
#include "device/gpu/device.h"
#include "device/kernels/arguments.h"
#include "os/thread.h"

vxc_number_type vxc_number_type_of(vxc_type type) {
    int kind = type >= VXC_COMPLEX64 ? VXC_COMPLEX
               : type >= VXC_FLOAT32 ? VXC_FLOAT
               : type >= VXC_INT8    ? VXC_SIGNED
                                     : VXC_UNSIGNED;
    return (vxc_number_type){kind, (int)vxc_type_size(type)};
}

typedef struct {
    vxc_source source;
    vxc_mutex lock; /* of the rest */
    vxc_gpu gpu;
    void *stream, *packed; /* taken at the first read that needs them; the latter holds a view */
} device_source;

void vxc_gpu_pack(vxc_gpu *gpu, void *stream, void *to, const vxc_source *source, vxc_range views,
                  vxc_range rows) {
    const vxc_stack *stack = &source->resident;
    int64_t start = views.first * stack->view_step + rows.first * stack->map.row_step;
    const vxc_conversion conversion = {
        (char *)stack->data + (stack->map.origin + start) * (int64_t)vxc_type_size(stack->type),
        to,
        {views.count, rows.count, source->columns},
        {stack->view_step, stack->map.row_step, stack->map.column_step},
        (int64_t)views.count * rows.count * source->columns,
        vxc_number_type_of(stack->type),
        vxc_number_type_of(vxc_pixel_type(stack->type)),
        .rank = 3,
        .to_packed = true};
    vxc_gpu_launch(gpu, stream, vxc_gpu_kernel(gpu, "convert"),
                   (const int64_t[]){conversion.count, 1, 1}, (const int[]){VXC_ARRAY_BLOCK, 1, 1},
                   &conversion, sizeof conversion);
}

/* Returns the rows as packed pixels, on the device. */
static const void *pack_rows(device_source *self, int view, vxc_range rows) {
    const vxc_source *source = &self->source;
    const vxc_stack *stack = &source->resident;
    int64_t start = view * stack->view_step + rows.first * stack->map.row_step;
    if (vxc_pixel_type(stack->type) == stack->type && stack->map.column_step == 1 &&
        stack->map.row_step == source->columns)
        return stack->data + start * (int64_t)vxc_type_size(stack->type);
    if (!self->packed)
        self->packed =
            vxc_gpu_allocate(&self->gpu, (size_t)source->rows * vxc_source_row_bytes(source),
                             "give contiguous views, or host ones");
    vxc_gpu_pack(&self->gpu, self->stream, self->packed, source, (vxc_range){view, 1}, rows);
    return self->packed;
}

static vxc_status download_rows(const vxc_source *source, int view, vxc_range rows, void *pixels,
                                vxc_report *report) {
    device_source *self = (device_source *)source;
    vxc_gpu *gpu = &self->gpu;
    vxc_lock(&self->lock);
    vxc_gpu_enter(gpu, report);
    self->stream = self->stream ? self->stream : vxc_gpu_stream(gpu);
    if (gpu->status == VXC_OK) {
        vxc_gpu_move(gpu, self->stream, VXC_DOWNLOAD, pixels, pack_rows(self, view, rows),
                     (size_t)rows.count * vxc_source_row_bytes(source));
        vxc_gpu_finish(gpu, self->stream);
    }
    vxc_status status = vxc_gpu_leave(gpu);
    vxc_unlock(&self->lock);
    return status;
}

static void destroy(vxc_source *source) {
    device_source *self = (device_source *)source;
    vxc_gpu_close(&self->gpu);
    vxc_mutex_destroy(&self->lock);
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
    *self = (device_source){base, VXC_MUTEX_INIT, gpu};
    *source = &self->source;
    return VXC_OK;
}

vxc_status vxc_gpu_await(const vxc_backend *backend, int device, void *stream, vxc_report *report) {
    vxc_gpu gpu;
    VXC_TRY(vxc_gpu_open(&gpu, (const vxc_vendor *)backend, device, report));
    vxc_gpu_enter(&gpu, report);
    void *event = vxc_gpu_event(&gpu, false);
    (void)(VXC_GPU(&gpu, event_record, event, stream) && VXC_GPU(&gpu, event_finish, event));
    return vxc_gpu_close(&gpu);
}

/* For slices that had to come to the host, such as those that `report` shows. */
static vxc_status upload_slice(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    const vxc_device_volume *volume = &sink->resident;
    size_t count = sink->slice_voxels;
    vxc_gpu gpu;
    VXC_TRY(vxc_gpu_open(&gpu, (const vxc_vendor *)vxc_backend_for(volume->memory), volume->device,
                         report));
    float *values = malloc(count * sizeof *values);
    if (!values)
        return vxc_no_memory(report);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(volume->slope * ((const float *)voxels)[i] + volume->intercept);
    vxc_gpu_enter(&gpu, report);
    void *stream = vxc_gpu_stream(&gpu);
    if (stream) {
        vxc_gpu_move(&gpu, stream, VXC_UPLOAD, volume->data + (size_t)slice * count, values,
                     count * sizeof *values);
        vxc_gpu_finish(&gpu, stream);
    }
    free(values);
    return vxc_gpu_close(&gpu);
}

vxc_sink vxc_sink_on_device(vxc_device_volume volume, size_t slice_voxels) {
    return (vxc_sink){.slice_voxels = slice_voxels, .write = upload_slice, .resident = volume};
}
