/* The simulated device's limits, and its memory. */
#pragma once

#include "core.hpp"

namespace sim {

enum : size_t {
    MOST_THREADS = 1024,
    MOST_SHARED_BYTES = 48 << 10,
    MOST_ALLOWED_BYTES = 227 << 10, /* of shared memory, for a kernel that asks */
    TEXTURE_ALIGNMENT = 512,
    PITCH_ALIGNMENT = 32,
    MOST_PITCH = 2097120
};

inline size_t total_memory() {
    return settings.memory ? settings.memory : size_t{8} << 30;
}

inline int architecture() {
    return settings.architecture ? (int)settings.architecture : 90;
}

inline size_t most_texture_width() {
    return settings.no_textures ? 0 : 131072;
}

inline size_t most_texture_height() {
    return settings.no_textures ? 0 : 65000;
}

/* Checks that a range lies within one allocation. */
CUresult check_device_memory(const void *start, size_t bytes);

} // namespace sim
