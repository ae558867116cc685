/* A gzip stream can be read only from its start. So it is unpacked once, into a scratch file. Its
 * checksum comes last, so no voxel is given until all have been unpacked. */
#include "formats/volumes/gunzip.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "os/thread.h"

enum { PIECE = 1 << 18, GZIP_WRAPPER = 16 };

typedef struct {
    z_stream stream;
    vxc_mutex lock;
    uint64_t taken, end; /* places in the packed file */
    uint64_t kept;       /* bytes in the scratch file */
    bool checked;        /* the last step ended a member, whose checksum was right */
    int scratch;
    char folder[VXC_PATH_SIZE];
    Bytef packed[PIECE], plain[PIECE];
} unpacker;

static vxc_status no_scratch(const vxc_image_file *image, vxc_report *report) {
    const unpacker *self = image->state;
    return vxc_fail(report, VXC_ERROR_OUTPUT,
                    "cannot unpack %s into %s: %s; name another folder as `scratch`", image->path,
                    self->folder, strerror(errno ? errno : EIO));
}

static vxc_status unpack_piece(const vxc_image_file *image, vxc_report *report) {
    unpacker *self = image->state;
    z_stream *stream = &self->stream;
    if (!stream->avail_in) {
        uInt bytes = (uInt)VXC_MIN(self->end - self->taken, PIECE);
        VXC_TRY(vxc_read_at(image->path, self->packed, bytes, self->taken, report));
        self->taken += bytes;
        stream->next_in = self->packed;
        stream->avail_in = bytes;
    }
    int result = inflate(stream, Z_NO_FLUSH);
    self->checked = result == Z_STREAM_END;
    if (self->checked) /* another member may follow */
        result = inflateReset(stream);
    if (result == Z_OK)
        return VXC_OK;
    stream->avail_out = PIECE;
    return result == Z_MEM_ERROR
               ? vxc_no_memory(report)
               : vxc_refuse(report, "%s is cut off, damaged or not gzipped (%s); copy it again",
                            image->path, stream->msg ? stream->msg : "it ends too soon");
}

/* What cannot be written stays in `plain`, for the next try. */
static vxc_status unpack_to(const vxc_image_file *image, uint64_t end, bool checking,
                            vxc_report *report) {
    unpacker *self = image->state;
    z_stream *stream = &self->stream;
    while (self->kept < end || (checking && !self->checked)) {
        if (stream->avail_out == PIECE) {
            stream->next_out = self->plain;
            VXC_TRY(unpack_piece(image, report));
        }
        size_t bytes = PIECE - stream->avail_out;
        VXC_TRY(vxc_require_allowance("a scratch file", self->kept + bytes, report));
        if (!vxc_os_write(self->scratch, self->plain, bytes, self->kept))
            return no_scratch(image, report);
        self->kept += bytes;
        stream->avail_out = PIECE;
    }
    return VXC_OK;
}

static vxc_status fetch(const vxc_image_file *image, void *data, size_t bytes, uint64_t offset,
                        vxc_report *report) {
    unpacker *self = image->state;
    uint64_t voxels =
        image->source.views * vxc_image_bytes(&image->source); /* 0 while a header is read */
    vxc_lock(&self->lock);
    vxc_status status =
        unpack_to(image, voxels ? image->offset + voxels : offset + bytes, voxels, report);
    vxc_unlock(&self->lock);
    VXC_TRY(status);
    return vxc_os_read(self->scratch, data, bytes, offset) ? VXC_OK : no_scratch(image, report);
}

vxc_status vxc_gunzip_open(vxc_image_file *image, uint64_t start, vxc_report *report) {
    unpacker *self = image->state = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    vxc_mutex_init(&self->lock);
    self->taken = start;
    self->end = VXC_MAX(vxc_os_stat(image->path).bytes, start);
    self->stream.avail_out = PIECE;
    vxc_format(self->folder, sizeof self->folder, "%s",
               image->room.scratch ? image->room.scratch : vxc_os_scratch_folder());
    self->scratch = vxc_os_open_scratch(self->folder, 1);
    if (self->scratch < 0)
        return no_scratch(image, report);
    image->fetch = fetch;
    return inflateInit2(&self->stream, MAX_WBITS + GZIP_WRAPPER) == Z_OK ? VXC_OK
                                                                         : vxc_no_memory(report);
}

void vxc_gunzip_close(vxc_image_file *image) {
    unpacker *self = image->state;
    inflateEnd(&self->stream);
    vxc_mutex_destroy(&self->lock);
    if (self->scratch >= 0)
        vxc_os_close(self->scratch);
}
