#include "io/raw.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/pixels.h"

typedef struct {
    vxc_source source;
    uint64_t start, image_bytes;
    bool swapped;
    char path[];
} raw_source;

bool vxc_is_raw(const char *path) {
    const char *ending = strrchr(vxc_base_name(path), '.');
    return ending && vxc_list_index("raw|bin|dat|img|prj", ending + 1) >= 0;
}

static vxc_status read_raw(const vxc_source *source, int view, vxc_range rows, void *pixels,
                           vxc_report *report) {
    const raw_source *self = (const raw_source *)source;
    return vxc_read_plain_rows(source, self->path, self->start + view * self->image_bytes,
                               self->swapped, rows, pixels, report);
}

static void destroy_raw(vxc_source *source) {
    free(source);
}

vxc_status vxc_raw_stack_open(vxc_source **source, const vxc_file *file, const vxc_raw_layout *raw,
                              vxc_report *report) {
    if (!raw->type)
        return vxc_refuse(report, "%s is raw, so the type of its pixels is unknown; say `raw-type`",
                          file->path);
    uint64_t image_bytes = (uint64_t)raw->rows * raw->columns * vxc_type_size(raw->type);
    if (file->bytes < raw->header + image_bytes || (file->bytes - raw->header) % image_bytes)
        return vxc_refuse(report,
                          "%s has %" PRIu64 " bytes, which is not a header of %" PRIu64
                          " and whole images of %" PRIu64 " (%d x %d pixels of %s); check "
                          "raw-shape, raw-type and raw-header, or copy it again",
                          file->path, file->bytes, raw->header, image_bytes, raw->columns,
                          raw->rows, vxc_type_name(raw->type));
    vxc_source base = {.stored = raw->type, .read = read_raw, .destroy = destroy_raw};
    VXC_TRY(vxc_source_set_shape(&base, file->path,
                                 (int64_t)((file->bytes - raw->header) / image_bytes), raw->rows,
                                 raw->columns, report));

    size_t path_bytes = strlen(file->path) + 1;
    raw_source *self = malloc(sizeof *self + path_bytes);
    if (!self)
        return vxc_no_memory(report);
    *self = (raw_source){base, raw->header, image_bytes, raw->big_endian != VXC_BIG_ENDIAN};
    memcpy(self->path, file->path, path_bytes);
    *source = &self->source;
    return VXC_OK;
}
