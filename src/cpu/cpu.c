/* Each thread filters one view at a time, and then backprojects a round into one tile at a time. */
#include "cpu/cpu.h"

#include <stdlib.h>

#include "base/system.h"
#include "base/text.h"
#include "cpu/fft.h"
#include "cpu/routines.h"

enum { LINE = 16 }; /* floats in a cache line */

/* A thread's scratch memory, as offsets in floats. The tile shares it with the rest. */
typedef struct {
    size_t image, padded, spectra, rows, total;
} lane_layout;

typedef struct {
    vxc_engine engine;
    const vxc_routines *routines;
    vxc_preparation preparation;
    vxc_packed layout;
    lane_layout lane;
    size_t bank_bytes;

    vxc_pool *pool;
    vxc_pages memory;
    float *packed, *lanes;
    vxc_projection *projections;
    vxc_cpu_fft *forward, *inverse;

    /* The run in progress. */
    float *volume;
    const vxc_run *run;
    vxc_report *report;
    vxc_status status;
} cpu_engine;

static float *scratch(const cpu_engine *self, int lane, size_t offset) {
    return self->lanes + (size_t)lane * self->lane.total + offset;
}

/* Row 0 of column 0 of the view in a slot. */
static float *packed_view(const cpu_engine *self, int slot) {
    return self->packed + (size_t)slot * (size_t)self->layout.size + VXC_MARGIN +
           self->layout.stride;
}

static vxc_status allocate(vxc_engine *engine, const vxc_levels *levels, vxc_pool *pool,
                           vxc_report *report) {
    cpu_engine *self = (cpu_engine *)engine;
    size_t capacity = (size_t)vxc_round_capacity(&engine->schedule);
    self->pool = pool;
    self->preparation = vxc_preparation_of(engine->design, levels);
    self->projections = calloc(capacity, sizeof *self->projections);
    if (!self->projections || !vxc_pages_take(&self->memory, engine->host_bytes))
        return vxc_no_memory(report);
    char *memory = self->memory.data;
    for (int bank = 0; bank < VXC_BANKS; bank++, memory += self->bank_bytes)
        engine->banks[bank] = memory;
    self->packed = (float *)memory;
    self->lanes = self->packed + capacity * (size_t)self->layout.size;

    vxc_fft_shape shape = {1, {engine->design->length}, VXC_BAND / 2};
    VXC_TRY(vxc_cpu_fft_create(&self->forward, &shape, false, true, report));
    shape.inverse = true;
    return vxc_cpu_fft_create(&self->inverse, &shape, false, true, report);
}

static void destroy(vxc_engine *engine) {
    cpu_engine *self = (cpu_engine *)engine;
    vxc_cpu_fft_destroy(self->forward);
    vxc_cpu_fft_destroy(self->inverse);
    vxc_pages_free(&self->memory);
    free(self->projections);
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
    run_tasks((cpu_engine *)engine, "filter", engine->schedule.batches, task, context);
}

static void upload(vxc_engine *engine, int round) {}

static void prepare(vxc_engine *engine, const vxc_batch *batch) {
    cpu_engine *self = (cpu_engine *)engine;
    int slot = batch->slots.first;
    int view =
        engine->schedule.views[vxc_round_slots(&engine->schedule, batch->round).first + slot];
    const char *pixels = engine->banks[batch->round % VXC_BANKS] +
                         (size_t)slot * vxc_design_view_bytes(engine->design);
    self->projections[slot] = vxc_design_projection(engine->design, view);
    engine->bad_pixels += self->routines->prepare(
        &self->preparation, pixels, vxc_design_weights(engine->design, view),
        scratch(self, batch->lane, self->lane.rows), scratch(self, batch->lane, self->lane.image));
}

static void pad(vxc_engine *engine, const vxc_batch *batch, vxc_range rows) {
    const cpu_engine *self = (const cpu_engine *)engine;
    self->routines->pad(engine->design, scratch(self, batch->lane, self->lane.image), rows,
                        scratch(self, batch->lane, self->lane.rows),
                        scratch(self, batch->lane, self->lane.padded));
}

static void transform(vxc_engine *engine, const vxc_batch *batch, bool inverse) {
    const cpu_engine *self = (const cpu_engine *)engine;
    float *padded = scratch(self, batch->lane, self->lane.padded);
    float *spectra = scratch(self, batch->lane, self->lane.spectra);
    if (inverse)
        vxc_cpu_fft_execute(self->inverse, spectra, padded);
    else
        vxc_cpu_fft_execute(self->forward, padded, spectra);
}

static void filter(vxc_engine *engine, const vxc_batch *batch) {
    const cpu_engine *self = (const cpu_engine *)engine;
    self->routines->filter(engine->design, scratch(self, batch->lane, self->lane.spectra));
}

static void pack(vxc_engine *engine, const vxc_batch *batch, vxc_range rows) {
    const cpu_engine *self = (const cpu_engine *)engine;
    self->routines->pack(
        engine->design, &self->layout, scratch(self, batch->lane, self->lane.padded), rows,
        scratch(self, batch->lane, self->lane.rows), packed_view(self, batch->slots.first));
}

typedef struct {
    cpu_engine *self;
    vxc_range slots;
    int side, tiles[3];
} sweep;

/* A sweep can take minutes, so the calling thread reports on it between tasks. */
static vxc_status tick(const sweep *job, double fraction, int worker) {
    const cpu_engine *self = job->self;
    if (worker != 0)
        return VXC_OK;
    return vxc_tick(self->run, "reconstruct", job->slots.first + (int)(fraction * job->slots.count),
                    self->engine.schedule.slots, self->report);
}

static vxc_status clear_slice(void *context, int64_t index, int worker) {
    const sweep *job = context;
    size_t voxels = vxc_slice_voxels(&job->self->engine.design->job.grid);
    memset(job->self->volume + (size_t)index * voxels, 0, voxels * sizeof(float));
    return tick(job, 0, worker);
}

static vxc_status backproject_tile(void *context, int64_t index, int worker) {
    const sweep *job = context;
    const cpu_engine *self = job->self;
    const vxc_design *design = self->engine.design;
    vxc_tile tile = {.grid = &design->job.grid,
                     .spans = design->spans,
                     .side = job->side,
                     .sums = scratch(self, worker, 0)};
    int64_t rest = index, total = 1;
    for (int axis = 0; axis < 3; rest /= job->tiles[axis++]) {
        int side = axis == VXC_Z ? VXC_TILE_Z : job->side;
        tile.first[axis] = (int)(rest % job->tiles[axis]) * side;
        tile.size[axis] = VXC_MIN(side, tile.grid->size[axis] - tile.first[axis]);
        total *= job->tiles[axis];
    }
    tile.depth = (VXC_DIVIDE_UP(tile.size[VXC_Z], LINE) | 1) * LINE;
    bool masked = true;
    for (int y = tile.first[VXC_Y]; y < tile.first[VXC_Y] + tile.size[VXC_Y]; y++)
        masked &= design->spans[y].first >= tile.first[VXC_X] + job->side ||
                  design->spans[y].first + design->spans[y].count <= tile.first[VXC_X];
    if (masked)
        return VXC_OK;

    self->routines->load(&tile, self->volume);
    self->routines->backproject(&tile, &self->layout, packed_view(self, 0), self->projections,
                                job->slots.count);
    self->routines->store(&tile, self->volume);
    return tick(job, (double)index / (double)total, worker);
}

static void backproject(vxc_engine *engine, int round, int part) {
    cpu_engine *self = (cpu_engine *)engine;
    const int *size = engine->design->job.grid.size;
    sweep job = {self, vxc_round_slots(&engine->schedule, round)};
    /* Wide tiles read less of each view for a voxel, if there are enough of them to go round. */
    int layers = job.tiles[2] = VXC_DIVIDE_UP(size[VXC_Z], VXC_TILE_Z);
    double wide = (double)size[VXC_X] * size[VXC_Y] * layers / (VXC_TILE * VXC_TILE);
    job.side = wide >= 16 * engine->tuning.threads ? VXC_TILE : VXC_TILE / 2;
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        job.tiles[axis] = VXC_DIVIDE_UP(size[axis], job.side);
    if (round < 0)
        run_tasks(self, "backproject", size[VXC_Z], clear_slice, &job);
    else
        run_tasks(self, "backproject", (int64_t)job.tiles[0] * job.tiles[1] * job.tiles[2],
                  backproject_tile, &job);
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
    /* An odd number of lines keeps neighbouring columns out of each other's cache sets. */
    ptrdiff_t stride = (ptrdiff_t)(VXC_DIVIDE_UP(rows.count + VXC_MARGIN, LINE) | 1) * LINE;
    self->layout = (vxc_packed){detector->columns,
                                rows.count,
                                stride,
                                VXC_MARGIN + stride * (detector->columns + 3),
                                {detector->center[VXC_COLUMN], detector->center[VXC_ROW]},
                                rows.first + rows.count - 1,
                                design->upright};

    size_t image = (size_t)design->measured_rows.count * (size_t)design->measured.detector.columns;
    size_t band = (size_t)VXC_BAND * (size_t)design->length;
    size_t lines = VXC_MAX(2 * (size_t)design->job.geometry.detector.columns,
                           (VXC_BAND + 1) * (size_t)(detector->columns + 2 * VXC_TAPS));
    lane_layout *lane = &self->lane;
    *lane = (lane_layout){.spectra = band, .image = 2 * band, .rows = 2 * band + image};
    lane->total = VXC_MAX(lane->rows + lines, (size_t)VXC_TILE * VXC_TILE * (VXC_TILE_Z + LINE));
    lane->total = VXC_ROUND_UP(lane->total, LINE);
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
        .fold = VXC_NO_FOLD,   .grain = LINE};
    engine->ample = VXC_ROUND_UP(VXC_DIVIDE_UP(design->job.grid.size[VXC_Z], 8), VXC_TILE_Z);
    self->routines = vxc_routines_for(&engine->tuning.isa);
    if (!self->routines)
        return vxc_fail(report, VXC_ERROR_DEVICE,
                        "this processor lacks %s; leave instruction-set at auto",
                        tuning->isa == VXC_ISA_AVX2 ? "AVX2" : "AVX-512");
    vxc_processor_name(engine->device, sizeof engine->device);
    lay_out(self);
    if (self->layout.size > INT32_MAX)
        return vxc_refuse(report, "the views have over 2^31 pixels; use `bin`, or fewer `slices`");

    /* Long rounds spare trips through the volume, but their buffers should not outweigh it. */
    size_t view_bytes = vxc_design_view_bytes(design), packed_bytes = (size_t)self->layout.size * 4;
    size_t each = VXC_BANKS * view_bytes + packed_bytes;
    int round = (int)VXC_CLAMP(vxc_volume_bytes(&design->job.grid) / each, 8, 64);
    round = VXC_MIN(round, VXC_MAX(design->measured.views / 8, 8));
    round = VXC_ROUND_UP(round, VXC_MIN(tuning->threads, 32));
    if (tuning->host_views)
        round = (int)VXC_CLAMP(tuning->host_views / each, 1, (size_t)round);
    VXC_TRY(vxc_schedule_make(&engine->schedule, design, VXC_UNPAIRED, 1, round, 1, report));
    size_t capacity = (size_t)vxc_round_capacity(&engine->schedule);
    self->bank_bytes = VXC_ROUND_UP(capacity * view_bytes, LINE * sizeof(float));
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

#ifdef __x86_64__
#define BUILT "avx512 avx2 portable"
#else
#define BUILT "portable"
#endif

const vxc_backend vxc_cpu_backend = {
    "cpu", BUILT, NULL, list, open_engine, vxc_cpu_tracer, .transpose = vxc_cpu_transpose};
