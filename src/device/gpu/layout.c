/* How a GPU holds and groups a design's views and slices, and where its buffers lie. */
#include "device/gpu/fdk.h"

enum {
    MEBIBYTE = 1 << 20,
    AMPLE_BYTES = 1 << 30, /* of a slab, against the time that its buffers take to set up */
    MOST_SUBSET_VIEWS = 96,
    MOST_LIVE_VIEWS = 32,   /* in a subset, whose transforms run however few of them have come */
    MOST_LANE_BATCHES = 16, /* in a subset, which bounds the size of a graph */
    AMPLE_VIEWS = 128,      /* past this, trips through the volume cost next to nothing */
    HELD_VIEWS = 448,       /* take about as long to add to a voxel as the host takes to store it */
    MERGED_SPEED = 3,       /* by which merging multiplies both */
    MOST_PAGES = 128
};

#define MOST_TWIN_SLIP 0.125 /* in voxels */

_Static_assert((int)VXC_WINDOW_LEVELS == (int)VXC_BAND_LEVELS, "kernels fill the planned windows");

static bool is_whole(double x) {
    return fabs(x - round(x)) < 1e-7;
}

static double in_voxels(const vxc_grid *grid, int axis) {
    return grid->center[axis] / grid->voxel[axis] + grid->first[axis];
}

/* Mirroring needs rows and slices that are both symmetric about the source's plane, and pays if the
 * box lies about evenly on its two sides. */
static void choose_levels(vxc_backproject_arguments *adjoint, const vxc_design *design) {
    const vxc_grid *grid = &design->job.grid;
    const vxc_detector *detector = &design->filtered.detector;
    vxc_layers *layers = &adjoint->layers;
    int slices = grid->size[VXC_Z], top = design->filtered_rows.first;
    const vxc_range *runs = design->slab.runs, gap = design->filtered_gap;
    int bottom = top + design->filtered_rows.count + gap.count - 1;
    double lowest = in_voxels(grid, VXC_Z), center = detector->center[VXC_ROW];
    double levels = floor(fmax(-lowest, lowest + slices - 1) + 0.25) + 1;
    layers->mirror = design->level && is_whole(2 * center) && is_whole(2 * lowest) &&
                     center >= top && center <= bottom && 4 * levels <= 3 * slices;
    if (runs[1].count) { /* which were cut for a volume that is mirrored */
        layers->mirror = true;
        adjoint->origin[VXC_Z] = (float)(lowest + runs[1].first - runs[0].first);
        adjoint->up = runs[0].count;
        adjoint->down = adjoint->up - 1;
        adjoint->end_level = VXC_MAX(runs[0].count, runs[1].count);
    } else if (layers->mirror) {
        double first = is_whole(lowest) ? 0 : 0.5;
        adjoint->origin[VXC_Z] = (float)first;
        adjoint->up = (int)lround(first - lowest);
        adjoint->down = (int)lround(-first - lowest);
        adjoint->end_level = (int)levels;
    }
    if (layers->mirror) {
        int twice = (int)lround(2 * center), inner = top + gap.first;
        layers->upper = gap.count ? VXC_MAX(inner - 1, twice - inner - gap.count) : twice / 2 + 2;
        layers->lower = twice - layers->upper;
        layers->rows = VXC_MAX(layers->upper - top, bottom - layers->lower) + 1;
    } else {
        adjoint->origin[VXC_Z] = (float)lowest;
        adjoint->end_level = slices;
        layers->upper = bottom;
        layers->rows = design->filtered_rows.count;
    }
    adjoint->principal[VXC_ROW] = (float)(layers->upper - center);
}

/* Past 2^15, a float coordinate no longer holds the eight bits of a texture's weights. */
static bool fits_texture(const vxc_gpu_fdk *self, int64_t width, int64_t height) {
    const int *limits = self->gpu.facts.texture_limits;
    return width <= VXC_MIN(limits[0], 1 << 15) && height <= VXC_MIN(limits[1], 1 << 15);
}

static void choose_columns(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const vxc_detector *detector = &design->filtered.detector;
    vxc_layers *layers = &self->adjoint.layers;
    int columns = design->rectifier.plumb ? detector->columns : 2 * detector->columns + 1;
    layers->halves = !design->job.exact && fits_texture(self, columns + 3, layers->rows + 3);
    /* A texture's weights would put filtered noise 6e-3 off. Columns twice as close describe the
     * same broken line, and nearly halve that. */
    bool refined = layers->halves && !design->rectifier.plumb;
    self->packing = (vxc_pack_arguments){
        .columns = refined ? columns : detector->columns, .refined = refined, .step = {1, 1}};
    layers->columns = self->packing.columns;
    self->sharing = detector->curved || vxc_climbs(&design->filtered);
    self->any_geometry = layers->halves || self->sharing ? !design->upright : !design->square;
}

/* Slices go in twos if no voxel is then read from more than MOST_TWIN_SLIP off its height. That is
 * to one side in a view, and to the other in the opposite one. Any crop makes the same twos. */
static void choose_twins(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const vxc_trajectory *geometry = &design->filtered;
    const vxc_grid *grid = &design->job.grid;
    vxc_backproject_arguments *adjoint = &self->adjoint;
    vxc_layers *layers = &adjoint->layers;
    double rise =
        vxc_at_detector(&geometry->circle, grid->voxel[VXC_Z]) / geometry->detector.pitch[VXC_ROW];
    double rows = fmin(round(rise), 4), nearing = design->radius / geometry->circle.sod;
    double slip = (fabs(rows / rise - 1) + rows / rise * nearing) / 2;
    if (!self->sharing || !layers->halves || self->any_geometry || slip > MOST_TWIN_SLIP ||
        !vxc_gpu_blends(self) || !fits_texture(self, 1, layers->rows + 7))
        return;
    layers->twin = (int)rows;
    layers->upper += layers->twin;
    layers->rows += layers->twin;
    adjoint->principal[VXC_ROW] += (float)(rows / 2);
    adjoint->up = -((int)floor(grid->first[VXC_Z]) & 1);
    adjoint->origin[VXC_Z] += (float)adjoint->up;
    adjoint->end_level -= adjoint->up;
}

static double principal_column(const vxc_gpu_fdk *self) {
    double center = self->fdk.design->filtered.detector.center[VXC_COLUMN];
    return self->packing.refined ? 2 * center + 1 : center;
}

/* The columns that hold a view and, reversed about the axis, its partner. */
static double reflected_columns(const vxc_gpu_fdk *self) {
    double center = principal_column(self);
    return 2 * fmax(center, self->packing.columns - 1 - center) + 1;
}

/* The box must be its own image, and a reversed view's texels must fall on its partner's. */
static bool can_pair(const vxc_gpu_fdk *self, vxc_pairing pairing) {
    const vxc_grid *grid = &self->fdk.design->job.grid;
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        if (pairing >> axis & 1 &&
            fabs(in_voxels(grid, axis) + (grid->size[axis] - 1) / 2.0) > 1e-7)
            return false;
    double columns = reflected_columns(self);
    return pairing == VXC_HALF_TURN ||
           (is_whole(columns) && columns <= 2 * self->packing.columns &&
            (!self->adjoint.layers.halves || fits_texture(self, lround(columns) + 3, 1)));
}

/* Partners pay if few views lack one. Their order must not spoil merging, which pays more. */
static void choose_pairing(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const int *pairs = design->orbit.pairs;
    if (self->any_geometry || self->fdk.tuning.live)
        return;
    bool merges = vxc_merging_of(design, VXC_UNPAIRED).group > 1;
    for (vxc_pairing pairing = VXC_HALF_TURN; pairing > VXC_UNPAIRED; pairing--)
        if (3 * pairs[pairing] >= design->measured.views && pairs[pairing] > pairs[self->pairing] &&
            can_pair(self, pairing) && (!merges || vxc_merging_of(design, pairing).group > 1))
            self->pairing = pairing;
}

static void size_image(uint64_t *pitch, uint64_t *stride, size_t texel, int columns, int rows) {
    *pitch = VXC_ROUND_UP(texel * (size_t)columns, VXC_PITCH_ALIGNMENT);
    *stride = VXC_ROUND_UP(*pitch * (size_t)rows, VXC_TEXTURE_ALIGNMENT);
}

static void choose_windows(vxc_gpu_fdk *self, size_t texel) {
    const vxc_design *design = self->fdk.design;
    const vxc_backproject_arguments *adjoint = &self->adjoint;
    const vxc_merging plan = vxc_merging_of(design, self->pairing);
    if (plan.group == 1 || !adjoint->layers.halves || self->fdk.tuning.live)
        return;
    int tiles = VXC_DIVIDE_UP(adjoint->reach[VXC_X], plan.tile);
    int64_t width = (int64_t)tiles * plan.window[VXC_COLUMN];
    int64_t height = (int64_t)VXC_DIVIDE_UP(adjoint->reach[VXC_Y], plan.tile) * plan.window[VXC_ROW]
                     << adjoint->layers.paired;
    if (!fits_texture(self, width, height))
        return;
    double aspect = design->job.grid.voxel[VXC_X] / design->job.grid.voxel[VXC_Y];
    vxc_merge_arguments merging = {.size = {(int)width, (int)height},
                                   .aspect = (float)(aspect * aspect)};
    size_image(&merging.pitch, &merging.stride, texel, (int)width, (int)height);
    uint64_t budget = self->fdk.tuning.device_views;
    if (budget && VXC_LEAST_PAGES * merging.stride > budget / 2)
        return;
    self->merging = merging;
    self->adjoint.windows =
        (vxc_windows){NULL, plan.tile, {plan.window[VXC_COLUMN], plan.window[VXC_ROW]}, plan.group};
}

/* Chooses the layers' form, and with it the kernels: which symmetries they use, and whether they
 * sample textures, memory or merged windows. */
static void choose_layers(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    vxc_backproject_arguments *adjoint = &self->adjoint;
    vxc_layers *layers = &adjoint->layers;
    for (int axis = 0; axis < 3; axis++) {
        adjoint->size[axis] = design->job.grid.size[axis];
        adjoint->origin[axis] = (float)in_voxels(&design->job.grid, axis);
    }
    choose_levels(adjoint, design);
    choose_columns(self);
    choose_twins(self);
    choose_pairing(self);

    double principal = principal_column(self);
    layers->paired = self->pairing != VXC_UNPAIRED;
    if (self->pairing == VXC_FLIP_X || self->pairing == VXC_FLIP_Y) {
        layers->columns = (int)lround(reflected_columns(self));
        self->packing.start[0] = (int)lround((layers->columns - 1) / 2.0 - principal);
        self->packing.start[1] = layers->columns - 1 - self->packing.start[0];
        self->packing.step[1] = -1;
    }
    adjoint->principal[VXC_COLUMN] = (float)(principal + self->packing.start[0]);
    for (int axis = VXC_X; axis <= VXC_Y; axis++) {
        adjoint->flips[axis] = (int)(self->pairing >> axis & 1);
        bool halved = axis == VXC_Y ? adjoint->flips[axis] : self->pairing == VXC_FLIP_X;
        adjoint->reach[axis] = VXC_DIVIDE_UP(adjoint->size[axis], 1 + halved);
    }
    size_t texel = (layers->halves ? 2U : 4U) * (size_t)vxc_gpu_channels(self);
    size_image(&layers->pitch, &layers->stride, texel, layers->columns + 3, layers->rows + 3);
    choose_windows(self, texel);
}

static vxc_status choose_schedule(vxc_gpu_fdk *self, size_t rows_bytes, vxc_report *report) {
    vxc_fdk *fdk = &self->fdk;
    const vxc_design *design = fdk->design;
    vxc_tuning *tuning = &fdk->tuning;
    int lanes =
        tuning->lanes ? tuning->lanes : VXC_CLAMP(self->gpu.facts.engines, 1, VXC_MAX_LANES);

    /* Pinning takes time and memory, so a staging buffer is kept to a small part of the scan. */
    size_t view_bytes = vxc_design_view_bytes(design), batch_bytes = 32 * (size_t)MEBIBYTE;
    size_t budget = VXC_MAX(vxc_volume_bytes(&design->job.grid) / 64, 128 * (size_t)MEBIBYTE);
    int subset = (int)VXC_CLAMP(budget / view_bytes, 2, MOST_SUBSET_VIEWS);
    subset = VXC_MIN(subset, VXC_MAX(design->measured.views / 16, 2 * tuning->threads));
    subset = VXC_MIN(subset, VXC_MAX(design->measured.views / 8, 8));
    subset = tuning->live ? VXC_MIN(subset, MOST_LIVE_VIEWS) : subset;
    if (tuning->host_views)
        subset = (int)VXC_CLAMP(tuning->host_views / (VXC_BUFFERS * view_bytes), 1, (size_t)subset);
    if (tuning->device_views) { /* of which the lanes take a third */
        size_t each =
            view_bytes + (VXC_BUFFERS * self->adjoint.layers.stride >> self->adjoint.layers.paired);
        subset = (int)VXC_CLAMP(tuning->device_views / 3 * 2 / each, 1, (size_t)subset);
        batch_bytes = VXC_MIN(batch_bytes, tuning->device_views / 8 / (size_t)lanes);
    }
    lanes = tuning->lanes ? lanes : VXC_MIN(lanes, subset);
    int batch = tuning->batch;
    if (!batch)
        batch = (int)VXC_CLAMP(batch_bytes / rows_bytes, 1, (size_t)VXC_DIVIDE_UP(subset, lanes));
    subset = VXC_MIN(subset, batch * lanes * MOST_LANE_BATCHES);
    VXC_TRY(vxc_schedule_make(&fdk->schedule, design, self->pairing, batch, subset, lanes, report));
    tuning->batch = fdk->schedule.batch;
    tuning->lanes = VXC_MIN(lanes, fdk->schedule.batches);
    return VXC_OK;
}

/* Takes the least ring and pages that will do, and then what else it can use of the spare bytes. */
static void choose_passes(vxc_gpu_fdk *self) {
    const vxc_fdk *fdk = &self->fdk;
    vxc_layers *layers = &self->adjoint.layers;
    vxc_passes *passes = &self->passes;
    int group = VXC_MAX(self->adjoint.windows.group, 1), speed = group > 1 ? MERGED_SPEED : 1;
    *passes = (vxc_passes){fdk->schedule.slots >> layers->paired,
                           self->adjoint.end_level,
                           vxc_subset_capacity(&fdk->schedule) >> layers->paired,
                           .ample = speed * AMPLE_VIEWS >> layers->paired,
                           .group = group,
                           .grain = group > 1 ? VXC_BAND_LEVELS : vxc_gpu_block_levels(self)};
    int least = vxc_least_ring(passes->subset, group);
    uint64_t taken =
        (uint64_t)least * layers->stride + VXC_LEAST_PAGES * self->merging.stride +
        (uint64_t)vxc_subset_capacity(&fdk->schedule) * vxc_design_view_bytes(fdk->design);
    uint64_t spare = VXC_MAX(fdk->tuning.device_views / 3 * 2, taken) - taken;
    spare = fdk->tuning.live ? 0 : spare + fdk->tuning.device_spare;
    int held = VXC_MIN(speed * HELD_VIEWS >> layers->paired, passes->layers / 2);
    if (group > 1) { /* enough for one pass or one chunk, if they are to be had */
        int wanted = VXC_MAX(VXC_DIVIDE_UP(passes->subset * passes->levels, passes->grain), held);
        wanted =
            VXC_CLAMP(VXC_DIVIDE_UP(wanted + passes->ample, group), VXC_LEAST_PAGES, MOST_PAGES);
        uint64_t extra =
            VXC_MIN(spare / 2 / self->merging.stride, (uint64_t)wanted - VXC_LEAST_PAGES);
        self->pages = VXC_LEAST_PAGES + (int)extra;
        spare -= extra * self->merging.stride;
    }
    int more = VXC_MAX(held + passes->ample + passes->subset - least, 0);
    passes->ring =
        least + (int)VXC_MIN(spare / (layers->stride + sizeof(vxc_layer) + sizeof(vxc_layer_extra)),
                             (uint64_t)more);
    layers->ring = passes->ring = VXC_MIN(passes->ring, passes->layers);
}

/* The staging buffers carry the volume back too, a chunk at a time. */
static void choose_chunks(vxc_gpu_fdk *self) {
    vxc_fdk *fdk = &self->fdk;
    size_t level_bytes = vxc_slice_voxels(&fdk->design->job.grid) * sizeof(float)
                         << self->adjoint.layers.mirror;
    size_t views_bytes =
        (size_t)vxc_subset_capacity(&fdk->schedule) * vxc_design_view_bytes(fdk->design);
    size_t wanted = VXC_CLAMP(views_bytes, 16 * (size_t)MEBIBYTE, 128 * (size_t)MEBIBYTE);
    size_t grain = (size_t)self->passes.grain,
           levels = VXC_MAX(wanted / level_bytes / grain, 1) * grain;
    size_t most = 512 * (size_t)MEBIBYTE;
    if (fdk->tuning.host_views)
        most = VXC_MIN(most, fdk->tuning.host_views / VXC_BUFFERS);
    if (levels * level_bytes > most)
        levels = VXC_MAX(most / level_bytes, 1);
    self->chunk_levels = (int)VXC_MIN(levels, (size_t)self->adjoint.end_level);
    fdk->chunks = VXC_DIVIDE_UP(self->adjoint.end_level, self->chunk_levels);
    self->staging_bytes = VXC_MAX(views_bytes, (size_t)self->chunk_levels * level_bytes);
}

vxc_status vxc_gpu_lay_out(vxc_gpu_fdk *self, vxc_report *report) {
    vxc_fdk *fdk = &self->fdk;
    const vxc_design *design = fdk->design;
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
    fdk->band = 2 * self->rows.pairs;
    fdk->lag = 1;
    choose_layers(self);
    VXC_TRY(choose_schedule(self, rows_bytes, report));
    choose_passes(self);
    choose_chunks(self);
    const vxc_grid *grid = &design->job.grid;
    fdk->fold = self->adjoint.layers.mirror ? self->adjoint.up + self->adjoint.down : VXC_NO_FOLD;
    fdk->grain = self->passes.grain << self->adjoint.layers.mirror;
    fdk->ample = (int)VXC_DIVIDE_UP(AMPLE_BYTES / sizeof(float), vxc_slice_voxels(grid));
    fdk->ample =
        VXC_ROUND_UP(VXC_MAX(fdk->ample, VXC_DIVIDE_UP(vxc_design_span(design), 4)), fdk->grain);

    size_t batch = (size_t)fdk->schedule.batch;
    self->rows_bytes = batch * rows_bytes;
    self->image_bytes =
        batch * (size_t)design->measured_rows.count * (size_t)self->rows.columns * sizeof(float);
    /* Until there are buffers, any two blocks that lie apart give commands the same order. */
    vxc_gpu_place(self, (uintptr_t)1 << 20, (uintptr_t)1 << 60, true);
    /* The transforms' work areas are not known yet, but at these lengths are no larger than this.
     */
    fdk->device_bytes += (size_t)fdk->tuning.lanes * self->rows_bytes;
    return VXC_OK;
}

static void *take(uintptr_t *next, size_t bytes) {
    uintptr_t start = *next;
    *next += VXC_ROUND_UP(bytes, VXC_TEXTURE_ALIGNMENT);
    return bytes ? (void *)start : NULL;
}

void vxc_gpu_place(vxc_gpu_fdk *self, uintptr_t host, uintptr_t device, bool with_flats) {
    vxc_fdk *fdk = &self->fdk;
    const vxc_design *design = fdk->design;
    uintptr_t host_start = host, device_start = device;
    size_t capacity = (size_t)vxc_subset_capacity(&fdk->schedule);
    for (int buffer = 0; buffer < VXC_BUFFERS; buffer++) {
        vxc_gpu_subset *subset = &self->subsets[buffer];
        subset->fdk = fdk;
        fdk->staging[buffer] = take(&host, self->staging_bytes);
        subset->host_slots = take(&host, capacity * sizeof(vxc_slot));
        subset->host_bad = take(&host, sizeof *subset->bad);
        subset->slots = take(&device, capacity * sizeof(vxc_slot));
        subset->bad = take(&device, sizeof *subset->bad + capacity * sizeof(unsigned));
        subset->peaks = (unsigned *)((uintptr_t)subset->bad + sizeof *subset->bad);
    }
    vxc_layers *layers = &self->adjoint.layers;
    size_t ring = (size_t)layers->ring, pages = (size_t)self->pages;
    self->host_layers = take(&host, (ring + pages) * sizeof(vxc_layer));
    layers->table = take(&device, (ring + pages) * sizeof(vxc_layer));
    self->adjoint.windows.table =
        (vxc_layer *)((uintptr_t)layers->table + ring * sizeof(vxc_layer));
    layers->data = take(&device, ring * layers->stride);
    self->merging.pages = take(&device, pages * self->merging.stride);
    for (int lane = 0; lane < fdk->tuning.lanes; lane++) {
        self->lanes[lane].images = take(&device, self->image_bytes);
        self->lanes[lane].rows = take(&device, self->rows_bytes);
    }
    size_t view_bytes = vxc_design_view_bytes(design), shear = VXC_SHEAR_ROWS * sizeof(float);
    size_t level_bytes = view_bytes / vxc_type_size(design->job.pixel_type) * sizeof(float);
    const vxc_rectifier *rectifier = &design->rectifier;
    self->pixels = take(&device, capacity * view_bytes);
    fdk->preparation.dark = take(&device, with_flats ? level_bytes : 0);
    fdk->preparation.gain = take(&device, with_flats ? level_bytes : 0);
    self->rows.level = take(&device, rectifier->level ? shear * (size_t)self->rows.columns : 0);
    self->rows.plumb =
        take(&device, rectifier->plumb ? shear * 2 * (size_t)self->rows.rectified : 0);
    self->response = take(&device, vxc_response_floats(design) * sizeof(float));
    self->redundancy = design->climb.redundancy;
    self->redundancy.curved = design->measured.detector.curved;
    self->redundancy.stretches =
        take(&device, (size_t)self->redundancy.count * sizeof(vxc_stretch));
    layers->extras = take(&device, self->sharing ? ring * sizeof(vxc_layer_extra) : 0);
    self->adjoint.spans = take(&device, (size_t)self->adjoint.size[VXC_Y] * sizeof(vxc_range));
    self->adjoint.volume = take(&device, vxc_volume_bytes(&design->job.grid));
    fdk->host_bytes = host - host_start;
    fdk->device_bytes = device - device_start;
}
