/* Streams, events, and the work that goes on them. */
#include <stdlib.h>

#include "forward.h"

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    return CUDA(stream_create, (CUstream *)stream,
                flags == hipStreamNonBlocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    return CUDA(stream_destroy, (CUstream)stream);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    return flags ? hipErrorInvalidValue : CUDA(stream_wait, (CUstream)stream, (CUevent)event, 0);
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    return CUDA(stream_finish, (CUstream)stream);
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    return CUDA(event_create, (CUevent *)event,
                flags & hipEventDisableTiming ? CU_EVENT_DISABLE_TIMING : CU_EVENT_DEFAULT);
}

hipError_t hipEventDestroy(hipEvent_t event) {
    return CUDA(event_destroy, (CUevent)event);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    return CUDA(event_record, (CUevent)event, (CUstream)stream);
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    return CUDA(event_finish, (CUevent)event);
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end) {
    return CUDA(event_elapsed, milliseconds, (CUevent)start, (CUevent)end);
}

#if HIP_VERSION_MAJOR >= 7
typedef const void *host_source;
#else
typedef void *host_source;
#endif

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, host_source from, size_t bytes,
                              hipStream_t stream) {
    return CUDA(upload, (CUdeviceptr)to, from, bytes, (CUstream)stream);
}

hipError_t hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
    return CUDA(download, to, (CUdeviceptr)from, bytes, (CUstream)stream);
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes,
                              hipStream_t stream) {
    return CUDA(copy, (CUdeviceptr)to, (CUdeviceptr)from, bytes, (CUstream)stream);
}

hipError_t hipMemsetAsync(void *to, int value, size_t bytes, hipStream_t stream) {
    return CUDA(clear, (CUdeviceptr)to, (unsigned char)value, bytes, (CUstream)stream);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void **arguments, void **extra) {
    if (extra)
        return hipErrorInvalidValue;
    return CUDA(launch, (CUfunction)function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                shared_bytes, (CUstream)stream, arguments, NULL);
}

typedef struct {
    hipStream_t stream;
    hipStreamCallback_t function;
    void *data;
} callback;

static void run_callback(void *data) {
    callback *call = data;
    call->function(call->stream, hipSuccess, call->data);
    free(call);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t function, void *data,
                                unsigned flags) {
    if (flags)
        return hipErrorInvalidValue;
    callback *call = malloc(sizeof *call);
    if (!call)
        return hipErrorOutOfMemory;
    *call = (callback){stream, function, data};
    hipError_t code = CUDA(call_host, (CUstream)stream, run_callback, call);
    if (code)
        free(call);
    return code;
}
