/* NumPy's NPY files. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/images.h"
#include "formats/images/pixels.h"

#define MAGIC "\x93NUMPY"

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 4096, ALIGNMENT = 64 };

/* In the order of vxc_type, from 1. */
static const char type_codes[] = "u1|u2|u4|i1|i2|i4|f4|f8|c8|c16";

typedef struct {
    char dtype[16]; /* such as "<u2" */
    vxc_type type;  /* 0 if it is none of ours */
    bool swapped, fortran;
    int rank;
    int64_t shape[VXC_MAX_RANK]; /* of the first axes */
    uint64_t start;              /* of the elements */
} npy_header;

/* The text after a key of the header's dictionary, or "". */
static const char *value_of(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

/* Letter case matters here: U4 is text. */
static int code_index(const char *codes, const char *dtype) {
    return dtype[1] == 'U' ? -1 : vxc_list_index(codes, dtype + 1);
}

static bool parse_dictionary(npy_header *header, const char *dictionary) {
    const char *dtype = value_of(dictionary, "descr"), *shape = value_of(dictionary, "shape");
    if (!*dtype || *shape++ != '(')
        return false;
    vxc_format(header->dtype, sizeof header->dtype, "%.*s", (int)strcspn(dtype, "'\""), dtype);
    header->type = (vxc_type)(code_index(type_codes, header->dtype) + 1);
    header->swapped = *dtype == (VXC_BIG_ENDIAN ? '<' : '>');
    header->fortran = *value_of(dictionary, "fortran_order") == 'T';
    for (double length; vxc_scan_number(&shape, &length); shape += strspn(shape, "L, ")) {
        if (length < 0 || length > 0x1p53)
            return false;
        if (header->rank < VXC_MAX_RANK)
            header->shape[header->rank] = (int64_t)length;
        header->rank++;
    }
    return *shape == ')';
}

static vxc_status read_header(npy_header *header, const vxc_file *file, vxc_report *report) {
    unsigned char bytes[LONGEST_HEADER + 1] = {0};
    *header = (npy_header){0};
    VXC_TRY(vxc_file_read(file, bytes, VXC_MIN(file->bytes, LONGEST_HEADER), 0, report));
    if (memcmp(bytes, MAGIC, MAGIC_BYTES) != 0)
        return vxc_refuse(report, "%s is not an NPY file; write it with numpy.save", file->path);
    int length_bytes = bytes[MAGIC_BYTES] == 1 ? 2 : 4, dictionary = MAGIC_BYTES + 2 + length_bytes;
    header->start =
        (uint64_t)dictionary + vxc_little_endian(bytes + MAGIC_BYTES + 2, (size_t)length_bytes);
    VXC_TRY(vxc_file_require(file, 0, header->start, report));
    bytes[VXC_MIN(header->start, LONGEST_HEADER)] = '\0';
    if (!parse_dictionary(header, (const char *)bytes + dictionary))
        return vxc_refuse(report, "%s has a damaged header; write it again with numpy.save",
                          file->path);
    return VXC_OK;
}

static vxc_status refuse_dtype(const npy_header *header, const char *path, vxc_report *report) {
    return vxc_refuse(report,
                      "%s has the dtype `%s`; save it as float32, float64, or integers of 8, 16 "
                      "or 32 bits",
                      path, header->dtype);
}

/* In Fortran order the file is [column][row][view]. A few columns are turned at a time, so that
 * the work stays in the cache. */
static vxc_status read_fortran(const vxc_source *source, const vxc_range box[3], void *pixels,
                               vxc_report *report) {
    enum { COLUMNS = 16, RUN_BYTES = 8 << 10 };
    const vxc_image_file *image = (const vxc_image_file *)source;
    size_t size = vxc_type_size(source->stored), views = (size_t)source->views;
    size_t pixel_bytes = vxc_type_size(vxc_pixel_type(source->stored));
    int most_rows = (int)VXC_CLAMP(RUN_BYTES / (views * size), 1, (size_t)box[1].count);
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, image->path, report));
    char *runs = malloc(VXC_MIN(COLUMNS, box[2].count) * size * views * most_rows);
    vxc_status status = runs ? VXC_OK : vxc_no_memory(report);
    for (int left = 0; left < box[2].count; left += COLUMNS)
        for (int top = 0; status == VXC_OK && top < box[1].count; top += most_rows) {
            int columns = VXC_MIN(COLUMNS, box[2].count - left);
            size_t run = VXC_MIN(most_rows, box[1].count - top) * views;
            for (int i = 0; status == VXC_OK && i < columns; i++) {
                uint64_t line =
                    (uint64_t)(box[2].first + left + i) * source->rows + box[1].first + top;
                status = vxc_file_read(&file, runs + i * run * size, run * size,
                                       image->offset + line * views * size, report);
            }
            if (status == VXC_OK && image->swapped)
                vxc_swap_bytes(runs, size, columns * run);
            for (size_t i = 0; status == VXC_OK && i < run; i++) {
                size_t line = i % views * box[1].count + top + i / views;
                vxc_copy_pixels((char *)pixels + (line * box[2].count + left) * pixel_bytes,
                                runs + i * size, source->stored, (int64_t)run, columns);
            }
        }
    free(runs);
    vxc_file_close(&file);
    return status;
}

static vxc_status open_npy(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    npy_header header;
    VXC_TRY(read_header(&header, file, report));
    if (!header.type || header.type > VXC_FLOAT64)
        return refuse_dtype(&header, file->path, report);
    if (header.rank != 2 && header.rank != 3)
        return vxc_refuse(report, "%s has %d %s; save it as [view][row][column]", file->path,
                          header.rank, header.rank == 1 ? "axis" : "axes");

    image->source.stored = header.type;
    image->offset = header.start;
    image->swapped = header.swapped;
    int64_t views = header.rank == 3 ? header.shape[0] : 1;
    const int64_t *sides = header.shape + header.rank - 2;
    bool transposed = header.fortran && views == 1;
    VXC_TRY(vxc_open_packed(image, file, views, sides[transposed], sides[!transposed], report));
    if (transposed)
        image->orientation = (vxc_orientation){.turns = 1, .flip = VXC_FLIP_COLUMNS};
    else if (header.fortran) /* all views of a pixel lie together */
        image->blocks = (vxc_blocks){.size = {(int)views, 1, (int)VXC_DIVIDE_UP(1 << 16, views)},
                                     .read = read_fortran};
    return VXC_OK;
}

static float from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

/* NumPy's types that are read as one of ours. */
enum { BOOL, HALF, INT64, UINT64 };
static const char other_codes[] = "b1|f2|i8|u8";
static const vxc_type other_types[] = {VXC_UINT8, VXC_FLOAT32, VXC_FLOAT64, VXC_FLOAT64};

static vxc_status load_npy(vxc_stored_array *stored, const vxc_file *file, vxc_report *report) {
    npy_header header;
    VXC_TRY(read_header(&header, file, report));
    int other = code_index(other_codes, header.dtype);
    if (!header.type && other < 0)
        return refuse_dtype(&header, file->path, report);
    if (header.rank < 1 || header.rank > VXC_MAX_RANK)
        return vxc_refuse(report, "%s has %d axes; save it with 1 to %d", file->path, header.rank,
                          VXC_MAX_RANK);
    vxc_array *array = &stored->array;
    stored->colour = VXC_COLOUR_UNSTATED;
    *array = (vxc_array){.type = other < 0 ? header.type : other_types[other], .rank = header.rank};
    memcpy(array->shape, header.shape, sizeof header.shape);
    VXC_TRY(vxc_stored_check(array, file->path, report));

    size_t size = other == HALF ? 2 : vxc_type_size(array->type);
    size_t count = vxc_stored_bytes(array) / vxc_type_size(array->type);
    VXC_TRY(vxc_file_require(file, header.start, count * size, report));
    VXC_TRY(vxc_stored_allocate(array, report));
    VXC_TRY(vxc_file_read(file, array->data, count * size, header.start, report));
    size_t parts = array->type > VXC_FLOAT64 ? 2 : 1;
    if (header.swapped)
        vxc_swap_bytes(array->data, size / parts, count * parts);
    char *data = array->data;
    /* Converts in place, from the end, since elements may grow. */
    for (size_t i = count; other == HALF && i-- > 0;) {
        float value = from_half((uint16_t)vxc_element(data, VXC_UINT16, (int64_t)i));
        memcpy(data + i * sizeof value, &value, sizeof value);
    }
    for (size_t i = 0; other >= INT64 && i < count; i++) {
        uint64_t bits;
        memcpy(&bits, data + i * sizeof bits, sizeof bits);
        double value = other == INT64 ? (double)(int64_t)bits : (double)bits;
        memcpy(data + i * sizeof value, &value, sizeof value);
    }
    for (int axis = 0; header.fortran && axis < array->rank; axis++)
        array->strides[axis] = axis ? array->strides[axis - 1] * array->shape[axis - 1] : 1;
    return VXC_OK;
}

vxc_status vxc_npy_read_table(double **numbers, size_t *rows, int columns, const vxc_file *file,
                              vxc_report *report) {
    npy_header header;
    VXC_TRY(read_header(&header, file, report));
    bool int64 = strcmp(header.dtype + 1, "i8") == 0; /* what numpy.arange gives */
    if ((!header.type && !int64) || header.type > VXC_FLOAT64)
        return refuse_dtype(&header, file->path, report);
    bool shaped = header.rank == 2 ? header.shape[1] == columns : header.rank == 1 && columns == 1;
    if (!shaped || header.shape[0] < 1 || header.shape[0] > VXC_MAX_VIEWS)
        return vxc_refuse(report, "%s must have the shape (N, %d), with N from 1 to %d", file->path,
                          columns, VXC_MAX_VIEWS);
    vxc_stored_array stored = {0};
    int64_t count = header.shape[0] * columns;
    *rows = (size_t)header.shape[0];
    *numbers = malloc((size_t)count * sizeof **numbers);
    vxc_status status = *numbers ? load_npy(&stored, file, report) : vxc_no_memory(report);
    for (int64_t i = 0; status == VXC_OK && i < count; i++)
        (*numbers)[i] =
            vxc_element(stored.array.data, stored.array.type,
                        header.fortran ? i % columns * header.shape[0] + i / columns : i);
    free(stored.array.data);
    return status;
}

static bool encode_npy(vxc_buffer *head, const vxc_stored_array *stored) {
    enum { DICTIONARY = MAGIC_BYTES + 4 };
    const vxc_array *array = &stored->array;
    char code[4], shape[24 * VXC_MAX_RANK] = "", dictionary[sizeof shape + 64];
    for (int axis = 0; axis < array->rank; axis++)
        vxc_append(shape, sizeof shape, ", ", "%" PRId64, array->shape[axis]);
    vxc_format(dictionary, sizeof dictionary,
               "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s%s), }",
               VXC_BIG_ENDIAN ? '>' : '<',
               vxc_list_item(code, sizeof code, type_codes, (int)array->type - 1), shape,
               array->rank == 1 ? "," : "");
    int length = (int)VXC_ROUND_UP(DICTIONARY + strlen(dictionary) + 1, ALIGNMENT) - DICTIONARY;
    /* Version 1.0, the dictionary's length in two bytes, and the dictionary padded to it. */
    vxc_print(head, MAGIC);
    vxc_buffer_add(head, (uint8_t[]){1, 0, length & 255, length >> 8}, 4);
    vxc_print(head, "%-*s\n", length - 1, dictionary);
    return true;
}

static vxc_status create_npy(vxc_volume_file *volume, const vxc_output *output,
                             vxc_report *report) {
    const int *size = volume->header.size;
    vxc_array array = vxc_array_3d(NULL, volume->header.type, size[2], size[1], size[0]);
    encode_npy(&volume->head, &(vxc_stored_array){.array = array});
    return vxc_create_packed(volume, output, report);
}

const vxc_file_format vxc_npy_format = {.endings = ".npy",
                                        .open = open_npy,
                                        .load = load_npy,
                                        .encode = encode_npy,
                                        .packed = true,
                                        .create = create_npy};
