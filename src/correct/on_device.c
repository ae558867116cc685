#include "correct/on_device.h"

#include <stdlib.h>

#include "correct/chain.h"
#include "device/gpu/resident.h"

_Static_assert((int)VXC_BAND_PARAMETERS == (int)VXC_OPTION_NUMBERS, "a band has every parameter");

enum {
    LANES = 2,              /* one is read into while the other works */
    BATCH_BYTES = 32 << 20, /* of stored views */
    MOST_BATCH = 1024
};

/* The stages before one that works on sinograms, that one or NULL, and those after it. */
typedef struct {
    vxc_corrections early, late;
    const vxc_stage *sinograms;

    /* The held rows, with the halo of the late stages. The second run may be empty. */
    vxc_range runs[2], wanted[2];
    int batch, group; /* views, and sinograms, at a time */

    /* In bytes. The first three are a lane's, which has two bands. */
    size_t stored, band, spare, sinogram_spare, held, tables;
} layout;

static int end_of(vxc_range rows) {
    return rows.first + rows.count;
}

static size_t aligned(size_t bytes) {
    return VXC_ROUND_UP(bytes, VXC_TEXTURE_ALIGNMENT);
}

static void choose_runs(layout *self, const vxc_range runs[2]) {
    const int halo = vxc_corrections_needs(&self->late).halo, rows = self->late.rows;
    memcpy(self->wanted, runs, sizeof self->wanted);
    if (runs[1].count && end_of(runs[0]) + halo >= runs[1].first - halo) {
        self->wanted[0].count = end_of(runs[1]) - runs[0].first;
        self->wanted[1].count = 0;
    }
    for (int i = 0; i < 2; i++)
        self->runs[i] =
            self->wanted[i].count ? vxc_widen(self->wanted[i], halo, rows) : (vxc_range){0};
}

static void size_lanes(layout *self, const vxc_corrections *corrections, const vxc_source *views) {
    size_t rows = 0, batch = (size_t)self->batch;
    for (int i = 0; i < 2 && self->runs[i].count; i++)
        rows = VXC_MAX(rows, (size_t)vxc_chain_reach(&self->early, self->runs[i]).count);
    self->stored = aligned(batch * rows * (size_t)corrections->bin * vxc_source_row_bytes(views));
    self->band = aligned(batch * rows * (size_t)corrections->columns * sizeof(float));
    self->spare = 0;
    for (const vxc_stage *stage = corrections->stages;
         stage < corrections->stages + corrections->count; stage++)
        if (stage->kind->device_floats && stage != self->sinograms)
            self->spare =
                VXC_MAX(self->spare,
                        aligned(stage->kind->device_floats(stage, self->batch) * sizeof(float)));
}

static size_t lane_bytes(const layout *self) {
    return self->stored + 2 * self->band + self->spare;
}

/* Sinograms take about as much room to work in as they fill, or less of a tight budget. */
static void size_group(layout *self, const vxc_tuning *tuning) {
    const vxc_stage *stage = self->sinograms;
    const int rows = VXC_MAX(self->runs[0].count, self->runs[1].count);
    uint64_t room = tuning->device_views ? tuning->device_views / 2 : self->held + BATCH_BYTES;
    uint64_t each = (stage->kind->device_floats(stage, rows) * sizeof(float)) / (uint64_t)rows;
    int groups = (int)VXC_DIVIDE_UP((uint64_t)rows, VXC_MAX(room / each, 1));
    self->group = VXC_DIVIDE_UP(rows, groups);
    self->sinogram_spare = aligned(stage->kind->device_floats(stage, self->group) * sizeof(float));
}

static layout lay_out(const vxc_corrections *corrections, const vxc_source *views,
                      const vxc_range runs[2], const vxc_tuning *tuning) {
    const int stage = vxc_sinogram_stage(corrections);
    layout self = {.early = vxc_corrections_before(corrections, stage),
                   .late =
                       vxc_corrections_after(corrections, VXC_MIN(stage, corrections->count - 1)),
                   .sinograms = stage < corrections->count ? &corrections->stages[stage] : NULL,
                   .batch = 1};
    choose_runs(&self, runs);
    self.held = aligned((size_t)views->views * (size_t)(self.runs[0].count + self.runs[1].count) *
                        (size_t)corrections->columns * sizeof(float));
    self.tables = 2 * aligned((size_t)views->rows * (size_t)views->columns * sizeof(float)) +
                  aligned((size_t)views->views * sizeof(int)) +
                  aligned((size_t)corrections->rows * sizeof(int64_t));
    for (int i = 0; i < corrections->count; i++)
        self.tables += aligned(corrections->stages[i].needs.table_floats * sizeof(float));

    size_lanes(&self, corrections, views);
    const uint64_t stored = VXC_MAX(self.stored, 1);
    uint64_t batch = VXC_MAX(BATCH_BYTES / (stored + self.spare / 8), (uint64_t)tuning->threads);
    if (tuning->host_views)
        batch = VXC_MIN(batch, tuning->host_views / 2 / LANES / stored);
    if (tuning->device_views)
        batch = VXC_MIN(batch, tuning->device_views / 2 / LANES / VXC_MAX(lane_bytes(&self), 1));
    self.batch =
        (int)VXC_CLAMP(batch, 1, (uint64_t)VXC_MIN(VXC_DIVIDE_UP(views->views, 8), MOST_BATCH));
    size_lanes(&self, corrections, views);
    if (self.sinograms)
        size_group(&self, tuning);
    return self;
}

/* The lanes and the sinograms take turns at the memory to work in. */
static size_t device_bytes(const layout *self) {
    return self->held + self->tables + VXC_MAX(LANES * lane_bytes(self), self->sinogram_spare);
}

bool vxc_device_can_correct(const vxc_corrections *corrections) {
    bool all = corrections->count && !vxc_widens(&corrections->widening);
    for (int i = 0; i < corrections->count; i++)
        all &= corrections->stages[i].kind->kernel || corrections->stages[i].kind->record;
    return all;
}

vxc_need vxc_device_corrections_need(const vxc_corrections *corrections, const vxc_source *views,
                                     const vxc_range runs[2], const vxc_tuning *tuning) {
    const layout parts = lay_out(corrections, views, runs, tuning);
    return (vxc_need){LANES * parts.stored, device_bytes(&parts)};
}

void vxc_launch_band(const vxc_stage_batch *batch, const char *kernel, const vxc_view_band *band) {
    vxc_gpu_launch(batch->gpu, batch->stream, vxc_gpu_kernel(batch->gpu, kernel),
                   (const int64_t[]){band->width, band->want.count, band->views},
                   (const int[]){VXC_BLOCK_X, VXC_BLOCK_Y, 1}, band, sizeof *band);
}

void vxc_launch_transform(const vxc_stage_batch *batch, const vxc_fft_shape *shape, float *to,
                          const float *from, vxc_extent work) {
    vxc_command *command = &batch->transforms[shape->inverse];
    if (!command->transform.plan) {
        vxc_gpu_plan_fft(batch->gpu, command, shape);
        size_t bytes = command->writes[1].bytes; /* which the library may want more of */
        command->writes[1].start =
            bytes <= work.bytes ? work.start : vxc_gpu_allocate(batch->gpu, bytes, VXC_GPU_REMEDY);
    }
    command->reads[0].start = from;
    command->writes[0].start = to;
    (void)VXC_GPU(batch->gpu, issue, batch->stream, command);
}

typedef struct {
    void *stream;
    char *staging, *stored;
    float *bands[2], *spare;
    vxc_command transforms[VXC_STAGES][2];
} lane;

typedef struct {
    vxc_held held;
    vxc_gpu gpu;
    vxc_pages pinned;
    int64_t *bad;

    /* For the time that the views are being corrected. */
    const vxc_correcting *from;
    const vxc_holding *wanted;
    layout parts;
    vxc_flat_field flat_field; /* this and all that follows point to the device */
    const float *tables[VXC_STAGES];
    const int *numbers;
    unsigned long long *counts;
    float *views, *work;
    lane lanes[LANES];
} corrector;

/* Takes the next bytes of a block, and fills them from the host. */
static void *place(corrector *self, char **next, const void *from, size_t bytes) {
    char *start = *next;
    *next += aligned(bytes);
    if (from)
        vxc_gpu_move(&self->gpu, self->lanes[0].stream, VXC_UPLOAD, start, from, bytes);
    return start;
}

static void equip(corrector *self) {
    const vxc_corrections *corrections = self->from->corrections;
    const vxc_source *views = self->from->views;
    const layout *parts = &self->parts;
    vxc_gpu *gpu = &self->gpu;
    char *next = vxc_gpu_allocate(gpu, device_bytes(parts), VXC_GPU_REMEDY), *staging = NULL;
    if (!views->resident.data)
        staging = vxc_gpu_pin(gpu, &self->pinned, LANES * parts->stored, self->wanted->readers);
    for (int i = 0; i < LANES; i++)
        self->lanes[i].stream = vxc_gpu_stream(gpu);
    if (gpu->status != VXC_OK)
        return;
    self->views = place(self, &next, NULL, parts->held);
    self->flat_field = *self->from->flat_field;
    if (self->flat_field.gain) {
        size_t bytes = (size_t)views->rows * (size_t)views->columns * sizeof(float);
        self->flat_field.dark = place(self, &next, self->flat_field.dark, bytes);
        self->flat_field.gain = place(self, &next, self->flat_field.gain, bytes);
    }
    self->numbers =
        place(self, &next, corrections->stages[0].numbers, (size_t)views->views * sizeof(int));
    self->counts = place(self, &next, self->bad, (size_t)corrections->rows * sizeof *self->bad);
    for (int i = 0; i < corrections->count; i++)
        self->tables[i] = place(self, &next, corrections->stages[i].table,
                                corrections->stages[i].needs.table_floats * sizeof(float));
    self->work = (float *)next;
    for (int i = 0; i < LANES; i++) {
        lane *own = &self->lanes[i];
        own->staging = staging ? staging + (size_t)i * parts->stored : NULL;
        own->stored = place(self, &next, NULL, parts->stored);
        own->bands[0] = place(self, &next, NULL, parts->band);
        own->bands[1] = place(self, &next, NULL, parts->band);
        own->spare = place(self, &next, NULL, parts->spare);
    }
    vxc_gpu_finish(gpu, self->lanes[0].stream);
}

/* A band whose `to` is these rows of the held views. */
static vxc_view_band held_band(const corrector *self, int run, vxc_range views, vxc_range rows) {
    const vxc_corrections *corrections = self->from->corrections;
    const vxc_range *runs = self->parts.runs;
    const int64_t columns = corrections->columns, step = (runs[0].count + runs[1].count) * columns;
    const int above = (run ? runs[0].count : 0) + rows.first - runs[run].first;
    return (vxc_view_band){.to = self->views + views.first * step + above * columns,
                           .to_step = step,
                           .pitch = corrections->columns,
                           .width = corrections->columns,
                           .want = rows,
                           .first_view = views.first,
                           .views = views.count,
                           .rows = corrections->rows,
                           .columns = corrections->columns,
                           .numbers = self->numbers};
}

/* Puts a band's result into one of the lane's buffers instead. */
static vxc_view_band into_lane(vxc_view_band band, const lane *own, vxc_range rows) {
    band.to = own->bands[band.from == own->bands[0]];
    band.to_step = (int64_t)rows.count * band.columns;
    band.want = rows;
    return band;
}

static vxc_view_band following(vxc_view_band band, const vxc_view_band *before) {
    band.from = before->to;
    band.from_step = before->to_step;
    band.have = before->want;
    return band;
}

static vxc_stage_batch batch_of(corrector *self, lane *own, int index, vxc_view_band band) {
    const vxc_stage *stage = &self->from->corrections->stages[index];
    band.table = self->tables[index];
    band.table_floats = (int64_t)stage->needs.table_floats / stage->views;
    for (int i = 0; i < VXC_BAND_PARAMETERS; i++)
        band.parameters[i] = (float)stage->parameters[i];
    return (vxc_stage_batch){stage,
                             band,
                             &self->gpu,
                             own->stream,
                             own->spare,
                             self->parts.batch,
                             own->transforms[index]};
}

/* Takes what `made` has written through these stages, and into the place of `goal`. */
static void apply(corrector *self, lane *own, vxc_range stages, vxc_view_band made,
                  vxc_view_band goal) {
    const vxc_stage *all = self->from->corrections->stages;
    for (int index = stages.first; index < end_of(stages); index++) {
        int halo = 0;
        for (int later = index + 1; later < end_of(stages); later++)
            halo += all[later].needs.halo;
        made = following(goal, &made);
        if (index + 1 < end_of(stages))
            made = into_lane(made, own, vxc_widen(goal.want, halo, goal.rows));
        const vxc_stage_batch batch = batch_of(self, own, index, made);
        if (all[index].kind->record)
            all[index].kind->record(&batch);
        else
            vxc_launch_band(&batch, all[index].kind->kernel, &batch.band);
    }
}

typedef struct {
    const vxc_source *source;
    int first;
    vxc_range rows;
    char *pixels;
    vxc_report *report;
} reading;

static vxc_status read_view(void *context, int64_t index, int worker) {
    const reading *job = context;
    size_t bytes = (size_t)job->rows.count * vxc_source_row_bytes(job->source);
    return job->source->read(job->source, job->first + (int)index, job->rows,
                             job->pixels + (size_t)index * bytes, job->report);
}

/* Brings these stored rows into the lane, packed. */
static vxc_status fetch(corrector *self, lane *own, vxc_range views, vxc_range rows) {
    const vxc_source *source = self->from->views;
    if (source->resident.data) {
        vxc_gpu_pack(&self->gpu, own->stream, own->stored, source, views, rows);
        return self->gpu.status;
    }
    reading job = {source, views.first, rows, own->staging, self->wanted->report};
    VXC_TRY(vxc_pool_run(self->wanted->readers, views.count, read_view, &job));
    vxc_gpu_move(&self->gpu, own->stream, VXC_UPLOAD, own->stored, own->staging,
                 (size_t)views.count * (size_t)rows.count * vxc_source_row_bytes(source));
    return self->gpu.status;
}

static vxc_status correct_early(corrector *self, lane *own, int run, vxc_range views) {
    const vxc_corrections *early = &self->parts.early;
    const vxc_source *source = self->from->views;
    const vxc_range rows = self->parts.runs[run], reach = vxc_chain_reach(early, rows);
    const vxc_range stored = {reach.first * early->bin, reach.count * early->bin};
    vxc_gpu_finish(&self->gpu, own->stream);
    VXC_TRY(fetch(self, own, views, stored));
    const vxc_view_band goal = held_band(self, run, views, rows);
    const vxc_range have = vxc_widen(rows, vxc_corrections_needs(early).halo, early->rows);
    const vxc_view_band made = early->count ? into_lane(goal, own, have) : goal;
    const vxc_integrate_arguments arguments = {
        .preparation = vxc_preparation_for(&self->flat_field, source->stored, source->columns,
                                           early->bin, reach),
        .pixels = own->stored,
        .view_bytes = stored.count * (int64_t)vxc_source_row_bytes(source),
        .to = made.to,
        .to_step = made.to_step,
        .bad = self->counts,
        .want = have,
        .counted = rows};
    vxc_gpu_launch(
        &self->gpu, own->stream, vxc_gpu_kernel(&self->gpu, "integrate"),
        (const int64_t[]){early->columns, VXC_DIVIDE_UP(have.count, VXC_PREPARE_ROWS), views.count},
        (const int[]){VXC_BLOCK_X, VXC_BLOCK_Y, 1}, &arguments, sizeof arguments);
    apply(self, own, (vxc_range){0, early->count}, made, goal);
    return self->gpu.status;
}

static vxc_status correct_late(corrector *self, lane *own, int run, vxc_range views) {
    const layout *parts = &self->parts;
    const vxc_view_band held = held_band(self, run, views, parts->runs[run]);
    const vxc_view_band copy = into_lane(following(held, &held), own, held.want);
    vxc_launch_band(&(vxc_stage_batch){.gpu = &self->gpu, .stream = own->stream}, "copy_band",
                    &copy);
    apply(self, own, (vxc_range){parts->early.count + 1, parts->late.count}, copy,
          held_band(self, run, views, parts->wanted[run]));
    return self->gpu.status;
}

/* Takes all views through a step, and waits for that. */
static vxc_status each_batch(corrector *self,
                             vxc_status (*step)(corrector *, lane *, int, vxc_range)) {
    const int views = self->from->views->views, batch = self->parts.batch;
    vxc_status status = VXC_OK;
    for (int first = 0, turn = 0; status == VXC_OK && first < views; first += batch) {
        status = vxc_tick(self->wanted->run, "correct", step == correct_early ? first : views,
                          views, self->wanted->report);
        for (int run = 0; status == VXC_OK && run < 2 && self->parts.runs[run].count; run++)
            status = step(self, &self->lanes[turn++ % LANES], run,
                          (vxc_range){first, VXC_MIN(batch, views - first)});
    }
    for (int i = 0; i < LANES; i++)
        vxc_gpu_finish(&self->gpu, self->lanes[i].stream);
    return status == VXC_OK ? self->gpu.status : status;
}

static vxc_status correct_sinograms(corrector *self) {
    const layout *parts = &self->parts;
    const vxc_range views = {0, self->from->views->views};
    for (int run = 0; run < 2; run++)
        for (int done = 0; done < parts->runs[run].count; done += parts->group) {
            const vxc_range rows = {parts->runs[run].first + done,
                                    VXC_MIN(parts->group, parts->runs[run].count - done)};
            vxc_stage_batch batch =
                batch_of(self, self->lanes, parts->early.count, held_band(self, run, views, rows));
            batch.spare = self->work;
            VXC_TRY(vxc_tick(self->wanted->run, "correct", views.count, views.count,
                             self->wanted->report));
            parts->sinograms->kind->record(&batch);
            vxc_gpu_finish(&self->gpu, batch.stream);
        }
    return self->gpu.status;
}

static vxc_status correct(corrector *self) {
    equip(self);
    VXC_TRY(self->gpu.status);
    VXC_TRY(each_batch(self, correct_early));
    if (self->parts.sinograms)
        VXC_TRY(correct_sinograms(self));
    if (self->parts.late.count)
        VXC_TRY(each_batch(self, correct_late));
    vxc_gpu_move(&self->gpu, self->lanes[0].stream, VXC_DOWNLOAD, self->bad, self->counts,
                 (size_t)self->from->corrections->rows * sizeof *self->bad);
    vxc_gpu_finish(&self->gpu, self->lanes[0].stream);
    return self->gpu.status;
}

static void destroy(vxc_source *source) {
    corrector *self = (corrector *)source;
    vxc_gpu_close(&self->gpu);
    vxc_pages_free(&self->pinned);
    free(self->bad);
    free(self);
}

static vxc_source held_source(const corrector *self) {
    const vxc_corrections *corrections = self->from->corrections;
    const vxc_range *runs = self->parts.runs;
    const int64_t columns = corrections->columns;
    const vxc_stack stack = {
        .data = (const char *)self->views,
        .view_step = (runs[0].count + runs[1].count) * columns,
        .map = {.origin = -runs[0].first * columns, .row_step = columns, .column_step = 1},
        .type = VXC_FLOAT32,
        .memory = self->wanted->backend->memory,
        .device = self->gpu.index,
        .skipped = runs[1].count ? runs[1].first - end_of(runs[0]) : 0};
    return (vxc_source){.views = self->from->views->views,
                        .rows = corrections->rows,
                        .columns = corrections->columns,
                        .stored = VXC_FLOAT32,
                        .destroy = destroy,
                        .resident = stack};
}

vxc_status vxc_correct_on_device(vxc_held **held, const vxc_correcting *from,
                                 const vxc_holding *wanted) {
    double start = vxc_now();
    corrector *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(wanted->report);
    self->from = from;
    self->wanted = wanted;
    self->parts = lay_out(from->corrections, from->views, wanted->runs, wanted->tuning);
    self->bad = calloc((size_t)from->corrections->rows, sizeof *self->bad);
    vxc_status status = self->bad ? vxc_gpu_open(&self->gpu, (const vxc_vendor *)wanted->backend,
                                                 wanted->tuning->device, wanted->report)
                                  : vxc_no_memory(wanted->report);
    if (status == VXC_OK) {
        vxc_gpu_enter(&self->gpu, wanted->report);
        status = correct(self);
        vxc_status left = vxc_gpu_leave(&self->gpu);
        status = status == VXC_OK ? left : status;
    }
    if (status != VXC_OK) {
        destroy(&self->held.source);
        return status;
    }
    self->held = (vxc_held){held_source(self), self->bad};
    *held = &self->held;
    vxc_report_time(wanted->report, "correct", vxc_now() - start);
    return VXC_OK;
}
