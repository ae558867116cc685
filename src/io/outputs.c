/* Volumes, as one file or a folder of slices. */
#include "io/outputs.h"

#include <stdlib.h>

#include "io/draft.h"
#include "io/formats.h"

#define SLICE_PREFIX "slice_"

typedef struct {
    vxc_sink sink;
    vxc_draft draft;
    vxc_preamble preamble; /* of the file, or of each slice's file */
    int slices;
} file_sink;

static size_t slice_bytes(const vxc_sink *sink) {
    return sink->slice_voxels * sizeof(float);
}

static vxc_status write_into_stack(vxc_sink *sink, int slice, const float *voxels,
                                   vxc_report *report) {
    const file_sink *self = (const file_sink *)sink;
    return vxc_write_at(self->draft.descriptor, voxels, slice_bytes(sink),
                        self->preamble.bytes + (uint64_t)slice * slice_bytes(sink),
                        self->draft.path, report);
}

static vxc_status write_into_folder(vxc_sink *sink, int slice, const float *voxels,
                                    vxc_report *report) {
    const file_sink *self = (const file_sink *)sink;
    char name[64];
    return vxc_draft_add(&self->draft, vxc_numbered_name(name, SLICE_PREFIX, slice, self->slices),
                         self->preamble.data, self->preamble.bytes, voxels, slice_bytes(sink),
                         report);
}

static vxc_status finish_folder(vxc_sink *sink, vxc_report *report) {
    return vxc_draft_commit(&((file_sink *)sink)->draft, report);
}

/* The preamble comes last, so that what a killed process leaves behind opens in no viewer. */
static vxc_status finish_stack(vxc_sink *sink, vxc_report *report) {
    file_sink *self = (file_sink *)sink;
    VXC_TRY(vxc_write_at(self->draft.descriptor, self->preamble.data, self->preamble.bytes, 0,
                         self->draft.path, report));
    return vxc_draft_commit(&self->draft, report);
}

static void destroy_sink(vxc_sink *sink) {
    file_sink *self = (file_sink *)sink;
    vxc_draft_discard(&self->draft);
    free(self->preamble.data);
    free(self);
}

static vxc_status begin_stack(file_sink *self, const vxc_output *output,
                              const vxc_volume_header *header, vxc_report *report) {
    const vxc_file_format *format = vxc_format_of(output->path);
    char endings[128];
    if (!format || !format->describe)
        return vxc_refuse(report,
                          "the output `%s` names no format for a volume; end it with %s, or with / "
                          "for a folder of TIFF slices",
                          output->path, vxc_format_endings(endings, sizeof endings, true));
    self->sink.write = write_into_stack;
    self->sink.finish = finish_stack;
    VXC_TRY(format->describe(&self->preamble, header, VXC_FLOAT32, report));
    return vxc_draft_file(&self->draft, output,
                          self->preamble.bytes + (uint64_t)self->slices * slice_bytes(&self->sink),
                          report);
}

static bool is_slice(const char *name) {
    return vxc_is_numbered_name(name, SLICE_PREFIX);
}

static vxc_status begin_folder(file_sink *self, const vxc_output *output,
                               const vxc_volume_header *header, vxc_report *report) {
    vxc_volume_header slice = *header;
    slice.size[2] = 1;
    self->sink.write = write_into_folder;
    self->sink.finish = finish_folder;
    VXC_TRY(vxc_tiff_describe(&self->preamble, &slice, VXC_FLOAT32, report));
    uint64_t file_bytes = self->preamble.bytes + slice_bytes(&self->sink);
    return vxc_draft_folder(&self->draft, output, self->slices * file_bytes, is_slice, report);
}

vxc_status vxc_sink_create(vxc_sink **sink, const vxc_output *output,
                           const vxc_volume_header *header, vxc_report *report) {
    *sink = NULL;
    file_sink *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    self->sink.slice_voxels = (size_t)header->size[0] * header->size[1];
    self->sink.destroy = destroy_sink;
    self->slices = header->size[2];
    vxc_status status = vxc_ends_with(output->path, "/")
                            ? begin_folder(self, output, header, report)
                            : begin_stack(self, output, header, report);
    if (status == VXC_OK)
        *sink = &self->sink;
    else
        destroy_sink(&self->sink);
    return status;
}

vxc_status vxc_bytes_write(const vxc_output *output, const void *data, size_t bytes,
                           vxc_report *report) {
    vxc_draft draft;
    vxc_status status = vxc_draft_file(&draft, output, bytes, report);
    if (status == VXC_OK && data)
        status = vxc_write_at(draft.descriptor, data, bytes, 0, draft.path, report);
    if (status == VXC_OK && data)
        status = vxc_draft_commit(&draft, report);
    vxc_draft_discard(&draft);
    return status;
}
