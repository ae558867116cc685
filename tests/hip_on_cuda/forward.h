/* A stand-in for libamdhip64 that runs on NVIDIA's driver, so that the HIP adapter can be tested
 * without an AMD card. It has only the calls that the adapter makes.
 *
 * Handles pass through unchanged, and so do error codes, which HIP numbers as CUDA does. */
#pragma once

#include <cuda.h>
#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

#include "context.h"
#include "os/library.h"

// clang-format off
#define DRIVER(X) \
    X(init, cuInit) X(error_text, cuGetErrorString) \
    X(device_count, cuDeviceGetCount) X(device, cuDeviceGet) X(device_name, cuDeviceGetName) \
    X(device_memory, cuDeviceTotalMem) X(attribute, cuDeviceGetAttribute) \
    X(retain, cuDevicePrimaryCtxRetain) X(push, cuCtxPushCurrent) X(pop, cuCtxPopCurrent) \
    X(current, cuCtxGetCurrent) \
    X(module_load, cuModuleLoadData) X(module_function, cuModuleGetFunction) \
    X(memory_info, cuMemGetInfo) X(allocate, cuMemAlloc) X(release, cuMemFree) \
    X(pin, cuMemHostRegister) X(unpin, cuMemHostUnregister) \
    X(texture_create, cuTexObjectCreate) X(texture_destroy, cuTexObjectDestroy) \
    X(upload, cuMemcpyHtoDAsync) X(download, cuMemcpyDtoHAsync) X(copy, cuMemcpyDtoDAsync) \
    X(clear, cuMemsetD8Async) X(launch, cuLaunchKernel) X(call_host, cuLaunchHostFunc) \
    X(stream_create, cuStreamCreate) X(stream_destroy, cuStreamDestroy) \
    X(stream_wait, cuStreamWaitEvent) X(stream_finish, cuStreamSynchronize) \
    X(event_create, cuEventCreate) X(event_destroy, cuEventDestroy) X(event_record, cuEventRecord) \
    X(event_finish, cuEventSynchronize) X(event_elapsed, cuEventElapsedTime) \
    X(capture_begin, cuStreamBeginCapture) X(capture_end, cuStreamEndCapture) \
    X(graph_create, cuGraphCreate) X(graph_destroy, cuGraphDestroy) \
    X(add_kernel, cuGraphAddKernelNode) X(add_copy, cuGraphAddMemcpyNode) \
    X(add_clear, cuGraphAddMemsetNode) X(add_host, cuGraphAddHostNode) \
    X(add_child, cuGraphAddChildGraphNode) X(instantiate, cuGraphInstantiateWithFlags) \
    X(instance_destroy, cuGraphExecDestroy) X(instance_launch, cuGraphLaunch)

/* Filled by hipInit. */
extern struct cuda_api {
    DRIVER(VXC_SYMBOL_MEMBER)
} api;
// clang-format on

#define CUDA(function, ...) \
    ((hipError_t)IN_CONTEXT(api.function(__VA_ARGS__), hipErrorInvalidContext))
