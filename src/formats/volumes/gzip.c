/* Slices are deflated as they come, in pieces that end on a whole byte, and wait in a scratch file
 * beside the output. The finish copies the pieces out in order, which makes one stream (RFC 1951)
 * in one gzip member (RFC 1952); some viewers read no second member. */
#include "formats/volumes/gzip.h"

#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "formats/volumes/chunks.h"

enum { PIECE = VXC_CHUNK_BYTES, PIECE_ROOM = PIECE + PIECE / 64 /* more than deflating adds */ };

static uint64_t slice_pieces(const vxc_volume_file *self) {
    return VXC_DIVIDE_UP(self->slice_bytes, PIECE);
}

static size_t piece_bytes(const vxc_volume_file *self, uint64_t piece) {
    return VXC_MIN(self->slice_bytes - piece * PIECE, PIECE);
}

/* The scratch file starts with a place for each piece, whose note is its checksum. */
static uint64_t place_at(const vxc_volume_file *self, int slice, uint64_t piece) {
    return ((uint64_t)slice * slice_pieces(self) + piece) * sizeof(vxc_chunk_place);
}

/* Fills `to`, which has PIECE_ROOM, and all of `place` but its offset. */
static vxc_status deflate_piece(const vxc_volume_file *self, vxc_chunk_place *place, Bytef *to,
                                const void *from, size_t bytes, vxc_report *report) {
    int level = vxc_deflate_level(&self->header);
    z_stream stream = {
        .next_in = from, .avail_in = (uInt)bytes, .next_out = to, .avail_out = PIECE_ROOM};
    if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        return vxc_no_memory(report);
    bool done = deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out;
    *place = (vxc_chunk_place){.bytes = (uint32_t)stream.total_out,
                               .note = (uint32_t)crc32(0, from, (uInt)bytes)};
    deflateEnd(&stream);
    return done ? VXC_OK
                : vxc_fail(report, VXC_ERROR_OUTPUT, "zlib cannot compress %s", self->file.path);
}

vxc_status vxc_gzip_write(const vxc_volume_file *self, int slice, const void *voxels,
                          vxc_report *report) {
    const vxc_temporary *scratch = &self->companion;
    Bytef *room = malloc(PIECE_ROOM);
    vxc_status status = room ? VXC_OK : vxc_no_memory(report);
    for (uint64_t piece = 0; status == VXC_OK && piece < slice_pieces(self); piece++) {
        vxc_chunk_place place;
        status = deflate_piece(self, &place, room, (const char *)voxels + piece * PIECE,
                               piece_bytes(self, piece), report);
        if (status == VXC_OK)
            status = vxc_chunk_append(scratch, &place, room, report);
        if (status == VXC_OK)
            status = vxc_write_at(scratch->descriptor, &place, sizeof place,
                                  place_at(self, slice, piece), scratch->path, report);
    }
    free(room);
    return status;
}

typedef struct {
    const vxc_temporary *file;
    uint64_t written, plain; /* bytes so far: in the file, and before compression */
    uLong checksum;
} gzip_stream;

static vxc_status add_bytes(gzip_stream *out, const void *data, size_t bytes, vxc_report *report) {
    out->written += bytes;
    VXC_TRY(vxc_require_allowance(out->file->path, out->written, report));
    return vxc_write_at(out->file->descriptor, data, bytes, out->written - bytes, out->file->path,
                        report);
}

static vxc_status add_piece(gzip_stream *out, const Bytef *data, vxc_chunk_place place,
                            size_t plain, vxc_report *report) {
    out->plain += plain;
    out->checksum = crc32_combine(out->checksum, place.note, (z_off_t)plain);
    return add_bytes(out, data, place.bytes, report);
}

static vxc_status copy_out(vxc_volume_file *self, Bytef *room, vxc_report *report) {
    static const Bytef start[] = {0x1F, 0x8B, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xFF}; /* no date */
    const vxc_run *const *run = self->state;
    gzip_stream out = {.file = &self->file};
    vxc_chunk_place place;
    VXC_TRY(add_bytes(&out, start, sizeof start, report));
    for (size_t done = 0; done < self->head.bytes; done += PIECE) {
        size_t bytes = VXC_MIN(self->head.bytes - done, PIECE);
        VXC_TRY(deflate_piece(self, &place, room, self->head.data + done, bytes, report));
        VXC_TRY(add_piece(&out, room, place, bytes, report));
    }
    for (int slice = 0; slice < self->header.size[2]; slice++) {
        for (uint64_t piece = 0; piece < slice_pieces(self); piece++) {
            VXC_TRY(vxc_partial_read(&self->companion, &place, sizeof place,
                                     place_at(self, slice, piece), report));
            if (!place.bytes || place.bytes > PIECE_ROOM)
                return vxc_refuse_cut_off(self->companion.hidden, report);
            VXC_TRY(vxc_partial_read(&self->companion, room, place.bytes, place.offset, report));
            VXC_TRY(add_piece(&out, room, place, piece_bytes(self, piece), report));
        }
        VXC_TRY(vxc_tick(*run, "gzip", slice + 1, self->header.size[2], report));
    }
    Bytef end[10] = {3, 0}; /* an empty last block, the checksum, and the length modulo 2^32 */
    vxc_put_little_endian(end + 2, out.checksum, 4);
    vxc_put_little_endian(end + 6, out.plain, 4);
    VXC_TRY(add_bytes(&out, end, sizeof end, report));
    return vxc_written(vxc_os_resize(self->file.descriptor, out.written), self->file.path, report);
}

vxc_status vxc_gzip_finish(vxc_volume_file *self, vxc_report *report) {
    Bytef *room = malloc(PIECE_ROOM);
    vxc_status status = room ? copy_out(self, room, report) : vxc_no_memory(report);
    free(room);
    return status;
}

/* New pieces would take the place of those that were cut off. */
static vxc_status check_scratch(const vxc_volume_file *self, vxc_report *report) {
    uint64_t table = place_at(self, self->header.size[2], 0), end = table;
    vxc_chunk_place place;
    for (uint64_t at = 0; at < table; at += sizeof place) {
        VXC_TRY(vxc_partial_read(&self->companion, &place, sizeof place, at, report));
        end = VXC_MAX(end, place.offset + place.bytes);
    }
    return vxc_partial_require(&self->companion, end, report);
}

vxc_status vxc_gzip_create(vxc_volume_file *self, const vxc_output *output, vxc_report *report) {
    const vxc_run **run = self->state = malloc(sizeof(const vxc_run *));
    if (!run)
        return vxc_no_memory(report);
    *run = output->run;
    VXC_TRY(vxc_create_packed(self, output, report));
    char path[VXC_PATH_SIZE];
    vxc_output scratch = *output;
    scratch.partial = output->partial ? vxc_companion_path(path, output->partial) : NULL;
    VXC_TRY(vxc_temporary_file(&self->companion, &scratch, place_at(self, self->header.size[2], 0),
                               report));
    self->companion.is_scratch = true;
    return output->state == VXC_OUTPUT_BEGUN ? check_scratch(self, report) : VXC_OK;
}
