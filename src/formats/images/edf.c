/* The ESRF's data format: blocks, each a header of `key = value ;` in braces and then its pixels.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/format.h"

enum { HEADER_STEP = 1024, MOST_HEADER = 1 << 20 };

/* What a header says. A number that it lacks is 0. */
typedef struct {
    double sides[3], bytes;
    vxc_type type;
    bool has_order, big_endian;
    bool is_general; /* it has no pixels, and holds defaults for the blocks that follow */
    bool is_long;    /* a type that some writers make 64 bits wide */
} block;

static const char *const type_names[] = {
    [VXC_UINT8] = "UnsignedByte|Unsigned8|UnsignedChar",
    [VXC_UINT16] = "UnsignedShort|Unsigned16|UnsignedShortInteger",
    [VXC_UINT32] = "UnsignedInteger|Unsigned32|UnsignedLong",
    [VXC_INT8] = "SignedByte|Signed8|SignedChar",
    [VXC_INT16] = "SignedShort|Signed16",
    [VXC_INT32] = "SignedInteger|Signed32|SignedLong",
    [VXC_FLOAT32] = "FloatValue|Float|FloatIEEE32|Float32",
    [VXC_FLOAT64] = "DoubleValue|Double|FloatIEEE64|DoubleIEEE64"};

/* Whether the value is one that can be read. */
static bool take_key(block *self, const char *key, const char *value) {
    int side = vxc_list_index("Dim_1|Dim_2|Dim_3|Size|EDF_BinarySize|Dim_4", key);
    double number = 0;
    if (side >= 0 && (!vxc_scan_number(&value, &number) || *value || number != floor(number) ||
                      number < (side < 3) || number > 1e15))
        return false;
    if (side == 5)
        return number == 1;
    if (side >= 0)
        *(side < 3 ? &self->sides[side] : &self->bytes) = number;
    if (vxc_compare_words(key, "DataType") == 0) {
        self->type = 0;
        self->is_long = vxc_ends_with(value, "Long");
        for (vxc_type type = VXC_UINT8; type <= VXC_FLOAT64; type++)
            if (vxc_list_index(type_names[type], value) >= 0)
                self->type = type;
        return self->type;
    }
    if (vxc_compare_words(key, "ByteOrder") == 0) {
        self->big_endian = vxc_compare_start(value, "High", 4) == 0;
        return self->has_order = self->big_endian || vxc_compare_start(value, "Low", 3) == 0;
    }
    self->is_general |= vxc_compare_words(key, "EDF_DataFormatVersion") == 0;
    if (vxc_compare_words(key, "Compression") == 0)
        return vxc_compare_start(value, "No", 2) == 0 || vxc_list_index("UnCompressed", value) == 0;
    if (vxc_compare_words(key, "DataValueOffset") == 0)
        return vxc_scan_number(&value, &number) && number == 0;
    return vxc_compare_words(key, "EDF_BinaryFileName") != 0;
}

/* Reads the header at *offset into `text`, and moves past it. Leaves `text` empty if only padding
 * is left of the file. A header ends with a brace and the end of that line. */
static vxc_status load_header(vxc_buffer *text, uint64_t *offset, const vxc_file *file,
                              vxc_report *report) {
    text->bytes = 0;
    for (size_t searched = 0; text->bytes < MOST_HEADER;) {
        size_t more = (size_t)VXC_MIN(HEADER_STEP, file->bytes - *offset - text->bytes);
        if (!more)
            break;
        char *place = vxc_buffer_add(text, NULL, more);
        if (!place)
            return vxc_no_memory(report);
        VXC_TRY(vxc_file_read(file, place, more, *offset + text->bytes - more, report));
        size_t start = strspn(text->data, " \t\r\n");
        if (*offset && !text->data[start] && *offset + text->bytes == file->bytes) {
            text->bytes = 0;
            return VXC_OK;
        }
        if (text->data[start] != '{')
            return vxc_refuse(report, "%s has no EDF header at byte %.0f; copy it again",
                              file->path, (double)*offset);
        for (; searched < text->bytes; searched++) {
            char *at = text->data + searched;
            if (!*at)
                *at = ' ';
            if (*at != '\n' || searched < start + 2 || at[at[-1] == '\r' ? -2 : -1] != '}')
                continue;
            at[at[-1] == '\r' ? -2 : -1] = '\0';
            text->data[start] = ' ';
            *offset += searched + 1;
            return VXC_OK;
        }
    }
    return vxc_refuse(report, "%s has a header that is cut off, or over 1 MiB; copy it again",
                      file->path);
}

static vxc_status parse_header(block *self, char *text, const char *path, vxc_report *report) {
    for (char *value; (value = strsep(&text, ";\n"));) {
        const char *key = vxc_trim(strsep(&value, "="));
        if (value && !take_key(self, key, value = vxc_trim(value)))
            return vxc_refuse(report,
                              "%s has `%.40s = %.40s`, which is not supported; save it as plain "
                              "uncompressed images, of floats or of integers up to 32 bits",
                              path, key, value);
    }
    return VXC_OK;
}

/* Adds the offset of each of the block's images, and moves past them. */
static vxc_status add_images(vxc_image_file *image, vxc_buffer *offsets, uint64_t *offset,
                             const block *self, const vxc_file *file, vxc_report *report) {
    vxc_source *source = &image->source, first = *source;
    bool swapped = self->big_endian != VXC_BIG_ENDIAN;
    int64_t count = (int64_t)fmax(self->sides[2], 1);
    if (!self->type || self->sides[0] == 0 || (!self->has_order && vxc_type_size(self->type) > 1))
        return vxc_refuse(
            report,
            "%s lacks DataType, Dim_1 or ByteOrder in a header; add it, or copy the file again",
            file->path);
    VXC_TRY(vxc_source_set_shape(source, file->path, first.views + count,
                                 (int64_t)fmax(self->sides[1], 1), (int64_t)self->sides[0],
                                 report));
    if (first.views && (first.rows != source->rows || first.columns != source->columns ||
                        first.stored != self->type || image->swapped != swapped))
        return vxc_refuse(report,
                          "%s: image %d differs from the first in size, type or byte order; save "
                          "the views without it",
                          file->path, first.views);
    source->stored = self->type;
    image->swapped = swapped;
    uint64_t each = vxc_image_bytes(source), needed = each * (uint64_t)count;
    uint64_t bytes = self->bytes != 0 ? (uint64_t)self->bytes : needed;
    if (bytes < needed || (self->is_long && bytes == 2 * needed))
        return vxc_refuse(report,
                          "%s gives a Size of %.0f bytes for pixels of %s that take %.0f; save it "
                          "again, uncompressed, as floats or as integers up to 32 bits",
                          file->path, self->bytes, vxc_type_name(self->type), (double)needed);
    VXC_TRY(vxc_file_require(file, *offset, needed, report));
    for (int64_t i = 0; i < count; i++)
        vxc_buffer_add(offsets, &(uint64_t){*offset + (uint64_t)i * each}, sizeof *offset);
    *offset += bytes;
    return offsets->failed ? vxc_no_memory(report) : VXC_OK;
}

static vxc_status open_edf(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    vxc_buffer text = {0}, offsets = {0};
    block defaults = {0};
    vxc_status status = VXC_OK;
    for (uint64_t offset = 0; status == VXC_OK && offset < file->bytes;) {
        block self = defaults;
        bool is_first = !offset;
        status = load_header(&text, &offset, file, report);
        if (status != VXC_OK || !text.bytes)
            break;
        status = parse_header(&self, text.data, file->path, report);
        if (is_first && self.is_general && self.bytes == 0)
            defaults = self;
        else if (status == VXC_OK)
            status = add_images(image, &offsets, &offset, &self, file, report);
    }
    free(text.data);
    image->state = offsets.data;
    if (status == VXC_OK && !offsets.bytes)
        return vxc_refuse(report, "%s holds no image; copy it again", file->path);
    return status;
}

static vxc_status read_edf(const vxc_image_file *image, int view, vxc_range rows, void *pixels,
                           vxc_report *report) {
    return vxc_read_packed(image, ((const uint64_t *)image->state)[view], rows, pixels, report);
}

const vxc_file_format vxc_edf_format = {
    .name = "EDF", .endings = ".edf", .open = open_edf, .read = read_edf};
