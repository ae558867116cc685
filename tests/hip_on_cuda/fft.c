/* A stand-in for libhipfft that runs on cuFFT, which numbers types, signs and errors alike. */
#include <cufft.h>
#include <pthread.h>

#include "context.h"
#include "os/library.h"
#pragma GCC visibility push(default)
#include "device/gpu/hip/hipfft.h"
#pragma GCC visibility pop

// clang-format off
#define FFT(X) \
    X(create, cufftCreate) X(destroy, cufftDestroy) X(auto_allocation, cufftSetAutoAllocation) \
    X(plan, cufftMakePlanMany64) X(stream, cufftSetStream) X(work, cufftSetWorkArea) \
    X(c2c, cufftExecC2C) X(r2c, cufftExecR2C) X(c2r, cufftExecC2R) \
    X(z2z, cufftExecZ2Z) X(d2z, cufftExecD2Z) X(z2d, cufftExecZ2D)

static struct {
    FFT(VXC_SYMBOL_MEMBER)
} api;
// clang-format on

#define CUFFT(function, ...) IN_CONTEXT(api.function(__VA_ARGS__), CUFFT_SETUP_FAILED)

static bool loaded;

static void load(void) {
    static const vxc_symbol symbols[] = {FFT(VXC_SYMBOL_ENTRY)};
    void *library = vxc_library_open("libcufft.so." VXC_QUOTE(CUFFT_VER_MAJOR), VXC_CUDA_LIBRARIES);
    loaded = library && !vxc_library_bind(library, symbols, VXC_COUNT(symbols));
}

/* hipFFT's handles are pointers, which are never null. */
static cufftHandle handle_of(hipfftHandle plan) {
    return (cufftHandle)((uintptr_t)plan - 1);
}

int hipfftCreate(hipfftHandle *plan) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    cufftHandle handle = 0;
    int code = loaded ? CUFFT(create, &handle) : CUFFT_SETUP_FAILED;
    *plan = code ? NULL : (hipfftHandle)((uintptr_t)handle + 1);
    return code;
}

int hipfftDestroy(hipfftHandle plan) {
    return CUFFT(destroy, handle_of(plan));
}

int hipfftSetAutoAllocation(hipfftHandle plan, int allocate) {
    return CUFFT(auto_allocation, handle_of(plan), allocate);
}

int hipfftSetStream(hipfftHandle plan, struct ihipStream_t *stream) {
    return CUFFT(stream, handle_of(plan), (cudaStream_t)stream);
}

int hipfftSetWorkArea(hipfftHandle plan, void *work) {
    return CUFFT(work, handle_of(plan), work);
}

int hipfftMakePlanMany(hipfftHandle plan, int rank, int *lengths, int *in_shape, int in_stride,
                       int in_distance, int *out_shape, int out_stride, int out_distance, int type,
                       int batch, size_t *work_bytes) {
    long long wide[3];
    if (rank < 1 || rank > VXC_COUNT(wide) || in_shape || out_shape)
        return CUFFT_INVALID_VALUE;
    for (int axis = 0; axis < rank; axis++)
        wide[axis] = lengths[axis];
    return CUFFT(plan, handle_of(plan), rank, wide, NULL, in_stride, in_distance, NULL, out_stride,
                 out_distance, type, batch, work_bytes);
}

int hipfftExecC2C(hipfftHandle plan, void *from, void *to, int sign) {
    return CUFFT(c2c, handle_of(plan), from, to, sign);
}

int hipfftExecR2C(hipfftHandle plan, void *from, void *to) {
    return CUFFT(r2c, handle_of(plan), from, to);
}

int hipfftExecC2R(hipfftHandle plan, void *from, void *to) {
    return CUFFT(c2r, handle_of(plan), from, to);
}

int hipfftExecZ2Z(hipfftHandle plan, void *from, void *to, int sign) {
    return CUFFT(z2z, handle_of(plan), from, to, sign);
}

int hipfftExecD2Z(hipfftHandle plan, void *from, void *to) {
    return CUFFT(d2z, handle_of(plan), from, to);
}

int hipfftExecZ2D(hipfftHandle plan, void *from, void *to) {
    return CUFFT(z2d, handle_of(plan), from, to);
}
