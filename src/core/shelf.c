#include "core/shelf.h"

#include <errno.h>
#include <string.h>

#include "core/files.h"

static vxc_status map_file(vxc_pages *array, const char *folder, size_t bytes, vxc_report *report) {
    if (vxc_os_is_in_memory(folder))
        return vxc_refuse(
            report,
            "the job does not fit in `memory`, and the scratch folder %s is a tmpfs, "
            "which is memory too; name a folder on a disk as `scratch`, or allow more",
            folder);
    int file = vxc_os_open_scratch(folder, bytes);
    void *data = file >= 0 && vxc_os_resize(file, bytes) ? vxc_os_map(file, bytes) : NULL;
    int error = errno;
    if (file >= 0)
        vxc_os_close(file);
    *array = (vxc_pages){data, bytes};
    char reason[128];
    return data ? VXC_OK
                : vxc_fail(report, VXC_ERROR_OUTPUT,
                           "cannot keep another %s in %s: %s; name another folder as `scratch`",
                           VXC_BYTES(bytes), folder, strerror_r(error, reason, sizeof reason));
}

vxc_status vxc_shelf_take(float **array, vxc_shelf *self, size_t floats, vxc_report *report) {
    if (self->taken == VXC_SHELF_PLACES)
        return vxc_no_memory(report);
    vxc_pages *pages = &self->arrays[self->taken];
    const char *folder = self->folder ? self->folder : vxc_os_scratch_folder();
    if (self->files)
        VXC_TRY(map_file(pages, folder, floats * sizeof(float), report));
    else if (!vxc_pages_take(pages, floats * sizeof(float)))
        return vxc_no_memory(report);
    self->filed[self->taken++] = self->files;
    *array = pages->data;
    return VXC_OK;
}

void vxc_shelf_rest(const vxc_shelf *self) {
    for (; self; self = self->beside)
        for (int i = 0; i < self->taken; i++)
            if (self->filed[i])
                vxc_os_evict(self->arrays[i].data, self->arrays[i].bytes);
}

void vxc_shelf_clear(vxc_shelf *self) {
    while (self->taken--) {
        vxc_pages *pages = &self->arrays[self->taken];
        if (self->filed[self->taken])
            vxc_os_unmap(pages->data, pages->bytes);
        else
            vxc_pages_free(pages);
    }
    self->taken = 0;
}
