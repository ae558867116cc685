#include "store/spool.h"

#include <stdlib.h>
#include <string.h>

#include "os/system.h"
#include "os/thread.h"

enum { SYNC_BYTES = 4 << 20 }; /* that are worth setting the disk to work for */

typedef struct {
    int slice, slot;
} entry;

/* A run gives each slice and each slab once, so its queues never wrap. */
struct vxc_spool {
    vxc_sink sink;
    vxc_spool_job job;
    vxc_pages memory;
    vxc_thread *threads; /* one that keeps slabs, and then the writers */
    int started;

    vxc_mutex lock;
    vxc_condition changed;
    int *spare, spare_count; /* slots */
    entry *entries;
    int entered, taken;
    bool *waiting; /* for each slice: it is in a slot */
    vxc_slab *slabs;
    int slabs_entered, slabs_taken;
    size_t unsynced; /* bytes written since the disk was last set to work */
    bool stopping;
    vxc_status status;
};

/* Ends a thread's turn with the lock. */
static vxc_status conclude(vxc_spool *self, vxc_status status) {
    status = self->status = self->status == VXC_OK ? status : self->status;
    vxc_wake_all(&self->changed);
    vxc_unlock(&self->lock);
    return status;
}

static char *slot_memory(const vxc_spool *self, int slot) {
    return (char *)self->memory.data + (size_t)slot * self->job.slice_bytes;
}

static vxc_status accept_slice(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    vxc_spool *self = (vxc_spool *)sink;
    vxc_lock(&self->lock);
    while (self->job.slots && !self->spare_count && self->status == VXC_OK)
        vxc_wait(&self->changed, &self->lock);
    vxc_status status = self->status;
    int slot = status == VXC_OK && self->job.slots ? self->spare[--self->spare_count] : -1;
    vxc_unlock(&self->lock);
    VXC_TRY(status);
    if (slot < 0) {
        VXC_TRY(self->job.target->write(self->job.target, slice, voxels, report));
        vxc_lock(&self->lock);
        self->unsynced += self->job.slice_bytes;
        if (self->unsynced >= SYNC_BYTES)
            vxc_wake_all(&self->changed);
        vxc_unlock(&self->lock);
        return VXC_OK;
    }

    memcpy(slot_memory(self, slot), voxels, self->job.slice_bytes);
    vxc_lock(&self->lock);
    self->entries[self->entered++] = (entry){.slice = slice, .slot = slot};
    self->waiting[slice] = true;
    return conclude(self, VXC_OK);
}

static void *write_slices(void *argument) {
    vxc_spool *self = argument;
    for (;;) {
        vxc_lock(&self->lock);
        while (self->taken == self->entered && !self->stopping && self->status == VXC_OK)
            vxc_wait(&self->changed, &self->lock);
        bool more = self->taken < self->entered && self->status == VXC_OK;
        entry next = more ? self->entries[self->taken++] : (entry){0};
        vxc_unlock(&self->lock);
        if (!more)
            return NULL;
        vxc_status status = self->job.target->write(self->job.target, next.slice,
                                                    slot_memory(self, next.slot), self->job.report);
        vxc_lock(&self->lock);
        self->spare[self->spare_count++] = next.slot;
        self->waiting[next.slice] = status != VXC_OK;
        self->unsynced += self->job.slice_bytes;
        conclude(self, status);
    }
}

static bool has_written_slab(const vxc_spool *self) {
    if (self->slabs_taken == self->slabs_entered)
        return false;
    const vxc_range *runs = self->slabs[self->slabs_taken].runs;
    return !memchr(self->waiting + runs[0].first, true, (size_t)runs[0].count) &&
           !memchr(self->waiting + runs[1].first, true, (size_t)runs[1].count);
}

/* Waits for a change, or lets the disk get ahead with a slab that is being written. The lock is
 * held before and after. */
static void wait_or_start_sync(vxc_spool *self) {
    if (self->unsynced < SYNC_BYTES) {
        vxc_wait(&self->changed, &self->lock);
        return;
    }
    self->unsynced = 0;
    vxc_unlock(&self->lock);
    self->job.hasten(self->job.context);
    vxc_lock(&self->lock);
}

/* A slab that was written before a failure is still worth keeping. But after a failed sync the
 * system may have dropped the data, and would not say so again. */
static void *keep_slabs(void *argument) {
    vxc_spool *self = argument;
    for (vxc_status status = VXC_OK; status == VXC_OK;) {
        vxc_lock(&self->lock);
        while (!has_written_slab(self) &&
               !(self->stopping &&
                 (self->slabs_taken == self->slabs_entered || self->status != VXC_OK)))
            wait_or_start_sync(self);
        const vxc_slab *slab = has_written_slab(self) ? &self->slabs[self->slabs_taken++] : NULL;
        vxc_unlock(&self->lock);
        if (!slab)
            break;
        status = self->job.keep(self->job.context, slab, self->job.report);
        vxc_lock(&self->lock);
        conclude(self, status);
    }
    return NULL;
}

vxc_status vxc_spool_start(vxc_spool **result, const vxc_spool_job *job) {
    vxc_spool *self = *result = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(job->report);
    size_t slices = (size_t)job->slices;
    *self = (vxc_spool){.sink = {.slice_voxels = job->target->slice_voxels, .write = accept_slice},
                        .job = *job,
                        .lock = VXC_MUTEX_INIT,
                        .changed = VXC_CONDITION_INIT,
                        .threads = calloc((size_t)job->writers + 1, sizeof(vxc_thread)),
                        .spare = calloc((size_t)job->slots + 1, sizeof(int)),
                        .entries = calloc(slices, sizeof(entry)),
                        .waiting = calloc(slices, sizeof(bool)),
                        .slabs = calloc(slices, sizeof(vxc_slab))};
    bool fine = self->threads && self->spare && self->entries && self->waiting && self->slabs &&
                (!job->slots || vxc_pages_take(&self->memory, job->slots * job->slice_bytes));
    for (; fine && self->spare_count < job->slots; self->spare_count++)
        self->spare[self->spare_count] = job->slots - 1 - self->spare_count;
    while (fine && self->started < 1 + VXC_MIN(job->slots, job->writers)) {
        fine = vxc_thread_start(&self->threads[self->started],
                                self->started ? write_slices : keep_slabs, self);
        self->started += fine;
    }
    if (fine)
        return VXC_OK;
    vxc_spool_stop(self);
    *result = NULL;
    return vxc_no_memory(job->report);
}

vxc_sink *vxc_spool_sink(vxc_spool *spool) {
    return &spool->sink;
}

vxc_status vxc_spool_keep(vxc_spool *self, const vxc_slab *slab) {
    vxc_lock(&self->lock);
    self->slabs[self->slabs_entered++] = *slab;
    return conclude(self, VXC_OK);
}

vxc_status vxc_spool_stop(vxc_spool *self) {
    if (!self)
        return VXC_OK;
    vxc_lock(&self->lock);
    self->stopping = true;
    conclude(self, VXC_OK);
    for (int i = 0; i < self->started; i++)
        vxc_thread_join(self->threads[i]);
    vxc_status status = self->status;
    vxc_condition_destroy(&self->changed);
    vxc_mutex_destroy(&self->lock);
    vxc_pages_free(&self->memory);
    free(self->threads);
    free(self->spare);
    free(self->entries);
    free(self->waiting);
    free(self->slabs);
    free(self);
    return status;
}
