/* How a design is run on a GPU: which symmetries it has, how its views are grouped, and where its
 * buffers lie. */
#include "gpu/engine.h"

enum {
    MEBIBYTE = 1 << 20,
    AMPLE_BYTES = 1 << 30, /* of a slab, against the time that its buffers take to set up */
    MOST_ROUND_VIEWS = 96, /* past this, trips through the volume cost next to nothing */
    MOST_LIVE_VIEWS = 32,  /* in a round, whose transforms run however few of them have come */
    MOST_LANE_BATCHES = 16 /* in a round, which bounds the size of a graph */
};

static bool is_whole(double x) {
    return fabs(x - round(x)) < 1e-7;
}

static double in_voxels(const vxc_grid *grid, int axis) {
    return grid->center[axis] / grid->voxel[axis] + grid->first[axis];
}

/* Opposite views pay if the box is centred on the axis and few views lack a partner. */
static bool can_pair(const vxc_design *design) {
    const vxc_grid *grid = &design->job.grid;
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        if (fabs(in_voxels(grid, axis) + (grid->size[axis] - 1) / 2.0) > 1e-7)
            return false;
    return 3 * design->orbit.pairs >= design->measured.views;
}

/* Mirroring needs rows and slices that are both symmetric about the source's plane, and pays if the
 * box lies about evenly on its two sides. */
static void choose_levels(vxc_backproject_arguments *sweep, const vxc_design *design) {
    const vxc_grid *grid = &design->job.grid;
    const vxc_detector *detector = &design->filtered.detector;
    vxc_layers *layers = &sweep->layers;
    int slices = grid->size[VXC_Z], top = design->filtered_rows.first;
    const vxc_range *runs = design->slab.runs, gap = design->filtered_gap;
    int bottom = top + design->filtered_rows.count + gap.count - 1;
    double lowest = in_voxels(grid, VXC_Z), center = detector->center[VXC_ROW];
    double levels = floor(fmax(-lowest, lowest + slices - 1) + 0.25) + 1;
    layers->mirror = design->level && is_whole(2 * center) && is_whole(2 * lowest) &&
                     center >= top && center <= bottom && 4 * levels <= 3 * slices;
    if (runs[1].count) { /* which were cut for a volume that is mirrored */
        layers->mirror = true;
        sweep->origin[VXC_Z] = (float)(lowest + runs[1].first - runs[0].first);
        sweep->up = runs[0].count;
        sweep->down = sweep->up - 1;
        sweep->end_level = VXC_MAX(runs[0].count, runs[1].count);
    } else if (layers->mirror) {
        double first = is_whole(lowest) ? 0 : 0.5;
        sweep->origin[VXC_Z] = (float)first;
        sweep->up = (int)lround(first - lowest);
        sweep->down = (int)lround(-first - lowest);
        sweep->end_level = (int)levels;
    }
    if (layers->mirror) {
        int twice = (int)lround(2 * center), inner = top + gap.first;
        layers->upper = gap.count ? VXC_MAX(inner - 1, twice - inner - gap.count) : twice / 2 + 1;
        layers->lower = twice - layers->upper;
        layers->rows = VXC_MAX(layers->upper - top, bottom - layers->lower) + 1;
    } else {
        sweep->origin[VXC_Z] = (float)lowest;
        sweep->end_level = slices;
        layers->upper = bottom;
        layers->rows = design->filtered_rows.count;
    }
    sweep->principal[VXC_COLUMN] = (float)detector->center[VXC_COLUMN];
    sweep->principal[VXC_ROW] = (float)(layers->upper - center);
}

static void choose_layers(vxc_gpu_engine *self) {
    const vxc_design *design = self->engine.design;
    vxc_backproject_arguments *sweep = &self->sweep;
    vxc_layers *layers = &sweep->layers;
    for (int axis = 0; axis < 3; axis++) {
        sweep->size[axis] = design->job.grid.size[axis];
        sweep->origin[axis] = (float)in_voxels(&design->job.grid, axis);
    }
    choose_levels(sweep, design);
    layers->columns = design->filtered.detector.columns;
    /* Past 2^15, a float coordinate no longer holds the eight bits of a texture's weights. */
    const int *limits = self->gpu.facts.texture_limits;
    int columns = design->rectifier.plumb ? layers->columns : 2 * layers->columns + 1;
    layers->halves = !design->job.exact && columns + 3 <= VXC_MIN(limits[0], 1 << 15) &&
                     layers->rows + 3 <= VXC_MIN(limits[1], 1 << 15);
    /* Those weights would put filtered noise 6e-3 off. Columns twice as close describe the same
     * broken line, and nearly halve that. */
    layers->refined = layers->halves && !design->rectifier.plumb;
    if (layers->refined) {
        layers->columns = columns;
        sweep->principal[VXC_COLUMN] =
            (float)(2 * design->filtered.detector.center[VXC_COLUMN] + 1);
    }
    self->any_geometry = layers->halves ? !design->upright : !design->square;
    layers->paired = !self->any_geometry && !self->engine.tuning.live && can_pair(design);
    size_t texel = (layers->halves ? 2U : 4U) << layers->mirror << layers->paired;
    layers->pitch = VXC_ROUND_UP(texel * ((size_t)layers->columns + 3), VXC_PITCH_ALIGNMENT);
    layers->stride =
        VXC_ROUND_UP(layers->pitch * ((size_t)layers->rows + 3), VXC_TEXTURE_ALIGNMENT);
}

static vxc_status choose_schedule(vxc_gpu_engine *self, size_t rows_bytes, vxc_report *report) {
    vxc_engine *engine = &self->engine;
    const vxc_design *design = engine->design;
    vxc_tuning *tuning = &engine->tuning;
    int lanes =
        tuning->lanes ? tuning->lanes : VXC_CLAMP(self->gpu.facts.engines, 1, VXC_MAX_LANES);

    /* Pinning takes time and memory, so a bank is kept to a small part of the scan. */
    size_t budget = VXC_MAX(vxc_volume_bytes(&design->job.grid) / 16, 256 * (size_t)MEBIBYTE);
    int round = (int)VXC_CLAMP(budget / vxc_design_view_bytes(design), 2, MOST_ROUND_VIEWS);
    round = VXC_MIN(round, VXC_MAX(design->measured.views / 8, 8));
    round = tuning->live ? VXC_MIN(round, MOST_LIVE_VIEWS) : round;
    size_t view_bytes = vxc_design_view_bytes(design), batch_bytes = 32 * (size_t)MEBIBYTE;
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
    VXC_TRY(vxc_schedule_make(&engine->schedule, design, self->sweep.layers.paired, batch, round,
                              lanes, report));
    tuning->batch = engine->schedule.batch;
    tuning->lanes = VXC_MIN(lanes, engine->schedule.batches);
    return VXC_OK;
}

/* The banks carry the volume back too, a part at a time. */
static void choose_parts(vxc_gpu_engine *self) {
    vxc_engine *engine = &self->engine;
    size_t level_bytes = vxc_slice_voxels(&engine->design->job.grid) * sizeof(float)
                         << self->sweep.layers.mirror;
    size_t views_bytes =
        (size_t)vxc_round_capacity(&engine->schedule) * vxc_design_view_bytes(engine->design);
    size_t wanted = VXC_CLAMP(views_bytes, 16 * (size_t)MEBIBYTE, 128 * (size_t)MEBIBYTE);
    size_t levels = VXC_MAX(wanted / level_bytes / VXC_LEVELS, 1) * VXC_LEVELS;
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
    choose_layers(self);
    VXC_TRY(choose_schedule(self, rows_bytes, report));
    choose_parts(self);
    const vxc_grid *grid = &design->job.grid;
    engine->fold = self->sweep.layers.mirror ? self->sweep.up + self->sweep.down : VXC_NO_FOLD;
    engine->grain = VXC_LEVELS;
    engine->ample = (int)VXC_DIVIDE_UP(AMPLE_BYTES / sizeof(float), vxc_slice_voxels(grid));
    engine->ample =
        VXC_ROUND_UP(VXC_MAX(engine->ample, VXC_DIVIDE_UP(grid->size[VXC_Z], 4)), VXC_LEVELS);

    size_t batch = (size_t)engine->schedule.batch;
    self->layer_count = vxc_round_capacity(&engine->schedule) >> self->sweep.layers.paired;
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
    size_t layers = (size_t)self->layer_count;
    for (int bank = 0; bank < VXC_BANKS; bank++) {
        vxc_gpu_round *round = &self->rounds[bank];
        round->engine = engine;
        engine->banks[bank] = take(&host, self->bank_bytes);
        round->host_slots = take(&host, capacity * sizeof(vxc_slot));
        round->host_bad = take(&host, sizeof *round->bad);
        round->host_textures = take(&host, layers * sizeof(uint64_t));
        round->slots = take(&device, capacity * sizeof(vxc_slot));
        round->bad = take(&device, sizeof *round->bad + capacity * sizeof(unsigned));
        round->peaks = (unsigned *)((uintptr_t)round->bad + sizeof *round->bad);
        round->layers = take(&device, layers * self->sweep.layers.stride);
        round->textures = take(&device, layers * sizeof(uint64_t));
    }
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
