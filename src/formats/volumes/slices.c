/* A folder with a TIFF file for each slice. */
#include "formats/volumes/record.h"

#define PREFIX "slice_"

static bool is_slice(const char *name) {
    return vxc_is_numbered(name, PREFIX, ".tif");
}

static vxc_status write_slice(const vxc_volume_file *volume, int slice, const void *voxels,
                              vxc_report *report) {
    vxc_volume_header header = volume->header;
    header.size[2] = 1;
    header.origin[2] += slice * header.voxel[2];
    return vxc_tiff_add_numbered(&volume->file, PREFIX, slice, volume->header.size[2], &header,
                                 voxels, report);
}

/* The first slice's head serves to estimate the room for all. */
static vxc_status create(vxc_volume_file *volume, const vxc_output *output, vxc_report *report) {
    volume->header.for_imagej = false; /* that is a layout of stacks */
    vxc_volume_header first = volume->header;
    first.size[2] = 1;
    vxc_tiff_head(&volume->head, &first, 1, false);
    if (volume->head.failed)
        return vxc_no_memory(report);
    uint64_t file_bytes = volume->head.bytes + volume->slice_bytes;
    VXC_TRY(vxc_require_allowance(output->path, file_bytes, report));
    return vxc_temporary_folder(&volume->file, output, volume->header.size[2] * file_bytes,
                                is_slice, false, report);
}

const vxc_file_format vxc_slices_format = {.endings = "/", .create = create, .write = write_slice};
