/* Graphs and host functions, which the stand-in for HIP 5 leaves out. */
#include "forward.h"

#define PLACE (CUgraphNode *)node, (CUgraph)graph, (const CUgraphNode *)before, edges

static CUcontext current_context(void) {
    CUcontext context = NULL;
    return api.current(&context) == CUDA_SUCCESS ? context : NULL;
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *data) {
    return CUDA(call_host, (CUstream)stream, function, data);
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
    if (mode != hipStreamCaptureModeThreadLocal)
        return hipErrorInvalidValue;
    return CUDA(capture_begin, (CUstream)stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph) {
    return CUDA(capture_end, (CUstream)stream, (CUgraph *)graph);
}

hipError_t hipGraphCreate(hipGraph_t *graph, unsigned flags) {
    return CUDA(graph_create, (CUgraph *)graph, flags);
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
    return CUDA(graph_destroy, (CUgraph)graph);
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t *node, hipGraph_t graph,
                                 const hipGraphNode_t *before, size_t edges,
                                 const hipKernelNodeParams *from) {
    dim3 grid = from->gridDim, block = from->blockDim;
    const CUDA_KERNEL_NODE_PARAMS kernel = {
        from->func,        grid.x, grid.y, grid.z, block.x, block.y, block.z, from->sharedMemBytes,
        from->kernelParams};
    return from->extra ? hipErrorInvalidValue : CUDA(add_kernel, PLACE, &kernel);
}

hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t *node, hipGraph_t graph,
                                   const hipGraphNode_t *before, size_t edges, void *to,
                                   const void *from, size_t bytes, hipMemcpyKind kind) {
    bool up = kind == hipMemcpyHostToDevice, down = kind == hipMemcpyDeviceToHost;
    if (!up && !down && kind != hipMemcpyDeviceToDevice)
        return hipErrorInvalidValue;
    const CUDA_MEMCPY3D copy = {.srcMemoryType = up ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                                .srcHost = up ? from : NULL,
                                .srcDevice = up ? 0 : (CUdeviceptr)from,
                                .dstMemoryType = down ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                                .dstHost = down ? to : NULL,
                                .dstDevice = down ? 0 : (CUdeviceptr)to,
                                .WidthInBytes = bytes,
                                .Height = 1,
                                .Depth = 1};
    return CUDA(add_copy, PLACE, &copy, current_context());
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t *node, hipGraph_t graph,
                                 const hipGraphNode_t *before, size_t edges,
                                 const hipMemsetParams *from) {
    const CUDA_MEMSET_NODE_PARAMS clear = {.dst = (CUdeviceptr)from->dst,
                                           .pitch = from->height > 1 ? from->pitch : 0,
                                           .value = from->value,
                                           .elementSize = from->elementSize,
                                           .width = from->width,
                                           .height = from->height};
    return CUDA(add_clear, PLACE, &clear, current_context());
}

hipError_t hipGraphAddHostNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *before,
                               size_t edges, const hipHostNodeParams *from) {
    const CUDA_HOST_NODE_PARAMS call = {from->fn, from->userData};
    return CUDA(add_host, PLACE, &call);
}

hipError_t hipGraphAddChildGraphNode(hipGraphNode_t *node, hipGraph_t graph,
                                     const hipGraphNode_t *before, size_t edges, hipGraph_t child) {
    return CUDA(add_child, PLACE, (CUgraph)child);
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *instance, hipGraph_t graph,
                                        unsigned long long flags) {
    return CUDA(instantiate, (CUgraphExec *)instance, (CUgraph)graph, flags);
}

hipError_t hipGraphExecDestroy(hipGraphExec_t instance) {
    return CUDA(instance_destroy, (CUgraphExec)instance);
}

hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t stream) {
    return CUDA(instance_launch, (CUgraphExec)instance, (CUstream)stream);
}
