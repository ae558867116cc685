/* The one device, and its primary context. */
#include "device.hpp"

#include <cstdio>

using namespace sim;

static bool started, retained;
static thread_local int pushed;

static CUcontext primary() {
    return (CUcontext)&retained;
}

CUcontext sim::current_context() {
    return pushed ? primary() : nullptr;
}

static CUresult on_device(const char *name, CUdevice device, const std::function<void()> &body) {
    return call(name, NO_CONTEXT, [&] {
        if (!started)
            return misuse("cuInit has not succeeded", CUDA_ERROR_NOT_INITIALIZED);
        if (device)
            return misuse("there is no such device", CUDA_ERROR_INVALID_DEVICE);
        body();
        return CUDA_SUCCESS;
    });
}

/* The real one fails only for a null pointer, so this one is not made to. */
CUresult cuDriverGetVersion(int *version) {
    *version = settings.driver_version ? (int)settings.driver_version : CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
    return call(__func__, NO_CONTEXT, [&] {
        started = !settings.no_device;
        return started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
    });
}

CUresult cuDeviceGetCount(int *count) {
    return on_device(__func__, 0, [&] { *count = 1; });
}

CUresult cuDeviceGet(CUdevice *device, int index) {
    return on_device(__func__, index, [&] { *device = index; });
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    return on_device(__func__, device, [&] { snprintf(name, size, "Simulated GPU"); });
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    return on_device(__func__, device, [&] { *bytes = total_memory(); });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    const std::map<CUdevice_attribute, size_t> values = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, architecture() / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, architecture() % 10},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
        {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 3},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, MOST_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, MOST_SHARED_BYTES},
        {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, TEXTURE_ALIGNMENT},
        {CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, PITCH_ALIGNMENT},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH, MOST_PITCH},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH, most_texture_width()},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, most_texture_height()}};
    CUresult known = CUDA_SUCCESS;
    SIM_TRY(on_device(__func__, device, [&] {
        known = require(values.count(attribute), "this attribute is not simulated");
        *value = known ? 0 : (int)values.at(attribute);
    }));
    return known;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    return on_device(__func__, device, [&] {
        retained = true;
        *context = primary();
    });
}

CUresult cuCtxPushCurrent(CUcontext context) {
    return call(__func__, NO_CONTEXT, [&] {
        SIM_TRY(require(retained && context == primary(), "this is not a retained context"));
        pushed++;
        counts.live++;
        return CUDA_SUCCESS;
    });
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    return call(__func__, FREES, [&] {
        if (context)
            *context = primary();
        pushed--;
        counts.live--;
        return CUDA_SUCCESS;
    });
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    return on_device(__func__, 0, [&] { *context = current_context(); });
}
