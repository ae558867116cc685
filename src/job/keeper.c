#include "job/keeper.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "data/kept.h"
#include "os/thread.h"

enum { KEY_SIZE = VXC_PATH_SIZE + 128 };

/* What one call has given. */
typedef struct entry {
    struct entry *next;
    char key[KEY_SIZE];
    vxc_source *source;
    vxc_inputs files;
    vxc_report *warnings;
} entry;

struct vxc_keeper {
    atomic_int holders;
    vxc_mutex lock;
    uint64_t room;
    entry *entries;
};

vxc_keeper *vxc_keeper_create(uint64_t bytes) {
    vxc_keeper *self = malloc(sizeof *self);
    if (self)
        *self = (vxc_keeper){1, VXC_MUTEX_INIT, bytes};
    return self;
}

vxc_keeper *vxc_keeper_share(vxc_keeper *self) {
    self->holders++;
    return self;
}

static void discard(entry *self) {
    vxc_source_destroy(self->source);
    vxc_inputs_free(&self->files);
    vxc_report_destroy(self->warnings);
    free(self);
}

void vxc_keeper_release(vxc_keeper *self) {
    if (!self || --self->holders)
        return;
    while (self->entries) {
        entry *next = self->entries->next;
        discard(self->entries);
        self->entries = next;
    }
    vxc_mutex_destroy(&self->lock);
    free(self);
}

typedef struct {
    const char *path;
    const vxc_image_request *request;
    bool sinograms;
    vxc_inputs *inputs;
} call;

static vxc_status open_images(vxc_source **source, const call *asked, vxc_report *report) {
    VXC_TRY(vxc_images_request(source, asked->path, asked->request, asked->inputs, report));
    return *source && asked->sinograms
               ? vxc_source_from_sinograms(source, asked->path, asked->request->room, report)
               : VXC_OK;
}

static vxc_status add_files(vxc_inputs *to, const vxc_inputs *from, size_t first,
                            vxc_report *report) {
    for (size_t i = first; i < from->count; i++)
        VXC_TRY(vxc_inputs_add(to, from->paths[i], report));
    return VXC_OK;
}

static vxc_status fill(entry *self, uint64_t *room, const call *asked) {
    size_t before = asked->inputs->count;
    VXC_TRY(open_images(&self->source, asked, self->warnings));
    VXC_TRY(add_files(&self->files, asked->inputs, before, self->warnings));
    if (!self->source || vxc_kept_bytes(self->source) > *room)
        return VXC_OK;
    *room -= vxc_kept_bytes(self->source);
    return vxc_source_keep(&self->source, self->warnings);
}

static vxc_status find(entry **found, vxc_keeper *self, const call *asked, vxc_report *report) {
    /* The files that are taken already are left out of a series, so their number counts too. */
    char key[KEY_SIZE];
    const vxc_raw_layout *raw = &asked->request->raw;
    vxc_format(key, sizeof key, "%d %d %d %d %d %d %d %d %llu %zu %s", asked->request->choice,
               asked->request->role, asked->request->is_view, asked->sinograms, raw->columns,
               raw->rows, raw->type, raw->big_endian, (unsigned long long)raw->header,
               asked->inputs->count, asked->path);
    for (*found = self->entries; *found; *found = (*found)->next)
        if (strcmp((*found)->key, key) == 0)
            return add_files(asked->inputs, &(*found)->files, 0, report);

    entry *made = calloc(1, sizeof *made);
    if (!made || !(made->warnings = vxc_report_create())) {
        free(made);
        return vxc_no_memory(report);
    }
    vxc_status status = fill(made, &self->room, asked);
    if (status != VXC_OK) {
        vxc_report_set_error(report, "%s", vxc_report_error(made->warnings));
        discard(made);
        return status;
    }
    memcpy(made->key, key, sizeof key);
    made->next = self->entries;
    *found = self->entries = made;
    return VXC_OK;
}

vxc_status vxc_keeper_open(vxc_keeper *self, vxc_source **source, const char *path,
                           const vxc_image_request *request, bool sinograms, vxc_inputs *inputs,
                           vxc_report *report) {
    const call asked = {path, request, sinograms, inputs};
    if (!self)
        return open_images(source, &asked, report);
    entry *found = NULL;
    vxc_lock(&self->lock);
    vxc_status status = find(&found, self, &asked, report);
    vxc_unlock(&self->lock);
    VXC_TRY(status);
    vxc_report_add_warnings(report, found->warnings);
    *source = NULL;
    return found->source ? vxc_source_thin(source, found->source, 1, report) : VXC_OK;
}
