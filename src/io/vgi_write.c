/* VGStudio's pair of files: bare voxels in .vol, and a .vgi that describes them. */
#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/encoder.h"
#include "io/record.h"
#include "io/writers.h"

/* The sink's state is one of these for each slice. */
typedef struct {
    float least, most;
    bool known; /* not if another process has written the slice */
} extremes;

static vxc_status describe(vxc_file_sink *self, const double range[2], vxc_report *report) {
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

    vxc_header_text text;
    vxc_header_open(&text);
    vxc_header_print(&text,
                     "{volume1}\n"
                     "[representation]\n"
                     "size = %d %d %d\n"
                     "datatype = %s\n"
                     "datarange = %.9g %.9g\n"
                     "bitsperelement = %d\n",
                     size[0], size[1], size[2], type, range[0], range[1], bits);
    vxc_header_print(&text,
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
                     size[0] - 1, size[1] - 1, size[2] - 1, size[0], size[1], size[2],
                     vxc_base_name(self->draft.path), type, range[0], range[1], bits);
    vxc_header_print(&text,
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
    vxc_header_record(&text, header, (vxc_record_style){" = "});
    free(self->preamble.data);
    self->preamble.data = NULL;
    return vxc_header_close(&text, &self->preamble, report);
}

/* The viewer spreads its grey values over `datarange`, so for floats that must be the data's. */
static void note_extremes(vxc_file_sink *self, int slice, const float *values) {
    extremes found = {FLT_MAX, -FLT_MAX};
    for (size_t i = 0; i < self->sink.slice_voxels; i++)
        found = (extremes){VXC_MIN(values[i], found.least), VXC_MAX(values[i], found.most), true};
    ((extremes *)self->state)[slice] = found;
}

static vxc_status write_floats(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    note_extremes((vxc_file_sink *)sink, slice, voxels);
    return vxc_write_packed(sink, slice, voxels, report);
}

static vxc_status read_back(vxc_file_sink *self, int slice, vxc_report *report) {
    const vxc_file file = {self->draft.hidden, self->draft.descriptor, vxc_file_sink_bytes(self)};
    float *values = malloc(self->slice_bytes);
    vxc_status status = values ? vxc_file_read(&file, values, self->slice_bytes,
                                               (uint64_t)slice * self->slice_bytes, report)
                               : vxc_no_memory(report);
    if (status == VXC_OK)
        note_extremes(self, slice, values);
    free(values);
    return status;
}

/* The .vgi is the companion, which appears last, so that it never describes voxels that are not
 * there. */
static vxc_status complete(vxc_file_sink *self, vxc_report *report) {
    vxc_draft *vgi = &self->companion;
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
    VXC_TRY(vxc_write_at(vgi->descriptor, self->preamble.data, self->preamble.bytes, 0, vgi->path,
                         report));
    if (ftruncate(vgi->descriptor, (off_t)self->preamble.bytes) != 0)
        return vxc_cannot_write(vgi->path, report);
    return VXC_OK;
}

vxc_status vxc_begin_vgi(vxc_file_sink *self, const vxc_output *output, vxc_report *report) {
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
    VXC_TRY(vxc_draft_file(&self->draft, &voxels, vxc_file_sink_bytes(self), report));

    self->complete = complete;
    if (self->header.type == VXC_FLOAT32) {
        self->sink.write = write_floats;
        self->state = calloc((size_t)self->header.size[2], sizeof(extremes));
        if (!self->state)
            return vxc_no_memory(report);
    }
    double range[2];
    vxc_type_limits(self->header.type, range);
    VXC_TRY(describe(self, range, report));
    vxc_output text = *output;
    text.partial = output->partial ? vxc_companion_path(path, output->partial) : NULL;
    return vxc_draft_file(&self->companion, &text, self->preamble.bytes, report);
}
