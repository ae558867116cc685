#include "engine/scheduler.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "os/thread.h"

enum { SHARES = 1000 }; /* of a slice, in progress */

typedef struct {
    vxc_scheduler *scheduler;
    vxc_threads threads;
    vxc_design design;
    vxc_tuning tuning; /* that the operator was opened with */
    vxc_fdk *fdk;
    vxc_held *held;
    vxc_thread thread;
    int slab;                      /* the index of the one in hand */
    vxc_range counted;             /* the rows whose bad pixels earlier slabs count */
    _Atomic int64_t done, in_hand; /* shares of finished slabs, and of the present one */
} worker;

struct vxc_scheduler {
    vxc_work work;
    worker workers[VXC_MAX_DEVICES];

    /* The run in progress. Worker 0 is the calling thread. */
    const vxc_partition *partition;
    const vxc_transfer *transfer;
    const vxc_run *run;
    vxc_report *report;
    int64_t total;
    vxc_mutex lock; /* for the next two */
    int taken;
    vxc_range counted;
    _Atomic int busy;
    _Atomic vxc_status status;
};

static void release(worker *self) {
    vxc_fdk_destroy(self->fdk);
    self->fdk = NULL;
}

/* Gives a worker the operator for a slab, unless it has that already. */
static vxc_status equip(worker *self, const vxc_partition *partition, int index,
                        vxc_report *report) {
    const vxc_work *work = &self->scheduler->work;
    const vxc_slab *slab = &partition->slabs[index];
    if (self->fdk && memcmp(&self->design.slab, slab, sizeof *slab) == 0 &&
        self->tuning.host_views == partition->tuning.host_views &&
        self->tuning.device_views == partition->tuning.device_views &&
        self->tuning.device_spare == partition->tuning.device_spare)
        return VXC_OK;
    release(self);
    vxc_slab_design(&self->design, work, slab);
    self->tuning = partition->tuning;
    self->tuning.device = work->devices[self - self->scheduler->workers];
    vxc_status status = vxc_fdk_open(&self->fdk, work->backend, &self->design, &self->tuning,
                                     self->threads.workers, report);
    if (status == VXC_OK)
        status = vxc_fdk_allocate(self->fdk, work->flat_field, report);
    if (status != VXC_OK)
        release(self);
    return status;
}

vxc_status vxc_scheduler_create(vxc_scheduler **result, const vxc_work *work,
                                const vxc_partition *partition, vxc_report *report) {
    vxc_scheduler *self = *result = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = (vxc_scheduler){.work = *work, .lock = VXC_MUTEX_INIT};
    for (int i = 0; i < VXC_MAX_DEVICES; i++)
        self->workers[i].scheduler = self;
    vxc_status status = VXC_OK;
    for (int i = 0; status == VXC_OK && i < work->workers; i++) {
        if (work->threads)
            self->workers[i].threads = *work->threads;
        else
            status = vxc_threads_create(&self->workers[i].threads, work->tuning.threads, report);
        if (status == VXC_OK && partition && i < partition->count)
            status = equip(&self->workers[i], partition, i, report);
    }
    if (status != VXC_OK) {
        vxc_scheduler_destroy(self);
        *result = NULL;
    }
    return status;
}

void vxc_scheduler_release(vxc_scheduler *self) {
    for (int i = 0; i < self->work.workers; i++)
        release(&self->workers[i]);
}

void vxc_scheduler_destroy(vxc_scheduler *self) {
    if (!self)
        return;
    vxc_scheduler_release(self);
    for (int i = 0; !self->work.threads && i < self->work.workers; i++)
        vxc_threads_destroy(&self->workers[i].threads);
    vxc_mutex_destroy(&self->lock);
    free(self);
}

const vxc_threads *vxc_scheduler_threads(const vxc_scheduler *self) {
    return &self->workers[0].threads;
}

vxc_fdk *vxc_scheduler_fdk(const vxc_scheduler *self) {
    return self->workers[0].fdk;
}

/* Keeps the first failure. */
static void note(vxc_scheduler *self, vxc_status status) {
    atomic_compare_exchange_strong(&self->status, &(vxc_status){VXC_OK}, status);
}

static void tell_caller(vxc_scheduler *self) {
    int64_t done = 0;
    for (int i = 0; i < self->work.workers; i++)
        done += self->workers[i].done + self->workers[i].in_hand;
    if (self->status == VXC_OK)
        note(self, vxc_tick(self->run, "reconstruct", VXC_MIN(done, self->total), self->total,
                            self->report));
}

/* Shows all the slabs as one stage. */
static int note_progress(void *user, const char *stage, int64_t done, int64_t total) {
    worker *self = user;
    if (strcmp(stage, "reconstruct") == 0)
        self->in_hand = done * SHARES * vxc_slab_slices(&self->design.slab) / total;
    if (self == self->scheduler->workers)
        tell_caller(self->scheduler);
    return self->scheduler->status != VXC_OK;
}

/* Hands a worker the next slab. Its rows then count as counted, unless it leaves views out. */
static void take_slab(vxc_scheduler *self, worker *taker) {
    vxc_lock(&self->lock);
    taker->slab = self->taken++;
    const vxc_range old = taker->counted = self->counted;
    if (taker->slab < self->partition->count) {
        vxc_design design;
        vxc_slab_design(&design, &self->work, &self->partition->slabs[taker->slab]);
        int first = design.measured_rows.first;
        int end = first + design.measured_rows.count + design.measured_gap.count;
        end = old.count ? VXC_MAX(end, old.first + old.count) : end;
        first = old.count ? VXC_MIN(first, old.first) : first;
        if (design.views.count == self->work.design.views.count)
            self->counted = (vxc_range){first, end - first};
    }
    vxc_unlock(&self->lock);
}

static void let_go(worker *self) {
    vxc_source_destroy(self->held ? &self->held->source : NULL);
    self->held = NULL;
}

static vxc_status hold(worker *self, const vxc_run *run) {
    const vxc_scheduler *all = self->scheduler;
    vxc_holding wanted = {.backend = all->work.backend,
                          .tuning = &self->tuning,
                          .readers = self->threads.readers,
                          .run = run,
                          .report = all->report};
    vxc_held_runs(wanted.runs, all->partition, &self->design);
    return all->transfer->hold(all->transfer->context, &self->held, &wanted);
}

/* Of the slab's rows that no earlier one has counted. */
static int64_t bad_pixels(const worker *self) {
    int64_t count = self->fdk->bad_pixels;
    vxc_range runs[2];
    vxc_design_stored_runs(&self->design, runs);
    for (const vxc_range *run = runs; self->held && run < runs + 2; run++)
        for (int row = run->first; row < run->first + run->count; row++)
            if (row < self->counted.first || row >= self->counted.first + self->counted.count)
                count += self->held->bad[row];
    return count;
}

static vxc_status make_slab(worker *self) {
    const vxc_scheduler *all = self->scheduler;
    const vxc_transfer *to = all->transfer;
    const vxc_run shared = {.size = sizeof shared, .progress = note_progress, .user = self};
    bool alone = all->partition->count == 1 && self == all->workers;
    const vxc_run *run = alone ? all->run : &shared;
    if (!all->partition->held_rows.count)
        let_go(self);
    VXC_TRY(equip(self, all->partition, self->slab, all->report));
    if (all->partition->holds && !self->held)
        VXC_TRY(
            hold(self, self == all->workers && all->partition->held_rows.count ? all->run : run));
    VXC_TRY(vxc_stream_run(self->fdk, &self->threads, self->held ? &self->held->source : to->views,
                           to->sink, self->counted, run, all->report));
    self->in_hand = 0;
    self->done += (int64_t)SHARES * vxc_slab_slices(&self->design.slab);
    return to->finished ? to->finished(to->context, &self->design.slab, bad_pixels(self)) : VXC_OK;
}

static void *make_slabs(void *argument) {
    worker *self = argument;
    vxc_scheduler *all = self->scheduler;
    for (; self->slab < all->partition->count && all->status == VXC_OK; take_slab(all, self))
        note(all, make_slab(self));
    let_go(self);
    all->busy--;
    return NULL;
}

vxc_status vxc_scheduler_run(vxc_scheduler *self, const vxc_partition *partition,
                             const vxc_transfer *transfer, const vxc_run *run, vxc_report *report) {
    self->partition = partition;
    self->transfer = transfer;
    self->run = run;
    self->report = report;
    self->total = self->taken = 0;
    self->counted = (vxc_range){0};
    self->status = VXC_OK;
    for (int i = 0; i < partition->count; i++)
        self->total += (int64_t)SHARES * vxc_slab_slices(&partition->slabs[i]);

    /* Each starts with the slab that it was equipped for. */
    worker *workers = self->workers, *end = workers + self->work.workers, *started = workers + 1;
    for (worker *each = workers; each < end; each++) {
        take_slab(self, each);
        each->done = each->in_hand = 0;
    }
    self->busy = self->work.workers;
    while (started < end && vxc_thread_start(&started->thread, make_slabs, started))
        started++;
    self->busy -= (int)(end - started);
    if (started < end)
        note(self, vxc_fail(report, VXC_ERROR_MEMORY, "cannot start a thread for a device"));
    make_slabs(workers);
    while (self->busy) {
        vxc_sleep(2e-3);
        tell_caller(self);
    }
    while (--started > workers)
        vxc_thread_join(started->thread);
    return self->status;
}

vxc_status vxc_reconstruct_once(vxc_work work, const vxc_source *views, float *volume,
                                const vxc_run *run, vxc_report *report) {
    vxc_sink sink = vxc_sink_in_memory(volume, vxc_slice_voxels(&work.design.job.grid));
    vxc_scheduler *scheduler = NULL;
    vxc_partition partition;
    work.in_place = true;
    vxc_status status = vxc_partition_make(&partition, &work, report);
    if (status == VXC_OK)
        status = partition.fits ? vxc_scheduler_create(&scheduler, &work, NULL, report)
                                : vxc_no_memory(report);
    if (status == VXC_OK)
        status = vxc_scheduler_run(scheduler, &partition,
                                   &(vxc_transfer){.views = views, .sink = &sink}, run, report);
    vxc_scheduler_destroy(scheduler);
    vxc_partition_free(&partition);
    return status;
}
