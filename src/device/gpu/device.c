#include "device/gpu/device.h"

#include "core/text.h"
#include "os/thread.h"

bool vxc_gpu_check(vxc_gpu *gpu, const char *call, int code) {
    if (code)
        gpu->status = vxc_fail(
            gpu->report, gpu->driver->is_out_of_memory(code) ? VXC_ERROR_MEMORY : VXC_ERROR_DEVICE,
            "%s: %s failed: %s", gpu->vendor->backend.name, call, gpu->driver->explain(code));
    return !code;
}

vxc_status vxc_gpu_count(int *count, const vxc_vendor *vendor, vxc_report *report) {
    const char *name = vendor->backend.name;
    if (!vendor->driver)
        return vxc_fail(
            report, VXC_ERROR_DEVICE,
            "%s: this build has no code for it; build again with its compiler installed", name);
    vxc_gpu gpu = {vendor, vendor->driver(), .report = report};
    const char *problem = gpu.driver->load();
    if (problem)
        return vxc_fail(report, VXC_ERROR_DEVICE, "%s: %s", name, problem);
    if (VXC_GPU(&gpu, count, count) && *count < 1)
        return vxc_fail(report, VXC_ERROR_DEVICE, "%s: the driver finds no device", name);
    *count = VXC_MIN(*count, VXC_MAX_DEVICES);
    return gpu.status;
}

vxc_status vxc_gpu_open(vxc_gpu *gpu, const vxc_vendor *vendor, int index, vxc_report *report) {
    int count = 0;
    VXC_TRY(vxc_gpu_count(&count, vendor, report));
    if (index < 0 || index >= count)
        return vxc_refuse(report, "%s has %d devices, counted from 0, so there is no device %d",
                          vendor->backend.name, count, index);
    *gpu = (vxc_gpu){vendor, vendor->driver(), index, .report = report};
    return VXC_GPU(gpu, describe, index, &gpu->facts) ? VXC_OK : gpu->status;
}

void vxc_gpu_enter(vxc_gpu *gpu, vxc_report *report) {
    gpu->status = VXC_OK;
    gpu->report = report;
    gpu->entered = VXC_GPU(gpu, enter, gpu->index, &gpu->token);
}

vxc_status vxc_gpu_leave(vxc_gpu *gpu) {
    int code = gpu->entered ? gpu->driver->leave(gpu->token) : 0;
    if (gpu->status == VXC_OK)
        vxc_gpu_check(gpu, "leave", code);
    gpu->entered = false;
    gpu->report = NULL;
    return gpu->status;
}

void *vxc_gpu_kernel(vxc_gpu *gpu, const char *name) {
    static vxc_mutex loading = VXC_MUTEX_INIT;
    if (gpu->status != VXC_OK)
        return NULL;
    vxc_lock(&loading);
    void *module = gpu->vendor->modules[gpu->index], *function = NULL;
    int code = module ? 0 : gpu->driver->load_module(&module);
    gpu->vendor->modules[gpu->index] = code ? NULL : module;
    vxc_unlock(&loading);
    if (code)
        gpu->status = vxc_fail(gpu->report, VXC_ERROR_DEVICE,
                               "%s: cannot load the kernels on %s, whose architecture is %s (%s); "
                               "this build has code for %s",
                               gpu->vendor->backend.name, gpu->facts.name, gpu->facts.architecture,
                               gpu->driver->explain(code), gpu->driver->built);
    return VXC_GPU(gpu, find_kernel, &function, module, name) ? function : NULL;
}

static void *own(vxc_gpu *gpu, int (*destroy)(void *), void *handle) {
    gpu->owned[gpu->owned_count].destroy = destroy;
    return gpu->owned[gpu->owned_count++].handle = handle;
}

void *vxc_gpu_stream(vxc_gpu *gpu) {
    void *stream = NULL;
    return VXC_GPU(gpu, stream_create, &stream) ? own(gpu, gpu->driver->stream_destroy, stream)
                                                : NULL;
}

void *vxc_gpu_event(vxc_gpu *gpu, bool timed) {
    void *event = NULL;
    return VXC_GPU(gpu, event_create, &event, timed) ? own(gpu, gpu->driver->event_destroy, event)
                                                     : NULL;
}

void vxc_gpu_plan_fft(vxc_gpu *gpu, vxc_command *command, const vxc_fft_shape *shape) {
    const char *problem = gpu->status == VXC_OK ? gpu->driver->load_fft() : NULL;
    if (problem)
        gpu->status =
            vxc_fail(gpu->report, VXC_ERROR_DEVICE, "%s: %s", gpu->vendor->backend.name, problem);
    command->kind = VXC_TRANSFORM;
    if (VXC_GPU(gpu, fft_create, &command->transform.plan, &command->transform.type,
                &command->writes[1].bytes, shape))
        own(gpu, gpu->driver->fft_destroy, command->transform.plan);
}

/* Pinning memory that many threads have touched is ten times as fast as allocating it pinned. */
void *vxc_gpu_pin(vxc_gpu *gpu, vxc_pages *pages, size_t bytes, vxc_pool *pool) {
    if (gpu->status == VXC_OK && !vxc_pages_take(pages, bytes))
        gpu->status = vxc_no_memory(gpu->report);
    if (gpu->status != VXC_OK)
        return NULL;
    vxc_pool_touch(pool, pages->data, pages->bytes);
    int code = gpu->driver->pin(pages->data, pages->bytes);
    if (code != VXC_PIN_REFUSED)
        return vxc_gpu_check(gpu, "pin", code) ? own(gpu, gpu->driver->unpin, pages->data) : NULL;
    gpu->unpinned += bytes;
    return pages->data;
}

/* It tries twice, since nothing can be freed from outside and nobody can try again later. */
void vxc_gpu_reenter(vxc_gpu *gpu) {
    for (int tries = 0; gpu->owned_count && !gpu->entered && tries < 2; tries++)
        vxc_gpu_enter(gpu, NULL);
}

vxc_status vxc_gpu_close(vxc_gpu *gpu) {
    vxc_gpu_reenter(gpu);
    for (; gpu->owned_count; gpu->owned_count--)
        gpu->owned[gpu->owned_count - 1].destroy(gpu->owned[gpu->owned_count - 1].handle);
    return vxc_gpu_leave(gpu);
}

void *vxc_gpu_allocate(vxc_gpu *gpu, size_t bytes, const char *remedy) {
    void *memory = NULL;
    size_t available = 0;
    int code = gpu->status == VXC_OK ? gpu->driver->allocate(&memory, bytes) : 0;
    if (!code)
        return memory ? own(gpu, gpu->driver->release, memory) : NULL;
    if (!gpu->driver->is_out_of_memory(code))
        vxc_gpu_check(gpu, "allocate", code);
    if (VXC_GPU(gpu, free_memory, &available))
        gpu->status = vxc_fail(gpu->report, VXC_ERROR_MEMORY,
                               "%s: this needs %s of device memory, but %s has %s free; %s",
                               gpu->vendor->backend.name, VXC_BYTES(bytes), gpu->facts.name,
                               VXC_BYTES(available), remedy);
    return NULL;
}

void vxc_gpu_move(vxc_gpu *gpu, void *stream, vxc_command_kind kind, void *to, const void *from,
                  size_t bytes) {
    const vxc_command command = {kind, .reads = {{from, bytes}}, .writes = {{to, bytes}}};
    if (bytes)
        (void)VXC_GPU(gpu, issue, stream, &command);
}

void vxc_gpu_launch(vxc_gpu *gpu, void *stream, void *kernel, const int64_t threads[3],
                    const int block[3], const void *arguments, size_t bytes) {
    vxc_command command = {VXC_KERNEL};
    vxc_command_aim(&command, kernel, threads, block, arguments, bytes);
    (void)VXC_GPU(gpu, issue, stream, &command);
}

void vxc_gpu_finish(vxc_gpu *gpu, void *stream) {
    int code = gpu->driver->stream_finish(stream);
    if (gpu->status == VXC_OK)
        vxc_gpu_check(gpu, "stream_finish", code);
}
