#include "formats/images/pixels.h"

#include <stdlib.h>

vxc_stored_array vxc_picture_array(vxc_picture *picture, bool from_palette) {
    uint8_t *pixels = picture->data;
    size_t count = (size_t)picture->pages * picture->rows * picture->columns;
    if (from_palette && picture->samples == 3 && vxc_is_grey(pixels, 1, 3, count)) {
        for (size_t i = 0; i < count; i++)
            pixels[i] = pixels[3 * i];
        picture->samples = 1;
    }
    vxc_array array = {.data = picture->data, .type = picture->type};
    if (picture->pages > 1)
        array.shape[array.rank++] = picture->pages;
    array.shape[array.rank++] = picture->rows;
    array.shape[array.rank++] = picture->columns;
    if (picture->samples > 1)
        array.shape[array.rank++] = picture->samples;
    return (vxc_stored_array){.array = array,
                              .colour = picture->samples > 1 ? VXC_COLOUR_YES : VXC_COLOUR_NO};
}

bool vxc_array_picture(vxc_picture *picture, const vxc_stored_array *stored, vxc_type last_type,
                       bool stack) {
    const vxc_array *array = &stored->array;
    int rank = array->rank;
    int64_t last = array->shape[rank - 1], samples = 1;
    bool likely = (last == 3 || last == 4) && (array->type == VXC_UINT8 || !stack);
    if (rank > 2 &&
        (stored->colour == VXC_COLOUR_UNSTATED ? likely : stored->colour == VXC_COLOUR_YES))
        samples = array->shape[--rank];
    if (rank < 2 || rank > 3 || samples > 4 || array->type > last_type)
        return false;
    int64_t pages = rank == 3 ? array->shape[0] : 1;
    int64_t rows = array->shape[rank - 2], columns = array->shape[rank - 1];
    *picture = (vxc_picture){.data = array->data,
                             .type = array->type,
                             .pages = (int)pages,
                             .rows = (int)rows,
                             .columns = (int)columns,
                             .samples = (int)samples};
    return pages <= (stack ? VXC_MAX_VIEWS : 1) && VXC_MAX(rows, columns) <= VXC_MAX_SIDE;
}

vxc_status vxc_stored_check(const vxc_array *array, const char *path, vxc_report *report) {
    for (int axis = 0; axis < VXC_MIN(array->rank, VXC_MAX_RANK); axis++)
        if (array->shape[axis] == 0)
            return vxc_refuse(report, "%s: the array is empty, for its axis %d has length 0", path,
                              axis);
    return vxc_array_check_shape(array, path, report);
}

size_t vxc_stored_bytes(const vxc_array *array) {
    size_t bytes = vxc_type_size(array->type);
    for (int axis = 0; axis < array->rank; axis++)
        bytes *= (size_t)array->shape[axis];
    return bytes;
}

vxc_status vxc_stored_allocate(vxc_array *array, vxc_report *report) {
    array->data = malloc(vxc_stored_bytes(array));
    return array->data ? VXC_OK
                       : vxc_fail(report, VXC_ERROR_MEMORY, "out of memory: an array needs %s",
                                  VXC_BYTES(vxc_stored_bytes(array)));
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
