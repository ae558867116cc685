#include "recon/stream.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/system.h"
#include "base/text.h"
#include "recon/banks.h"

enum { POLL_NANOSECONDS = 50000000, NONE = -2, CLEARING = -1 };

struct vxc_stream {
    vxc_engine *engine;
    const vxc_crew *crew;
    vxc_pages volume;   /* if the engine works on the host */
    vxc_report *report; /* the thread's, since a caller's lasts only for a call */
    pthread_t thread;
    bool started;
    _Atomic bool stopping;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    vxc_status status;
    int open;     /* the round that takes new views */
    bool filling; /* its bank is being written */
    int filtered; /* a round that has yet to be backprojected, or CLEARING, or NONE */
    int part;     /* to be downloaded, or NONE */
    bool busy;
    double idle_since;
    vxc_piece pieces[2];
    vxc_range rounds[]; /* one more than there are views */
};

static int is_stopping(void *user, const char *stage, int64_t done, int64_t total) {
    return ((vxc_stream *)user)->stopping;
}

/* The host cannot overlap two rounds, so it finishes one before it closes the next to new views. */
static bool has_round(const vxc_stream *self) {
    return self->rounds[self->open].count && !self->filling &&
           (self->filtered == NONE || !self->engine->works_on_host);
}

/* One submission, which backprojects a round while it filters the next. It is waited for, so the
 * open round's bank is always free. Is called with the lock held. */
static void take_turn(vxc_stream *self) {
    vxc_engine *engine = self->engine;
    int earlier = self->filtered, part = self->part, round = has_round(self) ? self->open++ : NONE;
    if (round != NONE)
        self->rounds[round + 1].first = self->rounds[round].first + self->rounds[round].count;
    self->busy = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);

    if (earlier != NONE)
        engine->operations->backproject(engine, earlier, VXC_ALL_PARTS);
    if (round != NONE)
        vxc_fdk_filter(engine, round);
    if (part != NONE)
        engine->operations->download(engine, part, self->pieces);
    vxc_status status = engine->operations->submit(engine, 0);

    pthread_mutex_lock(&self->lock);
    self->status = self->status == VXC_OK ? status : self->status;
    self->filtered = round;
    self->part = part == NONE ? self->part : NONE;
    self->idle_since = part == NONE ? vxc_now() : self->idle_since;
    self->busy = false;
    pthread_cond_broadcast(&self->changed);
}

static void *work(void *argument) {
    vxc_stream *self = argument;
    vxc_engine *engine = self->engine;
    const vxc_run run = {sizeof run, is_stopping, self};
    vxc_status status = engine->operations->begin(engine, self->volume.data, &run, self->report);
    pthread_mutex_lock(&self->lock);
    self->status = status;
    while (self->status == VXC_OK && !self->stopping)
        if (self->filtered != NONE || self->part != NONE || has_round(self))
            take_turn(self);
        else
            pthread_cond_wait(&self->changed, &self->lock);
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    engine->operations->end(engine);
    return NULL;
}

static bool has_room(const vxc_stream *self) {
    return self->rounds[self->open].count < vxc_round_capacity(&self->engine->schedule);
}

static bool is_idle(const vxc_stream *self) {
    return !self->busy && self->filtered == NONE && self->part == NONE &&
           !self->rounds[self->open].count;
}

/* Waits, and meanwhile lets the caller cancel. Only the caller can undo either condition. */
static vxc_status await(vxc_stream *self, bool (*condition)(const vxc_stream *self),
                        const vxc_run *run, vxc_report *report) {
    for (;;) {
        const struct timespec until = vxc_deadline(POLL_NANOSECONDS);
        pthread_mutex_lock(&self->lock);
        for (int late = 0; !late && self->status == VXC_OK && !condition(self);)
            late = pthread_cond_timedwait(&self->changed, &self->lock, &until);
        vxc_status status = self->status;
        bool ready = condition(self);
        int taken = self->rounds[self->open].first;
        pthread_mutex_unlock(&self->lock);
        if (status != VXC_OK)
            return vxc_fail(report, status, "%s", vxc_report_error(self->report));
        if (ready)
            return VXC_OK;
        VXC_TRY(vxc_tick(run, "reconstruct", taken, self->engine->schedule.slots, report));
    }
}

vxc_status vxc_stream_create(vxc_stream **result, vxc_engine *engine, const vxc_crew *crew,
                             const vxc_run *run, vxc_report *report) {
    size_t rounds = (size_t)engine->schedule.slots + 1;
    vxc_stream *self = *result = calloc(1, sizeof *self + rounds * sizeof(vxc_range));
    if (!self)
        return vxc_no_memory(report);
    *self = (vxc_stream){engine,
                         crew,
                         .report = vxc_report_create(),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER,
                         .filtered = CLEARING,
                         .part = NONE};
    engine->schedule.arrived = self->rounds;
    if (!self->report)
        return vxc_no_memory(report);
    size_t bytes = vxc_volume_bytes(&engine->design->job.grid);
    if (engine->works_on_host && !vxc_pages_take(&self->volume, bytes)) {
        self->volume = (vxc_pages){0};
        return vxc_fail(report, VXC_ERROR_MEMORY, "cannot take %s for the volume",
                        VXC_BYTES(bytes));
    }
    self->started = pthread_create(&self->thread, NULL, work, self) == 0;
    if (!self->started)
        return vxc_fail(report, VXC_ERROR_MEMORY, "cannot start a thread to add the views");
    return await(self, is_idle, run, report);
}

void vxc_stream_destroy(vxc_stream *self) {
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    if (self->started)
        pthread_join(self->thread, NULL);
    self->engine->schedule.arrived = NULL;
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    vxc_pages_free(&self->volume);
    vxc_report_destroy(self->report);
    free(self);
}

typedef struct {
    const vxc_design *design;
    const vxc_source *source;
    const int *views;
    char *pixels;
    vxc_report *report;
} reading;

static vxc_status read_view(void *context, int64_t index, int worker) {
    const reading *job = context;
    char *pixels = job->pixels + (size_t)index * vxc_design_view_bytes(job->design);
    return vxc_read_view(pixels, job->design, job->source, job->views[index], job->report);
}

vxc_status vxc_stream_add(vxc_stream *self, const vxc_source *source, const int *views, int count,
                          bool *added, const vxc_run *run, vxc_report *report) {
    vxc_engine *engine = self->engine;
    while (count) {
        VXC_TRY(await(self, has_room, run, report));
        pthread_mutex_lock(&self->lock);
        self->filling = true;
        vxc_range *slots = &self->rounds[self->open];
        char *bank = engine->banks[self->open % VXC_BANKS];
        pthread_mutex_unlock(&self->lock);

        int share = VXC_MIN(count, vxc_round_capacity(&engine->schedule) - slots->count);
        reading job = {engine->design, source, views,
                       bank + (size_t)slots->count * vxc_design_view_bytes(engine->design), report};
        vxc_status status = vxc_pool_run(self->crew->readers, share, read_view, &job);

        pthread_mutex_lock(&self->lock);
        for (int i = 0; status == VXC_OK && i < share; i++) {
            engine->schedule.views[slots->first + slots->count++] = views[i];
            added[views[i]] = true;
        }
        self->filling = false;
        pthread_cond_broadcast(&self->changed);
        pthread_mutex_unlock(&self->lock);
        VXC_TRY(status);
        views += share;
        count -= share;
    }
    return VXC_OK;
}

vxc_status vxc_stream_settle(vxc_stream *self, double *idle_since, const vxc_run *run,
                             vxc_report *report) {
    VXC_TRY(await(self, is_idle, run, report));
    *idle_since = self->idle_since;
    return VXC_OK;
}

static void ask_for(vxc_stream *self, int part) {
    pthread_mutex_lock(&self->lock);
    self->part = part < self->engine->parts ? part : NONE;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

/* One part is written while the next is downloaded. */
static vxc_status give_parts(vxc_stream *self, vxc_sink *sink, const char *stage,
                             const vxc_run *run, vxc_report *report) {
    vxc_delivery delivery = {self->engine->design, sink, self->crew->readers, stage, run};
    ask_for(self, 0);
    for (int part = 0; part < self->engine->parts; part++) {
        VXC_TRY(await(self, is_idle, NULL, report));
        const vxc_piece pieces[] = {self->pieces[0], self->pieces[1]};
        ask_for(self, part + 1);
        VXC_TRY(vxc_deliver(&delivery, pieces, report));
    }
    return VXC_OK;
}

vxc_status vxc_stream_give(vxc_stream *self, vxc_sink *sink, const char *stage, const vxc_run *run,
                           vxc_report *report) {
    VXC_TRY(await(self, is_idle, run, report));
    vxc_status status = give_parts(self, sink, stage, run, report);
    /* A download goes through the banks, so none may be left running when views come again. */
    vxc_status rested = await(self, is_idle, NULL, report);
    return status == VXC_OK ? rested : status;
}
