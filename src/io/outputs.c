/* What the sinks for files share. */
#include "io/outputs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/writers.h"

typedef struct {
    const char *ending;
    vxc_status (*begin)(vxc_file_sink *self, const vxc_output *output, vxc_report *report);
    bool listed;
} volume_format;

#define ROW(ending, name, listed) {ending, vxc_begin_##name, listed},
static const volume_format formats[] = {VXC_VOLUME_FORMATS(ROW)};

vxc_status vxc_write_packed(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    const vxc_file_sink *self = (const vxc_file_sink *)sink;
    return vxc_write_at(self->draft.descriptor, voxels, self->slice_bytes,
                        self->start + (uint64_t)slice * self->slice_bytes, self->draft.path,
                        report);
}

/* The preamble comes last, so that what a killed process leaves behind opens in no viewer. */
static vxc_status complete_packed(vxc_file_sink *self, vxc_report *report) {
    return vxc_write_at(self->draft.descriptor, self->preamble.data, self->preamble.bytes, 0,
                        self->draft.path, report);
}

static vxc_status finish(vxc_sink *sink, vxc_report *report) {
    vxc_file_sink *self = (vxc_file_sink *)sink;
    VXC_TRY(self->complete(self, report));
    VXC_TRY(vxc_draft_commit(&self->draft, report));
    return vxc_draft_commit(&self->companion, report);
}

/* One call for a folder's whole file system is far quicker than one for each of its files. */
vxc_status vxc_file_sink_sync(vxc_sink *sink, vxc_report *report) {
    const vxc_file_sink *self = (const vxc_file_sink *)sink;
    if (*self->companion.hidden)
        VXC_TRY(vxc_sync(self->companion.descriptor, false, self->companion.path, report));
    return vxc_sync(self->draft.descriptor, self->draft.is_ours, self->draft.path, report);
}

static void destroy_sink(vxc_sink *sink) {
    vxc_file_sink *self = (vxc_file_sink *)sink;
    vxc_draft_discard(&self->draft);
    vxc_draft_discard(&self->companion);
    free(self->preamble.data);
    free(self->state);
    free(self);
}

static vxc_status refuse_ending(const char *path, vxc_report *report) {
    char endings[128] = "";
    for (int i = 0; i < VXC_COUNT(formats); i++)
        if (formats[i].listed)
            vxc_format(endings + strlen(endings), sizeof endings - strlen(endings), "%s, ",
                       formats[i].ending);
    return vxc_refuse(report,
                      "the output `%s` names no format for a volume; end it with %sor with / for a "
                      "folder of TIFF slices",
                      path, endings);
}

static vxc_status begin(vxc_file_sink *self, const vxc_output *output, vxc_report *report) {
    const volume_format *format = formats;
    while (!vxc_ends_with(output->path, format->ending))
        if (++format == formats + VXC_COUNT(formats))
            return refuse_ending(output->path, report);
    return format->begin(self, output, report);
}

vxc_status vxc_begin_packed(vxc_file_sink *self, const vxc_output *output, vxc_describer describe,
                            vxc_report *report) {
    VXC_TRY(describe(&self->preamble, &self->header, self->header.type, report));
    self->start = self->preamble.bytes;
    return vxc_draft_file(&self->draft, output, self->start + vxc_file_sink_bytes(self), report);
}

vxc_status vxc_sink_create(vxc_sink **sink, const vxc_output *output,
                           const vxc_volume_header *header, vxc_report *report) {
    *sink = NULL;
    vxc_file_sink *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    self->sink = (vxc_sink){(size_t)header->size[0] * header->size[1], NULL, vxc_write_packed,
                            finish, destroy_sink};
    self->complete = complete_packed;
    self->header = *header;
    self->header.type = header->type ? header->type : VXC_FLOAT32;
    self->slice_bytes = self->sink.slice_voxels * vxc_type_size(self->header.type);
    vxc_status status = begin(self, output, report);
    if (status == VXC_OK && output->state == VXC_OUTPUT_BEGUN && !self->draft.is_ours &&
        (uint64_t)lseek(self->draft.descriptor, 0, SEEK_END) <
            self->start + vxc_file_sink_bytes(self))
        status = vxc_refuse(report, "the partial output %s is cut off; remove it to start afresh",
                            output->partial);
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
