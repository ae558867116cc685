#include "formats/images/metaimage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/text/fields.h"
#include "formats/volumes/record.h"

#define ENDINGS ".mha|.mhd"

/* In the order of vxc_type, from 1. */
static const char element_types[] =
    "MET_UCHAR|MET_USHORT|MET_UINT|MET_CHAR|MET_SHORT|MET_INT|MET_FLOAT|MET_DOUBLE";

enum { LONGEST_VALUE = 480 }; /* that is written: older readers have room for 500 characters */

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
                                   "ElementDataFile",
                                   NULL};

bool vxc_is_metaimage(const char *path) {
    return vxc_ends_with(path, ENDINGS);
}

static bool is_true(const vxc_fields *self, int key) {
    return vxc_field_choice(self, key, "true|t|1") >= 0;
}

static vxc_status read_shape(vxc_metaimage *header, const vxc_fields *self) {
    int rank = vxc_field_choice(self, DIMS, "2|3") + 2;
    if (rank < 2)
        return vxc_refuse_field(self, DIMS, "views need 2 or 3");
    double axes[9] = {1};
    axes[rank + 1] = 1;
    VXC_TRY(
        vxc_field_numbers(self, self->values[SPACING] ? SPACING : EXTENT, header->spacing, rank));
    VXC_TRY(vxc_field_numbers(self, ORIGIN, header->origin, rank));
    VXC_TRY(vxc_field_numbers(self, AXES, axes, rank * rank));
    for (int i = 0; i < 4; i++)
        header->axes[i / 2][i % 2] = axes[i / 2 * rank + i % 2];
    VXC_TRY(vxc_field_shape(self, SIZE, &(vxc_source){0}, rank));
    return vxc_field_numbers(self, SIZE, header->size, rank);
}

static vxc_status parse(vxc_metaimage *header, char *text, const char *path, vxc_report *report) {
    vxc_fields self = {.keys = keys, .path = path, .report = report};
    vxc_ini ini = {.lines = vxc_lines_in(text, path)};
    while (!self.values[DATA] && vxc_ini_next(&ini)) /* that line ends the header */
        vxc_fields_take(&self, &ini);
    if (!self.values[DATA])
        return vxc_refuse(report,
                          "%s has no ElementDataFile line, so it is cut off or not MetaImage; copy "
                          "it again",
                          path);
    *header = (vxc_metaimage){.size = {1, 1, 1}, .spacing = {1, 1, 1}};
    VXC_TRY(read_shape(header, &self));
    int type = vxc_field_choice(&self, TYPE, element_types);
    if (type < 0)
        return vxc_refuse_field(&self, TYPE, "save it as floats, or integers of up to 32 bits");
    if (is_true(&self, PACKED))
        return vxc_refuse_field(&self, PACKED, "save it without compression");
    if (self.values[BINARY] && !is_true(&self, BINARY))
        return vxc_refuse_field(&self, BINARY, "save it as binary");
    if (self.values[CHANNELS] && strcmp(self.values[CHANNELS], "1") != 0)
        return vxc_refuse_field(&self, CHANNELS, "save it as grey values");
    header->type = (vxc_type)(type + 1);
    header->swapped = is_true(&self, MSB) != VXC_BIG_ENDIAN;
    double skip = 0;
    bool local = vxc_compare_words(self.values[DATA], "LOCAL") == 0;
    VXC_TRY(vxc_field_numbers(&self, SKIP, &skip, 1));
    if (skip < -1)
        return vxc_refuse_field(&self, SKIP, "give the bytes before the pixels, or -1");
    if (local)
        vxc_format(header->data, sizeof header->data, "%s", path);
    else
        VXC_TRY(vxc_field_file(&self, DATA, header->data));
    vxc_file data;
    VXC_TRY(vxc_file_open(&data, header->data, report));
    vxc_file_close(&data);
    uint64_t bytes = vxc_type_size(header->type);
    for (int i = 0; i < 3; i++)
        bytes *= (uint64_t)header->size[i];
    header->offset = skip > 0 ? (uint64_t)skip : local ? (size_t)(ini.lines.next - text) : 0;
    VXC_TRY(vxc_file_require(&data, header->offset, bytes, report));
    if (skip < 0) /* the pixels end the file */
        header->offset = data.bytes - bytes;
    return VXC_OK;
}

/* Most headers end within the first read, and a series has thousands. */
vxc_status vxc_metaimage_read(vxc_metaimage *header, const char *path, vxc_report *report) {
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    char *text = NULL;
    vxc_status status = VXC_OK;
    for (size_t most = 4096; status == VXC_OK && most <= VXC_LONGEST_HEADER; most *= 16) {
        free(text);
        status = vxc_file_load(&text, &file, most, report);
        const char *last = status == VXC_OK ? strcasestr(text, keys[DATA]) : NULL;
        if (last && strchr(last, '\n'))
            break;
    }
    vxc_file_close(&file);
    if (status == VXC_OK)
        status = parse(header, text, path, report);
    free(text);
    return status;
}

static vxc_status open_metaimage(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    vxc_metaimage header;
    VXC_TRY(vxc_metaimage_read(&header, file->path, report));
    vxc_source *source = &image->source;
    source->stored = header.type;
    for (int i = 0; i < 3; i++)
        source->voxel[i] = fabs(header.spacing[i]);
    image->offset = header.offset;
    image->swapped = header.swapped;
    if (strcmp(header.data, file->path) != 0) {
        image->path = image->state = strdup(header.data);
        VXC_TRY(image->path ? vxc_inputs_add(image->inputs, image->path, report)
                            : vxc_no_memory(report));
    }
    return vxc_source_set_shape(source, file->path, (int)header.size[2], (int)header.size[1],
                                (int)header.size[0], report);
}

/* MetaIO names the sides that the axes come from, so its RAI is NRRD's left-posterior-superior. */
static vxc_status create_mha(vxc_volume_file *volume, const vxc_output *output,
                             vxc_report *report) {
    const vxc_volume_header *header = &volume->header;
    const int *size = header->size;
    const double *voxel = header->voxel, *origin = header->origin;
    char type[16];
    vxc_print(&volume->head,
              "ObjectType = Image\n"
              "NDims = 3\n"
              "BinaryData = True\n"
              "BinaryDataByteOrderMSB = %s\n"
              "CompressedData = False\n"
              "TransformMatrix = 1 0 0 0 1 0 0 0 1\n"
              "Offset = %.15g %.15g %.15g\n"
              "AnatomicalOrientation = RAI\n"
              "ElementSpacing = %.15g %.15g %.15g\n"
              "DimSize = %d %d %d\n"
              "ElementType = %s\n",
              VXC_BIG_ENDIAN ? "True" : "False", origin[0], origin[1], origin[2], voxel[0],
              voxel[1], voxel[2], size[0], size[1], size[2],
              vxc_list_item(type, sizeof type, element_types, (int)header->type - 1));
    vxc_print_record(&volume->head, header,
                     (vxc_record_style){.separator = " = ", .longest = LONGEST_VALUE});
    vxc_print(&volume->head, "ElementDataFile = LOCAL\n"); /* which ends the header */
    return vxc_create_packed(volume, output, report);
}

const vxc_file_format vxc_metaimage_format = {.endings = ENDINGS, .open = open_metaimage};
const vxc_file_format vxc_mha_format = {.endings = ".mha", .create = create_mha};
