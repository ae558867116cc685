/* Taking and freeing all that FDK holds on a GPU. */
#include <stdlib.h>

#include "device/gpu/fdk.h"

_Static_assert((int)VXC_KERNEL_TAPS == (int)VXC_TAPS &&
                   (int)VXC_KERNEL_SHIFT == (int)VXC_SHEAR_SHIFT &&
                   (int)VXC_KERNEL_WHOLE == (int)VXC_SHEAR_WHOLE,
               "the kernels read the shear tables as they are made");

static void find_kernels(vxc_gpu_fdk *self) {
    self->gather = vxc_gpu_kernel(&self->gpu, "gather");
    self->deliver = vxc_gpu_kernel(&self->gpu, "deliver");
    self->prepare = vxc_gpu_kernel(&self->gpu, "prepare");
    self->pad = vxc_gpu_kernel(&self->gpu, "pad");
    self->filter = vxc_gpu_kernel(&self->gpu, "filter");
}

void vxc_gpu_plan_transform(vxc_gpu_fdk *self, vxc_command *transform, const vxc_fft_shape *shape) {
    vxc_gpu_plan_fft(&self->gpu, transform, shape);
    vxc_extent *work = &transform->writes[1];
    work->start = work->bytes ? vxc_gpu_allocate(&self->gpu, work->bytes, VXC_GPU_REMEDY) : NULL;
    self->fdk.device_bytes += work->bytes;
}

static void plan_transforms(vxc_gpu_fdk *self) {
    const vxc_fft_shape shape = {
        1, {self->rows.length}, (int64_t)self->rows.pairs * self->fdk.schedule.batch};
    for (int lane = 0; lane < self->fdk.tuning.lanes; lane++)
        vxc_gpu_plan_transform(self, &self->lanes[lane].transform, &shape);
}

void vxc_gpu_send(vxc_gpu_fdk *self, const void *to, const void *from, size_t bytes) {
    if (to)
        vxc_gpu_move(&self->gpu, vxc_executor_stream(self->executor), from ? VXC_UPLOAD : VXC_CLEAR,
                     (void *)to, from, bytes);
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
        vxc_gpu_send(self, self->fdk.preparation.dark + to, flat_field->dark + from, bytes);
        vxc_gpu_send(self, self->fdk.preparation.gain + to, flat_field->gain + from, bytes);
    }
    vxc_gpu_send(self, rows->level, design->rectifier.level, shear * (size_t)rows->columns);
    vxc_gpu_send(self, rows->plumb, design->rectifier.plumb, shear * 2 * (size_t)rows->rectified);
    vxc_gpu_send(self, self->response, design->response,
                 vxc_response_floats(design) * sizeof(float));
    vxc_gpu_send(self, self->redundancy.stretches, design->climb.redundancy.stretches,
                 (size_t)self->redundancy.count * sizeof(vxc_stretch));
    vxc_gpu_send(self, self->adjoint.spans, design->spans,
                 (size_t)self->adjoint.size[VXC_Y] * sizeof(vxc_range));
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
    if (self->executor)
        self->summation->allocate(self);
    void *stream = vxc_executor_stream(self->executor);
    if (stream) /* even after a failure */
        vxc_gpu_finish(gpu, stream);
    return vxc_gpu_leave(gpu);
}

void vxc_gpu_fdk_destroy(vxc_fdk *fdk) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    vxc_gpu_reenter(&self->gpu);
    if (self->executor && self->summation->release)
        self->summation->release(self);
    vxc_executor_destroy(self->executor);
    vxc_gpu_close(&self->gpu);
    vxc_pages_free(&self->host);
    vxc_commands_free(&self->list);
    free(self->sectors.starts);
    free(self);
}
