/* AMD's HIP runtime and hipFFT, opened at run time. This is compiled once for each major version.
 *
 * HIP 5.2 neither captures a module's kernels, which would run at once, nor exports
 * hipLaunchHostFunc. So with HIP 5, graphs are replayed as lists. */
#include <hip/hip_runtime_api.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "device/gpu/device.h"
#include "device/gpu/hip/hip.h"
#include "device/gpu/hip/hipfft.h"
#include "hip_build.h"
#include "os/files.h"
#include "os/library.h"
#include "os/thread.h"

// clang-format off
#define RUNTIME(X) \
    X(init, hipInit) X(error_text, hipGetErrorString) \
    X(device_count, hipGetDeviceCount) X(properties, hipGetDeviceProperties) \
    X(get_device, hipGetDevice) X(set_device, hipSetDevice) \
    X(load_image, hipModuleLoadData) X(module_function, hipModuleGetFunction) \
    X(memory_info, hipMemGetInfo) X(allocate, hipMalloc) X(release, hipFree) \
    X(pin, hipHostRegister) X(unpin, hipHostUnregister) \
    X(texture_create, hipCreateTextureObject) X(texture_destroy, hipDestroyTextureObject) \
    X(upload, hipMemcpyHtoDAsync) X(download, hipMemcpyDtoHAsync) X(copy, hipMemcpyDtoDAsync) \
    X(clear, hipMemsetAsync) X(launch, hipModuleLaunchKernel) \
    X(add_callback, hipStreamAddCallback) \
    X(stream_create, hipStreamCreateWithFlags) X(stream_destroy, hipStreamDestroy) \
    X(stream_wait, hipStreamWaitEvent) X(stream_finish, hipStreamSynchronize) \
    X(event_create, hipEventCreateWithFlags) X(event_destroy, hipEventDestroy) \
    X(event_record, hipEventRecord) X(event_finish, hipEventSynchronize) \
    X(event_elapsed, hipEventElapsedTime)
#define GRAPHS(X) \
    X(call_host, hipLaunchHostFunc) \
    X(capture_begin, hipStreamBeginCapture) X(capture_end, hipStreamEndCapture) \
    X(graph_create, hipGraphCreate) X(graph_destroy, hipGraphDestroy) \
    X(add_kernel, hipGraphAddKernelNode) X(add_copy, hipGraphAddMemcpyNode1D) \
    X(add_clear, hipGraphAddMemsetNode) X(add_host, hipGraphAddHostNode) \
    X(add_child, hipGraphAddChildGraphNode) X(instantiate, hipGraphInstantiateWithFlags) \
    X(instance_destroy, hipGraphExecDestroy) X(instance_launch, hipGraphLaunch)
#define FFT(X) \
    X(fft_create, hipfftCreate) X(fft_destroy, hipfftDestroy) \
    X(fft_auto_allocation, hipfftSetAutoAllocation) X(fft_plan, hipfftMakePlanMany) \
    X(fft_stream, hipfftSetStream) X(fft_work, hipfftSetWorkArea) \
    X(fft_c2c, hipfftExecC2C) X(fft_r2c, hipfftExecR2C) X(fft_c2r, hipfftExecC2R) \
    X(fft_z2z, hipfftExecZ2Z) X(fft_d2z, hipfftExecD2Z) X(fft_z2d, hipfftExecZ2D)

static struct {
    VXC_SYMBOL_MEMBER(module_load, hipModuleLoadData)
    RUNTIME(VXC_SYMBOL_MEMBER)
    GRAPHS(VXC_SYMBOL_MEMBER)
    FFT(VXC_SYMBOL_MEMBER)
} api;
// clang-format on

static struct {
    void *library;
    bool present;
    char problem[256];
    vxc_driver driver;
    struct {
        bool probed, work;
    } textures[VXC_MAX_DEVICES];
} state;

typedef hipStream_t stream_t;
typedef hipEvent_t event_t;
typedef hipGraph_t graph_t;
typedef hipGraphNode_t node_t;
typedef hipGraphExec_t instance_t;
typedef hipTextureObject_t texture_t;
typedef hipModule_t module_t;
typedef hipFunction_t function_t;
typedef hipDeviceptr_t address_t;
typedef hipHostNodeParams host_node_t;
typedef hipfftHandle fft_t;
typedef int fft_length_t;

#define HAS_GRAPHS (HIP_VERSION_MAJOR >= 6)
#define LIBRARY "libamdhip64.so." VXC_QUOTE(HIP_VERSION_MAJOR)
#define BUILT VXC_HIP_NAMES " with HIP " VXC_QUOTE(HIP_VERSION_MAJOR)
#define STREAM_FLAGS hipStreamNonBlocking
#define UNTIMED_EVENT hipEventDisableTiming
#define CAPTURE_MODE hipStreamCaptureModeThreadLocal
#define OUT_OF_MEMORY hipErrorOutOfMemory
#define PIN_REFUSALS \
    { OUT_OF_MEMORY, hipErrorInvalidValue, hipErrorOperatingSystem, hipErrorNotSupported }
#define ALLOW_SHARED NULL
#define FFT_LIBRARY "libhipfft.so.0"
#define FFT_FOLDER VXC_HIP_LIBRARIES
#define FFT_OUT_OF_MEMORY HIPFFT_ALLOC_FAILED
#define FFT_TYPES \
    { HIPFFT_C2C, HIPFFT_R2C, HIPFFT_C2R, HIPFFT_Z2Z, HIPFFT_D2Z, HIPFFT_Z2D }

/* HIP counts queues where CUDA counts copy engines. Two lanes and the backprojector's stream fit in
 * the four hardware queues that a process gets. */
enum { ENGINES = 2 };

typedef struct {
    const char *architecture, *code;
} code_object;

#define EMBED(name) VXC_EMBED(image_##name, VXC_HIP_IMAGES "/" #name ".co");
#define CODE_OBJECT(name) {#name, image_##name},
VXC_HIP_ARCHITECTURES(EMBED)
static const code_object kernel_image[] = {VXC_HIP_ARCHITECTURES(CODE_OBJECT){NULL}};

static const char *explain_driver(int code) {
    return api.error_text(code);
}

/* Leaves features such as ":xnack-" out of the architecture, since our code runs with any. */
static hipError_t properties_of(hipDeviceProp_t *properties, int index) {
    hipError_t code = api.properties(properties, index);
    if (!code)
        properties->gcnArchName[strcspn(properties->gcnArchName, ":")] = 0;
    return code;
}

/* We choose the code ourselves, since HIP 5.2 aborts if it is given none for the device. */
static hipError_t load_for_device(hipModule_t *module, const void *objects) {
    hipDeviceProp_t properties;
    int index = 0;
    hipError_t code = api.get_device(&index);
    code = code ? code : properties_of(&properties, index);
    for (const code_object *object = objects; !code && object->architecture; object++)
        if (strcmp(object->architecture, properties.gcnArchName) == 0)
            return api.load_image(module, object->code);
    return code ? code : hipErrorNoBinaryForGpu;
}

static void run_callback(hipStream_t stream, hipError_t status, void *data) {
    hipHostNodeParams *call = data;
    if (status == hipSuccess)
        call->fn(call->userData);
    free(call);
}

static hipError_t call_through_callback(hipStream_t stream, hipHostFn_t function, void *data) {
    hipHostNodeParams *call = malloc(sizeof *call);
    if (!call)
        return hipErrorOutOfMemory;
    *call = (hipHostNodeParams){function, data};
    hipError_t code = api.add_callback(stream, run_callback, call, 0);
    if (code)
        free(call);
    return code;
}

static void start_driver(void) {
    static const vxc_symbol symbols[] = {RUNTIME(VXC_SYMBOL_ENTRY)};
    static const vxc_symbol graph_symbols[] = {GRAPHS(VXC_SYMBOL_ENTRY)};
    api.module_load = load_for_device;
    api.call_host = call_through_callback;
    const char *missing = vxc_library_bind(state.library, symbols, VXC_COUNT(symbols));
    if (HAS_GRAPHS && !missing)
        missing = vxc_library_bind(state.library, graph_symbols, VXC_COUNT(graph_symbols));
    if (missing) {
        state.present = true;
        vxc_format(state.problem, sizeof state.problem, LIBRARY " lacks %s; update ROCm", missing);
        return;
    }
    int devices = 0;
    hipError_t code = api.init(0);
    code = code ? code : api.device_count(&devices);
    state.present = code ? code != hipErrorNoDevice && code != hipErrorInvalidDevice : devices > 0;
    if (!state.present) {
        bool barred = vxc_os_allows("/dev/kfd", 0) &&
                      !vxc_os_allows("/dev/kfd", VXC_OS_MAY_READ | VXC_OS_MAY_WRITE);
        vxc_format(state.problem, sizeof state.problem, LIBRARY " finds no AMD device%s",
                   barred ? "; this user may not open /dev/kfd, so join the group that can" : "");
    } else if (code) {
        vxc_format(state.problem, sizeof state.problem, LIBRARY " does not start: %s",
                   explain_driver(code));
    }
}

static int enter(int index, int *token) {
    hipError_t code = api.get_device(token);
    return code ? code : api.set_device(index);
}

static int leave(int token) {
    return api.set_device(token);
}

/* The first answer stands, so that every plan of a process takes the same kernels. */
static bool has_textures(int index) {
    static vxc_mutex lock = VXC_MUTEX_INIT;
    int token = 0;
    vxc_lock(&lock);
    if (!state.textures[index].probed && !enter(index, &token)) {
        state.textures[index].work = vxc_textures_work(&state.driver);
        leave(token);
    }
    state.textures[index].probed = true;
    bool work = state.textures[index].work;
    vxc_unlock(&lock);
    return work;
}

static int describe(int index, vxc_gpu_facts *facts) {
    hipDeviceProp_t device;
    hipError_t code = properties_of(&device, index);
    if (code)
        return code;
    *facts = (vxc_gpu_facts){.memory = device.totalGlobalMem,
                             .processors = device.multiProcessorCount,
                             .engines = ENGINES};
    vxc_format(facts->name, sizeof facts->name, "%s", *device.name ? device.name : "AMD GPU");
    vxc_format(facts->architecture, sizeof facts->architecture, "%s", device.gcnArchName);
    /* The runtime refuses a pitched texture that reaches its limit. */
    if (device.maxTexture2D[0] > 0 && device.maxTexture2D[1] > 0 && has_textures(index))
        for (int axis = 0; axis < 2; axis++)
            facts->texture_limits[axis] = device.maxTexture2D[axis] - 1;
    return 0;
}

static int texture_create(uint64_t *texture, const vxc_texture *image) {
    static const enum hipTextureAddressMode modes[] = {hipAddressModeWrap, hipAddressModeClamp,
                                                       hipAddressModeMirror, hipAddressModeBorder};
    int bits = image->halves ? 16 : 32, second = image->channels > 1, rest = image->channels > 2;
    hipResourceDesc resource = {hipResourceTypePitch2D};
    resource.res.pitch2D.devPtr = image->data;
    resource.res.pitch2D.desc = (hipChannelFormatDesc){bits, bits * second, bits * rest,
                                                       bits * rest, hipChannelFormatKindFloat};
    resource.res.pitch2D.width = (size_t)image->width;
    resource.res.pitch2D.height = (size_t)image->height;
    resource.res.pitch2D.pitchInBytes = image->pitch;
    enum hipTextureAddressMode mode = modes[image->address];
    const hipTextureDesc sampling = {
        .addressMode = {mode, mode, mode},
        .filterMode = image->linear ? hipFilterModeLinear : hipFilterModePoint,
        .readMode = hipReadModeElementType,
        .normalizedCoords = image->address == VXC_WRAP || image->address == VXC_MIRROR};
    hipTextureObject_t object = NULL;
    hipError_t code = api.texture_create(&object, &resource, &sampling, NULL);
    *texture = code ? 0 : (uintptr_t)object;
    return code;
}

/* An updated instance has been known to run its old arguments, and takes device memory for every
 * update until it is destroyed. Refusing makes the executor instantiate again. */
static int instance_update(void *instance, void *graph) {
    return hipErrorGraphExecUpdateFailure;
}

/* Adds a kernel or a copy to `graph`. With that NULL it is asked for an update. */
static int set_node(node_t *node, graph_t graph, const node_t *before, size_t edges,
                    hipGraphExec_t instance, const vxc_command *command) {
    if (!graph)
        return instance_update(instance, NULL);
    if (command->kind == VXC_KERNEL) {
        const unsigned *grid = command->kernel.grid, *block = command->kernel.block;
        void *arguments[] = {(void *)command->kernel.arguments};
        const hipKernelNodeParams kernel = {.func = command->kernel.function,
                                            .gridDim = {grid[0], grid[1], grid[2]},
                                            .blockDim = {block[0], block[1], block[2]},
                                            .sharedMemBytes =
                                                (unsigned)command->kernel.shared_bytes,
                                            .kernelParams = arguments};
        return api.add_kernel(node, graph, before, edges, &kernel);
    }
    static const hipMemcpyKind kinds[] = {[VXC_UPLOAD] = hipMemcpyHostToDevice,
                                          [VXC_DOWNLOAD] = hipMemcpyDeviceToHost,
                                          [VXC_COPY] = hipMemcpyDeviceToDevice};
    return api.add_copy(node, graph, before, edges, (void *)command->writes[0].start,
                        command->reads[0].start, command->writes[0].bytes, kinds[command->kind]);
}

static int add_clear(node_t *node, graph_t graph, const node_t *before, size_t edges,
                     vxc_extent memory) {
    const hipMemsetParams clear = {.dst = (void *)memory.start,
                                   .elementSize = 1,
                                   .width = memory.bytes,
                                   .pitch = memory.bytes,
                                   .height = 1};
    return api.add_clear(node, graph, before, edges, &clear);
}

#include "device/gpu/adapter.inc"

/* hipFFT has one file name in every ROCm. Built for another runtime, it would not know our streams.
 */
static const char *load_matching_fft(void) {
    const char *problem = load_fft();
    void *library = problem ? NULL : vxc_library_open(FFT_LIBRARY, FFT_FOLDER);
    void *init = library ? vxc_library_symbol(library, "hipInit") : NULL;
    if (init && init != vxc_library_symbol(state.library, "hipInit"))
        return FFT_LIBRARY " was built for a runtime other than " LIBRARY
                           "; set LD_LIBRARY_PATH or VOXCONE_HIP_VERSION so that they match";
    return problem;
}

#define JOIN(a, b, c) a##b##c
#define DRIVER_FOR(major) JOIN(vxc_hip, major, _driver)

const vxc_driver *DRIVER_FOR(HIP_VERSION_MAJOR)(void) {
    state.library = vxc_library_open(LIBRARY, VXC_HIP_LIBRARIES);
    if (!state.library)
        return NULL;
    state.driver = driver;
    state.driver.load_fft = load_matching_fft;
    if (!HAS_GRAPHS)
        vxc_replay_graphs(&state.driver, &driver, hipErrorOutOfMemory);
    return &state.driver;
}
