#include "store/outputs.h"

#include <stdlib.h>

static vxc_status write_slice(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    const vxc_volume_file *self = (const vxc_volume_file *)sink;
    return (self->format->write ? self->format->write : vxc_write_packed)(self, slice, voxels,
                                                                          report);
}

/* A file's head comes last, so that what a killed process leaves behind opens in no viewer. */
vxc_status vxc_volume_complete(vxc_volume_file *self, vxc_report *report) {
    if (self->format->finish)
        return self->format->finish(self, report);
    if (self->file.is_ours) /* a folder has no head */
        return VXC_OK;
    return vxc_write_at(self->file.descriptor, self->head.data, self->head.bytes, 0,
                        self->file.path, report);
}

static vxc_status finish(vxc_sink *sink, vxc_report *report) {
    vxc_volume_file *self = (vxc_volume_file *)sink;
    VXC_TRY(vxc_volume_complete(self, report));
    VXC_TRY(vxc_temporary_commit(&self->file, report));
    return vxc_temporary_commit(&self->companion, report);
}

/* One call for a folder's whole file system is far quicker than one for each of its files. */
vxc_status vxc_volume_sync(const vxc_volume_file *self, vxc_report *report) {
    if (*self->companion.hidden && !vxc_os_sync(self->companion.descriptor, false))
        return vxc_cannot_write(self->companion.path, report);
    return vxc_written(vxc_os_sync(self->file.descriptor, self->file.is_ours), self->file.path,
                       report);
}

static void destroy(vxc_sink *sink) {
    vxc_volume_file *self = (vxc_volume_file *)sink;
    vxc_temporary_discard(&self->file);
    vxc_temporary_discard(&self->companion);
    free(self->head.data);
    free(self->state);
    free(self);
}

vxc_status vxc_sink_create(vxc_sink **sink, const vxc_output *output,
                           const vxc_volume_header *header, vxc_report *report) {
    *sink = NULL;
    char endings[256];
    const vxc_file_format *format = vxc_format_of(output->path, VXC_USE_VOLUME);
    if (!format) /* the last ending is the slash */
        return vxc_refuse(report,
                          "the output `%s` names no format for a volume; end it with %s for a "
                          "folder of TIFF slices",
                          output->path, vxc_format_endings(endings, VXC_USE_VOLUME, ", or with "));
    if (header->compression && !format->compresses)
        return vxc_refuse(report,
                          "the format of %s is not compressed; end the name with .zarr, .h5 or "
                          ".nii.gz, or say `compression none`",
                          output->path);
    vxc_volume_file *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    self->sink = (vxc_sink){.slice_voxels = (size_t)header->size[0] * header->size[1],
                            .write = write_slice,
                            .finish = finish,
                            .destroy = destroy};
    self->format = format;
    self->header = *header;
    self->header.type = header->type ? header->type : VXC_FLOAT32;
    if (!header->compression)
        self->header.compression = format->usual_compression;
    self->slice_bytes = self->sink.slice_voxels * vxc_type_size(self->header.type);
    vxc_status status = format->create(self, output, report);
    if (status == VXC_OK && output->state == VXC_OUTPUT_BEGUN && !self->file.is_ours &&
        !self->header.compression &&
        vxc_os_stat_open(self->file.descriptor).bytes < self->offset + vxc_packed_bytes(self))
        status = vxc_refuse_cut_off(output->partial, report);
    if (status == VXC_OK)
        *sink = &self->sink;
    else
        destroy(&self->sink);
    return status;
}
