/* The part of CUDA C++ that kernels may use, for a host compiler. It comes before their source.
 *
 * One thread runs at a time and only a barrier ends its turn, so atomics are plain operations. The
 * types have a GPU's alignment, which UBSan then checks. */
#pragma once

#include <math.h>

#include <type_traits>

#include "runtime.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): CUDA has chosen the names

#define KERNEL(name, threads, arguments)                                      \
    static void kernel_##name(const arguments a);                             \
    static const sim::Kernel entry_##name(                                    \
        #name, threads, sizeof(arguments),                                    \
        [](const void *bytes) { kernel_##name(*(const arguments *)bytes); }); \
    static void kernel_##name(const arguments a)
#define DYNAMIC_SHARED(type, name) type *const name = (type *)sim::dynamic_shared

#define VXC_SIMULATED
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __shared__ static /* one block runs at a time */
#define __syncthreads sim::barrier

#define SIM_VECTORS(name, type)                                     \
    struct alignas(2 * sizeof(type)) name##2 {                      \
        type x, y;                                                  \
    };                                                              \
    struct name##3 {                                                \
        type x, y, z;                                               \
    };                                                              \
    struct alignas(16) name##4 {                                    \
        type x, y, z, w;                                            \
    };                                                              \
    inline name##2 make_##name##2(type x, type y) {                 \
        return {x, y};                                              \
    }                                                               \
    inline name##3 make_##name##3(type x, type y, type z) {         \
        return {x, y, z};                                           \
    }                                                               \
    inline name##4 make_##name##4(type x, type y, type z, type w) { \
        return {x, y, z, w};                                        \
    }

SIM_VECTORS(float, float)
SIM_VECTORS(double, double)
SIM_VECTORS(int, int)
SIM_VECTORS(uint, unsigned)

struct __half {
    uint16_t bits;
};

struct alignas(4) __half2 {
    __half x, y;
};

inline __half __float2half_rn(float x) {
    return {sim::to_half(x)};
}

inline __half2 __floats2half2_rn(float x, float y) {
    return {__float2half_rn(x), __float2half_rn(y)};
}

inline float __half2float(__half x) {
    return sim::from_half(x.bits);
}

inline float2 __half22float2(__half2 pair) {
    return {__half2float(pair.x), __half2float(pair.y)};
}

#define __float_as_uint sim::same_bits<unsigned, float>
#define __float_as_int sim::same_bits<int, float>
#define __uint_as_float sim::same_bits<float, unsigned>
#define __int_as_float sim::same_bits<float, int>

inline float __fdividef(float x, float y) {
    return x / y;
}

inline float __saturatef(float x) {
    return x > 1 ? 1 : x > 0 ? x : 0;
}

inline float rsqrtf(float x) {
    return 1 / sqrtf(x);
}

template <class T> T __ldg(const T *address) {
    return *address;
}

// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

/* Of two numbers of one type. As on a GPU, a NaN loses. */
template <class T> T min(T a, T b) {
    if constexpr (std::is_floating_point_v<T>)
        return fmin(a, b);
    return a < b ? a : b;
}

template <class T> T max(T a, T b) {
    if constexpr (std::is_floating_point_v<T>)
        return fmax(a, b);
    return a > b ? a : b;
}

template <class T> T atomicExch(T *address, std::common_type_t<T> value) {
    T old = *address;
    *address = value;
    return old;
}

template <class T> T atomicAdd(T *address, std::common_type_t<T> value) {
    return atomicExch(address, *address + value);
}

template <class T> T atomicMin(T *address, std::common_type_t<T> value) {
    return atomicExch(address, min(*address, value));
}

template <class T> T atomicMax(T *address, std::common_type_t<T> value) {
    return atomicExch(address, max(*address, value));
}

template <class T> T atomicOr(T *address, std::common_type_t<T> value) {
    return atomicExch(address, *address | value);
}

template <class T>
T atomicCAS(T *address, std::common_type_t<T> expected, std::common_type_t<T> value) {
    return atomicExch(address, *address == expected ? value : *address);
}

using texture_object = uint64_t;

/* For float, float2 and float4. */
template <class T> T tex2D(texture_object texture, float x, float y) {
    T value;
    sim::sample(texture, x, y, (float *)&value, sizeof value / 4);
    return value;
}
