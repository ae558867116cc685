/* A folder with a TIFF file for each slice. */
#include <stdlib.h>

#include "io/writers.h"

#define PREFIX "slice_"

static bool is_slice(const char *name) {
    return vxc_is_numbered_name(name, PREFIX);
}

static vxc_status describe(vxc_preamble *preamble, const vxc_file_sink *self, int slice,
                           vxc_report *report) {
    vxc_volume_header header = self->header;
    header.size[2] = 1;
    header.origin[2] += slice * header.voxel[2];
    return vxc_tiff_describe(preamble, &header, header.type, report);
}

static vxc_status write_slice(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    const vxc_file_sink *self = (const vxc_file_sink *)sink;
    char name[64];
    vxc_preamble preamble;
    VXC_TRY(describe(&preamble, self, slice, report));
    vxc_status status =
        vxc_draft_add(&self->draft, vxc_numbered_name(name, PREFIX, slice, self->header.size[2]),
                      preamble.data, preamble.bytes, voxels, self->slice_bytes, report);
    free(preamble.data);
    return status;
}

static vxc_status complete(vxc_file_sink *self, vxc_report *report) {
    return VXC_OK; /* each file has its own header */
}

vxc_status vxc_begin_slices(vxc_file_sink *self, const vxc_output *output, vxc_report *report) {
    self->sink.write = write_slice;
    self->complete = complete;
    VXC_TRY(describe(&self->preamble, self, 0, report));
    uint64_t file_bytes = self->preamble.bytes + self->slice_bytes;
    VXC_TRY(vxc_require_allowance(output->path, file_bytes, report));
    return vxc_draft_folder(&self->draft, output, self->header.size[2] * file_bytes, is_slice,
                            report);
}
