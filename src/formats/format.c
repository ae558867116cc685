#include "formats/format.h"

#include <stdlib.h>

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

double vxc_unit_length(const char *name) {
    static const struct {
        const char *names;
        double mm;
    } known[] = {
        {"m|meter|meters|metre|metres", 1e3},
        {"cm|centimeter", 10},
        {"mm|millimeter|millimeters|millimetre|millimetres", 1},
        {"um|\xC2\xB5m|\xCE\xBCm|\xB5m|micron|microns|micrometer|micrometers|micrometre|"
         "micrometres",
         1e-3},
        {"nm|nanometer", 1e-6},
    };
    for (int i = 0; i < VXC_COUNT(known); i++)
        if (vxc_list_index(known[i].names, name) >= 0)
            return known[i].mm;
    return 0;
}

void vxc_set_voxel(vxc_source *source, int axis, double length, const char *unit) {
    double mm = vxc_unit_length(unit);
    source->voxel[axis] = mm > 0 ? length * mm : length;
    source->unitless |= mm == 0;
}

vxc_status vxc_require_packed(const vxc_image_file *image, vxc_report *report) {
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, image->path, report));
    vxc_file_close(&file);
    const vxc_source *source = &image->source;
    return vxc_file_require(&file, image->offset, source->views * vxc_image_bytes(source), report);
}

vxc_status vxc_fetch(const vxc_image_file *image, void *data, size_t bytes, uint64_t offset,
                     vxc_report *report) {
    return image->fetch ? image->fetch(image, data, bytes, offset, report)
                        : vxc_read_at(image->path, data, bytes, offset, report);
}

vxc_status vxc_open_packed(vxc_image_file *image, const vxc_file *file, int64_t views, int64_t rows,
                           int64_t columns, vxc_report *report) {
    VXC_TRY(vxc_source_set_shape(&image->source, file->path, views, rows, columns, report));
    return vxc_file_require(file, image->offset, views * vxc_image_bytes(&image->source), report);
}

vxc_status vxc_read_packed(const vxc_image_file *image, uint64_t offset, vxc_range rows,
                           void *pixels, vxc_report *report) {
    const vxc_source *source = &image->source;
    size_t size = vxc_type_size(source->stored), count = (size_t)rows.count * source->columns;
    offset += (uint64_t)rows.first * source->columns * size;
    bool converted = source->stored != vxc_pixel_type(source->stored);
    void *stored = converted ? malloc(count * size) : pixels;
    if (!stored)
        return vxc_no_memory(report);
    vxc_status status = vxc_fetch(image, stored, count * size, offset, report);
    if (status == VXC_OK && image->swapped)
        vxc_swap_bytes(stored, size, count);
    if (status == VXC_OK && converted)
        vxc_copy_pixels(pixels, stored, source->stored, 1, (int64_t)count);
    if (converted)
        free(stored);
    return status;
}

vxc_status vxc_create_packed(vxc_volume_file *volume, const vxc_output *output,
                             vxc_report *report) {
    if (volume->head.failed)
        return vxc_no_memory(report);
    volume->offset = volume->head.bytes;
    return vxc_temporary_file(&volume->file, output, volume->offset + vxc_packed_bytes(volume),
                              report);
}

vxc_status vxc_write_packed(const vxc_volume_file *volume, int slice, const void *voxels,
                            vxc_report *report) {
    return vxc_write_at(volume->file.descriptor, voxels, volume->slice_bytes,
                        volume->offset + (uint64_t)slice * volume->slice_bytes, volume->file.path,
                        report);
}
