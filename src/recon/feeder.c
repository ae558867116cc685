#include "recon/feeder.h"

#include "base/system.h"
#include "recon/banks.h"

/* Threads pay for waking them only if each has about this much to read. */
enum { LEAST_BYTES = 256 << 10, POLL_NANOSECONDS = 100000000 };

typedef struct {
    vxc_feeder *feeder;
    vxc_range slots;
    char *bank;
    int each; /* views in a task */
} reading;

static vxc_status read_views(void *context, int64_t index, int worker) {
    const reading *job = context;
    const vxc_feeder *feeder = job->feeder;
    const vxc_design *design = feeder->engine->design;
    int first = (int)index * job->each;
    for (int slot = first; slot < VXC_MIN(first + job->each, job->slots.count); slot++) {
        int view = feeder->engine->schedule.views[job->slots.first + slot];
        if (feeder->stopping)
            return VXC_CANCELLED;
        char *pixels = job->bank + (size_t)slot * vxc_design_view_bytes(design);
        if (view >= 0)
            VXC_TRY(vxc_read_view(pixels, design, feeder->source, view, feeder->report));
    }
    return VXC_OK;
}

static void *feed(void *argument) {
    vxc_feeder *feeder = argument;
    const vxc_engine *engine = feeder->engine;
    /* A file may have to be decoded whole, however few of its rows are wanted. */
    size_t bytes = vxc_source_row_bytes(feeder->source) * (size_t)feeder->source->rows;
    int each = (int)VXC_DIVIDE_UP((size_t)LEAST_BYTES, bytes);
    pthread_mutex_lock(&feeder->lock);
    for (int round = 0; round < engine->schedule.rounds && feeder->status == VXC_OK; round++) {
        while (round >= VXC_MAX(feeder->released, engine->rounds_taken) + VXC_BANKS &&
               !feeder->stopping)
            pthread_cond_wait(&feeder->changed, &feeder->lock);
        pthread_mutex_unlock(&feeder->lock);
        reading job = {feeder, vxc_round_slots(&engine->schedule, round),
                       engine->banks[round % VXC_BANKS], each};
        vxc_status status =
            vxc_pool_run(feeder->pool, VXC_DIVIDE_UP(job.slots.count, each), read_views, &job);
        pthread_mutex_lock(&feeder->lock);
        feeder->status = status;
        feeder->filled++;
        pthread_cond_broadcast(&feeder->changed);
    }
    pthread_mutex_unlock(&feeder->lock);
    return NULL;
}

vxc_status vxc_feeder_start(vxc_feeder *feeder, const vxc_engine *engine, const vxc_source *source,
                            vxc_pool *pool, vxc_report *report) {
    *feeder = (vxc_feeder){engine,
                           source,
                           pool,
                           report,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&feeder->thread, NULL, feed, feeder))
        return vxc_fail(report, VXC_ERROR_MEMORY, "cannot start a thread to read the views");
    return VXC_OK;
}

void vxc_feeder_stop(vxc_feeder *feeder) {
    feeder->stopping = true;
    vxc_feeder_release(feeder, 0);
    pthread_join(feeder->thread, NULL);
    pthread_cond_destroy(&feeder->changed);
    pthread_mutex_destroy(&feeder->lock);
}

vxc_status vxc_feeder_wait(vxc_feeder *feeder, int round, const vxc_run *run) {
    const vxc_schedule *schedule = &feeder->engine->schedule;
    for (;;) {
        VXC_TRY(vxc_tick(run, "reconstruct", vxc_round_slots(schedule, round).first,
                         schedule->slots, feeder->report));
        const struct timespec until = vxc_deadline(POLL_NANOSECONDS);
        pthread_mutex_lock(&feeder->lock);
        if (feeder->filled <= round && feeder->status == VXC_OK)
            pthread_cond_timedwait(&feeder->changed, &feeder->lock, &until);
        vxc_status status = feeder->status;
        bool ready = feeder->filled > round;
        pthread_mutex_unlock(&feeder->lock);
        if (ready || status != VXC_OK)
            return status;
    }
}

void vxc_feeder_release(vxc_feeder *feeder, int rounds) {
    pthread_mutex_lock(&feeder->lock);
    feeder->released = VXC_MAX(feeder->released, rounds);
    pthread_cond_broadcast(&feeder->changed);
    pthread_mutex_unlock(&feeder->lock);
}
