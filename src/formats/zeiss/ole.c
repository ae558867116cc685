#include "formats/zeiss/ole.h"

#include <stdlib.h>
#include <string.h>

#include "formats/format.h"

#ifdef VXC_HAS_OLECF
#include <libolecf.h>

struct vxc_ole {
    const char *path;
    libolecf_file_t *file;
    libolecf_item_t *root;

    /* The stream that was last asked for, or NULL. */
    char name[96];
    libolecf_item_t *stream;
};

/* The library takes memory for as many sectors of tables as the header claims. A sector of the main
 * table lists at least 128 others, and a table of mini sectors is a sixteenth of their size. */
static vxc_status check_header(const char *path, vxc_report *report) {
    enum { SHIFT = 30, TABLES = 44, MINI_TABLES = 64, INDICES = 72, PLACES = 76, SPARE = 128 };
    uint8_t header[512] = {0};
    uint64_t bytes = vxc_os_stat(path).bytes;
    VXC_TRY(vxc_read_at(path, header, VXC_MIN(bytes, sizeof header), 0, report));
    if (memcmp(header, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", 8) != 0)
        return vxc_refuse(report, "%s is not a Zeiss file, which starts as an OLE file does", path);
    uint64_t shift = vxc_little_endian(header + SHIFT, 2), sectors = bytes >> VXC_MIN(shift, 12);
    bool whole = true; /* whether the sectors of the main table that are listed here are there */
    for (uint64_t i = 0;
         i < VXC_MIN(vxc_little_endian(header + TABLES, 4), (sizeof header - PLACES) / 4); i++)
        whole &= vxc_little_endian(header + PLACES + 4 * i, 4) + 1 < sectors;
    if (!whole || (shift != 9 && shift != 12) || vxc_little_endian(header + SHIFT + 2, 2) != 6 ||
        vxc_little_endian(header + TABLES, 4) > sectors / 64 + SPARE ||
        vxc_little_endian(header + INDICES, 4) > sectors / 4096 + SPARE ||
        vxc_little_endian(header + MINI_TABLES, 4) > VXC_MIN(sectors / 16, 16384) + SPARE)
        return vxc_refuse(report, "%s is damaged or cut off; copy it again", path);
    return VXC_OK;
}

vxc_status vxc_ole_open(vxc_ole **ole, const char *path, vxc_report *report) {
    vxc_ole *self = *ole = calloc(1, sizeof *self);
    if (!self || libolecf_file_initialize(&self->file, NULL) != 1)
        return vxc_no_memory(report);
    self->path = path;
    VXC_TRY(check_header(path, report));
    if (libolecf_file_open(self->file, path, LIBOLECF_OPEN_READ, NULL) != 1 ||
        libolecf_file_get_root_item(self->file, &self->root, NULL) != 1)
        return vxc_refuse(report, "%s is damaged or cut off; copy it again", path);
    return VXC_OK;
}

static void release(libolecf_item_t **item) {
    if (*item)
        libolecf_item_free(item, NULL);
}

void vxc_ole_close(vxc_ole *self) {
    if (!self)
        return;
    release(&self->stream);
    release(&self->root);
    if (self->file)
        libolecf_file_free(&self->file, NULL);
    free(self);
}

/* The library's own search heeds letter case. */
static libolecf_item_t *find_child(libolecf_item_t *parent, const char *name, size_t length) {
    libolecf_item_t *child = NULL;
    int count = 0;
    if (libolecf_item_get_sub_item_by_utf8_name(parent, (const uint8_t *)name, length, &child,
                                                NULL) == 1)
        return child;
    libolecf_item_get_number_of_sub_items(parent, &count, NULL);
    for (int i = 0; i < count && libolecf_item_get_sub_item(parent, i, &child, NULL) == 1; i++) {
        char own[128] = "";
        if (libolecf_item_get_utf8_name(child, (uint8_t *)own, sizeof own - 1, NULL) == 1 &&
            strlen(own) == length && vxc_compare_start(own, name, length) == 0)
            return child;
        release(&child);
    }
    return NULL;
}

static libolecf_item_t *find_stream(vxc_ole *self, const char *name) {
    if (strcmp(self->name, name) == 0)
        return self->stream;
    release(&self->stream);
    vxc_format(self->name, sizeof self->name, "%s", name);
    for (libolecf_item_t *parent = self->root; parent && *name; parent = self->stream) {
        size_t length = strcspn(name, "/");
        self->stream = find_child(parent, name, length);
        name += length + (name[length] == '/');
        if (parent != self->root)
            release(&parent);
    }
    return self->stream;
}

uint64_t vxc_ole_bytes(vxc_ole *self, const char *name) {
    libolecf_item_t *stream = find_stream(self, name);
    uint32_t bytes = 0;
    return stream && libolecf_item_get_size(stream, &bytes, NULL) == 1 ? bytes : 0;
}

vxc_status vxc_ole_read(vxc_ole *self, const char *name, void *data, size_t bytes, uint64_t offset,
                        vxc_report *report) {
    if (vxc_ole_bytes(self, name) < offset + bytes)
        return vxc_refuse(report, "%s lacks all or part of %s; copy it again", self->path, name);
    if (libolecf_stream_read_buffer_at_offset(self->stream, data, bytes, (off64_t)offset, NULL) !=
        (ssize_t)bytes)
        return vxc_refuse(report, "%s is damaged or cut off in %s; copy it again", self->path,
                          name);
    return VXC_OK;
}
#else
static vxc_status missing(const char *path, vxc_report *report) {
    return vxc_refuse(report,
                      "%s is a Zeiss file, and this build cannot read those; install libolecf-dev "
                      "and libbfio-dev, and build again",
                      path);
}

vxc_status vxc_ole_open(vxc_ole **ole, const char *path, vxc_report *report) {
    *ole = NULL;
    return missing(path, report);
}

void vxc_ole_close(vxc_ole *ole) {}

uint64_t vxc_ole_bytes(vxc_ole *ole, const char *name) {
    return 0;
}

vxc_status vxc_ole_read(vxc_ole *ole, const char *name, void *data, size_t bytes, uint64_t offset,
                        vxc_report *report) {
    return missing(name, report);
}
#endif
