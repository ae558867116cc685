#include "io/arrays.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/array_formats.h"
#include "io/draft.h"

typedef struct {
    const char *ending;
    vxc_status (*load)(vxc_array *array, bool *colour, const vxc_file *file, vxc_report *report);
    bool (*encode)(FILE *stream,
                   const vxc_picture *picture); /* NULL: the elements go in as they are */
    vxc_type last_type;                         /* it holds the types up to this one */
    const char *holds;
} array_format;

#define TIFF_HOLDS "a real image or a stack of them"

enum { NPY, TIF, TIFF, PNG, BMP };
static const array_format formats[] = {
    [NPY] = {".npy", vxc_npy_load, NULL, VXC_COMPLEX128},
    [TIF] = {".tif", vxc_tiff_load, NULL, VXC_FLOAT64, TIFF_HOLDS},
    [TIFF] = {".tiff", vxc_tiff_load, NULL, VXC_FLOAT64, TIFF_HOLDS},
    [PNG] = {".png", vxc_png_load, vxc_png_encode, VXC_UINT16, "one image of uint8 or uint16"},
    [BMP] = {".bmp", vxc_bmp_load, vxc_bmp_encode, VXC_UINT8,
             "one grey, RGB or RGBA image of uint8, under 2 GiB"},
};

static vxc_status find_format(int *format, const char *path, vxc_report *report) {
    for (*format = 0; *format < VXC_COUNT(formats); ++*format)
        if (vxc_ends_with(path, formats[*format].ending))
            return VXC_OK;
    return vxc_refuse(
        report, "%s names no format for an array; the endings are .npy, .tif, .png and .bmp", path);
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
    int format;
    vxc_file file;
    vxc_array stored = {0};
    bool coloured = false;
    *array = stored;
    VXC_TRY(find_format(&format, path, report));
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = file.bytes ? formats[format].load(&stored, &coloured, &file, report)
                                   : vxc_refuse(report, "%s is empty; copy it again", path);
    close(file.descriptor);
    if (status == VXC_OK)
        status = pack(array, &stored, report);
    if (stored.data != array->data)
        free(stored.data);
    *colour = format == NPY ? VXC_COLOUR_UNSTATED : coloured ? VXC_COLOUR_YES : VXC_COLOUR_NO;
    return status;
}

/* False if the image format cannot hold the array. */
static bool lay_out(vxc_picture *picture, const vxc_array *array, vxc_colour colour, int format) {
    int rank = array->rank;
    int64_t last = array->shape[rank - 1], samples = 1;
    bool one_page = formats[format].encode;
    bool likely = (last == 3 || last == 4) && (array->type == VXC_UINT8 || one_page);
    if (rank > 2 && (colour == VXC_COLOUR_YES || (colour == VXC_COLOUR_UNSTATED && likely)))
        samples = array->shape[--rank];
    if (rank < 2 || rank > 3 || samples > 4 || array->type > formats[format].last_type)
        return false;
    int64_t pages = rank == 3 ? array->shape[0] : 1;
    int64_t rows = array->shape[rank - 2], columns = array->shape[rank - 1];
    if (pages > (one_page ? 1 : VXC_MAX_VIEWS) || VXC_MAX(rows, columns) > VXC_MAX_SIDE)
        return false;
    *picture =
        (vxc_picture){array->data, array->type, (int)pages, (int)rows, (int)columns, (int)samples};
    return format != BMP || (samples != 2 && 4 * rows * (columns + 1) < INT32_MAX);
}

static vxc_status refuse_array(const char *path, const vxc_array *array, vxc_colour colour,
                               int format, vxc_report *report) {
    char shape[24 * VXC_MAX_RANK] = "";
    for (int axis = 0; axis < array->rank; axis++)
        vxc_format(shape + strlen(shape), sizeof shape - strlen(shape), "[%" PRId64 "]",
                   array->shape[axis]);
    bool tiff = lay_out(&(vxc_picture){0}, array, colour, TIF);
    return vxc_refuse(report, "%s cannot hold an array of %s %s, only %s; end it with %s", path,
                      vxc_type_name(array->type), shape, formats[format].holds,
                      tiff ? ".tif or .npy" : ".npy");
}

static vxc_status encode(vxc_preamble *whole, const vxc_picture *picture, int format,
                         vxc_report *report) {
    char *data = NULL;
    FILE *stream = open_memstream(&data, &whole->bytes);
    if (!stream)
        return vxc_no_memory(report);
    bool done = formats[format].encode(stream, picture);
    done &= fclose(stream) == 0;
    whole->data = (unsigned char *)data;
    return done ? VXC_OK : vxc_no_memory(report);
}

/* Makes all of the file that comes before the elements, if the format takes those as they are. */
static vxc_status describe(vxc_preamble *head, const char *path, const vxc_array *array,
                           vxc_colour colour, const double voxel[3], int format,
                           vxc_report *report) {
    vxc_picture picture;
    if (format == NPY)
        return vxc_npy_describe_array(head, array, report);
    if (!lay_out(&picture, array, colour, format))
        return refuse_array(path, array, colour, format, report);
    if (formats[format].encode)
        return array->data ? encode(head, &picture, format, report) : VXC_OK;
    const vxc_volume_header header = {{picture.columns, picture.rows, picture.pages},
                                      {voxel[0], voxel[1], voxel[2]}};
    return vxc_tiff_describe_samples(head, &header, array->type, picture.samples, report);
}

/* The head comes last, so that what a killed process leaves behind opens in no viewer. */
static vxc_status fill(vxc_draft *draft, const vxc_preamble *head, const void *body, size_t bytes,
                       vxc_report *report) {
    VXC_TRY(vxc_write_at(draft->descriptor, body, bytes, head->bytes, draft->path, report));
    VXC_TRY(vxc_write_at(draft->descriptor, head->data, head->bytes, 0, draft->path, report));
    return vxc_draft_commit(draft, report);
}

vxc_status vxc_whole_write(const vxc_output *output, const vxc_array *array, vxc_colour colour,
                           const double voxel[3], vxc_report *report) {
    int format;
    vxc_array packed;
    VXC_TRY(find_format(&format, output->path, report));
    VXC_TRY(vxc_stored_check(array, output->path, report));
    VXC_TRY(pack(&packed, array, report));

    vxc_preamble head = {0};
    vxc_draft draft = {0};
    size_t body = formats[format].encode ? 0 : vxc_stored_bytes(array);
    vxc_status status = describe(&head, output->path, &packed, colour, voxel, format, report);
    if (status == VXC_OK)
        status = vxc_draft_file(&draft, output, head.bytes + body, report);
    if (status == VXC_OK && packed.data)
        status = fill(&draft, &head, packed.data, body, report);
    vxc_draft_discard(&draft);
    free(head.data);
    if (packed.data != array->data)
        free(packed.data);
    return status;
}
