/* Devices, modules, memory and textures.
 *
 * HIP_ON_CUDA_TEXTURES=none makes a device without textures, as an MI300 is, and =unfiltered one
 * that accepts linear filtering but does not do it. HIP_ON_CUDA_ARCHITECTURE renames the device's.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "forward.h"

enum { MOST_DEVICES = 32 };

struct cuda_api api;
static _Thread_local int current_device;

VXC_EMBED(cuda_image, VXC_CUDA_IMAGE);

static bool textures_are(const char *kind) {
    const char *value = getenv("HIP_ON_CUDA_TEXTURES");
    return value && strcmp(value, kind) == 0;
}

hipError_t hipInit(unsigned flags) {
    static const vxc_symbol symbols[] = {DRIVER(VXC_SYMBOL_ENTRY)};
    void *library = vxc_library_open("libcuda.so.1", NULL);
    if (!library || vxc_library_bind(library, symbols, VXC_COUNT(symbols)))
        return hipErrorNoDevice;
    CUresult code = api.init(flags);
    return code == CUDA_ERROR_STUB_LIBRARY ? hipErrorNoDevice : (hipError_t)code;
}

const char *hipGetErrorString(hipError_t code) {
    const char *text = NULL;
    return api.error_text((CUresult)code, &text) == CUDA_SUCCESS ? text : "unknown error";
}

hipError_t hipGetDeviceCount(int *count) {
    return (hipError_t)api.device_count(count);
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int index) {
    int shared_bytes = 0;
    const struct {
        CUdevice_attribute attribute;
        int *value;
    } wanted[] = {
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &properties->multiProcessorCount},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH, &properties->maxTexture2D[0]},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, &properties->maxTexture2D[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &shared_bytes},
    };
    const char *architecture = getenv("HIP_ON_CUDA_ARCHITECTURE");
    *properties = (hipDeviceProp_t){0};
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s:sramecc+:xnack-",
             architecture ? architecture : "gfx90a");
    CUdevice device = 0;
    hipError_t code = (hipError_t)api.device(&device, index);
    code = code ? code
                : (hipError_t)api.device_name(properties->name, sizeof properties->name, device);
    code = code ? code : (hipError_t)api.device_memory(&properties->totalGlobalMem, device);
    for (int i = 0; !code && i < VXC_COUNT(wanted); i++)
        code = (hipError_t)api.attribute(wanted[i].value, wanted[i].attribute, device);
    properties->sharedMemPerBlock = (size_t)shared_bytes;
    return code;
}

hipError_t hipGetDevice(int *index) {
    *index = current_device;
    return hipSuccess;
}

static hipError_t context_of(CUcontext *context, int index) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static CUcontext contexts[MOST_DEVICES];
    if (index < 0 || index >= MOST_DEVICES)
        return hipErrorInvalidDevice;
    hipError_t code = hipSuccess;
    pthread_mutex_lock(&lock);
    *context = contexts[index];
    if (!*context) {
        CUdevice device = 0;
        code = (hipError_t)api.device(&device, index);
        code = code ? code : (hipError_t)api.retain(context, device);
        contexts[index] = code ? NULL : *context;
    }
    pthread_mutex_unlock(&lock);
    return code;
}

hipError_t hipSetDevice(int index) {
    CUcontext context = NULL;
    hipError_t code = context_of(&context, index);
    current_device = code ? current_device : index;
    return code;
}

int hip_on_cuda_enter(void) {
    CUcontext context = NULL;
    int code = context_of(&context, current_device);
    return code ? code : (int)api.push(context);
}

int hip_on_cuda_leave(int code) {
    CUcontext context = NULL;
    api.pop(&context);
    return code;
}

/* hipcc writes a bundle, and hipRTC an ELF file for AMD's GPUs. CUDA's code stands in for either.
 */
hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    enum { MACHINE_AT = 18, AMDGPU = 224 };
    bool bundle = strncmp(image, "__CLANG_OFFLOAD_BUNDLE__", 24) == 0;
    bool elf = strncmp(image, "\177ELF", 4) == 0 && ((const uint8_t *)image)[MACHINE_AT] == AMDGPU;
    return bundle || elf ? CUDA(module_load, (CUmodule *)module, cuda_image) : hipErrorInvalidImage;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    return CUDA(module_function, (CUfunction *)function, (CUmodule)module, name);
}

hipError_t hipMemGetInfo(size_t *available, size_t *total) {
    return CUDA(memory_info, available, total);
}

hipError_t hipMalloc(void **memory, size_t bytes) {
    CUdeviceptr address = 0;
    hipError_t code = CUDA(allocate, &address, bytes);
    *memory = (void *)address;
    return code;
}

hipError_t hipFree(void *memory) {
    return CUDA(release, (CUdeviceptr)memory);
}

hipError_t hipHostRegister(void *memory, size_t bytes, unsigned flags) {
    return flags == hipHostRegisterDefault ? CUDA(pin, memory, bytes, 0) : hipErrorInvalidValue;
}

hipError_t hipHostUnregister(void *memory) {
    return CUDA(unpin, memory);
}

hipError_t hipCreateTextureObject(hipTextureObject_t *texture, const hipResourceDesc *from,
                                  const hipTextureDesc *how,
                                  const struct hipResourceViewDesc *view) {
    static const CUaddress_mode modes[] = {[hipAddressModeWrap] = CU_TR_ADDRESS_MODE_WRAP,
                                           [hipAddressModeClamp] = CU_TR_ADDRESS_MODE_CLAMP,
                                           [hipAddressModeMirror] = CU_TR_ADDRESS_MODE_MIRROR,
                                           [hipAddressModeBorder] = CU_TR_ADDRESS_MODE_BORDER};
    hipChannelFormatDesc bits = from->res.pitch2D.desc;
    if (textures_are("none"))
        return hipErrorNotSupported;
    if (view || from->resType != hipResourceTypePitch2D || bits.f != hipChannelFormatKindFloat ||
        (bits.x != 16 && bits.x != 32) || how->readMode != hipReadModeElementType)
        return hipErrorInvalidValue;
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_PITCH2D};
    resource.res.pitch2D.devPtr = (CUdeviceptr)from->res.pitch2D.devPtr;
    resource.res.pitch2D.format = bits.x == 16 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
    resource.res.pitch2D.numChannels = (unsigned)((bits.x + bits.y + bits.z + bits.w) / bits.x);
    resource.res.pitch2D.width = from->res.pitch2D.width;
    resource.res.pitch2D.height = from->res.pitch2D.height;
    resource.res.pitch2D.pitchInBytes = from->res.pitch2D.pitchInBytes;
    CUaddress_mode mode = modes[how->addressMode[0]]; /* which HIP applies to every axis */
    bool linear = how->filterMode == hipFilterModeLinear && !textures_are("unfiltered");
    const CUDA_TEXTURE_DESC sampling = {
        .addressMode = {mode, mode, mode},
        .filterMode = linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags = how->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0};
    CUtexObject object = 0;
    hipError_t code = CUDA(texture_create, &object, &resource, &sampling, NULL);
    *texture = (hipTextureObject_t)object;
    return code;
}

hipError_t hipDestroyTextureObject(hipTextureObject_t texture) {
    return CUDA(texture_destroy, (CUtexObject)texture);
}
