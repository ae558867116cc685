/* An operation's life, whatever its kind. */
#include "ops/operation.h"

#include <stdlib.h>

#include "cpu/cpu.h"
#include "cpu/routines.h"

vxc_status vxc_operation_colours(int64_t *colours, const vxc_operation *operation,
                                 vxc_options *options, vxc_report *report) {
    const vxc_array *input = &operation->arrays[VXC_INPUT];
    if (input->type >= VXC_COMPLEX64)
        return vxc_refuse(report, "%s takes real numbers, not %s; give it each part alone",
                          operation->kind->name, vxc_type_name(input->type));
    int64_t last = input->shape[input->rank - 1];
    bool likely = input->type == VXC_UINT8 && input->rank == 3 && (last == 3 || last == 4);
    vxc_options_derive(options, OPT_COLOR, "derived", &(double){likely});
    *colours = vxc_integer(options, OPT_COLOR) ? last : 0;
    return VXC_OK;
}

vxc_status vxc_operation_plan(vxc_operation *self, const vxc_backend *backend, int device,
                              vxc_report *report) {
    if (backend == &vxc_cpu_backend) {
        VXC_TRY(vxc_isa_settle(&self->cpu.isa, report));
        return self->kind->plan_cpu ? self->kind->plan_cpu(self, report) : VXC_OK;
    }
    vxc_gpu *gpu = &self->gpu;
    VXC_TRY(vxc_gpu_open(gpu, (const vxc_vendor *)backend, device, report));
    vxc_gpu_enter(gpu, report);
    self->on_gpu = gpu->entered;
    self->converter = vxc_gpu_kernel(gpu, "convert");
    if (VXC_GPU(gpu, stream_create, &self->stream) &&
        VXC_GPU(gpu, event_create, &self->marks[0], true) &&
        VXC_GPU(gpu, event_create, &self->marks[1], true))
        self->kind->plan_gpu(self);
    return vxc_gpu_leave(gpu);
}

static void free_spare(const vxc_operation *self, vxc_spare *spare) {
    vxc_pages_free(&spare->host);
    if (spare->device)
        self->gpu.driver->release(spare->device);
}

void vxc_operation_destroy(vxc_operation *self) {
    if (!self)
        return;
    const vxc_driver *driver = self->gpu.driver;
    for (int tries = 0; self->on_gpu && !self->gpu.entered && tries < 2; tries++)
        vxc_gpu_enter(&self->gpu, NULL);
    if (self->kind->release)
        self->kind->release(self);
    for (int which = 0; which < VXC_OPERANDS; which++)
        free_spare(self, &self->staging[which]);
    free_spare(self, &self->workspace);
    for (int i = 0; i < 2; i++)
        if (self->marks[i])
            driver->event_destroy(self->marks[i]);
    if (self->stream)
        driver->stream_destroy(self->stream);
    vxc_gpu_leave(&self->gpu);
    vxc_commands_free(&self->launches);
    vxc_pool_destroy(self->cpu.pool);
    free(self);
}

vxc_array vxc_operation_output(const vxc_operation *operation) {
    return operation->arrays[VXC_OUTPUT];
}

size_t vxc_operation_workspace(const vxc_operation *operation) {
    return operation->workspace_bytes;
}

void vxc_operation_launch(vxc_operation *self, void *stream, void *kernel, const int64_t threads[3],
                          const int block[3], const void *arguments, size_t bytes) {
    self->launches.count = 0;
    const vxc_command *command = vxc_commands_launch(&self->launches, 0, self->kind->name, kernel,
                                                     threads, block, arguments, bytes);
    (void)VXC_GPU(&self->gpu, issue, stream, command);
}
