/* NVIDIA's driver API and cuFFT, opened at run time. */
#include <cuda.h>
#include <cufft.h>

#include "core/text.h"
#include "device/gpu/device.h"
#include "os/library.h"
#include "os/thread.h"

// clang-format off
#define DRIVER(X) \
    X(init, cuInit) X(error_text, cuGetErrorString) \
    X(device_count, cuDeviceGetCount) X(device, cuDeviceGet) X(device_name, cuDeviceGetName) \
    X(device_memory, cuDeviceTotalMem) X(attribute, cuDeviceGetAttribute) \
    X(retain, cuDevicePrimaryCtxRetain) X(push, cuCtxPushCurrent) X(pop, cuCtxPopCurrent) \
    X(current, cuCtxGetCurrent) \
    X(module_load, cuModuleLoadData) X(module_function, cuModuleGetFunction) \
    X(function_attribute, cuFuncSetAttribute) \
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
    X(instance_destroy, cuGraphExecDestroy) X(instance_launch, cuGraphLaunch) \
    X(instance_update, cuGraphExecUpdate) X(update_kernel, cuGraphExecKernelNodeSetParams) \
    X(update_copy, cuGraphExecMemcpyNodeSetParams)
#define FFT(X) \
    X(fft_create, cufftCreate) X(fft_destroy, cufftDestroy) \
    X(fft_auto_allocation, cufftSetAutoAllocation) X(fft_plan, cufftMakePlanMany64) \
    X(fft_stream, cufftSetStream) X(fft_work, cufftSetWorkArea) \
    X(fft_c2c, cufftExecC2C) X(fft_r2c, cufftExecR2C) X(fft_c2r, cufftExecC2R) \
    X(fft_z2z, cufftExecZ2Z) X(fft_d2z, cufftExecD2Z) X(fft_z2d, cufftExecZ2D)

static struct {
    VXC_SYMBOL_MEMBER(version, cuDriverGetVersion)
    DRIVER(VXC_SYMBOL_MEMBER)
    FFT(VXC_SYMBOL_MEMBER)
} api;
// clang-format on

static struct {
    bool present;
    char problem[256];
    CUcontext contexts[VXC_MAX_DEVICES]; /* retained once, since starting one takes long */
} state;

typedef CUstream stream_t;
typedef CUevent event_t;
typedef CUgraph graph_t;
typedef CUgraphNode node_t;
typedef CUgraphExec instance_t;
typedef CUtexObject texture_t;
typedef CUmodule module_t;
typedef CUfunction function_t;
typedef CUdeviceptr address_t;
typedef CUDA_HOST_NODE_PARAMS host_node_t;
typedef cufftHandle fft_t;
typedef long long fft_length_t;

#define BUILT VXC_CUDA_BUILT
#define STREAM_FLAGS CU_STREAM_NON_BLOCKING
#define UNTIMED_EVENT CU_EVENT_DISABLE_TIMING
#define CAPTURE_MODE CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
#define OUT_OF_MEMORY CUDA_ERROR_OUT_OF_MEMORY
#define PIN_REFUSALS                                                          \
    {                                                                         \
        OUT_OF_MEMORY, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OPERATING_SYSTEM, \
            CUDA_ERROR_NOT_PERMITTED, CUDA_ERROR_NOT_SUPPORTED                \
    }
#define ALLOW_SHARED allow_shared
#define FFT_LIBRARY "libcufft.so." VXC_QUOTE(CUFFT_VER_MAJOR)
#define FFT_FOLDER fft_folder()
#define FFT_OUT_OF_MEMORY CUFFT_ALLOC_FAILED
#define FFT_TYPES \
    { CUFFT_C2C, CUFFT_R2C, CUFFT_C2R, CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D }

VXC_EMBED(kernel_image, VXC_CUDA_IMAGE);

/* For a cuFFT that the system does not find: NVIDIA's pip package, which lies beside ours, or else
 * the toolkit of the build. The loader reads $ORIGIN as this binary's folder. */
static const char *fft_folder(void) {
    const char *package =
        CUDA_VERSION < 13000 ? "$ORIGIN/../nvidia/cufft/lib" : "$ORIGIN/../nvidia/cu13/lib";
    return vxc_library_open(FFT_LIBRARY, package) ? package : VXC_CUDA_LIBRARIES;
}

static const char *explain_driver(int code) {
    const char *text = NULL;
    return api.error_text(code, &text) == CUDA_SUCCESS ? text : "unknown error";
}

static void start_driver(void) {
    static const vxc_symbol first[] = {VXC_SYMBOL_ENTRY(version, cuDriverGetVersion)};
    static const vxc_symbol symbols[] = {DRIVER(VXC_SYMBOL_ENTRY)};
    void *library = vxc_library_open("libcuda.so.1", NULL);
    if (!library || vxc_library_bind(library, first, 1)) {
        vxc_format(state.problem, sizeof state.problem,
                   "no NVIDIA driver is installed (libcuda.so.1 cannot be opened)");
        return;
    }
    int version = 0;
    state.present = true;
    api.version(&version);
    if (version / 1000 < CUDA_VERSION / 1000 ||
        vxc_library_bind(library, symbols, VXC_COUNT(symbols))) {
        vxc_format(state.problem, sizeof state.problem,
                   "the NVIDIA driver is too old: it supports CUDA %d.%d, and this build needs "
                   "%d.%d; update it, or build with an older toolkit",
                   version / 1000, version % 1000 / 10, CUDA_VERSION / 1000,
                   CUDA_VERSION % 1000 / 10);
        return;
    }
    CUresult code = api.init(0);
    state.present = code != CUDA_ERROR_NO_DEVICE && code != CUDA_ERROR_STUB_LIBRARY;
    if (code)
        vxc_format(state.problem, sizeof state.problem, "the NVIDIA driver does not start: %s",
                   explain_driver(code));
}

static int describe(int index, vxc_gpu_facts *facts) {
    int major = 0, minor = 0;
    const struct {
        CUdevice_attribute attribute;
        int *value;
    } wanted[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &facts->processors},
        {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, &facts->engines},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH, &facts->texture_limits[0]},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, &facts->texture_limits[1]},
    };
    CUdevice device = 0;
    size_t memory = 0;
    CUresult code = api.device(&device, index);
    code = code ? code : api.device_name(facts->name, sizeof facts->name, device);
    code = code ? code : api.device_memory(&memory, device);
    for (int i = 0; !code && i < VXC_COUNT(wanted); i++)
        code = api.attribute(wanted[i].value, wanted[i].attribute, device);
    facts->memory = memory;
    facts->warpgroups = major == 9 && minor == 0 && strstr(BUILT, "sm_90 ");
    vxc_format(facts->architecture, sizeof facts->architecture, "sm_%d%d", major, minor);
    return code;
}

static int allow_shared(void *function, size_t bytes) {
    return api.function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                  (int)bytes);
}

static int enter(int index, int *token) {
    static vxc_mutex lock = VXC_MUTEX_INIT;
    CUresult code = CUDA_SUCCESS;
    vxc_lock(&lock);
    CUcontext context = state.contexts[index];
    if (!context) {
        CUdevice device = 0;
        code = api.device(&device, index);
        code = code ? code : api.retain(&context, device);
        state.contexts[index] = code ? NULL : context;
    }
    vxc_unlock(&lock);
    *token = 0;
    return code ? code : api.push(context);
}

static int leave(int token) {
    CUcontext context = NULL;
    return api.pop(&context);
}

static int texture_create(uint64_t *texture, const vxc_texture *image) {
    static const CUaddress_mode modes[] = {CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_CLAMP,
                                           CU_TR_ADDRESS_MODE_MIRROR, CU_TR_ADDRESS_MODE_BORDER};
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_PITCH2D};
    resource.res.pitch2D.devPtr = (CUdeviceptr)image->data;
    resource.res.pitch2D.format = image->halves ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
    resource.res.pitch2D.numChannels = (unsigned)image->channels;
    resource.res.pitch2D.width = (size_t)image->width;
    resource.res.pitch2D.height = (size_t)image->height;
    resource.res.pitch2D.pitchInBytes = image->pitch;
    CUaddress_mode mode = modes[image->address];
    bool repeats = image->address == VXC_WRAP || image->address == VXC_MIRROR;
    const CUDA_TEXTURE_DESC sampling = {.addressMode = {mode, mode, mode},
                                        .filterMode = image->linear ? CU_TR_FILTER_MODE_LINEAR
                                                                    : CU_TR_FILTER_MODE_POINT,
                                        .flags = repeats ? CU_TRSF_NORMALIZED_COORDINATES : 0};
    CUtexObject object = 0;
    CUresult code = api.texture_create(&object, &resource, &sampling, NULL);
    *texture = code ? 0 : object;
    return code;
}

/* Adds a kernel or a copy to `graph`, or with that NULL updates its node in `instance`. */
static int set_node(node_t *node, graph_t graph, const node_t *before, size_t edges,
                    CUgraphExec instance, const vxc_command *command) {
    if (command->kind == VXC_KERNEL) {
        const unsigned *grid = command->kernel.grid, *block = command->kernel.block;
        void *arguments[] = {(void *)command->kernel.arguments};
        const CUDA_KERNEL_NODE_PARAMS kernel = {command->kernel.function,
                                                grid[0],
                                                grid[1],
                                                grid[2],
                                                block[0],
                                                block[1],
                                                block[2],
                                                (unsigned)command->kernel.shared_bytes,
                                                arguments};
        return graph ? api.add_kernel(node, graph, before, edges, &kernel)
                     : api.update_kernel(instance, *node, &kernel);
    }
    const void *from = command->reads[0].start, *to = command->writes[0].start;
    bool up = command->kind == VXC_UPLOAD, down = command->kind == VXC_DOWNLOAD;
    const CUDA_MEMCPY3D copy = {.srcMemoryType = up ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                                .srcHost = up ? from : NULL,
                                .srcDevice = up ? 0 : (CUdeviceptr)from,
                                .dstMemoryType = down ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                                .dstHost = down ? (void *)to : NULL,
                                .dstDevice = down ? 0 : (CUdeviceptr)to,
                                .WidthInBytes = command->writes[0].bytes,
                                .Height = 1,
                                .Depth = 1};
    CUcontext context = NULL; /* nodes that move memory must name one */
    CUresult code = api.current(&context);
    if (code)
        return code;
    return graph ? api.add_copy(node, graph, before, edges, &copy, context)
                 : api.update_copy(instance, *node, &copy, context);
}

static int add_clear(node_t *node, graph_t graph, const node_t *before, size_t edges,
                     vxc_extent memory) {
    const CUDA_MEMSET_NODE_PARAMS clear = {
        .dst = (CUdeviceptr)memory.start, .elementSize = 1, .width = memory.bytes, .height = 1};
    CUcontext context = NULL;
    CUresult code = api.current(&context);
    return code ? code : api.add_clear(node, graph, before, edges, &clear, context);
}

static int instance_update(void *instance, void *graph) {
    CUgraphExecUpdateResultInfo result;
    return api.instance_update(instance, graph, &result);
}

#include "device/gpu/adapter.inc"

const vxc_driver *vxc_cuda_driver(void) {
    return &driver;
}
