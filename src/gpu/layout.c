/* How a GPU groups a design's views and slices, and where its buffers lie. */
#include "gpu/engine.h"

enum {
    MEBIBYTE = 1 << 20,
    AMPLE_BYTES = 1 << 30, /* of a slab, against the time that its buffers take to set up */
    MOST_ROUND_VIEWS = 96,
    MOST_LIVE_VIEWS = 32,   /* in a round, whose transforms run however few of them have come */
    MOST_LANE_BATCHES = 16, /* in a round, which bounds the size of a graph */
    SWEEP_VIEWS = 128,      /* past this, trips through the volume cost next to nothing */
    HELD_VIEWS = 448,       /* take about as long to add to a voxel as the host takes to store it */
    MERGED_SPEED = 3,       /* by which merging multiplies both */
    MOST_PAGES = 128
};

static vxc_status choose_schedule(vxc_gpu_engine *self, size_t rows_bytes, vxc_report *report) {
    vxc_engine *engine = &self->engine;
    const vxc_design *design = engine->design;
    vxc_tuning *tuning = &engine->tuning;
    int lanes =
        tuning->lanes ? tuning->lanes : VXC_CLAMP(self->gpu.facts.engines, 1, VXC_MAX_LANES);

    /* Pinning takes time and memory, so a bank is kept to a small part of the scan. */
    size_t view_bytes = vxc_design_view_bytes(design), batch_bytes = 32 * (size_t)MEBIBYTE;
    size_t budget = VXC_MAX(vxc_volume_bytes(&design->job.grid) / 64, 128 * (size_t)MEBIBYTE);
    int round = (int)VXC_CLAMP(budget / view_bytes, 2, MOST_ROUND_VIEWS);
    round = VXC_MIN(round, VXC_MAX(design->measured.views / 16, 2 * tuning->threads));
    round = VXC_MIN(round, VXC_MAX(design->measured.views / 8, 8));
    round = tuning->live ? VXC_MIN(round, MOST_LIVE_VIEWS) : round;
    if (tuning->host_views)
        round = (int)VXC_CLAMP(tuning->host_views / (VXC_BANKS * view_bytes), 1, (size_t)round);
    if (tuning->device_views) { /* of which the lanes take a third */
        size_t each =
            view_bytes + (VXC_BANKS * self->sweep.layers.stride >> self->sweep.layers.paired);
        round = (int)VXC_CLAMP(tuning->device_views / 3 * 2 / each, 1, (size_t)round);
        batch_bytes = VXC_MIN(batch_bytes, tuning->device_views / 8 / (size_t)lanes);
    }
    lanes = tuning->lanes ? lanes : VXC_MIN(lanes, round);
    int batch = tuning->batch;
    if (!batch)
        batch = (int)VXC_CLAMP(batch_bytes / rows_bytes, 1, (size_t)VXC_DIVIDE_UP(round, lanes));
    round = VXC_MIN(round, batch * lanes * MOST_LANE_BATCHES);
    VXC_TRY(
        vxc_schedule_make(&engine->schedule, design, self->pairing, batch, round, lanes, report));
    tuning->batch = engine->schedule.batch;
    tuning->lanes = VXC_MIN(lanes, engine->schedule.batches);
    return VXC_OK;
}

/* Takes the least ring and pages that will do, and then what else it can use of the spare bytes. */
static void choose_sweeps(vxc_gpu_engine *self) {
    const vxc_engine *engine = &self->engine;
    vxc_layers *layers = &self->sweep.layers;
    vxc_sweeps *sweeps = &self->sweeps;
    int group = VXC_MAX(self->sweep.windows.group, 1), speed = group > 1 ? MERGED_SPEED : 1;
    *sweeps = (vxc_sweeps){engine->schedule.slots >> layers->paired,
                           self->sweep.end_level,
                           vxc_round_capacity(&engine->schedule) >> layers->paired,
                           .ample = speed * SWEEP_VIEWS >> layers->paired,
                           .group = group,
                           .grain = group > 1 ? VXC_BAND_LEVELS : vxc_gpu_block_levels(self)};
    int least = vxc_least_ring(sweeps->round, group);
    uint64_t taken =
        (uint64_t)least * layers->stride + VXC_LEAST_PAGES * self->merging.stride +
        (uint64_t)vxc_round_capacity(&engine->schedule) * vxc_design_view_bytes(engine->design);
    uint64_t spare = VXC_MAX(engine->tuning.device_views / 3 * 2, taken) - taken;
    spare = engine->tuning.live ? 0 : spare + engine->tuning.device_spare;
    int held = VXC_MIN(speed * HELD_VIEWS >> layers->paired, sweeps->layers / 2);
    if (group > 1) { /* enough for one pass or one part, if they are to be had */
        int wanted = VXC_MAX(VXC_DIVIDE_UP(sweeps->round * sweeps->levels, sweeps->grain), held);
        wanted =
            VXC_CLAMP(VXC_DIVIDE_UP(wanted + sweeps->ample, group), VXC_LEAST_PAGES, MOST_PAGES);
        uint64_t extra =
            VXC_MIN(spare / 2 / self->merging.stride, (uint64_t)wanted - VXC_LEAST_PAGES);
        self->pages = VXC_LEAST_PAGES + (int)extra;
        spare -= extra * self->merging.stride;
    }
    int more = VXC_MAX(held + sweeps->ample + sweeps->round - least, 0);
    sweeps->ring =
        least + (int)VXC_MIN(spare / (layers->stride + sizeof(vxc_layer)), (uint64_t)more);
    layers->ring = sweeps->ring = VXC_MIN(sweeps->ring, sweeps->layers);
}

/* The banks carry the volume back too, a part at a time. */
static void choose_parts(vxc_gpu_engine *self) {
    vxc_engine *engine = &self->engine;
    size_t level_bytes = vxc_slice_voxels(&engine->design->job.grid) * sizeof(float)
                         << self->sweep.layers.mirror;
    size_t views_bytes =
        (size_t)vxc_round_capacity(&engine->schedule) * vxc_design_view_bytes(engine->design);
    size_t wanted = VXC_CLAMP(views_bytes, 16 * (size_t)MEBIBYTE, 128 * (size_t)MEBIBYTE);
    size_t grain = (size_t)self->sweeps.grain,
           levels = VXC_MAX(wanted / level_bytes / grain, 1) * grain;
    size_t most = 512 * (size_t)MEBIBYTE;
    if (engine->tuning.host_views)
        most = VXC_MIN(most, engine->tuning.host_views / VXC_BANKS);
    if (levels * level_bytes > most)
        levels = VXC_MAX(most / level_bytes, 1);
    self->part_levels = (int)VXC_MIN(levels, (size_t)self->sweep.end_level);
    engine->parts = VXC_DIVIDE_UP(self->sweep.end_level, self->part_levels);
    self->bank_bytes = VXC_MAX(views_bytes, (size_t)self->part_levels * level_bytes);
}

vxc_status vxc_gpu_lay_out(vxc_gpu_engine *self, vxc_report *report) {
    vxc_engine *engine = &self->engine;
    const vxc_design *design = engine->design;
    vxc_range rows = design->filtered_rows;
    self->rows = (vxc_rows){.length = design->length,
                            .pairs = VXC_DIVIDE_UP(rows.count, 2),
                            .first = rows.first,
                            .count = rows.count,
                            .gap_at = design->filtered_gap.first,
                            .gap = design->filtered_gap.count,
                            .columns = design->measured.detector.columns,
                            .measured = design->measured.detector.rows,
                            .rectified = design->filtered.detector.rows,
                            .before = design->rectifier.before,
                            .width = design->rectifier.width};
    size_t rows_bytes = (size_t)self->rows.pairs * (size_t)design->length * 2 * sizeof(float);
    engine->band = 2 * self->rows.pairs;
    engine->lag = 1;
    vxc_gpu_choose_layers(self);
    VXC_TRY(choose_schedule(self, rows_bytes, report));
    choose_sweeps(self);
    choose_parts(self);
    const vxc_grid *grid = &design->job.grid;
    engine->fold = self->sweep.layers.mirror ? self->sweep.up + self->sweep.down : VXC_NO_FOLD;
    engine->grain = self->sweeps.grain << self->sweep.layers.mirror;
    engine->ample = (int)VXC_DIVIDE_UP(AMPLE_BYTES / sizeof(float), vxc_slice_voxels(grid));
    engine->ample =
        VXC_ROUND_UP(VXC_MAX(engine->ample, VXC_DIVIDE_UP(grid->size[VXC_Z], 4)), engine->grain);

    size_t batch = (size_t)engine->schedule.batch;
    self->rows_bytes = batch * rows_bytes;
    self->image_bytes =
        batch * (size_t)design->measured_rows.count * (size_t)self->rows.columns * sizeof(float);
    /* Until there are buffers, any two blocks that lie apart give commands the same order. */
    vxc_gpu_place(self, (uintptr_t)1 << 20, (uintptr_t)1 << 60, true);
    /* The transforms' work areas are not known yet, but at these lengths are no larger than this.
     */
    engine->device_bytes += (size_t)engine->tuning.lanes * self->rows_bytes;
    return VXC_OK;
}

static void *take(uintptr_t *next, size_t bytes) {
    uintptr_t start = *next;
    *next += VXC_ROUND_UP(bytes, VXC_TEXTURE_ALIGNMENT);
    return bytes ? (void *)start : NULL;
}

void vxc_gpu_place(vxc_gpu_engine *self, uintptr_t host, uintptr_t device, bool with_levels) {
    vxc_engine *engine = &self->engine;
    const vxc_design *design = engine->design;
    uintptr_t host_start = host, device_start = device;
    size_t capacity = (size_t)vxc_round_capacity(&engine->schedule);
    for (int bank = 0; bank < VXC_BANKS; bank++) {
        vxc_gpu_round *round = &self->rounds[bank];
        round->engine = engine;
        engine->banks[bank] = take(&host, self->bank_bytes);
        round->host_slots = take(&host, capacity * sizeof(vxc_slot));
        round->host_bad = take(&host, sizeof *round->bad);
        round->slots = take(&device, capacity * sizeof(vxc_slot));
        round->bad = take(&device, sizeof *round->bad + capacity * sizeof(unsigned));
        round->peaks = (unsigned *)((uintptr_t)round->bad + sizeof *round->bad);
    }
    vxc_layers *layers = &self->sweep.layers;
    size_t ring = (size_t)layers->ring, pages = (size_t)self->pages;
    self->host_layers = take(&host, (ring + pages) * sizeof(vxc_layer));
    layers->table = take(&device, (ring + pages) * sizeof(vxc_layer));
    self->sweep.windows.table = (vxc_layer *)((uintptr_t)layers->table + ring * sizeof(vxc_layer));
    layers->data = take(&device, ring * layers->stride);
    self->merging.pages = take(&device, pages * self->merging.stride);
    for (int lane = 0; lane < engine->tuning.lanes; lane++) {
        self->lanes[lane].images = take(&device, self->image_bytes);
        self->lanes[lane].rows = take(&device, self->rows_bytes);
    }
    size_t view_bytes = vxc_design_view_bytes(design), shear = VXC_SHEAR_ROWS * sizeof(float);
    size_t level_bytes = view_bytes / vxc_type_size(design->job.pixel_type) * sizeof(float);
    const vxc_rectifier *rectifier = &design->rectifier;
    self->pixels = take(&device, capacity * view_bytes);
    self->preparation.dark = take(&device, with_levels ? level_bytes : 0);
    self->preparation.gain = take(&device, with_levels ? level_bytes : 0);
    self->rows.level = take(&device, rectifier->level ? shear * (size_t)self->rows.columns : 0);
    self->rows.plumb =
        take(&device, rectifier->plumb ? shear * 2 * (size_t)self->rows.rectified : 0);
    self->response = take(&device, (size_t)design->length * sizeof(float));
    self->sweep.spans = take(&device, (size_t)self->sweep.size[VXC_Y] * sizeof(vxc_range));
    self->sweep.volume = take(&device, vxc_volume_bytes(&design->job.grid));
    engine->host_bytes = host - host_start;
    engine->device_bytes = device - device_start;
}
