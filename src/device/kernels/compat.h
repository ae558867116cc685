/* All that differs between the compilers of the kernels: nvcc, hipcc, and the tests' simulator. */
#pragma once

#if defined(__HIPCC_RTC__) /* which declares the rest of HIP itself, but has no C library */
typedef __UINT8_TYPE__ uint8_t;
typedef __INT16_TYPE__ int16_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __INT32_TYPE__ int32_t;
#define INFINITY __builtin_inff()
typedef hipTextureObject_t texture_object;
#elif defined(__HIPCC__)
#include <hip/hip_runtime.h>

#include <hip/hip_fp16.h>
typedef hipTextureObject_t texture_object;
#elif defined(__CUDACC__)
#include <cuda_fp16.h>
typedef cudaTextureObject_t texture_object;
#endif

#ifndef KERNEL /* the simulator brings its own of these two */
#define KERNEL(name, threads, arguments) \
    extern "C" __global__ void __launch_bounds__(threads) name(const arguments a)

/* Declares `name` as a pointer to the shared memory that a launch asks for. */
#define DYNAMIC_SHARED(type, name)                                      \
    extern __shared__ __attribute__((aligned(16))) char name##_bytes[]; \
    type *const name = (type *)name##_bytes
#endif

/* A kernel with as many registers as let this many blocks share an NVIDIA multiprocessor. HIP gives
 * that number another meaning. */
#ifdef __CUDACC__
#define KERNEL_OF_BLOCKS(name, threads, blocks, arguments) \
    extern "C" __global__ void __launch_bounds__(threads, blocks) name(const arguments a)
#else
#define KERNEL_OF_BLOCKS(name, threads, blocks, arguments) KERNEL(name, threads, arguments)
#endif

#define DEVICE static __device__ __forceinline__
#define VXC_PIXEL_FUNCTION DEVICE
#define VXC_UNROLL _Pragma("unroll")
#ifdef __CUDACC__
#define VXC_QUOTIENT(a, b) ((a)*reciprocal(b))
#define VXC_INVERSE_ROOT(x) rsqrtf(x)
#define VXC_ATAN(x) atanf(x)
#endif

#define VXC_RAY_ADD atomicAdd

/* Adding this leaves the nearest whole number in a float's low bits, quicker than converting. */
#define ROUNDER 12582912.F

/* Good to a unit in the last place, for an x that is neither tiny nor huge. */
DEVICE float reciprocal(float x) {
#ifdef __CUDACC__
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return 1 / x;
#endif
}

#include "device/kernels/arguments.h"

/* Some cards have no texture units. The host never launches such kernels on them. */
template <class T> DEVICE T fetch(uint64_t texture, float x, float y) {
#if __HIP_NO_IMAGE_SUPPORT
    return T();
#else
    return tex2D<T>((texture_object)texture, x, y);
#endif
}
