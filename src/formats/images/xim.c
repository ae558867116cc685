/* Varian's XIM files: a header, one image, a histogram, and named properties. All numbers are
 * little-endian. A packed image gives its first row and one pixel more in 32 bits. Each later pixel
 * is a difference of 1, 2 or 4 bytes from left + above - above left, and a table of two bits for
 * each pixel gives those lengths. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/format.h"
#include "formats/scanners/headers.h"

enum { HEADER_BYTES = 32, MOST_PROPERTY_BYTES = 1 << 20 };
enum { INTEGER, REAL, TEXT, REALS = 4, INTEGERS }; /* the kinds of property */

typedef struct {
    int columns, rows;
    size_t pixel_bytes;
    bool packed;
    uint64_t table, pixels, end; /* where the table of lengths and the pixels lie */
    uint64_t properties;
} layout;

static bool is_xim(const char *start) {
    return memmem(start, 8, "VMS.XI", 6);
}

/* A scan may start and end with frames that have no pixels. They are not images. */
static bool recognise(const char *start) {
    return !is_xim(start) || (vxc_little_endian(start + 12, 4) && vxc_little_endian(start + 16, 4));
}

static vxc_status damaged(const char *path, const char *part, vxc_report *report) {
    return vxc_refuse(report, "%s is damaged in its %s; copy it again", path, part);
}

/* Moves past a count and so many items. */
static vxc_status skip_items(uint64_t *offset, size_t item_bytes, const vxc_file *file,
                             vxc_report *report) {
    char count[4];
    VXC_TRY(vxc_file_read(file, count, sizeof count, *offset, report));
    *offset += sizeof count + vxc_little_endian(count, sizeof count) * item_bytes;
    return vxc_file_require(file, *offset, 0, report);
}

static vxc_status read_layout(layout *self, const vxc_file *file, vxc_report *report) {
    char header[HEADER_BYTES];
    VXC_TRY(vxc_file_read(file, header, sizeof header, 0, report));
    if (!is_xim(header))
        return vxc_refuse(report, "%s is not a Varian XIM file", file->path);
    vxc_source shape;
    VXC_TRY(vxc_source_set_shape(&shape, file->path, 1, (int64_t)vxc_little_endian(header + 16, 4),
                                 (int64_t)vxc_little_endian(header + 12, 4), report));
    *self = (layout){shape.columns, shape.rows, vxc_little_endian(header + 24, 4),
                     vxc_little_endian(header + 28, 4) != 0, .table = HEADER_BYTES + 4};
    if (self->pixel_bytes != 1 && self->pixel_bytes != 2 && self->pixel_bytes != 4)
        return damaged(file->path, "header", report);
    uint64_t offset = HEADER_BYTES, count = (uint64_t)shape.columns * shape.rows;
    if (self->packed)
        VXC_TRY(skip_items(&offset, 1, file, report));
    self->pixels = offset + 4;
    VXC_TRY(skip_items(&offset, 1, file, report));
    self->end = offset;
    uint64_t whole = VXC_MIN(count, (uint64_t)shape.columns + 1), bytes = self->end - self->pixels;
    uint64_t table_bytes = self->pixels - 4 - self->table;
    if (self->packed ? table_bytes < VXC_DIVIDE_UP(count - whole, 4) || table_bytes > count ||
                           bytes < count + 3 * whole || bytes > 4 * count + 16
                     : bytes != count * self->pixel_bytes)
        return damaged(file->path, "header, which does not match its pixels", report);
    offset += self->packed ? 4 : 0; /* the size when unpacked */
    VXC_TRY(skip_items(&offset, 4, file, report));
    self->properties = offset;
    return VXC_OK;
}

static vxc_status open_xim(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    layout *self = image->state = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    VXC_TRY(read_layout(self, file, report));
    image->source.stored = self->pixel_bytes == 4   ? VXC_INT32
                           : self->pixel_bytes == 2 ? VXC_INT16
                                                    : VXC_INT8;
    image->swapped = VXC_BIG_ENDIAN;
    return vxc_source_set_shape(&image->source, file->path, 1, self->rows, self->columns, report);
}

/* `data` starts with the table. `recent` has room for a row. */
static bool unpack(float *pixels, vxc_range rows, const layout *self, const uint8_t *data,
                   uint32_t *recent) {
    const uint8_t *next = data + (self->pixels - self->table),
                  *end = data + (self->end - self->table);
    size_t columns = (size_t)self->columns, index = 0;
    uint32_t left = 0, above_left = 0;
    for (int row = 0; row < rows.first + rows.count; row++)
        for (size_t column = 0; column < columns; column++, index++) {
            size_t entry = index - columns - 1;
            int code = index <= columns ? 2 : data[entry / 4] >> entry % 4 * 2 & 3;
            if (code == 3 || end - next < 1 << code)
                return false;
            uint32_t value = code == 0   ? (uint32_t)(int8_t)*next
                             : code == 1 ? (uint32_t)(int16_t)vxc_little_endian(next, 2)
                                         : (uint32_t)vxc_little_endian(next, 4);
            next += 1 << code;
            if (index > columns)
                value += left + recent[column] - above_left;
            above_left = recent[column];
            left = recent[column] = value;
            if (row >= rows.first)
                *pixels++ = (float)(self->pixel_bytes == 4   ? (int32_t)value
                                    : self->pixel_bytes == 2 ? (int16_t)value
                                                             : (int8_t)value);
        }
    return true;
}

static vxc_status read_xim(const vxc_image_file *image, int view, vxc_range rows, void *pixels,
                           vxc_report *report) {
    const layout *self = image->state;
    if (!self->packed)
        return vxc_read_packed(image, self->pixels, rows, pixels, report);
    uint8_t *data = malloc(self->end - self->table);
    uint32_t *recent = calloc((size_t)self->columns, sizeof *recent);
    vxc_status status = data && recent ? vxc_read_at(image->path, data, self->end - self->table,
                                                     self->table, report)
                                       : vxc_no_memory(report);
    if (status == VXC_OK && !unpack(pixels, rows, self, data, recent))
        status = damaged(image->path, "pixels", report);
    free(recent);
    free(data);
    return status;
}

/* Lengths are in cm, from the isocentre. */
#define PROPERTIES                                                                              \
    "KVSourceRtn|KVSourceVrt|KVDetectorVrt|KVDetectorLat|KVDetectorLng|PixelWidth|PixelHeight|" \
    "KVSourceLat|KVSourceLng"
enum { ANGLE, SOURCE, DETECTOR, ACROSS, ALONG, WIDTH, HEIGHT, SOURCE_ACROSS, SOURCE_ALONG, KNOWN };

/* Values that are missing or undefined stay NAN. So do all those of the kV imager, if the image is
 * another one's. Returns false if the list is damaged. */
static bool parse_properties(double values[KNOWN], const char *at, const char *end) {
    bool is_kv = true;
    if (end - at < 4)
        return false;
    uint64_t count = vxc_little_endian(at, 4);
    for (at += 4; count; count--) {
        char name[32];
        uint64_t length = end - at >= 4 ? vxc_little_endian(at, 4) : UINT32_MAX;
        if ((uint64_t)(end - at) < length + 12)
            return false;
        vxc_format(name, sizeof name, "%.*s", (int)VXC_MIN(length, sizeof name), at + 4);
        uint64_t kind = vxc_little_endian(at + 4 + length, 4);
        at += length + 8;
        if (kind > INTEGERS || kind == TEXT + 1)
            return false;
        length = kind == INTEGER ? 4 : kind == REAL ? 8 : 4 + vxc_little_endian(at, 4);
        if ((uint64_t)(end - at) < length)
            return false;
        int known = vxc_list_index(PROPERTIES, name);
        if (kind == REAL && known >= 0) {
            memcpy(&values[known], &(uint64_t){vxc_little_endian(at, 8)}, sizeof *values);
            values[known] = fabs(values[known]) < 1e6 ? values[known] : NAN;
        }
        if (kind == TEXT && length >= 6 && strcmp(name, "ImageSourceId") == 0)
            is_kv = vxc_compare_start(at + 4, "MV", 2) != 0;
        at += length;
    }
    for (int i = 0; !is_kv && i < KNOWN; i++)
        values[i] = i == WIDTH || i == HEIGHT ? values[i] : NAN;
    return true;
}

static vxc_status read_properties(double values[KNOWN], layout *self, const char *path,
                                  vxc_report *report) {
    for (int i = 0; i < KNOWN; i++)
        values[i] = NAN;
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = read_layout(self, &file, report);
    size_t bytes =
        status == VXC_OK ? VXC_MIN(file.bytes - self->properties, MOST_PROPERTY_BYTES) : 0;
    char *list = malloc(bytes + 1);
    if (status == VXC_OK)
        status = list ? vxc_file_read(&file, list, bytes, self->properties, report)
                      : vxc_no_memory(report);
    if (status == VXC_OK && !parse_properties(values, list, list + bytes))
        status = damaged(path, "properties, or has over 1 MiB of them", report);
    free(list);
    vxc_file_close(&file);
    return status;
}

/* As RTK places them: the rows grow along the axis, and the source is at 180 - KVSourceRtn. */
static void describe(vxc_reading *reading, const vxc_inputs *files) {
    vxc_headers headers = {.reversed = true, .bottom_up = true, .places_axis = true};
    double astray = 0;
    for (size_t i = 0; i < files->count && reading->status == VXC_OK; i++) {
        double values[KNOWN];
        layout self;
        if (!vxc_reading_try(reading,
                             read_properties(values, &self, files->paths[i], reading->report)))
            break;
        if (!i)
            memcpy(headers.size, (const int[]){self.columns, self.rows}, sizeof headers.size);
        astray = fmax(astray, 10 * fmax(fabs(values[SOURCE_ACROSS]), fabs(values[SOURCE_ALONG])));
        vxc_headers_add(reading, &headers,
                        (vxc_view_header){.angle = values[ANGLE] - 180,
                                          .sod = 10 * values[SOURCE],
                                          .sdd = 10 * (values[SOURCE] + fabs(values[DETECTOR])),
                                          .pitch = {10 * values[WIDTH], 10 * values[HEIGHT]},
                                          .ray = {-values[ACROSS] / values[WIDTH],
                                                  -values[ALONG] / values[HEIGHT]}});
    }
    if (astray > 0.5 && !vxc_reading_has(reading, "vectors"))
        vxc_warn(
            reading->report, "metadata-unused",
            "the scan of %s puts the source up to %.3g mm to one side, which is not applied; give "
            "`vectors`",
            reading->path, astray);
    vxc_headers_finish(reading, &headers);
}

const vxc_file_format vxc_xim_format = {.name = "Varian XIM",
                                        .endings = ".xim",
                                        .recognise = recognise,
                                        .open = open_xim,
                                        .read = read_xim,
                                        .describe_series = describe};
