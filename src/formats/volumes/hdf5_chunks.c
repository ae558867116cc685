/* The index is a version 1 B-tree (HDF5 File Format Specification 3.0, III.A.1). Its shape depends
 * only on the number of chunks, so each has a fixed entry, which its writer fills in. The leaves
 * come first, then each level above them, and the root last. */
#include "formats/volumes/hdf5_chunks.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum {
    FAN = 64,         /* children of a node, as superblock 0 implies */
    NODE_HEAD = 24,   /* signature, type, level, count of children, and two siblings */
    KEY_BYTES = 40,   /* a chunk's length, its skipped filters, and its first z, y, x and byte */
    ENTRY_BYTES = 48, /* a key, and the address of its child */
    NODE_BYTES = NODE_HEAD + FAN * ENTRY_BYTES + KEY_BYTES,
    END_OF_FILE_AT = 40, /* in the superblock */
    SKIP_DEFLATE = 2     /* the bit of the second filter */
};

#define NO_ADDRESS UINT64_MAX

static uint64_t chunks_along(const vxc_volume_header *header, int axis) {
    return (uint64_t)VXC_DIVIDE_UP(header->size[axis], vxc_hdf5_chunk_side(header, axis));
}

static uint64_t slice_chunks(const vxc_volume_header *header) {
    return chunks_along(header, 0) * chunks_along(header, 1);
}

static uint64_t chunk_count(const vxc_volume_header *header) {
    return slice_chunks(header) * (uint64_t)header->size[2];
}

/* The x, y and z of a chunk's first voxel. */
static void find_corner(uint64_t corner[3], const vxc_volume_header *header, uint64_t chunk) {
    uint64_t across = chunks_along(header, 0), tile = chunk % slice_chunks(header);
    corner[0] = tile % across * (uint64_t)vxc_hdf5_chunk_side(header, 0);
    corner[1] = tile / across * (uint64_t)vxc_hdf5_chunk_side(header, 1);
    corner[2] = chunk / slice_chunks(header);
}

uint64_t vxc_hdf5_index_bytes(const vxc_volume_header *header) {
    uint64_t nodes = 0, level = chunk_count(header);
    do {
        level = VXC_DIVIDE_UP(level, FAN);
        nodes += level;
    } while (level > 1);
    return nodes * NODE_BYTES;
}

static unsigned char *put_key(unsigned char *at, const vxc_volume_header *header, uint64_t chunk,
                              vxc_chunk_place place) {
    uint64_t corner[3];
    find_corner(corner, header, chunk);
    at = vxc_put_little_endian(at, place.bytes, 4);
    at = vxc_put_little_endian(at, place.note, 4);
    for (int axis = 2; axis >= 0; axis--)
        at = vxc_put_little_endian(at, corner[axis], 8);
    return vxc_put_little_endian(at, 0, 8);
}

/* The dataset's layout message (IV.A.2.i) has no index yet, and is found by what else it holds. */
vxc_status vxc_hdf5_chunks_begin(const vxc_volume_file *self, vxc_report *report) {
    const vxc_volume_header *header = &self->header;
    const vxc_temporary *file = &self->file;
    enum { ADDRESS_AT = 3 };
    unsigned char message[ADDRESS_AT + 8 + 4 * 4] = {3, 2, 4}; /* version, chunked, rank + 1 */
    unsigned char *at = vxc_put_little_endian(message + ADDRESS_AT, NO_ADDRESS, 8);
    at = vxc_put_little_endian(at, 1, 4);
    for (int axis = 1; axis >= 0; axis--)
        at = vxc_put_little_endian(at, (uint64_t)vxc_hdf5_chunk_side(header, axis), 4);
    vxc_put_little_endian(at, vxc_type_size(header->type), 4);

    const vxc_file made = {file->path, file->descriptor, vxc_os_stat_open(file->descriptor).bytes};
    char *head;
    vxc_status status = vxc_file_load(&head, &made, SIZE_MAX, report);
    const char *found = status == VXC_OK ? memmem(head, made.bytes, message, sizeof message) : NULL;
    bool usual = found && made.bytes <= self->offset && head[8] == 0; /* the superblock's version */
    uint64_t address_at = usual ? (uint64_t)(found - head) + ADDRESS_AT : 0;
    free(head);
    VXC_TRY(status);
    if (!usual)
        return vxc_fail(report, VXC_ERROR_OUTPUT,
                        "this HDF5 library lays %s out in an unknown way; say `compression none`",
                        file->path);
    uint64_t end = self->offset + vxc_hdf5_index_bytes(header);
    vxc_put_little_endian(message, end - NODE_BYTES, 8);
    return vxc_written(vxc_os_write(file->descriptor, message, 8, address_at) &&
                           vxc_os_resize(file->descriptor, end),
                       file->path, report);
}

/* New chunks would take the place of those that were cut off. */
vxc_status vxc_hdf5_chunks_check(const vxc_volume_file *self, vxc_report *report) {
    uint64_t end = self->offset + vxc_hdf5_index_bytes(&self->header);
    for (uint64_t leaf = 0; leaf * FAN < chunk_count(&self->header); leaf++) {
        unsigned char node[NODE_BYTES];
        VXC_TRY(vxc_partial_read(&self->file, node, sizeof node, self->offset + leaf * NODE_BYTES,
                                 report));
        for (size_t i = 0; i < FAN; i++) {
            const unsigned char *entry = node + NODE_HEAD + i * ENTRY_BYTES;
            end =
                VXC_MAX(end, vxc_little_endian(entry + KEY_BYTES, 8) + vxc_little_endian(entry, 4));
        }
    }
    return vxc_partial_require(&self->file, end, report);
}

/* The shuffle filter: all first bytes, then all second bytes, and so on. Inlined for each constant
 * `element`, it is vectorised. */
static inline void shuffle_row(unsigned char *restrict to, const unsigned char *restrict from,
                               size_t count, size_t plane, size_t element) {
    for (size_t byte = 0; byte < element; byte++)
        for (size_t x = 0; x < count; x++)
            to[byte * plane + x] = from[x * element + byte];
}

/* A chunk that reaches past the slice is padded with zeros. */
static void shuffle(unsigned char *to, const unsigned char *slice, const vxc_volume_header *header,
                    uint64_t chunk) {
    size_t element = vxc_type_size(header->type), width = (size_t)header->size[0];
    size_t columns = (size_t)vxc_hdf5_chunk_side(header, 0);
    size_t rows = (size_t)vxc_hdf5_chunk_side(header, 1), plane = rows * columns;
    uint64_t corner[3];
    find_corner(corner, header, chunk);
    size_t count = VXC_MIN(columns, width - corner[0]);
    memset(to, 0, plane * element);
    for (size_t row = 0; row < rows && corner[1] + row < (size_t)header->size[1]; row++) {
        const unsigned char *from = slice + ((corner[1] + row) * width + corner[0]) * element;
        if (element == 4)
            shuffle_row(to + row * columns, from, count, plane, 4);
        else if (element == 2)
            shuffle_row(to + row * columns, from, count, plane, 2);
        else
            memcpy(to + row * columns, from, count);
    }
}

static vxc_status put_entry(const vxc_volume_file *self, uint64_t chunk, vxc_chunk_place place,
                            vxc_report *report) {
    unsigned char entry[ENTRY_BYTES];
    vxc_put_little_endian(put_key(entry, &self->header, chunk, place), place.offset, 8);
    uint64_t at = self->offset + chunk / FAN * NODE_BYTES + NODE_HEAD + chunk % FAN * ENTRY_BYTES;
    return vxc_write_at(self->file.descriptor, entry, sizeof entry, at, self->file.path, report);
}

/* A chunk that would not shrink is only shuffled. */
vxc_status vxc_hdf5_chunks_write(const vxc_volume_file *self, int slice, const void *voxels,
                                 vxc_report *report) {
    const vxc_volume_header *header = &self->header;
    size_t bytes = vxc_type_size(header->type) * vxc_hdf5_chunk_side(header, 0) *
                   vxc_hdf5_chunk_side(header, 1);
    unsigned char *tile = malloc(2 * bytes);
    struct libdeflate_compressor *codec = libdeflate_alloc_compressor(vxc_deflate_level(header));
    vxc_status status = tile && codec ? VXC_OK : vxc_no_memory(report);
    for (uint64_t i = 0; status == VXC_OK && i < slice_chunks(header); i++) {
        uint64_t chunk = (uint64_t)slice * slice_chunks(header) + i;
        shuffle(tile, voxels, header, chunk);
        size_t length = libdeflate_zlib_compress(codec, tile, bytes, tile + bytes, bytes);
        vxc_chunk_place place = {.bytes = (uint32_t)(length ? length : bytes),
                                 .note = length ? 0 : SKIP_DEFLATE};
        status = vxc_chunk_append(&self->file, &place, length ? tile + bytes : tile, report);
        if (status == VXC_OK)
            status = put_entry(self, chunk, place, report);
    }
    libdeflate_free_compressor(codec);
    free(tile);
    return status;
}

typedef struct {
    int height;            /* 0 for the leaves */
    uint64_t start, below; /* the addresses of its first node, and of its first child */
    uint64_t children;     /* of all its nodes */
    uint64_t span;         /* the chunks under one child */
} tree_level;

/* A node has one key more than children, which names the first chunk after its own. */
static vxc_status write_node(const vxc_volume_file *self, const tree_level *level, uint64_t index,
                             vxc_report *report) {
    unsigned char node[NODE_BYTES] = {0};
    uint64_t address = level->start + index * NODE_BYTES, first = index * FAN;
    uint64_t count = VXC_MIN(level->children - first, FAN);
    if (!level->height)
        VXC_TRY(vxc_partial_read(&self->file, node, sizeof node, address, report));
    unsigned char *at =
        vxc_put_little_endian(mempcpy(node, "TREE\1", 5), (uint64_t)level->height, 1);
    at = vxc_put_little_endian(at, count, 2);
    at = vxc_put_little_endian(at, index ? address - NODE_BYTES : NO_ADDRESS, 8);
    at = vxc_put_little_endian(
        at, first + count < level->children ? address + NODE_BYTES : NO_ADDRESS, 8);
    for (uint64_t child = first; child < first + count; child++, at += ENTRY_BYTES)
        if (level->height)
            vxc_put_little_endian(
                put_key(at, &self->header, child * level->span, (vxc_chunk_place){0}),
                level->below + child * NODE_BYTES, 8);
        else if (!vxc_little_endian(at, 4))
            return vxc_refuse_cut_off(self->file.hidden, report);
    put_key(at, &self->header, VXC_MIN((first + count) * level->span, chunk_count(&self->header)),
            (vxc_chunk_place){0});
    return vxc_write_at(self->file.descriptor, node, sizeof node, address, self->file.path, report);
}

vxc_status vxc_hdf5_chunks_finish(const vxc_volume_file *self, vxc_report *report) {
    tree_level level = {.start = self->offset, .children = chunk_count(&self->header), .span = 1};
    do {
        uint64_t nodes = VXC_DIVIDE_UP(level.children, FAN);
        for (uint64_t index = 0; index < nodes; index++)
            VXC_TRY(write_node(self, &level, index, report));
        level = (tree_level){.height = level.height + 1,
                             .start = level.start + nodes * NODE_BYTES,
                             .below = level.start,
                             .children = nodes,
                             .span = level.span * FAN};
    } while (level.children > 1);
    unsigned char end[8];
    vxc_put_little_endian(end, vxc_os_stat_open(self->file.descriptor).bytes, 8);
    return vxc_write_at(self->file.descriptor, end, sizeof end, END_OF_FILE_AT, self->file.path,
                        report);
}
