/* Limits, and the small arithmetic that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Within these limits every product of three extents, in bytes, fits 64 bits. */
enum { VXC_MAX_SIDE = 65536, VXC_MAX_VIEWS = 1000000, VXC_MAX_TEXT_BYTES = 64 << 20 };
enum { VXC_MAX_SCANS = 32 }; /* in a stack */
enum { VXC_MAX_DEVICES = 32, VXC_MAX_PARTS = 1000000, VXC_PATH_SIZE = 4096 };

#define VXC_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define VXC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VXC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define VXC_CLAMP(x, low, high) VXC_MIN(VXC_MAX(x, low), high)
#define VXC_DIVIDE_UP(a, b) (((a) + (b)-1) / (b))
#define VXC_ROUND_UP(a, b) (VXC_DIVIDE_UP(a, b) * (b))

#define VXC_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

#define VXC_PI 3.14159265358979323846
#define VXC_DEGREE (VXC_PI / 180)

/* The indices first, ..., first + count - 1. */
typedef struct vxc_range {
    int first, count;
} vxc_range;

/* Slices that are made together: one run, or a run and, above it, its image in the source's plane.
 * An unused second run is {0, 0}. */
typedef struct vxc_slab {
    vxc_range runs[2];
} vxc_slab;

static inline int vxc_slab_slices(const vxc_slab *slab) {
    return slab->runs[0].count + slab->runs[1].count;
}

/* The slice of the whole volume that is this one of the slab. */
static inline int vxc_slab_slice(const vxc_slab *slab, int index) {
    const vxc_range *runs = slab->runs;
    return index + (index < runs[0].count ? runs[0].first : runs[1].first - runs[0].count);
}

/* FNV-1a, to notice a change. Start from 0. */
static inline uint64_t vxc_hash(uint64_t hash, const void *data, size_t bytes) {
    hash ^= 0xcbf29ce484222325U;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    return hash;
}
