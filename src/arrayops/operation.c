/* An operation's life, whatever its kind. */
#include "arrayops/operation.h"

#include <stdlib.h>

#include "device/cpu/cpu.h"
#include "device/cpu/routines.h"

vxc_status vxc_operation_colours(int64_t *colours, const vxc_operation *operation,
                                 const vxc_operation_settings *settings, vxc_report *report) {
    const vxc_array *input = &operation->arrays[VXC_INPUT];
    if (input->type >= VXC_COMPLEX64)
        return vxc_refuse(report, "%s takes real numbers, not %s; give it each part alone",
                          operation->kind->name, vxc_type_name(input->type));
    *colours = settings->colour ? input->shape[input->rank - 1] : 0;
    return VXC_OK;
}

vxc_status vxc_operation_plan(vxc_operation *self, const vxc_backend *backend, int device,
                              vxc_report *report) {
    if (backend == &vxc_cpu_backend) {
        const vxc_routines *routines;
        VXC_TRY(vxc_routines_choose(&routines, &self->cpu.isa, report));
        self->cpu.routines = routines->arrays;
        return self->kind->plan_cpu ? self->kind->plan_cpu(self, report) : VXC_OK;
    }
    vxc_gpu *gpu = &self->gpu;
    VXC_TRY(vxc_gpu_open(gpu, (const vxc_vendor *)backend, device, report));
    vxc_gpu_enter(gpu, report);
    self->on_gpu = gpu->entered;
    self->converter = vxc_gpu_kernel(gpu, "convert");
    self->own_stream = vxc_gpu_stream(gpu);
    for (int i = 0; i < 2; i++)
        self->marks[i] = vxc_gpu_event(gpu, true);
    if (gpu->status == VXC_OK)
        self->kind->plan_gpu(self);
    return vxc_gpu_leave(gpu);
}

void vxc_operation_destroy(vxc_operation *self) {
    if (!self)
        return;
    vxc_gpu_reenter(&self->gpu);
    if (self->kind->release)
        self->kind->release(self);
    vxc_gpu_close(&self->gpu);
    for (int which = 0; which < VXC_OPERANDS; which++)
        vxc_pages_free(&self->staging[which].host);
    vxc_pages_free(&self->own_workspace.host);
    vxc_pool_destroy(self->cpu.pool);
    free(self);
}

vxc_array vxc_operation_output(const vxc_operation *operation) {
    return operation->arrays[VXC_OUTPUT];
}

size_t vxc_operation_workspace(const vxc_operation *operation) {
    return operation->workspace_bytes;
}
