/* The file is named FIRST-END-NAME, after the output's slices. It holds the carried bytes as they
 * lie in memory, and then their CRC-32. */
#include "methods/checkpoint.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "core/files.h"
#include "os/system.h"

enum { PIECE_BYTES = 1 << 20, WORK_PER_SAVE = 20 /* at least, in time, if it is thrifty */ };

#define SLOW_DISK 200e6 /* bytes a second, until a save has been timed */

typedef enum { SAVE, VERIFY, LOAD } direction;

typedef struct {
    const vxc_checkpoint *checkpoint;
    vxc_operator *op;
    int64_t done, total;
    int descriptor;
    char *piece;
    vxc_status status; /* of the operator and the caller; a fault of the file is none */
} passage;

static char *path_of(char path[VXC_PATH_SIZE], const vxc_checkpoint *self, const char *ending) {
    int first = self->place.first + self->slices.first;
    return vxc_format(path, VXC_PATH_SIZE, "%s/%d-%d-%016" PRIx64 "%s", self->place.folder, first,
                      first + self->slices.count, self->name, ending);
}

static uint64_t file_bytes(const vxc_checkpoint *self) {
    uint64_t bytes = sizeof(uint32_t);
    for (int i = 0; i < self->count; i++)
        bytes += self->carried[i].bytes;
    return bytes;
}

static void copy(passage *self, void *to, const void *from, size_t bytes, bool is_vector,
                 direction way) {
    const vxc_vector_methods *vectors = self->op->vectors;
    if (is_vector)
        (way == SAVE ? vectors->download : vectors->upload)(self->op, to, from,
                                                            bytes / sizeof(float));
    else
        memcpy(to, from, bytes);
    self->status = self->op->methods->submit(self->op, 0);
}

static bool pass_piece(passage *self, vxc_carried part, uint64_t offset, direction way) {
    if (way == SAVE)
        copy(self, self->piece, part.data, part.bytes, part.is_vector, way);
    if (way == SAVE ? !vxc_os_write(self->descriptor, self->piece, part.bytes, offset)
                    : !vxc_os_read(self->descriptor, self->piece, part.bytes, offset))
        return false;
    if (way == LOAD)
        copy(self, part.data, self->piece, part.bytes, part.is_vector, way);
    const vxc_call *call = &self->op->call;
    if (self->status == VXC_OK)
        self->status = vxc_tick(call->run, "iterate", self->done, self->total, call->report);
    return self->status == VXC_OK;
}

/* Goes through the whole file, and tells whether that is sound. */
static bool pass(passage *self, direction way) {
    uint32_t sum = 0, stored;
    uint64_t offset = 0;
    for (int i = 0; i < self->checkpoint->count; i++)
        for (vxc_carried rest = self->checkpoint->carried[i]; rest.bytes;) {
            const vxc_carried part = {rest.data, VXC_MIN(rest.bytes, PIECE_BYTES), rest.is_vector};
            if (!pass_piece(self, part, offset, way))
                return false;
            sum = (uint32_t)crc32(sum, (const Bytef *)self->piece, (uInt)part.bytes);
            offset += part.bytes;
            rest.data = (char *)rest.data + part.bytes;
            rest.bytes -= part.bytes;
        }
    if (way == SAVE)
        return vxc_os_write(self->descriptor, &sum, sizeof sum, offset);
    return vxc_os_read(self->descriptor, &stored, sizeof stored, offset) && stored == sum;
}

vxc_status vxc_checkpoint_load(vxc_checkpoint *self, vxc_operator *op, int64_t total) {
    char path[VXC_PATH_SIZE];
    self->since = vxc_now();
    self->cost = (double)file_bytes(self) / SLOW_DISK;
    int descriptor = self->place.folder ? vxc_os_open(path_of(path, self, ""), VXC_OS_READ) : -1;
    if (descriptor < 0)
        return VXC_OK;
    vxc_report *report = op->call.report;
    passage from = {self, op, 0, total, descriptor, malloc(PIECE_BYTES)};
    if (!from.piece)
        from.status = vxc_no_memory(report);
    else if (pass(&from, VERIFY) && !pass(&from, LOAD) && from.status == VXC_OK)
        from.status = vxc_cannot_read(path, report);
    free(from.piece);
    vxc_os_close(descriptor);
    self->since = vxc_now();
    return from.status;
}

static bool is_due(const vxc_checkpoint *self) {
    double wait = fmax(self->interval, self->thrifty ? WORK_PER_SAVE * self->cost : 0);
    return self->place.folder && vxc_now() - self->since >= wait;
}

static bool has_room(const vxc_checkpoint *self) {
    uint64_t bytes = file_bytes(self);
    return bytes <= vxc_os_file_limit() &&
           bytes + self->place.reserve <= vxc_os_free_bytes(self->place.folder);
}

vxc_status vxc_checkpoint_renew(vxc_checkpoint *self, vxc_operator *op, int64_t done,
                                int64_t total) {
    if (!is_due(self))
        return VXC_OK;
    char path[VXC_PATH_SIZE], fresh[VXC_PATH_SIZE];
    double start = vxc_now();
    vxc_os_make_folder(self->place.folder);
    vxc_os_remove(path_of(fresh, self, ".new"));
    int descriptor = has_room(self) ? vxc_os_open(fresh, VXC_OS_UPDATE_NEW) : -1;
    passage to = {self, op, done, total, descriptor, malloc(PIECE_BYTES)};
    if (descriptor >= 0) {
        bool whole = to.piece && pass(&to, SAVE) && vxc_os_sync(descriptor, false);
        if (!vxc_os_close(descriptor) || !whole || rename(fresh, path_of(path, self, "")) != 0)
            vxc_os_remove(fresh);
        self->cost = vxc_now() - start;
        vxc_report_time(op->call.report, "checkpoint", self->cost);
    }
    free(to.piece);
    self->since = vxc_now();
    return to.status;
}

typedef struct {
    const char *marks;
    int left;
} sweep;

static bool sweep_one(void *context, const char *path) {
    sweep *self = context;
    const char *name = vxc_base_name(path);
    char from[10], to[10];
    int length = 0;
    sscanf(name, "%9[0-9]-%9[0-9]-%*16[0-9a-f]%n", from, to, &length);
    if (!length || name[length]) /* it is none, or is not whole */
        return true;
    size_t first = strtoul(from, NULL, 10), end = strtoul(to, NULL, 10);
    if (first < strlen(self->marks) && first + strspn(self->marks + first, "1") >= end)
        vxc_os_remove(path);
    else
        self->left++;
    return true;
}

int vxc_checkpoints_sweep(const char *folder, const char *marks) {
    sweep self = {marks};
    vxc_os_visit(folder, sweep_one, &self);
    return self.left;
}
