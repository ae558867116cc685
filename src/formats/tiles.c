#include "formats/tiles.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "formats/temporary.h"
#include "os/thread.h"

/* Small tiles in memory let threads share the decoding, and large ones in a file make for long
 * reads. A library keeps a record for each block of a read, so their number is bounded too. */
enum { TILE_IN_MEMORY = 1 << 20, TILE_IN_FILE = 32 << 20, MOST_BLOCKS = 256 };

typedef struct {
    bool filled;
    char *pixels; /* NULL if the tile is in the file */
} tile;

enum { LOCKS = 64 };

typedef struct {
    vxc_source source;
    vxc_source *inner;
    vxc_blocks blocks;
    int shape[3], size[3], counts[3]; /* of all pixels; of a whole tile; of tiles */
    size_t pixel_bytes, tile_bytes;
    bool in_file;
    int descriptor; /* -1 until the first tile is written */
    char folder[VXC_PATH_SIZE];
    vxc_mutex locks[LOCKS]; /* tiles for the file all take the first, so one is made at a time */
    tile tiles[];
} tiled_source;

static uint64_t file_bytes(const tiled_source *self) {
    return (uint64_t)self->tile_bytes * self->counts[0] * self->counts[1] * self->counts[2];
}

static vxc_status no_scratch(const tiled_source *self, vxc_report *report) {
    return vxc_fail(report, VXC_ERROR_OUTPUT,
                    "cannot keep up to %s of images in %s, to read them view by view: %s; name "
                    "another folder as `scratch`",
                    VXC_BYTES(file_bytes(self)), self->folder, strerror(errno ? errno : EIO));
}

static vxc_status write_tile(tiled_source *self, size_t index, const char *pixels, size_t bytes,
                             vxc_report *report) {
    if (self->descriptor < 0) {
        VXC_TRY(vxc_require_allowance("a scratch file", file_bytes(self), report));
        self->descriptor = vxc_os_open_scratch(self->folder, 1); /* a crop fills only part of it */
    }
    return self->descriptor >= 0 &&
                   vxc_os_write(self->descriptor, pixels, bytes, index * self->tile_bytes)
               ? VXC_OK
               : no_scratch(self, report);
}

static vxc_status fill(tiled_source *self, size_t index, const vxc_range box[3],
                       vxc_report *report) {
    size_t bytes = self->pixel_bytes * box[0].count * box[1].count * box[2].count;
    char *pixels = malloc(bytes);
    vxc_status status =
        pixels ? self->blocks.read(self->inner, box, pixels, report) : vxc_no_memory(report);
    if (status == VXC_OK && self->in_file)
        status = write_tile(self, index, pixels, bytes, report);
    self->tiles[index].filled = status == VXC_OK;
    if (status == VXC_OK && !self->in_file)
        self->tiles[index].pixels = pixels;
    else
        free(pixels);
    return status;
}

/* Copies what the tile at `place` holds of these rows of a view. */
static vxc_status read_tile(tiled_source *self, const int place[3], int view, vxc_range rows,
                            char *pixels, vxc_report *report) {
    vxc_range box[3];
    size_t index = 0;
    for (int axis = 0; axis < 3; axis++) {
        int first = place[axis] * self->size[axis];
        box[axis] = (vxc_range){first, VXC_MIN(self->size[axis], self->shape[axis] - first)};
        index = index * self->counts[axis] + place[axis];
    }
    vxc_mutex *lock = &self->locks[self->in_file ? 0 : index % LOCKS];
    vxc_lock(lock);
    vxc_status status = self->tiles[index].filled ? VXC_OK : fill(self, index, box, report);
    vxc_unlock(lock);
    VXC_TRY(status);

    int top = VXC_MAX(rows.first, box[1].first);
    size_t count = VXC_MIN(rows.first + rows.count, box[1].first + box[1].count) - top;
    size_t width = box[2].count * self->pixel_bytes, pitch = self->shape[2] * self->pixel_bytes;
    size_t start = ((size_t)(view - box[0].first) * box[1].count + top - box[1].first) * width;
    char *piece = self->in_file ? malloc(count * width) : self->tiles[index].pixels + start;
    if (!piece)
        return vxc_no_memory(report);
    if (self->in_file &&
        !vxc_os_read(self->descriptor, piece, count * width, index * self->tile_bytes + start))
        status = no_scratch(self, report);
    pixels += (top - rows.first) * pitch + box[2].first * self->pixel_bytes;
    for (size_t row = 0; status == VXC_OK && row < count; row++)
        memcpy(pixels + row * pitch, piece + row * width, width);
    if (self->in_file)
        free(piece);
    return status;
}

static vxc_status read_view(const vxc_source *source, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    tiled_source *self = (tiled_source *)source;
    int first = rows.first / self->size[1];
    int count = VXC_DIVIDE_UP(rows.first + rows.count, self->size[1]) - first;
    for (int i = 0; i < count; i++) {
        /* Each view starts at another tile, so that threads decode different ones. */
        int place[] = {view / self->size[0], first + (int)((i + 37 * (int64_t)view) % count), 0};
        for (; place[2] < self->counts[2]; place[2]++)
            VXC_TRY(read_tile(self, place, view, rows, pixels, report));
    }
    return VXC_OK;
}

static void destroy(vxc_source *source) {
    tiled_source *self = (tiled_source *)source;
    for (size_t i = 0; i < file_bytes(self) / self->tile_bytes; i++)
        free(self->tiles[i].pixels);
    for (int i = 0; i < LOCKS; i++)
        vxc_mutex_destroy(&self->locks[i]);
    if (self->descriptor >= 0)
        vxc_os_close(self->descriptor);
    vxc_source_destroy(self->inner);
    free(self);
}

/* A tile grows from one block, along the columns first and the views last, up to `most` bytes. */
static void choose_tiles(tiled_source *self, uint64_t most) {
    self->tile_bytes = self->pixel_bytes;
    for (int axis = 0; axis < 3; axis++) {
        self->size[axis] = VXC_CLAMP(self->blocks.size[axis], 1, self->shape[axis]);
        self->tile_bytes *= (size_t)self->size[axis];
    }
    int blocks = (int)VXC_CLAMP(most / self->tile_bytes, 1, MOST_BLOCKS);
    for (int axis = 2; axis >= 0; axis--) {
        int along = VXC_MIN(blocks, VXC_DIVIDE_UP(self->shape[axis], self->size[axis]));
        blocks /= along;
        self->tile_bytes /= (size_t)self->size[axis];
        self->size[axis] = VXC_MIN(self->size[axis] * along, self->shape[axis]);
        self->tile_bytes *= (size_t)self->size[axis];
        self->counts[axis] = VXC_DIVIDE_UP(self->shape[axis], self->size[axis]);
    }
}

vxc_status vxc_source_tile(vxc_source **source, vxc_blocks blocks, vxc_reader_room room,
                           vxc_report *report) {
    vxc_source *inner = *source;
    uint64_t bytes = (uint64_t)inner->views * inner->rows * vxc_source_row_bytes(inner);
    uint64_t memory = VXC_MAX(room.memory, TILE_IN_MEMORY);
    tiled_source made = {.source = *inner,
                         .inner = inner,
                         .blocks = blocks,
                         .shape = {inner->views, inner->rows, inner->columns},
                         .pixel_bytes = vxc_type_size(vxc_pixel_type(inner->stored)),
                         .in_file = bytes > memory,
                         .descriptor = -1};
    choose_tiles(&made, made.in_file ? VXC_MIN(memory / 2, TILE_IN_FILE) : TILE_IN_MEMORY);
    size_t table = file_bytes(&made) / made.tile_bytes * sizeof(tile);
    tiled_source *self = calloc(1, sizeof *self + table);
    if (!self)
        return vxc_no_memory(report);
    *self = made;
    vxc_format(self->folder, sizeof self->folder, "%s",
               room.scratch ? room.scratch : vxc_os_scratch_folder());
    for (int i = 0; i < LOCKS; i++)
        vxc_mutex_init(&self->locks[i]);
    self->source.read = read_view;
    self->source.destroy = destroy;
    self->source.held += table + made.tile_bytes + (made.in_file ? made.tile_bytes : bytes);
    *source = &self->source;
    return VXC_OK;
}
