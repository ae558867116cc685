/* Views in MetaImage files. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "io/formats.h"
#include "io/metaimage.h"
#include "io/pixels.h"
#include "io/scanner_format.h"

enum { LONGEST_HEADER = 1 << 20 };

/* The values of the keys that matter, as text, and the other names that they go by. */
enum { DIMS, SIZE, SPACING, EXTENT, ORIGIN, AXES, TYPE, MSB, PACKED, BINARY, CHANNELS, SKIP, DATA };
static const char *const keys[] = {"NDims",
                                   "DimSize",
                                   "ElementSpacing",
                                   "ElementSize",
                                   "Offset|Position|Origin",
                                   "TransformMatrix|Rotation|Orientation",
                                   "ElementType",
                                   "BinaryDataByteOrderMSB|ElementByteOrderMSB",
                                   "CompressedData",
                                   "BinaryData",
                                   "ElementNumberOfChannels",
                                   "HeaderSize",
                                   "ElementDataFile"};

typedef struct {
    const char *path, *values[VXC_COUNT(keys)];
    vxc_report *report;
} fields;

bool vxc_is_metaimage(const char *path) {
    return vxc_ends_with(path, ".mha") || vxc_ends_with(path, ".mhd");
}

/* Returns where the header ends, which is after the line that names the data. */
static size_t split(fields *self, char *text) {
    char *next = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    while (*next && !self->values[DATA]) {
        char *line = next;
        next += strcspn(next, "\n");
        if (*next)
            *next++ = '\0';
        const char *key = vxc_trim(strsep(&line, "="));
        for (int i = 0; line && i < VXC_COUNT(keys); i++)
            if (vxc_list_index(keys[i], key) >= 0)
                self->values[i] = vxc_trim(line);
    }
    return (size_t)(next - text);
}

static vxc_status refuse_field(const fields *self, int key, const char *remedy) {
    char name[32];
    return vxc_refuse(self->report, "%s: %s is `%.80s`; %s", self->path,
                      vxc_list_item(name, sizeof name, keys[key], 0),
                      self->values[key] ? self->values[key] : "", remedy);
}

/* Leaves the numbers alone if the header lacks the key. */
static vxc_status numbers_of(const fields *self, int key, double *numbers, int count) {
    const char *cursor = self->values[key];
    bool sound = true;
    for (int i = 0; cursor && i < count; i++)
        sound &= vxc_scan_number(&cursor, &numbers[i]) && fabs(numbers[i]) < 1e15;
    if (cursor && (!sound || *cursor))
        return refuse_field(self, key, "give a number for each axis, with a decimal point");
    return VXC_OK;
}

static bool is_true(const fields *self, int key) {
    return self->values[key] && vxc_list_index("true|t|1", self->values[key]) >= 0;
}

static vxc_status read_shape(vxc_metaimage *header, const fields *self) {
    int rank = vxc_list_index("2|3", self->values[DIMS] ? self->values[DIMS] : "") + 2;
    if (rank < 2)
        return refuse_field(self, DIMS, "views need 2 or 3");
    double axes[9] = {1};
    axes[rank + 1] = 1;
    VXC_TRY(numbers_of(self, SIZE, header->size, rank));
    VXC_TRY(numbers_of(self, self->values[SPACING] ? SPACING : EXTENT, header->spacing, rank));
    VXC_TRY(numbers_of(self, ORIGIN, header->origin, rank));
    VXC_TRY(numbers_of(self, AXES, axes, rank * rank));
    for (int i = 0; i < 4; i++)
        header->axes[i / 2][i % 2] = axes[i / 2 * rank + i % 2];
    for (int i = 0; i < 3; i++)
        if (header->size[i] != floor(header->size[i]) || !self->values[SIZE])
            return refuse_field(self, SIZE, "give a whole number for each axis");
    return vxc_source_set_shape(&(vxc_source){0}, self->path, (int64_t)header->size[2],
                                (int64_t)header->size[1], (int64_t)header->size[0], self->report);
}

static vxc_status read_type(vxc_metaimage *header, const fields *self) {
    static const vxc_type types[] = {VXC_UINT8,  VXC_INT8,  VXC_UINT16,  VXC_INT16,
                                     VXC_UINT32, VXC_INT32, VXC_FLOAT32, VXC_FLOAT64};
    int type = vxc_list_index(
        "MET_UCHAR|MET_CHAR|MET_USHORT|MET_SHORT|MET_UINT|MET_INT|MET_FLOAT|MET_DOUBLE",
        self->values[TYPE] ? self->values[TYPE] : "");
    if (type < 0)
        return refuse_field(self, TYPE, "save it as floats, or integers of up to 32 bits");
    if (is_true(self, PACKED))
        return refuse_field(self, PACKED, "save it without compression");
    if (self->values[BINARY] && !is_true(self, BINARY))
        return refuse_field(self, BINARY, "save it as binary");
    if (self->values[CHANNELS] && strcmp(self->values[CHANNELS], "1") != 0)
        return refuse_field(self, CHANNELS, "save it as grey values");
    header->type = types[type];
    header->swapped = is_true(self, MSB) != VXC_BIG_ENDIAN;
    return VXC_OK;
}

/* A path of another computer is never opened: its last part is looked for beside the header. */
static vxc_status find_data(vxc_metaimage *header, const fields *self) {
    char named[VXC_PATH_SIZE], folder[VXC_PATH_SIZE], parent[VXC_PATH_SIZE];
    vxc_format(named, sizeof named, "%s", self->values[DATA]);
    for (char *c = named; *c; c++)
        *c = *c == '\\' ? '/' : *c;
    vxc_reading reading = {self->path};
    vxc_folder_of(reading.folder, self->path);
    vxc_find_folder(folder, &reading, vxc_folder_of(parent, named));
    if (vxc_find_entry(header->data, folder, vxc_base_name(named)))
        return VXC_OK;
    return refuse_field(self, DATA, "put one file of that name, with all the pixels, beside it");
}

static vxc_status locate(vxc_metaimage *header, const fields *self, size_t header_bytes) {
    double skip = 0;
    bool local = strcasecmp(self->values[DATA], "LOCAL") == 0;
    VXC_TRY(numbers_of(self, SKIP, &skip, 1));
    if (skip < -1)
        return refuse_field(self, SKIP, "give the bytes before the pixels, or -1");
    if (local)
        vxc_format(header->data, sizeof header->data, "%s", self->path);
    else
        VXC_TRY(find_data(header, self));
    vxc_file data;
    VXC_TRY(vxc_file_open(&data, header->data, self->report));
    close(data.descriptor);
    uint64_t bytes = vxc_type_size(header->type);
    for (int i = 0; i < 3; i++)
        bytes *= (uint64_t)header->size[i];
    header->offset = skip > 0 ? (uint64_t)skip : local ? header_bytes : 0;
    VXC_TRY(vxc_file_require(&data, header->offset, bytes, self->report));
    if (skip < 0) /* the pixels end the file */
        header->offset = data.bytes - bytes;
    return VXC_OK;
}

static vxc_status parse(vxc_metaimage *header, char *text, const char *path, vxc_report *report) {
    fields self = {path, .report = report};
    size_t header_bytes = split(&self, text);
    if (!self.values[DATA])
        return vxc_refuse(report,
                          "%s has no ElementDataFile line, so it is cut off or not MetaImage; copy "
                          "it again",
                          path);
    *header = (vxc_metaimage){.size = {1, 1, 1}, .spacing = {1, 1, 1}};
    VXC_TRY(read_shape(header, &self));
    VXC_TRY(read_type(header, &self));
    return locate(header, &self, header_bytes);
}

/* Most headers end within the first read, and a series has thousands. */
static vxc_status read_header(vxc_metaimage *header, const vxc_file *file, vxc_report *report) {
    char *text = malloc(VXC_MIN(file->bytes, LONGEST_HEADER) + 1);
    if (!text)
        return vxc_no_memory(report);
    vxc_status status = VXC_OK;
    for (size_t most = 4096; status == VXC_OK && most <= LONGEST_HEADER; most *= 16) {
        size_t bytes = VXC_MIN(file->bytes, most);
        status = vxc_file_read(file, text, bytes, 0, report);
        text[bytes] = '\0';
        const char *last = status == VXC_OK ? strcasestr(text, keys[DATA]) : NULL;
        if (last && strchr(last, '\n'))
            break;
    }
    if (status == VXC_OK)
        status = parse(header, text, file->path, report);
    free(text);
    return status;
}

vxc_status vxc_metaimage_read(vxc_metaimage *header, const char *path, vxc_report *report) {
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = read_header(header, &file, report);
    close(file.descriptor);
    return status;
}

typedef struct {
    vxc_source source;
    uint64_t offset;
    bool swapped;
    char path[];
} stack;

static vxc_status read_rows(const vxc_source *source, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    const stack *self = (const stack *)source;
    uint64_t bytes = (uint64_t)source->rows * source->columns * vxc_type_size(source->stored);
    return vxc_read_plain_rows(source, self->path, self->offset + view * bytes, self->swapped, rows,
                               pixels, report);
}

static void destroy(vxc_source *source) {
    free(source);
}

vxc_status vxc_metaimage_open(vxc_source **source, const vxc_file *file, vxc_report *report) {
    vxc_metaimage header;
    VXC_TRY(read_header(&header, file, report));
    size_t length = strlen(header.data) + 1;
    stack *self = malloc(sizeof *self + length);
    if (!self)
        return vxc_no_memory(report);
    self->source = (vxc_source){.views = (int)header.size[2],
                                .rows = (int)header.size[1],
                                .columns = (int)header.size[0],
                                .stored = header.type,
                                .read = read_rows,
                                .destroy = destroy};
    for (int i = 0; i < 3; i++)
        self->source.voxel[i] = fabs(header.spacing[i]);
    self->offset = header.offset;
    self->swapped = header.swapped;
    memcpy(self->path, header.data, length);
    *source = &self->source;
    return VXC_OK;
}
