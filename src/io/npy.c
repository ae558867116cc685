/* NumPy's NPY files. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/array_formats.h"
#include "io/pixels.h"
#include "io/writers.h"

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
    for (int i = 1; i <= length_bytes; i++)
        header->start = header->start << 8 | bytes[dictionary - i];
    header->start += (uint64_t)dictionary;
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

typedef struct {
    vxc_source source;
    npy_header header;
    char path[];
} npy_source;

static uint64_t image_bytes(const vxc_source *source) {
    return (uint64_t)source->rows * source->columns * vxc_type_size(source->stored);
}

static vxc_status read_npy(const vxc_source *source, int view, vxc_range rows, void *pixels,
                           vxc_report *report) {
    const npy_source *self = (const npy_source *)source;
    return vxc_read_plain_rows(source, self->path, self->header.start + view * image_bytes(source),
                               self->header.swapped, rows, pixels, report);
}

static void destroy_npy(vxc_source *source) {
    free(source);
}

vxc_status vxc_npy_open(vxc_source **source, const vxc_file *file, vxc_report *report) {
    npy_header header;
    VXC_TRY(read_header(&header, file, report));
    if (!header.type || header.type > VXC_FLOAT64)
        return refuse_dtype(&header, file->path, report);
    if (header.rank != 2 && header.rank != 3)
        return vxc_refuse(report, "%s has %d %s; save it as [view][row][column]", file->path,
                          header.rank, header.rank == 1 ? "axis" : "axes");
    if (header.fortran)
        return vxc_refuse(
            report, "%s is in Fortran order; save numpy.ascontiguousarray of the array instead",
            file->path);
    vxc_source base = {.stored = header.type, .read = read_npy, .destroy = destroy_npy};
    VXC_TRY(vxc_source_set_shape(&base, file->path, header.rank == 3 ? header.shape[0] : 1,
                                 header.shape[header.rank - 2], header.shape[header.rank - 1],
                                 report));
    VXC_TRY(vxc_file_require(file, header.start, base.views * image_bytes(&base), report));

    size_t path_bytes = strlen(file->path) + 1;
    npy_source *self = malloc(sizeof *self + path_bytes);
    if (!self)
        return vxc_no_memory(report);
    *self = (npy_source){base, header};
    memcpy(self->path, file->path, path_bytes);
    *source = &self->source;
    return VXC_OK;
}

vxc_status vxc_npy_read_list(double **numbers, size_t *count, const vxc_file *file,
                             vxc_report *report) {
    npy_header header;
    VXC_TRY(read_header(&header, file, report));
    bool int64 = strcmp(header.dtype + 1, "i8") == 0; /* what numpy.arange gives */
    if ((!header.type && !int64) || header.type > VXC_FLOAT64)
        return refuse_dtype(&header, file->path, report);
    if (header.rank != 1 || header.shape[0] < 1 || header.shape[0] > VXC_MAX_VIEWS)
        return vxc_refuse(report, "%s must have one axis, of 1 to %d numbers", file->path,
                          VXC_MAX_VIEWS);

    size_t length = (size_t)header.shape[0], size = int64 ? 8 : vxc_type_size(header.type);
    void *stored = malloc(length * size);
    double *list = malloc(length * sizeof *list);
    vxc_status status = stored && list
                            ? vxc_file_read(file, stored, length * size, header.start, report)
                            : vxc_no_memory(report);
    if (status == VXC_OK) {
        if (header.swapped)
            vxc_swap_bytes(stored, size, length);
        for (size_t i = 0; i < length; i++)
            list[i] = int64 ? (double)((const int64_t *)stored)[i]
                            : vxc_element(stored, header.type, (int64_t)i);
        *numbers = list;
        *count = length;
    } else {
        free(list);
    }
    free(stored);
    return status;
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

/* Converts in place, from the end, since elements may grow. */
static void convert(char *data, int other, size_t count) {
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
}

vxc_status vxc_npy_load(vxc_array *array, bool *colour, const vxc_file *file, vxc_report *report) {
    npy_header header;
    VXC_TRY(read_header(&header, file, report));
    int other = code_index(other_codes, header.dtype);
    if (!header.type && other < 0)
        return refuse_dtype(&header, file->path, report);
    if (header.rank < 1 || header.rank > VXC_MAX_RANK)
        return vxc_refuse(report, "%s has %d axes; save it with 1 to %d", file->path, header.rank,
                          VXC_MAX_RANK);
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
    convert(array->data, other, count);
    for (int axis = 0; header.fortran && axis < array->rank; axis++)
        array->strides[axis] = axis ? array->strides[axis - 1] * array->shape[axis - 1] : 1;
    return VXC_OK;
}

vxc_status vxc_npy_describe_array(vxc_preamble *preamble, const vxc_array *array,
                                  vxc_report *report) {
    enum { DICTIONARY = MAGIC_BYTES + 4 };
    char code[4], shape[24 * VXC_MAX_RANK] = "", dictionary[sizeof shape + 64];
    for (int axis = 0; axis < array->rank; axis++)
        vxc_format(shape + strlen(shape), sizeof shape - strlen(shape), "%s%" PRId64 "%s",
                   axis ? ", " : "", array->shape[axis], array->rank == 1 ? "," : "");
    vxc_format(dictionary, sizeof dictionary,
               "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s), }",
               VXC_BIG_ENDIAN ? '>' : '<',
               vxc_list_item(code, sizeof code, type_codes, (int)array->type - 1), shape);
    size_t bytes = VXC_ROUND_UP(DICTIONARY + strlen(dictionary) + 1, ALIGNMENT);
    int length = (int)bytes - DICTIONARY;
    char *text = malloc(bytes + 1);
    if (!text)
        return vxc_no_memory(report);
    /* Version 1.0, the dictionary's length in two bytes, and the dictionary padded to it. */
    vxc_format(text, bytes + 1, MAGIC "%c%c%c%c%-*s\n", 1, 0, length & 255, length >> 8, length - 1,
               dictionary);
    *preamble = (vxc_preamble){(unsigned char *)text, bytes};
    return VXC_OK;
}

static vxc_status describe(vxc_preamble *preamble, const vxc_volume_header *header, vxc_type type,
                           vxc_report *report) {
    vxc_array array = vxc_array_3d(NULL, type, header->size[2], header->size[1], header->size[0]);
    return vxc_npy_describe_array(preamble, &array, report);
}

vxc_status vxc_begin_npy(vxc_file_sink *self, const vxc_output *output, vxc_report *report) {
    return vxc_begin_packed(self, output, describe, report);
}
