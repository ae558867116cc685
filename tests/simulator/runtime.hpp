/* What kernels that are compiled for the host need of the simulator. */
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#pragma GCC visibility push(hidden)

namespace sim {

struct Index {
    unsigned x, y, z;
};

/* Making one lists it in the module. */
struct Kernel {
    Kernel(const char *name, unsigned threads, size_t bytes, void (*function)(const void *));
    unsigned most_threads;
    size_t argument_bytes;
    void (*run)(const void *arguments);
};

extern void *dynamic_shared;

/* Runs every thread of the block in `blockIdx`. */
void run_block(const Kernel &kernel, const void *arguments);
void barrier();

void sample(uint64_t texture, float x, float y, float *values, int channels);

template <class To, class From> To same_bits(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

inline float from_half(uint16_t half) {
    uint32_t size = half & 0x7fffU;
    float value = size < 0x400
                      ? (float)size * 0x1p-24F
                      : same_bits<float>((size << 13) + ((size < 0x7c00 ? 112 : 224) << 23));
    return same_bits<float>(same_bits<uint32_t>(value) | (half & 0x8000U) << 16);
}

/* Rounds to the nearest, and a tie to even. */
inline uint16_t to_half(float value) {
    uint32_t bits = same_bits<uint32_t>(value), size = bits & 0x7fffffffU,
             sign = bits >> 16 & 0x8000;
    if (size > 0x7f800000U)
        return 0x7fff;
    if (size >= (127U + 16) << 23)
        return sign | 0x7c00;
    if (size < (127U - 14) << 23) /* the last place of 0.5 is that of a subnormal half */
        return sign | (same_bits<uint32_t>(same_bits<float>(size) + 0.5F) & 0x7ff);
    return sign | (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13;
}

} // namespace sim

extern sim::Index threadIdx, blockIdx, blockDim, gridDim;

#pragma GCC visibility pop
