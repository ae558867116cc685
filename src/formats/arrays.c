/* Whole arrays, to and from files of any known format. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formats/images.h"
#include "formats/images/pixels.h"

static vxc_status find_format(const vxc_file_format **format, const char *path,
                              vxc_report *report) {
    *format = vxc_format_of(path, VXC_USE_ARRAY);
    return *format ? VXC_OK
                   : vxc_refuse(report, "%s names no format for an array; the endings are %s", path,
                                vxc_format_endings((char[256]){0}, VXC_USE_ARRAY, " and "));
}

/* Returns where the copy ends. */
static char *gather(char *to, const char *from, const vxc_array *array, int axis, int64_t size) {
    for (int64_t i = 0; i < array->shape[axis]; i++) {
        const char *part = from + i * array->strides[axis] * size;
        to = axis + 1 < array->rank ? gather(to, part, array, axis + 1, size)
                                    : mempcpy(to, part, (size_t)size);
    }
    return to;
}

/* `packed` shares the array's data if those are contiguous, and else has a copy, to be freed. */
static vxc_status pack(vxc_array *packed, const vxc_array *array, vxc_report *report) {
    *packed = *array;
    memset(packed->strides, 0, sizeof packed->strides);
    if (!array->data || vxc_is_contiguous(array))
        return VXC_OK;
    VXC_TRY(vxc_stored_allocate(packed, report));
    gather(packed->data, array->data, array, 0, (int64_t)vxc_type_size(array->type));
    return VXC_OK;
}

vxc_status vxc_whole_read(vxc_array *array, vxc_colour *colour, const char *path,
                          vxc_report *report) {
    const vxc_file_format *format;
    vxc_file file;
    vxc_stored_array stored = {0};
    *array = stored.array;
    VXC_TRY(find_format(&format, path, report));
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = file.bytes ? format->load(&stored, &file, report)
                                   : vxc_refuse(report, "%s is empty; copy it again", path);
    vxc_file_close(&file);
    if (status == VXC_OK)
        status = pack(array, &stored.array, report);
    if (stored.array.data != array->data)
        free(stored.array.data);
    *colour = stored.colour;
    return status;
}

/* Suggests the formats that would hold the elements as they are. */
static vxc_status refuse_array(const char *path, const char *holds, vxc_stored_array stored,
                               vxc_report *report) {
    char shape[24 * VXC_MAX_RANK] = "", endings[256] = "", ending[32];
    for (int axis = 0; axis < stored.array.rank; axis++)
        vxc_append(shape, sizeof shape, "", "[%" PRId64 "]", stored.array.shape[axis]);
    const vxc_file_format *format;
    for (int cursor = 0; (format = vxc_next_format(&cursor, VXC_USE_ARRAY));)
        if (format->packed && format->encode(&(vxc_buffer){.failed = true}, &stored))
            vxc_append(endings, sizeof endings, " or ", "%s",
                       vxc_list_item(ending, sizeof ending, format->endings, 0));
    return vxc_refuse(report, "%s cannot hold an array of %s %s, only %s; end it with %s", path,
                      vxc_type_name(stored.array.type), shape, holds, endings);
}

vxc_status vxc_whole_write(const vxc_output *output, const vxc_array *array, vxc_colour colour,
                           const double voxel[3], vxc_report *report) {
    const vxc_file_format *format;
    vxc_stored_array stored = {.colour = colour, .voxel = {voxel[0], voxel[1], voxel[2]}};
    VXC_TRY(find_format(&format, output->path, report));
    VXC_TRY(vxc_stored_check(array, output->path, report));
    VXC_TRY(pack(&stored.array, array, report));

    vxc_buffer head = {0};
    size_t body = format->packed ? vxc_stored_bytes(array) : 0;
    vxc_status status =
        format->encode(&head, &stored)
            ? vxc_file_write(output, &head, stored.array.data, body, !array->data, report)
            : refuse_array(output->path, format->holds, stored, report);
    if (stored.array.data != array->data)
        free(stored.array.data);
    return status;
}
