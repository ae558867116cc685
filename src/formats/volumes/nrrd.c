/* NRRD files with attached data. It is written raw, and read raw or gzipped. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/text/fields.h"
#include "formats/volumes/gunzip.h"
#include "formats/volumes/record.h"

/* The space is ITK's own, so that 3D Slicer and ITK-SNAP keep our coordinates. Like ours it is
 * right-handed. */
static vxc_status create(vxc_volume_file *self, const vxc_output *output, vxc_report *report) {
    const vxc_volume_header *header = &self->header;
    const int *size = header->size;
    const double *voxel = header->voxel, *origin = header->origin;
    const char *unit = vxc_header_unit(header);
    vxc_print(&self->head,
              "NRRD0004\n"
              "type: %s\n"
              "dimension: 3\n"
              "space: left-posterior-superior\n"
              "sizes: %d %d %d\n"
              "space directions: (%.15g,0,0) (0,%.15g,0) (0,0,%.15g)\n"
              "space origin: (%.15g,%.15g,%.15g)\n"
              "space units: \"%s\" \"%s\" \"%s\"\n"
              "kinds: domain domain domain\n"
              "endian: %s\n"
              "encoding: raw\n",
              header->type == VXC_FLOAT32 ? "float" : vxc_type_name(header->type), size[0], size[1],
              size[2], voxel[0], voxel[1], voxel[2], origin[0], origin[1], origin[2], unit, unit,
              unit, VXC_BIG_ENDIAN ? "big" : "little");
    vxc_print_record(&self->head, header,
                     (vxc_record_style){.separator = ":=", .doubles_backslashes = true});
    vxc_print(&self->head, "\n");
    return vxc_create_packed(self, output, report);
}

enum { DIMENSION, SIZES, TYPE, ENDIAN, ENCODING, DIRECTIONS, SPACINGS, UNITS, DATA, LINES, BYTES };
static const char *const keys[] = {"dimension",
                                   "sizes",
                                   "type",
                                   "endian",
                                   "encoding",
                                   "space directions",
                                   "spacings",
                                   "space units|units",
                                   "data file|datafile",
                                   "line skip|lineskip",
                                   "byte skip|byteskip",
                                   NULL};

static const char *const type_names[] = {
    [VXC_UINT8] = "uint8|uint8_t|uchar|unsigned char",
    [VXC_UINT16] = "uint16|uint16_t|ushort|unsigned short|unsigned short int",
    [VXC_UINT32] = "uint32|uint32_t|uint|unsigned int",
    [VXC_INT8] = "int8|int8_t|signed char",
    [VXC_INT16] = "int16|int16_t|short|short int|signed short|signed short int",
    [VXC_INT32] = "int32|int32_t|int|signed int",
    [VXC_FLOAT32] = "float",
    [VXC_FLOAT64] = "double"};

/* ITK and 3D Slicer name no unit, and mean mm. What cannot be read leaves the size unstated. */
static void take_voxel(vxc_source *source, const vxc_fields *fields) {
    char units[3][32] = {"mm", "mm", "mm"};
    if (fields->values[UNITS])
        sscanf(fields->values[UNITS], " \"%31[^\"]\" \"%31[^\"]\" \"%31[^\"]", units[0], units[1],
               units[2]);
    const char *cursor = fields->values[fields->values[DIRECTIONS] ? DIRECTIONS : SPACINGS];
    for (int axis = 0; cursor && axis < 3; axis++) {
        double length = 0, part;
        for (int i = 0; i < (fields->values[DIRECTIONS] ? 3 : 1); i++) {
            cursor += strspn(cursor, "(,) ");
            length = vxc_scan_number(&cursor, &part) ? hypot(length, part) : NAN;
        }
        vxc_set_voxel(source, axis, length, units[axis]);
    }
}

static vxc_status take_fields(vxc_image_file *image, const vxc_fields *fields) {
    vxc_source *source = &image->source;
    if (vxc_field_choice(fields, DIMENSION, "3") < 0)
        return vxc_refuse_field(fields, DIMENSION, "a volume needs 3");
    VXC_TRY(vxc_field_shape(fields, SIZES, source, 3));
    for (vxc_type type = VXC_UINT8; type <= VXC_FLOAT64; type++)
        if (vxc_field_choice(fields, TYPE, type_names[type]) >= 0)
            source->stored = type;
    if (!source->stored)
        return vxc_refuse_field(fields, TYPE, "save it as floats, or integers of up to 32 bits");
    int endian = vxc_field_choice(fields, ENDIAN, "little|big");
    if (endian < 0 && vxc_type_size(source->stored) > 1)
        return vxc_refuse_field(fields, ENDIAN, "make it little or big");
    image->swapped = endian != VXC_BIG_ENDIAN;
    for (int key = DATA; key <= BYTES; key++)
        if (fields->values[key] && vxc_field_choice(fields, key, "0") < 0)
            return vxc_refuse_field(fields, key, "save it with the voxels right after the header");
    take_voxel(source, fields);
    if (vxc_field_choice(fields, ENCODING, "raw|gzip|gz") < 0)
        return vxc_refuse_field(fields, ENCODING, "save it raw, or with gzip");
    return VXC_OK;
}

/* An empty line ends the header. */
static vxc_status parse(vxc_image_file *image, char *text, vxc_report *report) {
    char *end = strchr(text, '\n');
    while (end && end[1 + (end[1] == '\r')] != '\n')
        end = strchr(end + 1, '\n');
    if (!end || strncmp(text, "NRRD", 4) != 0)
        return vxc_refuse(report,
                          "%s has no whole NRRD header with voxels after it; copy it again, or "
                          "save it as one file",
                          image->path);
    uint64_t start = (uint64_t)(strchr(end + 1, '\n') + 1 - text);
    *end = '\0';
    vxc_fields fields = {.keys = keys, .path = image->path, .report = report};
    for (vxc_ini ini = {vxc_lines_in(text, image->path), .by_hand = true}; vxc_ini_next(&ini);)
        if (ini.key && *ini.value != '=') /* which follows the colon in a user's own pair */
            vxc_fields_take(&fields, &ini);
    VXC_TRY(take_fields(image, &fields));
    if (vxc_field_choice(&fields, ENCODING, "raw") < 0)
        return vxc_gunzip_open(image, start, report);
    image->offset = start;
    uint64_t bytes = vxc_os_stat(image->path).bytes,
             needed = start + image->source.views * vxc_image_bytes(&image->source);
    if (bytes > needed)
        return vxc_refuse(
            report, "%s has %.0f bytes more than its header says; copy it again, as a binary file",
            image->path, (double)(bytes - needed));
    return vxc_require_packed(image, report);
}

static vxc_status reopen(vxc_image_file *image, vxc_report *report) {
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, image->path, report));
    char *text = NULL;
    vxc_status status = vxc_file_load(&text, &file, VXC_LONGEST_HEADER, report);
    vxc_file_close(&file);
    if (status == VXC_OK)
        status = parse(image, text, report);
    free(text);
    return status;
}

const vxc_file_format vxc_nrrd_format = {.name = "NRRD",
                                         .endings = ".nrrd",
                                         .close = vxc_gunzip_close,
                                         .create = create,
                                         .reopen = reopen};
