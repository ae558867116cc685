#include "device/gpu/gpu.h"

#include <stdlib.h>

#include "core/text.h"
#include "device/gpu/fdk.h"

static bool present(const vxc_backend *backend) {
    const vxc_vendor *vendor = (const vxc_vendor *)backend;
    return vendor->driver && (!vendor->driver()->load() || *vendor->driver()->present);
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

static vxc_status open_fdk(const vxc_backend *backend, vxc_fdk **result, const vxc_design *design,
                           const vxc_tuning *tuning, vxc_report *report) {
    vxc_gpu_fdk *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    vxc_fdk *fdk = *result = &self->fdk;
    *fdk = (vxc_fdk){.steps = &vxc_gpu_fdk_steps, .design = design, .tuning = *tuning};
    self->gpu.facts = (vxc_gpu_facts){.engines = 3, .texture_limits = {1 << 15, 1 << 15}};
    if (backend == &vxc_sketch_backend) /* whose nominal GPU that is */
        return vxc_gpu_lay_out(self, report);
    fdk->tuning.isa = VXC_ISA_AUTO;
    if (tuning->executor == VXC_EXECUTOR_AUTO)
        fdk->tuning.executor = ((const vxc_vendor *)backend)->executor;
    VXC_TRY(vxc_gpu_open(&self->gpu, (const vxc_vendor *)backend, tuning->device, report));
    vxc_format(fdk->device, sizeof fdk->device, "%s", self->gpu.facts.name);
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

#ifdef VXC_HIP_BUILT
#define HIP_DRIVER vxc_hip_driver
#else
#define HIP_DRIVER NULL
#define VXC_HIP_BUILT ""
#endif

#define GPU_FUNCTIONS                                                     \
    .present = present, .list = list, .room = room, .open_fdk = open_fdk, \
    .open_joseph = vxc_gpu_open_joseph

const vxc_backend vxc_sketch_backend = {.open_fdk = open_fdk};

const vxc_vendor vxc_cuda = {
    .backend = {.name = "cuda", .built = VXC_CUDA_BUILT, .memory = VXC_MEMORY_CUDA, GPU_FUNCTIONS},
    .driver = CUDA_DRIVER,
    .executor = VXC_GRAPH,
    .modules = (void *[VXC_MAX_DEVICES]){0}};

const vxc_vendor vxc_hip = {
    .backend = {.name = "hip",
                .built = VXC_HIP_BUILT,
                .note =
                    "this back end has not run on an AMD card, and its hipFFT calls are untested",
                .memory = VXC_MEMORY_HIP,
                GPU_FUNCTIONS},
    .driver = HIP_DRIVER,
    .executor = VXC_STREAMS, /* since its graphs cannot be updated safely */
    .modules = (void *[VXC_MAX_DEVICES]){0}};
