#include "formats/images/tiff_page.h"

#include <string.h>

static int on_error(TIFF *tiff, void *user, const char *module, const char *format,
                    va_list arguments) {
    vxc_tiff *handle = user; /* NULL for a warning */
    if (handle && !handle->error[0])
        vxc_vformat(handle->error, sizeof handle->error, format, arguments);
    return 1; /* keeps the message from the global handler, which prints */
}

static tmsize_t on_read(thandle_t user, void *data, tmsize_t wanted) {
    vxc_tiff *handle = user;
    uint64_t at = VXC_MIN(handle->position, handle->file->bytes);
    size_t bytes = VXC_MIN((uint64_t)wanted, handle->file->bytes - at);
    if (vxc_file_read(handle->file, data, bytes, at, NULL) != VXC_OK)
        return 0;
    if (at < handle->header_bytes)
        memcpy(data, handle->header + at, VXC_MIN(bytes, handle->header_bytes - at));
    handle->position += bytes;
    return (tmsize_t)bytes;
}

static tmsize_t on_write(thandle_t user, void *data, tmsize_t bytes) {
    return 0;
}

static toff_t on_size(thandle_t user) {
    return ((const vxc_tiff *)user)->file->bytes;
}

static toff_t on_seek(thandle_t user, toff_t offset, int whence) {
    vxc_tiff *handle = user;
    if (whence != SEEK_SET)
        offset += whence == SEEK_CUR ? handle->position : on_size(user);
    handle->position = offset;
    return offset;
}

static int on_close(thandle_t user) {
    return 0;
}

vxc_status vxc_tiff_begin(vxc_tiff *handle, const vxc_file *file, uint64_t directory,
                          vxc_report *report) {
    *handle = (vxc_tiff){.file = file};
    if (directory) {
        /* Makes the header name this directory as the first. TIFFSetSubDirectory would walk all the
         * others on each call, so that the time to read a stack would grow with the square of its
         * length. */
        unsigned char *header = handle->header;
        VXC_TRY(vxc_file_read(file, header, sizeof handle->header, 0, report));
        bool big_endian = header[0] == 'M';
        size_t word = header[big_endian ? 3 : 2] == TIFF_VERSION_BIG ? 8 : 4;
        for (size_t i = 0; i < word; i++)
            header[word + i] = (unsigned char)(directory >> 8 * (big_endian ? word - 1 - i : i));
        handle->header_bytes = 2 * word;
    }
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return vxc_no_memory(report);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_error, NULL);
    /* The mode is: read, do not map the file, and leave strips as they are stored. */
    handle->tiff = TIFFClientOpenExt(file->path, "rmc", handle, on_read, on_write, on_seek,
                                     on_close, on_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return handle->tiff ? VXC_OK : vxc_tiff_damaged(handle, report);
}

vxc_status vxc_tiff_damaged(const vxc_tiff *handle, vxc_report *report) {
    return vxc_refuse(report, "%s is cut off, damaged or not a TIFF file (%s); copy it again",
                      handle->file->path, handle->error[0] ? handle->error : "its tags disagree");
}
