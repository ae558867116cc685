#include "engine/queue.h"

#include "os/system.h"

/* Threads pay for waking them only if each has about this much to read. */
enum { LEAST_BYTES = 256 << 10 };

#define POLL_SECONDS 0.05

void vxc_queue_init(vxc_queue *self, vxc_fdk *fdk, bool resident) {
    const vxc_subset first = {.pixels = fdk->staging[0]};
    const vxc_subset end = {.index = fdk->schedule.subsets, .views = {fdk->schedule.slots}};
    *self = (vxc_queue){.fdk = fdk,
                        .lock = VXC_MUTEX_INIT,
                        .changed = VXC_CONDITION_INIT,
                        .open = resident ? end : first,
                        .next = first};
    fdk->uploaded = 0;
}

void vxc_queue_destroy(vxc_queue *self) {
    vxc_condition_destroy(&self->changed);
    vxc_mutex_destroy(&self->lock);
}

void vxc_queue_fail(vxc_queue *self, vxc_status status) {
    vxc_lock(&self->lock);
    self->status = self->status == VXC_OK ? status : self->status;
    vxc_wake_all(&self->changed);
    vxc_unlock(&self->lock);
}

/* The empty subset that follows one. */
static vxc_subset after(const vxc_queue *self, vxc_subset subset) {
    return (vxc_subset){.index = subset.index + 1,
                        .views = {subset.views.first + subset.views.count},
                        .pixels = self->fdk->staging[(subset.index + 1) % VXC_BUFFERS]};
}

static bool has_room(const vxc_queue *self) {
    return self->open.index < VXC_MAX(self->released, self->fdk->uploaded) + VXC_BUFFERS;
}

static bool has_subset(const vxc_queue *self) {
    return self->next.index < self->open.index ||
           (self->fdk->tuning.live && self->open.views.count && !self->filling);
}

static bool is_drained(const vxc_queue *self) {
    return self->idle && self->next.index == self->open.index && !self->open.views.count;
}

/* Is called with the lock held, and returns with it. */
static vxc_status await(vxc_queue *self, bool (*condition)(const vxc_queue *), const vxc_run *run,
                        vxc_report *report) {
    for (double until = vxc_now() + POLL_SECONDS; self->status == VXC_OK && !condition(self);)
        if (!run) {
            vxc_wait(&self->changed, &self->lock);
        } else if (!vxc_wait_until(&self->changed, &self->lock, until)) {
            int taken = self->next.views.first;
            vxc_unlock(&self->lock);
            vxc_status status =
                vxc_tick(run, "reconstruct", taken, self->fdk->schedule.slots, report);
            vxc_lock(&self->lock);
            VXC_TRY(status);
            until = vxc_now() + POLL_SECONDS;
        }
    return self->status;
}

typedef struct {
    const vxc_queue *queue;
    const vxc_source *source;
    const int *views;
    int count, each; /* views in all, and in a task */
    char *pixels;
    vxc_report *report;
} reading;

static vxc_status read_views(void *context, int64_t index, int worker) {
    const reading *job = context;
    const vxc_design *design = job->queue->fdk->design;
    vxc_range runs[2];
    vxc_design_stored_runs(design, runs);
    int first = (int)index * job->each;
    for (int i = first; i < VXC_MIN(first + job->each, job->count); i++) {
        VXC_TRY(job->queue->status);
        char *pixels = job->pixels + (size_t)i * vxc_design_view_bytes(design);
        for (const vxc_range *rows = runs; job->views[i] >= 0 && rows < runs + 2; rows++) {
            if (rows->count)
                VXC_TRY(job->source->read(job->source, vxc_term_view(design, job->views[i]), *rows,
                                          pixels, job->report));
            pixels += (size_t)rows->count * vxc_source_row_bytes(job->source);
        }
    }
    return VXC_OK;
}

vxc_status vxc_queue_put(vxc_queue *self, const vxc_source *source, const int *views, int count,
                         bool *added, vxc_pool *pool, const vxc_run *run, vxc_report *report) {
    const vxc_schedule *schedule = &self->fdk->schedule;
    vxc_range *slots = &self->open.views;
    /* A file may have to be decoded whole, however few of its rows are wanted. */
    size_t bytes = vxc_source_row_bytes(source) * (size_t)source->rows;
    reading job = {.queue = self,
                   .source = source,
                   .views = views,
                   .each = (int)VXC_DIVIDE_UP((size_t)LEAST_BYTES, bytes),
                   .report = report};
    vxc_status status = VXC_OK;
    vxc_lock(&self->lock);
    while (status == VXC_OK && count && (status = await(self, has_room, run, report)) == VXC_OK) {
        job.count = VXC_MIN(count, vxc_subset_capacity(schedule) - slots->count);
        job.pixels = (char *)self->open.pixels +
                     (size_t)slots->count * vxc_design_view_bytes(self->fdk->design);
        self->filling = true;
        vxc_unlock(&self->lock);
        status = vxc_pool_run(pool, VXC_DIVIDE_UP(job.count, job.each), read_views, &job);
        vxc_lock(&self->lock);
        self->filling = false;
        for (int i = 0; status == VXC_OK && i < job.count; i++, slots->count++)
            if (added)
                added[schedule->views[slots->first + slots->count] = job.views[i]] = true;
        if (slots->count == vxc_subset_capacity(schedule) ||
            slots->first + slots->count == schedule->slots)
            self->open = after(self, self->open);
        vxc_wake_all(&self->changed);
        job.views += job.count;
        count -= job.count;
    }
    vxc_unlock(&self->lock);
    return status;
}

vxc_status vxc_queue_take(vxc_queue *self, vxc_subset *subset, int lag, const vxc_run *run,
                          vxc_report *report) {
    bool hurries = self->fdk->tuning.live && self->fdk->pending;
    vxc_lock(&self->lock);
    self->released = self->next.index - lag;
    self->idle_since = self->idle ? self->idle_since : vxc_now();
    self->idle = !hurries;
    vxc_wake_all(&self->changed);
    vxc_status status = hurries ? self->status : await(self, has_subset, run, report);
    *subset = self->next;
    if (status == VXC_OK && has_subset(self)) {
        if (self->next.index == self->open.index)
            self->open = after(self, self->open);
        subset->views.count = VXC_MIN(vxc_subset_capacity(&self->fdk->schedule),
                                      self->open.views.first - subset->views.first);
        self->next = after(self, *subset);
        self->idle = false;
    }
    vxc_unlock(&self->lock);
    return status;
}

vxc_status vxc_queue_drain(vxc_queue *self, double *since, const vxc_run *run, vxc_report *report) {
    vxc_lock(&self->lock);
    vxc_status status = await(self, is_drained, run, report);
    *since = self->idle_since;
    vxc_unlock(&self->lock);
    return status;
}
