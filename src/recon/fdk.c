#include "recon/fdk.h"

#include <time.h>

#include "base/system.h"
#include "base/text.h"
#include "recon/banks.h"
#include "recon/feeder.h"

enum {
    TOUCH_BYTES = 32 << 20, /* at a time */
    PAUSE_NANOSECONDS = 500000
};

vxc_status vxc_crew_create(vxc_crew *crew, int threads, vxc_report *report) {
    *crew = (vxc_crew){0};
    VXC_TRY(vxc_pool_create(&crew->readers, threads, report));
    return vxc_pool_create(&crew->workers, threads, report);
}

void vxc_crew_destroy(vxc_crew *crew) {
    vxc_pool_destroy(crew->readers);
    vxc_pool_destroy(crew->workers);
}

typedef struct {
    vxc_engine *engine;
    const vxc_crew *crew;
    vxc_sink *sink;
    const vxc_run *run;
    vxc_report *report;
    _Atomic int round;
    _Atomic bool taken; /* the views, or they never will be */
} pipeline;

static vxc_status filter_batch(void *context, int64_t index, int lane) {
    const pipeline *job = context;
    vxc_engine *engine = job->engine;
    const vxc_engine_operations *step = engine->operations;
    vxc_batch batch = vxc_batch_of(engine, job->round, (int)index, lane);
    /* A GPU takes empty batches too, so that all its rounds have one shape. */
    if (!batch.slots.count && engine->works_on_host)
        return VXC_OK;

    vxc_range all = engine->design->filtered_rows;
    step->prepare(engine, &batch);
    for (int done = 0; done < all.count; done += engine->band) {
        vxc_range rows = {all.first + done, VXC_MIN(engine->band, all.count - done)};
        step->pad(engine, &batch, rows);
        step->transform(engine, &batch, false);
        step->filter(engine, &batch);
        step->transform(engine, &batch, true);
        step->pack(engine, &batch, rows);
    }
    return VXC_OK;
}

/* The first touch of fresh memory takes as long as filling it. The workers do that while a device
 * takes the views, and keep in step with the rounds, so that they never starve the readers. */
static void *touch_output(void *argument) {
    pipeline *job = argument;
    const vxc_slab *slab = &job->engine->design->slab;
    size_t voxels = job->sink->slice_voxels;
    int most = (int)VXC_DIVIDE_UP(TOUCH_BYTES / sizeof(float), voxels);
    int64_t rounds = job->engine->schedule.rounds, touched = 0;
    for (const vxc_range *run = slab->runs; run < slab->runs + 2; run++)
        for (int done = 0, count; done < run->count; done += count, touched += count) {
            while (job->round <= touched * (rounds - 1) / vxc_slab_slices(slab) && !job->taken)
                nanosleep(&(struct timespec){0, PAUSE_NANOSECONDS}, NULL);
            if (job->taken)
                return NULL;
            count = VXC_MIN(most, run->count - done);
            vxc_pool_touch(job->crew->workers,
                           job->sink->memory + (size_t)(run->first + done) * voxels,
                           (size_t)count * voxels * sizeof(float));
        }
    return NULL;
}

/* Each submission backprojects earlier views while it uploads and filters a round. Views that are
 * on the device have no feeder. */
static vxc_status take_views(pipeline *job, vxc_feeder *feeder) {
    vxc_engine *engine = job->engine;
    const vxc_engine_operations *step = engine->operations;
    for (job->round = 0; job->round < engine->schedule.rounds; job->round++) {
        step->backproject(engine, job->round - 1, VXC_ALL_PARTS);
        double start = vxc_now();
        VXC_TRY(feeder ? vxc_feeder_wait(feeder, job->round, job->run)
                       : vxc_tick(job->run, "reconstruct",
                                  vxc_round_slots(&engine->schedule, job->round).first,
                                  engine->schedule.slots, job->report));
        vxc_report_time(job->report, "read", vxc_now() - start);
        step->upload(engine, job->round);
        step->each_batch(engine, filter_batch, job);
        VXC_TRY(step->submit(engine, engine->lag));
        if (feeder)
            vxc_feeder_release(feeder, job->round + 1 - engine->lag);
    }
    return VXC_OK;
}

/* The last round goes a part at a time. While one part is made, the one before is downloaded, and
 * the one before that written. */
static vxc_status give_volume(pipeline *job) {
    vxc_engine *engine = job->engine;
    const vxc_engine_operations *step = engine->operations;
    vxc_piece pieces[2][2] = {0};
    vxc_delivery delivery = {engine->design, job->sink, job->crew->workers, "write", job->run};
    for (int part = 0; part < engine->parts + 2; part++) {
        if (part < engine->parts)
            step->backproject(engine, engine->schedule.rounds - 1, part);
        if (part > 0 && part <= engine->parts)
            step->download(engine, part - 1, pieces[(part - 1) % 2]);
        VXC_TRY(step->submit(engine, part <= engine->parts ? engine->lag : 0));
        if (part == 0)
            VXC_TRY(vxc_tick(job->run, "reconstruct", engine->schedule.slots,
                             engine->schedule.slots, job->report));
        double start = vxc_now();
        if (part > 1)
            VXC_TRY(vxc_deliver(&delivery, pieces[part % 2], job->report));
        vxc_report_time(job->report, "write", vxc_now() - start);
    }
    return VXC_OK;
}

vxc_status vxc_fdk_run(vxc_engine *engine, const vxc_crew *crew, const vxc_source *source,
                       vxc_sink *sink, const vxc_run *run, vxc_report *report) {
    size_t bytes = vxc_volume_bytes(&engine->design->job.grid);
    vxc_pages own = {0};
    if (engine->works_on_host && !sink->memory && !vxc_pages_take(&own, bytes))
        return vxc_fail(report, VXC_ERROR_MEMORY, "cannot take %s for a slab; set a lower `memory`",
                        VXC_BYTES(bytes));
    pipeline job = {engine, crew, sink, run, report};
    vxc_feeder feeder;
    engine->bad_pixels = 0;
    engine->rounds_taken = 0;
    engine->resident_views = source->resident;
    engine->resident_volume = sink->resident;
    bool feeds = engine->works_on_host || !source->resident.data;
    size_t start = (size_t)engine->design->slab.runs[0].first * sink->slice_voxels;
    vxc_status status = engine->operations->begin(
        engine, sink->memory ? sink->memory + start : own.data, run, report);
    if (status == VXC_OK && feeds)
        status = vxc_feeder_start(&feeder, engine, source, crew->readers, report);
    if (status == VXC_OK) {
        pthread_t toucher;
        bool touching = !engine->works_on_host && sink->memory && bytes > TOUCH_BYTES &&
                        pthread_create(&toucher, NULL, touch_output, &job) == 0;
        status = take_views(&job, feeds ? &feeder : NULL);
        if (feeds)
            vxc_feeder_stop(&feeder);
        job.taken = true;
        if (touching)
            pthread_join(toucher, NULL);
    }
    if (status == VXC_OK)
        status = give_volume(&job);
    engine->operations->end(engine);
    vxc_pages_free(&own);
    return status;
}

void vxc_fdk_filter(vxc_engine *engine, int round) {
    engine->operations->upload(engine, round);
    engine->operations->each_batch(engine, filter_batch, &(pipeline){engine, .round = round});
}

void vxc_fdk_record(vxc_engine *engine, bool part) {
    const vxc_engine_operations *step = engine->operations;
    vxc_piece pieces[2];
    if (part) {
        step->backproject(engine, 0, VXC_MIN(1, engine->parts - 1));
        step->download(engine, 0, pieces);
    } else {
        step->backproject(engine, -1, VXC_ALL_PARTS);
        step->upload(engine, 0);
        step->each_batch(engine, filter_batch, &(pipeline){engine});
    }
}
