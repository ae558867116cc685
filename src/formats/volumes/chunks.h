/* What the compressed formats share. Slices come in any order and from several processes, so a
 * chunk lies within one slice, and is compressed by the thread that writes that slice. */
#pragma once

#include "formats/format.h"

enum {
    VXC_CHUNK_SIDE = 512,
    VXC_CHUNK_BYTES = VXC_CHUNK_SIDE * VXC_CHUNK_SIDE * 4, /* the most, before compression */
    VXC_COMPRESSOR_BYTES = 6 * VXC_CHUNK_BYTES /* for a thread: three chunks, and a codec's state */
};

/* The side of the chunks that cover a length with the least padding, if none is over `most`. */
static inline int vxc_chunk_side(int length, int most) {
    int pieces = VXC_DIVIDE_UP(length, most);
    return VXC_DIVIDE_UP(length, pieces);
}

static inline int vxc_deflate_level(const vxc_volume_header *header) {
    return header->compression == VXC_COMPRESS_SMALL ? 6 : 1;
}

/* A file whose chunks are appended as they come, after a table that has an entry for each. */
typedef struct vxc_chunk_place {
    uint64_t offset;
    uint32_t bytes;
    uint32_t note; /* the format's own */
} vxc_chunk_place;

/* Appends a chunk of place->bytes, and sets place->offset. Threads and processes may do so at once.
 * A chunk that is written again, as after a kill, leaves its old bytes unused. */
vxc_status vxc_chunk_append(const vxc_temporary *file, vxc_chunk_place *place, const void *data,
                            vxc_report *report);

/* Reads from a file that is being written. */
vxc_status vxc_partial_read(const vxc_temporary *file, void *data, size_t bytes, uint64_t offset,
                            vxc_report *report);

/* Refuses a file that ends before that byte. */
vxc_status vxc_partial_require(const vxc_temporary *file, uint64_t end, vxc_report *report);
