#include "io/pixels.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void vxc_swap_bytes(void *data, size_t element_bytes, size_t count) {
    if (element_bytes == 2)
        for (uint16_t *at = data, *end = at + count; at < end; at++)
            *at = __builtin_bswap16(*at);
    else if (element_bytes == 4)
        for (uint32_t *at = data, *end = at + count; at < end; at++)
            *at = __builtin_bswap32(*at);
    else if (element_bytes == 8)
        for (uint64_t *at = data, *end = at + count; at < end; at++)
            *at = __builtin_bswap64(*at);
}

vxc_status vxc_read_plain_rows(const vxc_source *source, const char *path, uint64_t offset,
                               bool swapped, vxc_range rows, void *pixels, vxc_report *report) {
    size_t size = vxc_type_size(source->stored), count = (size_t)rows.count * source->columns;
    offset += (uint64_t)rows.first * source->columns * size;
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    bool converted = source->stored != vxc_pixel_type(source->stored);
    void *stored = converted ? malloc(count * size) : pixels;
    vxc_status status =
        stored ? vxc_file_read(&file, stored, count * size, offset, report) : vxc_no_memory(report);
    if (status == VXC_OK && swapped)
        vxc_swap_bytes(stored, size, count);
    if (status == VXC_OK && converted)
        vxc_copy_pixels(pixels, stored, source->stored, 1, (int64_t)count);
    if (converted)
        free(stored);
    close(file.descriptor);
    return status;
}

bool vxc_is_grey(const void *data, size_t element_bytes, int samples, size_t count) {
    const unsigned char *pixel = data;
    unsigned difference = 0;
    for (size_t i = 0; samples >= 3 && i < count; i++, pixel += (size_t)samples * element_bytes)
        for (size_t byte = 0; byte < 2 * element_bytes; byte++)
            difference |= pixel[byte] ^ pixel[byte + element_bytes];
    return !difference;
}

vxc_status vxc_refuse_colour(const char *path, vxc_report *report) {
    return vxc_refuse(report, "%s is a colour image; save it as grey values", path);
}

vxc_status vxc_require_room(const vxc_file *file, double bytes, double expansion,
                            vxc_report *report) {
    if (bytes <= expansion * (double)file->bytes)
        return VXC_OK;
    return vxc_refuse(report,
                      "%s is cut off or damaged: it has %s, which cannot hold the %s of pixels "
                      "that its header promises; copy it again",
                      file->path, VXC_BYTES(file->bytes), VXC_BYTES(bytes));
}
