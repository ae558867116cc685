/* Each thread filters one view at a time, and then backprojects a round into one tile at a time. */
#include "cpu/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/system.h"
#include "base/text.h"
#include "cpu/sweep.h"

/* A thread's scratch memory, as offsets in floats. A tile overlays all that comes before the view,
 * whose margins must stay zeros. */
typedef struct {
    size_t band, image, rows, view, total;
} lane_layout;

typedef struct {
    vxc_engine engine;
    const vxc_routines *routines;
    vxc_preparation preparation;
    vxc_packed layout;
    lane_layout lane;
    size_t bank_bytes;
    bool words; /* views are stored in 16 bits, where that is fine enough */

    vxc_pool *pool;
    vxc_pages memory;
    char *packed;
    _Atomic size_t packed_bytes; /* that the round in hand has taken */
    float *lanes;
    vxc_view *views; /* of the round in hand */
    vxc_ramp ramp;

    /* The run in progress. */
    float *volume;
    bool blank; /* it holds only zeros */
    const vxc_run *run;
    vxc_report *report;
    vxc_status status;
} cpu_engine;

static float *scratch(const cpu_engine *self, int lane, size_t offset) {
    return self->lanes + (size_t)lane * self->lane.total + offset;
}

static vxc_column *band_of(const cpu_engine *self, const vxc_batch *batch) {
    return (vxc_column *)scratch(self, batch->lane, self->lane.band);
}

static vxc_status allocate(vxc_engine *engine, const vxc_levels *levels, vxc_pool *pool,
                           vxc_report *report) {
    cpu_engine *self = (cpu_engine *)engine;
    size_t capacity = (size_t)vxc_round_capacity(&engine->schedule);
    self->pool = pool;
    self->preparation = vxc_preparation_of(engine->design, levels);
    self->views = calloc(capacity, sizeof *self->views);
    if (!self->views || !vxc_pages_take(&self->memory, engine->host_bytes))
        return vxc_no_memory(report);
    char *memory = self->memory.data;
    for (int bank = 0; bank < VXC_BANKS; bank++, memory += self->bank_bytes)
        engine->banks[bank] = memory;
    self->packed = memory;
    self->lanes = (float *)memory + capacity * (size_t)self->layout.size;
    return vxc_ramp_make(&self->ramp, engine->design, report);
}

static void destroy(vxc_engine *engine) {
    cpu_engine *self = (cpu_engine *)engine;
    vxc_ramp_free(&self->ramp);
    vxc_pages_free(&self->memory);
    free(self->views);
    free(self);
}

static vxc_status begin(vxc_engine *engine, float *volume, const vxc_run *run, vxc_report *report) {
    cpu_engine *self = (cpu_engine *)engine;
    self->preparation.seen_first = engine->seen_rows.first;
    self->preparation.seen = engine->seen_rows.count;
    self->volume = volume;
    self->run = run;
    self->report = report;
    self->status = VXC_OK;
    return VXC_OK;
}

static void end(vxc_engine *engine) {}

static void run_tasks(cpu_engine *self, const char *stage, int64_t count, vxc_task task,
                      void *context) {
    double start = vxc_now();
    if (self->status == VXC_OK)
        self->status = vxc_pool_run(self->pool, count, task, context);
    vxc_report_time(self->report, stage, vxc_now() - start);
}

static void each_batch(vxc_engine *engine, vxc_task task, void *context) {
    ((cpu_engine *)engine)->packed_bytes = 0;
    run_tasks((cpu_engine *)engine, "filter", engine->schedule.batches, task, context);
}

static void upload(vxc_engine *engine, int round) {}

static int view_of(const vxc_engine *engine, const vxc_batch *batch) {
    int first = vxc_round_slots(&engine->schedule, batch->round).first;
    return engine->schedule.views[first + batch->slots.first];
}

static void prepare(vxc_engine *engine, const vxc_batch *batch) {
    cpu_engine *self = (cpu_engine *)engine;
    int slot = batch->slots.first, view = view_of(engine, batch);
    const char *pixels = engine->banks[batch->round % VXC_BANKS] +
                         (size_t)slot * vxc_design_view_bytes(engine->design);
    self->views[slot].projection = vxc_design_projection(engine->design, view);
    engine->bad_pixels += self->routines->prepare(
        &self->preparation, pixels, vxc_design_weights(engine->design, view),
        scratch(self, batch->lane, self->lane.rows), scratch(self, batch->lane, self->lane.image));
}

static void pad(vxc_engine *engine, const vxc_batch *batch, vxc_range rows) {
    const cpu_engine *self = (const cpu_engine *)engine;
    self->routines->pad(engine->design, scratch(self, batch->lane, self->lane.image), rows,
                        scratch(self, batch->lane, self->lane.rows), band_of(self, batch));
}

static void transform(vxc_engine *engine, const vxc_batch *batch, bool inverse) {
    const cpu_engine *self = (const cpu_engine *)engine;
    self->routines->transform(&self->ramp, band_of(self, batch), inverse);
}

static void filter(vxc_engine *engine, const vxc_batch *batch) {
    const cpu_engine *self = (const cpu_engine *)engine;
    self->routines->filter(&self->ramp, band_of(self, batch));
}

/* Whether no voxel spans more rows of this view than words allow. */
static bool has_short_steps(const vxc_design *design, const vxc_projection *p) {
    double nearest = p->w[3] - hypot(p->w[0], p->w[1]) * design->radius;
    double rise = p->v[2] * design->job.grid.voxel[VXC_Z];
    return rise > 0 && rise <= VXC_WORD_STEP * nearest;
}

/* A round sample gives the same view again and again, and its rounding errors would add up. Steps
 * of the golden ratio spread any run of views evenly over a unit. */
static float dither_of(int view) {
    return (float)remainder(view * 0.6180339887498949, 1);
}

/* Moves a finished view from a lane to the round. */
static void keep_view(cpu_engine *self, const vxc_batch *batch, const float *cells) {
    vxc_view *view = &self->views[batch->slots.first];
    ptrdiff_t count = self->layout.size;
    view->unit = self->words && has_short_steps(self->engine.design, &view->projection)
                     ? self->routines->find_unit(&self->layout, cells)
                     : 0;
    size_t each = view->unit ? sizeof(int16_t) : sizeof(float);
    char *place = self->packed + atomic_fetch_add(&self->packed_bytes, (size_t)count * each);
    if (view->unit)
        self->routines->narrow((int16_t *)place, cells, count, view->unit,
                               dither_of(view_of(&self->engine, batch)));
    else
        memcpy(place, cells, (size_t)count * each);
    view->cells = place + (size_t)(VXC_MARGIN + self->layout.stride) * each;
}

static void pack(vxc_engine *engine, const vxc_batch *batch, vxc_range rows) {
    cpu_engine *self = (cpu_engine *)engine;
    float *cells = scratch(self, batch->lane, self->lane.view);
    const vxc_range all = engine->design->filtered_rows;
    self->routines->pack(engine->design, &self->layout, band_of(self, batch), rows,
                         cells + VXC_MARGIN + self->layout.stride);
    if (rows.first + rows.count == all.first + all.count)
        keep_view(self, batch, cells);
}

typedef struct {
    cpu_engine *self;
    vxc_range slots;
    vxc_sweep sweep;
    int64_t tiles;
} sweeping;

/* A sweep can take minutes, so the calling thread reports on it between tasks. */
static vxc_status tick(const sweeping *job, double fraction, int worker) {
    const cpu_engine *self = job->self;
    if (worker != 0)
        return VXC_OK;
    return vxc_tick(self->run, "reconstruct", job->slots.first + (int)(fraction * job->slots.count),
                    self->engine.schedule.slots, self->report);
}

static vxc_status clear_slice(void *context, int64_t index, int worker) {
    const sweeping *job = context;
    size_t voxels = vxc_slice_voxels(&job->self->engine.design->job.grid);
    memset(job->self->volume + (size_t)index * voxels, 0, voxels * sizeof(float));
    return tick(job, 0, worker);
}

static vxc_status backproject_tile(void *context, int64_t index, int worker) {
    const sweeping *job = context;
    vxc_sweep_tile(&job->sweep, index, scratch(job->self, worker, 0));
    return tick(job, (double)index / (double)job->tiles, worker);
}

static void backproject(vxc_engine *engine, int round, int part) {
    cpu_engine *self = (cpu_engine *)engine;
    sweeping job = {self, vxc_round_slots(&engine->schedule, round)};
    job.sweep = (vxc_sweep){self->routines,  engine->design, &self->layout, self->views,
                            job.slots.count, self->volume,   self->blank,   self->words};
    job.tiles = vxc_sweep_cut(&job.sweep, engine->tuning.threads);
    if (round < 0)
        run_tasks(self, "backproject", engine->design->job.grid.size[VXC_Z], clear_slice, &job);
    else
        run_tasks(self, "backproject", job.tiles, backproject_tile, &job);
    self->blank = round < 0;
    if (self->status == VXC_OK) /* the other threads may have taken every task */
        self->status = tick(&job, 1, 0);
}

static void download(vxc_engine *engine, int part, vxc_piece pieces[2]) {
    pieces[0] =
        (vxc_piece){{0, engine->design->job.grid.size[VXC_Z]}, ((cpu_engine *)engine)->volume};
    pieces[1] = (vxc_piece){0};
}

static vxc_status submit(vxc_engine *engine, int lag) {
    return ((cpu_engine *)engine)->status;
}

static const vxc_engine_operations operations = {
    allocate, destroy,   begin,  end,  each_batch,  upload,   prepare,
    pad,      transform, filter, pack, backproject, download, submit};

static void lay_out(cpu_engine *self) {
    const vxc_design *design = self->engine.design;
    const vxc_detector *detector = &design->filtered.detector;
    vxc_range rows = design->filtered_rows;
    rows.count = VXC_ROUND_UP(rows.count, VXC_BAND);
    /* An odd number of lines of words keeps neighbouring columns out of each other's cache sets. */
    ptrdiff_t stride =
        (ptrdiff_t)(VXC_DIVIDE_UP(rows.count + VXC_MARGIN, 2 * VXC_LINE) | 1) * 2 * VXC_LINE;
    self->layout = (vxc_packed){detector->columns,
                                rows.count,
                                stride,
                                VXC_MARGIN + stride * (detector->columns + 3),
                                {detector->center[VXC_COLUMN], detector->center[VXC_ROW]},
                                rows.first + rows.count - 1,
                                design->upright};

    size_t image = (size_t)design->measured_rows.count * (size_t)design->measured.detector.columns;
    size_t lines = VXC_MAX(2 * (size_t)design->job.geometry.detector.columns,
                           VXC_BAND * (size_t)(design->measured.detector.columns + VXC_BAND));
    lane_layout *lane = &self->lane;
    lane->band = (size_t)VXC_TAPS * VXC_BAND;
    lane->image = lane->band + (size_t)design->length * VXC_BAND;
    lane->rows = lane->image + VXC_ROUND_UP(image, VXC_LINE) + VXC_BAND; /* loads run past it */
    lane->view = VXC_MAX(lane->rows + lines, (size_t)VXC_TILE_FLOATS);
    lane->view = VXC_ROUND_UP(lane->view, VXC_LINE);
    lane->total = lane->view + (size_t)self->layout.size;
}

static vxc_status open_engine(const vxc_backend *backend, vxc_engine **result,
                              const vxc_design *design, const vxc_tuning *tuning,
                              vxc_report *report) {
    cpu_engine *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    vxc_engine *engine = *result = &self->engine;
    *engine = (vxc_engine){
        &operations,           design,           .tuning = {tuning->threads, tuning->isa},
        .works_on_host = true, .band = VXC_BAND, .parts = 1,
        .fold = VXC_NO_FOLD,   .grain = VXC_LINE};
    engine->ample = VXC_ROUND_UP(VXC_DIVIDE_UP(design->job.grid.size[VXC_Z], 8), VXC_TILE_Z);
    VXC_TRY(vxc_isa_settle(&engine->tuning.isa, report));
    self->routines = vxc_routines_for(&engine->tuning.isa);
    vxc_processor_name(engine->device, sizeof engine->device);
    lay_out(self);
    self->words = self->routines->narrow && !design->job.exact && design->upright &&
                  self->layout.rows <= VXC_WORD_SIDE && self->layout.columns <= 2 * VXC_WORD_SIDE;
    if (self->layout.size > INT32_MAX)
        return vxc_refuse(report, "the views have over 2^31 pixels; use `bin`, or fewer `slices`");

    /* Long rounds spare trips through the volume, but their buffers should not dwarf it, and the
     * first is not read behind any work. They set the order of sums, so threads have no say. */
    size_t view_bytes = vxc_design_view_bytes(design), packed_bytes = (size_t)self->layout.size * 4;
    size_t each = VXC_BANKS * view_bytes + packed_bytes;
    int round = (int)VXC_CLAMP(4 * vxc_volume_bytes(&design->job.grid) / each, 32, 128);
    round = VXC_MIN(round, VXC_DIVIDE_UP(design->measured.views, 3));
    round = VXC_ROUND_UP(round, VXC_GROUP);
    if (tuning->host_views)
        round = (int)VXC_CLAMP(tuning->host_views / each, 1, (size_t)round);
    VXC_TRY(vxc_schedule_make(&engine->schedule, design, VXC_UNPAIRED, 1, round, 1, report));
    size_t capacity = (size_t)vxc_round_capacity(&engine->schedule);
    self->bank_bytes = VXC_ROUND_UP(capacity * view_bytes, VXC_LINE * sizeof(float));
    engine->host_bytes = VXC_BANKS * self->bank_bytes + capacity * packed_bytes +
                         (size_t)tuning->threads * self->lane.total * sizeof(float);
    return VXC_OK;
}

static vxc_status list(const vxc_backend *backend, vxc_device_entry *entries, int capacity,
                       int *count, vxc_report *report) {
    vxc_isa isa = VXC_ISA_AUTO;
    entries->info =
        (vxc_device_info){.memory = vxc_memory_total(), .processors = vxc_processor_count()};
    vxc_processor_name(entries->name, sizeof entries->name);
    vxc_format(entries->architecture, sizeof entries->architecture, "%s",
               vxc_routines_for(&isa)->name);
    *count = 1;
    return VXC_OK;
}

/* Their names, each after a space. */
#define BUILT(name, where, usable) where(" " #name)

const vxc_backend vxc_cpu_backend = {
    "cpu",          &VXC_INSTRUCTION_SETS(BUILT)[1], NULL, list, open_engine,
    vxc_cpu_tracer, .transpose = vxc_cpu_transpose};
