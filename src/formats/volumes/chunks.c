#include "formats/volumes/chunks.h"

#include "os/thread.h"

/* The file's length tells where the next chunk goes. The lock on its first byte keeps other
 * processes out; where there are no locks, there are no others. */
static vxc_status take_room(const vxc_temporary *file, vxc_chunk_place *place, vxc_report *report) {
    static vxc_mutex threads = VXC_MUTEX_INIT;
    vxc_lock(&threads);
    vxc_os_lock(file->descriptor, VXC_OS_LOCK_WAIT, 0, 1);
    const vxc_os_info info = vxc_os_stat_open(file->descriptor);
    uint64_t end = info.bytes + place->bytes;
    place->offset = info.bytes;
    vxc_status status = vxc_require_allowance(file->path, end, report);
    if (status == VXC_OK)
        status = vxc_written(info.kind && vxc_os_resize(file->descriptor, end), file->path, report);
    vxc_os_lock(file->descriptor, VXC_OS_UNLOCK, 0, 1);
    vxc_unlock(&threads);
    return status;
}

vxc_status vxc_chunk_append(const vxc_temporary *file, vxc_chunk_place *place, const void *data,
                            vxc_report *report) {
    VXC_TRY(take_room(file, place, report));
    return vxc_write_at(file->descriptor, data, place->bytes, place->offset, file->path, report);
}

vxc_status vxc_partial_require(const vxc_temporary *file, uint64_t end, vxc_report *report) {
    return vxc_os_stat_open(file->descriptor).bytes < end ? vxc_refuse_cut_off(file->hidden, report)
                                                          : VXC_OK;
}

vxc_status vxc_partial_read(const vxc_temporary *file, void *data, size_t bytes, uint64_t offset,
                            vxc_report *report) {
    VXC_TRY(vxc_partial_require(file, offset + bytes, report));
    return vxc_os_read(file->descriptor, data, bytes, offset)
               ? VXC_OK
               : vxc_cannot_read(file->hidden, report);
}
