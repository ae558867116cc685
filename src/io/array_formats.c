#include "io/array_formats.h"

#include <stdlib.h>

#include "io/pixels.h"

vxc_array vxc_picture_array(const vxc_picture *picture, bool *colour) {
    vxc_array array = {picture->data, picture->type};
    if (picture->pages > 1)
        array.shape[array.rank++] = picture->pages;
    array.shape[array.rank++] = picture->rows;
    array.shape[array.rank++] = picture->columns;
    *colour = picture->samples > 1;
    if (*colour)
        array.shape[array.rank++] = picture->samples;
    return array;
}

void vxc_picture_drop_grey(vxc_picture *picture) {
    uint8_t *pixels = picture->data;
    size_t count = (size_t)picture->pages * picture->rows * picture->columns;
    if (picture->samples != 3 || !vxc_is_grey(pixels, 1, 3, count))
        return;
    for (size_t i = 0; i < count; i++)
        pixels[i] = pixels[3 * i];
    picture->samples = 1;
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
