#include "gpu/gpu.h"

#include <stdlib.h>

#include "base/text.h"
#include "gpu/engine.h"

static bool present(const vxc_backend *backend) {
    const vxc_vendor *vendor = (const vxc_vendor *)backend;
    return vendor->driver && vendor->driver()->present();
}

static vxc_status list(const vxc_backend *backend, vxc_device_entry *entries, int capacity,
                       int *count, vxc_report *report) {
    VXC_TRY(vxc_gpu_count(count, (const vxc_vendor *)backend, report));
    *count = VXC_MIN(*count, capacity);
    for (int i = 0; i < *count; i++) {
        vxc_gpu gpu;
        VXC_TRY(vxc_gpu_open(&gpu, (const vxc_vendor *)backend, i, report));
        entries[i].info = (vxc_device_info){.memory = gpu.facts.memory,
                                            .processors = gpu.facts.processors,
                                            .engines = gpu.facts.engines};
        vxc_format(entries[i].name, sizeof entries[i].name, "%s", gpu.facts.name);
        vxc_format(entries[i].architecture, sizeof entries[i].architecture, "%s",
                   gpu.facts.architecture);
    }
    return VXC_OK;
}

static vxc_status open_engine(const vxc_backend *backend, vxc_engine **result,
                              const vxc_design *design, const vxc_tuning *tuning,
                              vxc_report *report) {
    vxc_gpu_engine *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    vxc_engine *engine = *result = &self->engine;
    *engine = (vxc_engine){&vxc_gpu_operations, design, .tuning = *tuning};
    engine->tuning.isa = VXC_ISA_AUTO;
    if (tuning->executor == VXC_EXECUTOR_AUTO)
        engine->tuning.executor = ((const vxc_vendor *)backend)->executor;
    VXC_TRY(vxc_gpu_open(&self->gpu, (const vxc_vendor *)backend, tuning->device, report));
    vxc_format(engine->device, sizeof engine->device, "%s", self->gpu.facts.name);
    return vxc_gpu_lay_out(self, report);
}

static vxc_status room(const vxc_backend *backend, int device, uint64_t *bytes,
                       vxc_report *report) {
    vxc_gpu gpu;
    size_t available = 0;
    VXC_TRY(vxc_gpu_open(&gpu, (const vxc_vendor *)backend, device, report));
    vxc_gpu_enter(&gpu, report);
    (void)VXC_GPU(&gpu, free_memory, &available);
    *bytes = available;
    return vxc_gpu_leave(&gpu);
}

#ifdef VXC_CUDA_BUILT
#define CUDA_DRIVER vxc_cuda_driver
#else
#define CUDA_DRIVER NULL
#define VXC_CUDA_BUILT ""
#endif

const vxc_backend *vxc_cuda_backend(void) {
    static void *modules[VXC_MAX_DEVICES];
    static const vxc_vendor vendor = {{"cuda", VXC_CUDA_BUILT, present, list, open_engine,
                                       vxc_gpu_tracer, room, .transpose = vxc_gpu_transpose},
                                      CUDA_DRIVER,
                                      VXC_GRAPH,
                                      modules};
    return &vendor.backend;
}

#ifdef VXC_HIP_BUILT
#define HIP_DRIVER vxc_hip_driver
#else
#define HIP_DRIVER NULL
#define VXC_HIP_BUILT ""
#endif

const vxc_backend *vxc_hip_backend(void) {
    static void *modules[VXC_MAX_DEVICES];
    static const vxc_vendor vendor = {
        {"hip", VXC_HIP_BUILT, present, list, open_engine, vxc_gpu_tracer, room,
         .note = "this back end has not run on an AMD card, and its hipFFT calls are untested",
         .transpose = vxc_gpu_transpose},
        HIP_DRIVER,
        VXC_STREAMS, /* since its graphs cannot be updated safely */
        modules};
    return &vendor.backend;
}
