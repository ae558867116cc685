/* VGStudio's pair of files: bare voxels in .vol, and a .vgi that describes them. */
#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "formats/text/fields.h"
#include "formats/volumes/record.h"

/* A volume of floats has one of these for each slice as its state. */
typedef struct {
    float least, most;
    bool known; /* not if another process has written the slice */
} extremes;

static vxc_status describe(vxc_volume_file *self, const double range[2], vxc_report *report) {
    const vxc_volume_header *header = &self->header;
    const int *size = header->size;
    const double *voxel = header->voxel;
    const char *type = header->type == VXC_FLOAT32 ? "float"
                       : header->type == VXC_INT16 ? "signed integer"
                                                   : "unsigned integer";
    int bits = 8 * (int)vxc_type_size(header->type);
    double middle[3];
    for (int axis = 0; axis < 3; axis++)
        middle[axis] = header->origin[axis] + (size[axis] - 1) / 2.0 * voxel[axis];

    self->head.bytes = 0;
    vxc_print(&self->head,
              "{volume1}\n"
              "[representation]\n"
              "size = %d %d %d\n"
              "datatype = %s\n"
              "datarange = %.9g %.9g\n"
              "bitsperelement = %d\n"
              "[file1]\n"
              "RegionOfInterestStart = 0 0 0\n"
              "RegionOfInterestEnd = %d %d %d\n"
              "SkipHeader = 0\n"
              "FileFormat = raw\n"
              "Size = %d %d %d\n"
              "Name = %s\n"
              "Datatype = %s\n"
              "datarange = %.9g %.9g\n"
              "BitsPerElement = %d\n",
              size[0], size[1], size[2], type, range[0], range[1], bits, size[0] - 1, size[1] - 1,
              size[2] - 1, size[0], size[1], size[2], vxc_base_name(self->file.path), type,
              range[0], range[1], bits);
    vxc_print(&self->head,
              "{volumeprimitive1}\n"
              "[geometry]\n"
              "status = visible\n"
              "relativeposition = 0 0 0\n"
              "position = %.15g %.15g %.15g\n"
              "resolution = %.15g %.15g %.15g\n"
              "scale = 1 1 1\n"
              "center = %g %g %g\n"
              "unit = %s\n"
              "[volume]\n"
              "volume = volume1\n"
              "[description]\n"
              "text = Voxcone " VXC_VERSION "\n",
              middle[0], middle[1], middle[2], voxel[0], voxel[1], voxel[2], size[0] / 2.0,
              size[1] / 2.0, size[2] / 2.0, vxc_header_unit(header));
    vxc_print_record(&self->head, header, (vxc_record_style){.separator = " = "});
    return self->head.failed ? vxc_no_memory(report) : VXC_OK;
}

/* The viewer spreads its grey values over `datarange`, so for floats that must be the data's. */
static void note_extremes(const vxc_volume_file *self, int slice, const float *values) {
    extremes found = {.least = FLT_MAX, .most = -FLT_MAX, .known = true};
    for (size_t i = 0; i < self->sink.slice_voxels; i++) {
        found.least = VXC_MIN(values[i], found.least);
        found.most = VXC_MAX(values[i], found.most);
    }
    ((extremes *)self->state)[slice] = found;
}

static vxc_status write_slice(const vxc_volume_file *self, int slice, const void *voxels,
                              vxc_report *report) {
    if (self->state)
        note_extremes(self, slice, voxels);
    return vxc_write_packed(self, slice, voxels, report);
}

static vxc_status read_back(vxc_volume_file *self, int slice, vxc_report *report) {
    float *values = malloc(self->slice_bytes);
    vxc_status status = values ? vxc_read_at(self->file.hidden, values, self->slice_bytes,
                                             (uint64_t)slice * self->slice_bytes, report)
                               : vxc_no_memory(report);
    if (status == VXC_OK)
        note_extremes(self, slice, values);
    free(values);
    return status;
}

/* The .vgi is the companion, which appears last, so that it never describes voxels that are not
 * there. */
static vxc_status finish(vxc_volume_file *self, vxc_report *report) {
    vxc_temporary *vgi = &self->companion;
    const extremes *slices = self->state;
    if (slices) {
        double range[2] = {FLT_MAX, -FLT_MAX};
        for (int z = 0; z < self->header.size[2]; z++) {
            if (!slices[z].known)
                VXC_TRY(read_back(self, z, report));
            range[0] = VXC_MIN(range[0], slices[z].least);
            range[1] = VXC_MAX(range[1], slices[z].most);
        }
        VXC_TRY(describe(self, range, report));
    }
    VXC_TRY(vxc_write_at(vgi->descriptor, self->head.data, self->head.bytes, 0, vgi->path, report));
    return vxc_written(vxc_os_resize(vgi->descriptor, self->head.bytes), vgi->path, report);
}

static vxc_status create(vxc_volume_file *self, const vxc_output *output, vxc_report *report) {
    const char *name = vxc_base_name(output->path);
    for (const char *c = name; *c; c++)
        if (iscntrl((unsigned char)*c) || *name == ' ')
            return vxc_refuse(report,
                              "the name of `%s` starts with a space or holds a control character, "
                              "which a .vgi file cannot state; choose another output",
                              output->path);
    char path[VXC_PATH_SIZE];
    VXC_TRY(vxc_path_join(path, ".", output->path, report));
    memcpy(strrchr(path, '.'), ".vol", sizeof ".vol");
    vxc_output voxels = *output;
    voxels.path = path;
    VXC_TRY(vxc_temporary_file(&self->file, &voxels, vxc_packed_bytes(self), report));

    if (self->header.type == VXC_FLOAT32) {
        self->state = calloc((size_t)self->header.size[2], sizeof(extremes));
        if (!self->state)
            return vxc_no_memory(report);
    }
    double range[2];
    vxc_type_limits(self->header.type, range);
    VXC_TRY(describe(self, range, report));
    vxc_output text = *output;
    text.partial = output->partial ? vxc_companion_path(path, output->partial) : NULL;
    return vxc_temporary_file(&self->companion, &text, self->head.bytes, report);
}

enum { SIZE, TYPE, BITS, FORMAT, SKIP, NAME, ENDIAN, RESOLUTION, UNIT };
static const char *const keys[] = {"Size", "Datatype", "BitsPerElement", "FileFormat", "SkipHeader",
                                   "Name", "Endian",   "resolution",     "unit",       NULL};

static vxc_status take_fields(vxc_image_file *image, const vxc_fields *fields) {
    static const vxc_type types[3][4] = {{VXC_UINT8, VXC_UINT16, VXC_UINT32},
                                         {VXC_INT8, VXC_INT16, VXC_INT32},
                                         {0, 0, VXC_FLOAT32, VXC_FLOAT64}};
    vxc_source *source = &image->source;
    VXC_TRY(vxc_field_shape(fields, SIZE, source, 3));
    int kind = vxc_field_choice(fields, TYPE, "unsigned integer|signed integer|float");
    int width = vxc_field_choice(fields, BITS, "8|16|32|64");
    if (kind < 0 || width < 0 || !types[kind][width])
        return vxc_refuse_field(fields, kind < 0 ? TYPE : BITS,
                                "save it as floats, or integers of up to 32 bits");
    source->stored = types[kind][width];
    if (fields->values[FORMAT] && vxc_field_choice(fields, FORMAT, "raw") < 0)
        return vxc_refuse_field(fields, FORMAT, "open the images themselves");
    image->swapped = (vxc_field_choice(fields, ENDIAN, "big") == 0) != VXC_BIG_ENDIAN;
    double skip = 0;
    VXC_TRY(vxc_field_numbers(fields, SKIP, &skip, 1));
    if (skip < 0)
        return vxc_refuse_field(fields, SKIP, "give the bytes before the voxels");
    image->offset = (uint64_t)skip;
    double voxel[3] = {0};
    VXC_TRY(vxc_field_numbers(fields, RESOLUTION, voxel, 3));
    for (int axis = 0; axis < 3; axis++)
        vxc_set_voxel(source, axis, voxel[axis], fields->values[UNIT] ? fields->values[UNIT] : "");

    char *voxels = image->state = malloc(VXC_PATH_SIZE);
    if (!voxels)
        return vxc_no_memory(fields->report);
    VXC_TRY(vxc_field_file(fields, NAME, voxels));
    image->path = voxels;
    VXC_TRY(vxc_inputs_add(image->inputs, voxels, fields->report));
    return vxc_require_packed(image, fields->report);
}

static vxc_status reopen(vxc_image_file *image, vxc_report *report) {
    vxc_ini ini = {.section = ""};
    VXC_TRY(vxc_lines_open(&ini.lines, image->path, report));
    vxc_fields fields = {.keys = keys, .path = image->path, .report = report};
    int files = 0;
    while (vxc_ini_next(&ini)) {
        bool of_a_file = vxc_compare_start(ini.section, "file", 4) == 0;
        files += of_a_file && !ini.key && !ini.malformed;
        if (of_a_file || vxc_compare_words(ini.section, "geometry") == 0)
            vxc_fields_take(&fields, &ini);
    }
    vxc_status status =
        files <= 1 ? take_fields(image, &fields)
                   : vxc_refuse(report, "%s names %d files of voxels; save the volume as one",
                                image->path, files);
    vxc_lines_close(&ini.lines);
    return status;
}

const vxc_file_format vxc_vgi_format = {.name = "VGI",
                                        .endings = ".vgi",
                                        .create = create,
                                        .write = write_slice,
                                        .finish = finish,
                                        .reopen = reopen};
