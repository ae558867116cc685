#include "engine/stream.h"

#include <stdlib.h>

#include "core/text.h"
#include "engine/queue.h"
#include "os/system.h"

enum {
    TOUCH_BYTES = 32 << 20, /* of the output at a time */
    WRITE_BYTES = 256 << 20 /* between two chances to cancel */
};

struct vxc_stream {
    vxc_fdk *fdk;
    const vxc_threads *threads;
    vxc_queue queue;
    vxc_call call; /* a live run has its own run and report, since a caller's last for one call */
    vxc_run own_run;
    vxc_pages block; /* if the operator works on the host, and not in the sink's memory */
    vxc_thread helper;
    bool helped;
    const vxc_source *source;
    vxc_sink *sink;
    _Atomic int added; /* subsets */
    bool *queued;      /* for each term of a live run */
};

vxc_status vxc_threads_create(vxc_threads *threads, int count, vxc_report *report) {
    *threads = (vxc_threads){0};
    VXC_TRY(vxc_pool_create(&threads->readers, count, report));
    return vxc_pool_create(&threads->workers, count, report);
}

void vxc_threads_destroy(vxc_threads *threads) {
    vxc_pool_destroy(threads->readers);
    vxc_pool_destroy(threads->workers);
}

static vxc_status start_helper(vxc_stream *self, void *(*work)(void *), vxc_report *report) {
    self->helped = vxc_thread_start(&self->helper, work, self);
    if (self->helped)
        return VXC_OK;
    return vxc_fail(report, VXC_ERROR_MEMORY, "cannot start a thread to %s the views",
                    self->fdk->tuning.live ? "add" : "read");
}

static void stop_helper(vxc_stream *self) {
    vxc_queue_fail(&self->queue, VXC_CANCELLED);
    if (self->helped)
        vxc_thread_join(self->helper);
    self->helped = false;
}

/* Adds subsets as they come: to the end of the schedule, or in a live run until it is stopped. */
static vxc_status add_views(vxc_stream *self) {
    vxc_fdk *fdk = self->fdk;
    const vxc_call *call = &self->call;
    bool live = fdk->tuning.live;
    int lag = live ? 0 : fdk->lag;
    for (vxc_subset subset = {0}; live || self->added < fdk->schedule.subsets; self->added++) {
        double start = vxc_now();
        VXC_TRY(vxc_tick(call->run, "reconstruct", subset.views.first + subset.views.count,
                         fdk->schedule.slots, call->report));
        VXC_TRY(vxc_queue_take(&self->queue, &subset, lag, live ? NULL : call->run, call->report));
        vxc_report_time(call->report, "read", vxc_now() - start);
        fdk->op.methods->adjoint(&fdk->op, subset);
        VXC_TRY(fdk->op.methods->submit(&fdk->op, lag));
    }
    return VXC_OK;
}

/* `written` counts the slices so far. */
static vxc_status write_slices(const vxc_stream *self, const vxc_slices *slices, int *written,
                               const char *stage, const vxc_run *run, vxc_report *report) {
    const vxc_design *design = self->fdk->design;
    size_t voxels = self->sink->slice_voxels;
    int most = (int)VXC_DIVIDE_UP(WRITE_BYTES / sizeof(float), voxels);
    int first = vxc_slab_slice(&design->slab, slices->range.first); /* all lie in one run */
    for (int done = 0; done < slices->range.count; done += most) {
        vxc_range range = {first + done, VXC_MIN(most, slices->range.count - done)};
        VXC_TRY(vxc_sink_write(self->sink, range, slices->voxels + (size_t)done * voxels,
                               self->threads->workers, report));
        *written += range.count;
        VXC_TRY(vxc_tick(run, stage, *written, design->job.grid.size[VXC_Z], report));
    }
    return VXC_OK;
}

/* While one chunk is finished, the one before is downloaded, and the one before that written. */
static vxc_status write_block(const vxc_stream *self, const char *stage, const vxc_run *run,
                              vxc_report *report) {
    vxc_fdk *fdk = self->fdk;
    vxc_slices slices[VXC_BUFFERS][2] = {0};
    for (int chunk = -1, written = 0; chunk <= fdk->chunks; chunk++) {
        if (chunk < fdk->chunks)
            fdk->op.methods->store(&fdk->op, chunk, slices[(chunk + 1) % VXC_BUFFERS]);
        VXC_TRY(fdk->op.methods->submit(&fdk->op, chunk < fdk->chunks ? fdk->lag : 0));
        if (chunk < 0 && !fdk->tuning.live)
            VXC_TRY(vxc_tick(run, "reconstruct", fdk->schedule.slots, fdk->schedule.slots, report));
        double start = vxc_now();
        for (int half = 0; chunk > 0 && half < 2; half++)
            VXC_TRY(write_slices(self, &slices[chunk % VXC_BUFFERS][half], &written, stage, run,
                                 report));
        vxc_report_time(self->call.report, "write", vxc_now() - start);
    }
    return VXC_OK;
}

static void *read_all(void *argument) {
    vxc_stream *self = argument;
    const vxc_schedule *schedule = &self->fdk->schedule;
    vxc_queue_fail(&self->queue,
                   vxc_queue_put(&self->queue, self->source, schedule->views, schedule->slots, NULL,
                                 self->threads->readers, NULL, self->call.report));
    return NULL;
}

/* The first touch of fresh memory takes as long as filling it. The workers do that while a device
 * takes the views, and keep in step with the subsets, so that they never starve the readers. */
static void *touch_output(void *argument) {
    const vxc_stream *self = argument;
    const vxc_slab *slab = &self->fdk->design->slab;
    size_t voxels = self->sink->slice_voxels;
    int most = (int)VXC_DIVIDE_UP(TOUCH_BYTES / sizeof(float), voxels);
    int64_t subsets = self->fdk->schedule.subsets, touched = 0;
    for (const vxc_range *run = slab->runs; run < slab->runs + 2; run++)
        for (int done = 0, count; done < run->count; done += count, touched += count) {
            while (self->added <= touched * (subsets - 1) / vxc_slab_slices(slab) &&
                   self->queue.status == VXC_OK)
                vxc_sleep(0.5e-3);
            if (self->queue.status != VXC_OK)
                return NULL;
            count = VXC_MIN(most, run->count - done);
            vxc_pool_touch(self->threads->workers,
                           self->sink->memory + (size_t)(run->first + done) * voxels,
                           (size_t)count * voxels * sizeof(float));
        }
    return NULL;
}

vxc_status vxc_stream_run(vxc_fdk *fdk, const vxc_threads *threads, const vxc_source *source,
                          vxc_sink *sink, vxc_range counted, const vxc_run *run,
                          vxc_report *report) {
    vxc_operator *op = &fdk->op;
    vxc_stream self = {.fdk = fdk, .threads = threads, .source = source, .sink = sink};
    size_t bytes = vxc_volume_bytes(op->job.grid);
    if (op->works_on_host && !sink->memory && !vxc_pages_take(&self.block, bytes))
        return vxc_fail(report, VXC_ERROR_MEMORY, "cannot take %s for a slab; set a lower `memory`",
                        VXC_BYTES(bytes));
    size_t start = (size_t)fdk->design->slab.runs[0].first * sink->slice_voxels;
    self.call = (vxc_call){.run = run,
                           .report = report,
                           .views = source->resident,
                           .volume = sink->resident,
                           .host_block = sink->memory ? sink->memory + start : self.block.data,
                           .counted_rows = counted};
    bool resident = !op->works_on_host && source->resident.data;
    vxc_queue_init(&self.queue, fdk, resident);
    vxc_status status = op->methods->begin(op, &self.call);
    if (status == VXC_OK && !resident)
        status = start_helper(&self, read_all, report);
    if (status == VXC_OK) {
        vxc_thread toucher;
        bool touching = !op->works_on_host && sink->memory && bytes > TOUCH_BYTES &&
                        vxc_thread_start(&toucher, touch_output, &self);
        op->methods->load(op, NULL);
        status = op->status == VXC_OK ? add_views(&self) : op->status;
        stop_helper(&self);
        if (touching)
            vxc_thread_join(toucher);
    }
    if (status == VXC_OK)
        status = write_block(&self, "write", run, report);
    op->methods->end(op, true);
    vxc_queue_destroy(&self.queue);
    vxc_pages_free(&self.block);
    return status;
}

static int is_stopping(void *user, const char *stage, int64_t done, int64_t total) {
    return ((vxc_stream *)user)->queue.status != VXC_OK;
}

static void *add_live_views(void *argument) {
    vxc_stream *self = argument;
    vxc_operator *op = &self->fdk->op;
    vxc_status status = op->methods->begin(op, &self->call);
    if (status == VXC_OK && !self->queue.idle) /* else it resumes after vxc_stream_give */
        op->methods->load(op, NULL);
    vxc_queue_fail(&self->queue, status == VXC_OK ? add_views(self) : status);
    op->methods->end(op, true);
    return NULL;
}

/* Gives the caller the message of a failure in the operator, which lasts for good. */
static vxc_status explain(const vxc_stream *self, vxc_status status, vxc_report *report) {
    if (status != VXC_OK && self->queue.status != VXC_OK)
        vxc_report_set_error(report, "%s", vxc_report_error(self->call.report));
    return status;
}

vxc_status vxc_stream_create(vxc_stream **result, vxc_fdk *fdk, const vxc_threads *threads,
                             const vxc_run *run, vxc_report *report) {
    vxc_stream *self = *result = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self =
        (vxc_stream){.fdk = fdk,
                     .threads = threads,
                     .call = {.run = &self->own_run, .report = vxc_report_create()},
                     .own_run = {.size = sizeof(vxc_run), .progress = is_stopping, .user = self}};
    vxc_queue_init(&self->queue, fdk, false);
    self->queued = calloc(2 * (size_t)fdk->design->measured.views, sizeof *self->queued);
    if (!self->call.report || !self->queued)
        return vxc_no_memory(report);
    size_t bytes = vxc_volume_bytes(fdk->op.job.grid);
    if (fdk->op.works_on_host && !vxc_pages_take(&self->block, bytes)) {
        self->block = (vxc_pages){0};
        return vxc_fail(report, VXC_ERROR_MEMORY, "cannot take %s for the volume",
                        VXC_BYTES(bytes));
    }
    self->call.host_block = self->block.data;
    VXC_TRY(start_helper(self, add_live_views, report));
    return vxc_stream_settle(self, &(double){0}, run, report);
}

void vxc_stream_destroy(vxc_stream *self) {
    if (!self)
        return;
    stop_helper(self);
    vxc_queue_destroy(&self->queue);
    vxc_pages_free(&self->block);
    vxc_report_destroy(self->call.report);
    free(self->queued);
    free(self);
}

vxc_status vxc_stream_add(vxc_stream *self, const vxc_source *source, const int *views, int count,
                          bool *added, const vxc_run *run, vxc_report *report) {
    enum { AT_ONCE = 64 };
    const vxc_design *design = self->fdk->design;
    vxc_status status = VXC_OK;
    for (const int *end = views + count; status == VXC_OK && views < end; views += count) {
        int terms[2 * AT_ONCE], due = 0;
        count = (int)VXC_MIN(end - views, AT_ONCE);
        /* A view counts as added with its own term, so that comes last. */
        for (int i = 0; i < 2 * count; i++) {
            int term = i < count ? vxc_hilbert_term(design, views[i]) : views[i - count];
            if (term >= 0 && !self->queued[term])
                terms[due++] = term;
        }
        status = vxc_queue_put(&self->queue, source, terms, due, self->queued,
                               self->threads->readers, run, report);
        for (int i = 0; i < count; i++)
            added[views[i]] = self->queued[views[i]];
    }
    return explain(self, status, report);
}

vxc_status vxc_stream_settle(vxc_stream *self, double *idle_since, const vxc_run *run,
                             vxc_report *report) {
    return explain(self, vxc_queue_drain(&self->queue, idle_since, run, report), report);
}

/* The helper stands aside, since the sink and the progress belong to the caller's thread. */
vxc_status vxc_stream_give(vxc_stream *self, vxc_sink *sink, const char *stage, const vxc_run *run,
                           vxc_report *report) {
    vxc_operator *op = &self->fdk->op;
    VXC_TRY(vxc_stream_settle(self, &(double){0}, run, report));
    stop_helper(self);
    vxc_report_begin(self->call.report);
    self->sink = sink;
    vxc_status status = op->methods->begin(op, &self->call);
    if (status == VXC_OK)
        status = write_block(self, stage, run, report);
    self->queue.status = op->methods->end(op, true);
    if (self->queue.status == VXC_OK)
        vxc_queue_fail(&self->queue, start_helper(self, add_live_views, self->call.report));
    return explain(self, status == VXC_OK ? self->queue.status : status, report);
}
