/* Each thread filters a view at a time, and then backprojects a subset into a tile at a time. */
#include "device/cpu/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "core/text.h"
#include "device/cpu/routines.h"
#include "os/system.h"

enum { TILE_FLOATS = VXC_TILE * VXC_TILE * (VXC_TILE_Z + VXC_LINE) };

/* A thread's scratch memory, as offsets in floats. A tile and its lattice overlay all that comes
 * before the view, whose margins must stay zeros. */
typedef struct {
    size_t band, image, rows, view, total;
} lane_layout;

typedef struct {
    vxc_fdk fdk;
    const vxc_routines *routines;
    vxc_packed layout;
    bool int16;         /* views are stored in 16 bits, where that is fine enough */
    int side, tiles[3]; /* a tile's voxels along x and y, and the tiles along each axis */
    int64_t tile_count;
    int cell; /* of a lattice */
    lane_layout lane;
    size_t staging_bytes;

    vxc_pages memory;
    char *packed;
    _Atomic size_t packed_bytes; /* that the subset in hand has taken */
    float *lanes;
    vxc_view *views;   /* of the subset in hand */
    vxc_range slots;   /* likewise */
    vxc_ramp ramps[2]; /* the second for Hilbert terms */
    bool blank;        /* the block holds only zeros */
} cpu_fdk;

static float *scratch(const cpu_fdk *self, int lane, size_t offset) {
    return self->lanes + (size_t)lane * self->lane.total + offset;
}

static vxc_column *band_of(const cpu_fdk *self, const vxc_batch *batch) {
    return (vxc_column *)scratch(self, batch->lane, self->lane.band);
}

static vxc_status allocate(vxc_fdk *fdk, const vxc_flat_field *flat_field, vxc_report *report) {
    cpu_fdk *self = (cpu_fdk *)fdk;
    size_t capacity = (size_t)vxc_subset_capacity(&fdk->schedule);
    self->views = calloc(capacity, sizeof *self->views);
    if (!self->views || !vxc_pages_take(&self->memory, fdk->host_bytes))
        return vxc_no_memory(report);
    char *memory = self->memory.data;
    for (int buffer = 0; buffer < VXC_BUFFERS; buffer++, memory += self->staging_bytes)
        fdk->staging[buffer] = memory;
    self->packed = memory;
    self->lanes = (float *)memory + capacity * (size_t)self->layout.size;
    if (vxc_climbs(&fdk->design->measured))
        VXC_TRY(vxc_ramp_make(&self->ramps[1], fdk->design, true, report));
    return vxc_ramp_make(self->ramps, fdk->design, false, report);
}

static void destroy(vxc_fdk *fdk) {
    cpu_fdk *self = (cpu_fdk *)fdk;
    for (int i = 0; i < VXC_COUNT(self->ramps); i++) {
        free(self->ramps[i].turns);
        free(self->ramps[i].gains);
    }
    vxc_pages_free(&self->memory);
    free(self->views);
    free(self);
}

static void run_tasks(cpu_fdk *self, const char *stage, int64_t count, vxc_task task,
                      void *context) {
    vxc_operator *op = &self->fdk.op;
    double start = vxc_now();
    if (op->status == VXC_OK)
        op->status = vxc_pool_run(op->job.pool, count, task, context);
    vxc_report_time(op->call.report, stage, vxc_now() - start);
}

static void each_batch(vxc_fdk *fdk, vxc_task task, void *context) {
    ((cpu_fdk *)fdk)->packed_bytes = 0;
    run_tasks((cpu_fdk *)fdk, "filter", fdk->schedule.batches, task, context);
}

static int term_of(const vxc_fdk *fdk, const vxc_batch *batch) {
    return fdk->schedule.views[batch->subset->views.first + batch->slots.first];
}

static void prepare(vxc_fdk *fdk, const vxc_batch *batch) {
    cpu_fdk *self = (cpu_fdk *)fdk;
    int slot = batch->slots.first, term = term_of(fdk, batch);
    const char *pixels =
        (const char *)batch->subset->pixels + (size_t)slot * vxc_design_view_bytes(fdk->design);
    vxc_view *view = &self->views[slot];
    view->projection = vxc_design_projection(fdk->design, vxc_term_view(fdk->design, term));
    view->leg = vxc_design_leg(fdk->design, term);
    int64_t bad = self->routines->prepare(
        &fdk->preparation, pixels, vxc_design_weights(fdk->design, term),
        scratch(self, batch->lane, self->lane.rows), scratch(self, batch->lane, self->lane.image));
    fdk->bad_pixels += view->leg.hilbert ? 0 : bad;
}

static void pad(vxc_fdk *fdk, const vxc_batch *batch, vxc_range rows) {
    const cpu_fdk *self = (const cpu_fdk *)fdk;
    self->routines->pad(fdk->design, scratch(self, batch->lane, self->lane.image), rows,
                        scratch(self, batch->lane, self->lane.rows), band_of(self, batch));
}

static void transform(vxc_fdk *fdk, const vxc_batch *batch, bool inverse) {
    const cpu_fdk *self = (const cpu_fdk *)fdk;
    self->routines->transform(self->ramps, band_of(self, batch), inverse);
}

static void filter(vxc_fdk *fdk, const vxc_batch *batch) {
    const cpu_fdk *self = (const cpu_fdk *)fdk;
    self->routines->filter(&self->ramps[self->views[batch->slots.first].leg.hilbert],
                           band_of(self, batch));
}

/* Whether no voxel spans more rows of this view than int16 allows. */
static bool has_short_steps(const vxc_design *design, const vxc_projection *p) {
    double nearest = p->w[3] - hypot(p->w[0], p->w[1]) * design->radius;
    double rise = p->v[2] * design->job.grid.voxel[VXC_Z];
    return rise > 0 && rise <= VXC_INT16_STEP * nearest;
}

/* A round sample gives the same view again and again, and its rounding errors would add up. Steps
 * of the golden ratio spread any run of views evenly over a unit. */
static float dither_of(int view) {
    return (float)remainder(view * 0.6180339887498949, 1);
}

/* Moves a finished view from a lane to the subset. */
static void keep_view(cpu_fdk *self, const vxc_batch *batch, const float *cells) {
    vxc_view *view = &self->views[batch->slots.first];
    ptrdiff_t count = self->layout.size;
    view->unit = self->int16 && has_short_steps(self->fdk.design, &view->projection)
                     ? self->routines->find_unit(&self->layout, cells)
                     : 0;
    size_t each = view->unit ? sizeof(int16_t) : sizeof(float);
    char *place = self->packed + atomic_fetch_add(&self->packed_bytes, (size_t)count * each);
    if (view->unit)
        self->routines->narrow((int16_t *)place, cells, count, view->unit,
                               dither_of(term_of(&self->fdk, batch)));
    else
        memcpy(place, cells, (size_t)count * each);
    view->cells = place + (size_t)(VXC_MARGIN + self->layout.stride) * each;
}

static void pack(vxc_fdk *fdk, const vxc_batch *batch, vxc_range rows) {
    cpu_fdk *self = (cpu_fdk *)fdk;
    float *cells = scratch(self, batch->lane, self->lane.view);
    const vxc_range all = fdk->design->filtered_rows;
    self->routines->pack(fdk->design, &self->layout, band_of(self, batch), rows,
                         cells + VXC_MARGIN + self->layout.stride);
    if (rows.first + rows.count == all.first + all.count)
        keep_view(self, batch, cells);
}

/* A subset can take minutes, so the calling thread reports on it between tasks. */
static vxc_status tick(const cpu_fdk *self, double fraction, int worker) {
    const vxc_call *call = &self->fdk.op.call;
    int done = self->slots.first + (int)(fraction * self->slots.count);
    return worker
               ? VXC_OK
               : vxc_tick(call->run, "reconstruct", done, self->fdk.schedule.slots, call->report);
}

static vxc_status clear_slice(void *context, int64_t index, int worker) {
    const cpu_fdk *self = context;
    size_t voxels = vxc_slice_voxels(&self->fdk.design->job.grid);
    memset(self->fdk.op.call.host_block + (size_t)index * voxels, 0, voxels * sizeof(float));
    return tick(self, 0, worker);
}

/* Goes along `axis`, a line after another. Returns the number of bundles. */
static int bundle_up(vxc_bundle *bundles, const vxc_tile *tile, const vxc_range *spans, int axis) {
    int taken = 0, at[2];
    for (at[!axis] = 0; at[!axis] < tile->size[!axis]; at[!axis]++)
        for (at[axis] = 0; at[axis] < tile->size[axis]; at[axis]++) {
            int x = tile->first[VXC_X] + at[VXC_X], y = tile->first[VXC_Y] + at[VXC_Y];
            if (x < spans[y].first || x >= spans[y].first + spans[y].count)
                continue;
            vxc_bundle *bundle = &bundles[taken / VXC_BUNDLE];
            int i = taken++ % VXC_BUNDLE;
            bundle->x[i] = vxc_grid_position(tile->grid, VXC_X, x);
            bundle->y[i] = vxc_grid_position(tile->grid, VXC_Y, y);
            bundle->places[VXC_X][i] = (uint8_t)at[VXC_X];
            bundle->places[VXC_Y][i] = (uint8_t)at[VXC_Y];
            bundle->sums[i] =
                tile->sums + (ptrdiff_t)(at[VXC_Y] * tile->side + at[VXC_X]) * tile->depth;
            bundle->count = i + 1;
        }
    vxc_bundle *last = &bundles[taken / VXC_BUNDLE];
    for (int i = taken % VXC_BUNDLE; i && i < VXC_BUNDLE; i++) {
        last->x[i] = last->x[0];
        last->y[i] = last->y[0];
    }
    int count = VXC_DIVIDE_UP(taken, VXC_BUNDLE);
    for (vxc_bundle *bundle = bundles; bundle < bundles + count; bundle++)
        for (int i = 0; i < VXC_BUNDLE; i++) {
            bundle->rough[VXC_X][i] = (float)bundle->x[i];
            bundle->rough[VXC_Y][i] = (float)bundle->y[i];
        }
    return count;
}

static vxc_tile tile_at(const cpu_fdk *self, int64_t index) {
    vxc_tile tile = {.grid = &self->fdk.design->job.grid, .side = self->side};
    for (int axis = 0; axis < 3; index /= self->tiles[axis++]) {
        int side = axis == VXC_Z ? VXC_TILE_Z : self->side;
        tile.first[axis] = (int)(index % self->tiles[axis]) * side;
        tile.size[axis] = VXC_MIN(side, tile.grid->size[axis] - tile.first[axis]);
    }
    tile.depth = (VXC_DIVIDE_UP(tile.size[VXC_Z], VXC_LINE) | 1) * VXC_LINE;
    return tile;
}

/* How many views of the subset, from this one on, a tile can take together. */
static int group_at(const cpu_fdk *self, int first) {
    const int *terms = self->fdk.schedule.views + self->slots.first + first;
    int most = VXC_MIN(VXC_GROUP, self->slots.count - first), count = VXC_MIN(most, 1);
    while (count < most && vxc_share_alike(self->fdk.design, *terms, terms[count]))
        count++;
    return count;
}

/* Whether a leg may have a share of a tile. What it sees is convex, but for a curved detector's
 * slight bulge, so the corners tell. */
static bool reaches(const vxc_leg *leg, const vxc_tile *tile) {
    if (!tile->lattice)
        return true;
    double low = INFINITY, high = -INFINITY, at[3][2];
    for (int axis = 0; axis < 3; axis++)
        for (int end = 0; end < 2; end++)
            at[axis][end] = vxc_grid_position(tile->grid, axis,
                                              tile->first[axis] + (end ? tile->size[axis] : -1));
    for (int corner = 0; corner < 4; corner++) {
        const vxc_sight sight =
            vxc_leg_sight(tile->lattice->redundancy, leg, (float)at[VXC_X][corner & 1],
                          (float)at[VXC_Y][corner >> 1]);
        low = fmin(low, sight.low);
        high = fmax(high, sight.high);
    }
    return low < at[VXC_Z][1] && high > at[VXC_Z][0];
}

static void add_to_tile(const cpu_fdk *self, int64_t index, float *scratch) {
    const vxc_routines *routines = self->routines;
    vxc_tile tile = tile_at(self, index);
    tile.sums = scratch;
    if (vxc_climbs(&self->fdk.design->measured)) {
        tile.lattice = (vxc_lattice *)(scratch + TILE_FLOATS);
        tile.lattice->redundancy = &self->fdk.design->climb.redundancy;
        tile.lattice->cell = self->cell;
    }
    bool reached = false;
    for (int slot = 0; !reached && slot < self->slots.count; slot += group_at(self, slot))
        reached = reaches(&self->views[slot].leg, &tile);
    if (!reached)
        return;
    vxc_bundle bundles[2][VXC_TILE * VXC_TILE / VXC_BUNDLE];
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        tile.count = bundle_up(bundles[axis], &tile, self->fdk.design->spans, axis);
    if (!tile.count)
        return;

    /* Floats go on from the volume's sums, so that their bits do not depend on the subsets. Views
     * of int16 visit the volume only once. */
    if (self->blank || self->int16)
        memset(scratch, 0, (size_t)tile.size[VXC_Y] * tile.side * tile.depth * sizeof *scratch);
    else
        routines->load(&tile, self->fdk.op.call.host_block);

    /* A group's shadows of the tile stay in the second-level cache. Columns of voxels follow its
     * rays, so that each finds most of its cells in the first. */
    for (int done = 0, count; done < self->slots.count; done += count) {
        const vxc_view *views = self->views + done;
        count = group_at(self, done);
        if (!reaches(&views->leg, &tile))
            continue;
        for (int node = 0; tile.lattice && node < VXC_MOST_NODES; node++)
            tile.lattice->nodes[node].known = false;
        if (tile.lattice)
            tile.lattice->leg = &views->leg;
        const double *u = views[count / 2].projection.u;
        tile.bundles = bundles[fabs(u[VXC_X]) < fabs(u[VXC_Y]) ? VXC_X : VXC_Y];
        routines->add_floats(&tile, &self->layout, views, count);
        if (self->int16)
            routines->add_int16(&tile, &self->layout, views, count,
                                VXC_MIN(VXC_GROUP, self->slots.count - done - count));
    }
    routines->store(&tile, self->fdk.op.call.host_block, self->int16);
}

static vxc_status backproject_tile(void *context, int64_t index, int worker) {
    const cpu_fdk *self = context;
    add_to_tile(self, index, scratch(self, worker, 0));
    return tick(self, (double)index / (double)self->tile_count, worker);
}

static void backproject(vxc_fdk *fdk, const vxc_subset *subset, int chunk) {
    cpu_fdk *self = (cpu_fdk *)fdk;
    self->slots = subset->views;
    if (subset->index < 0)
        run_tasks(self, "backproject", fdk->design->job.grid.size[VXC_Z], clear_slice, self);
    else
        run_tasks(self, "backproject", self->tile_count, backproject_tile, self);
    self->blank = subset->index < 0;
    if (fdk->op.status == VXC_OK) /* the other threads may have taken every task */
        fdk->op.status = tick(self, 1, 0);
}

static void download(vxc_fdk *fdk, int chunk, vxc_slices slices[2]) {
    slices[0] = (vxc_slices){{0, fdk->design->job.grid.size[VXC_Z]}, fdk->op.call.host_block};
    slices[1] = (vxc_slices){0};
}

static const vxc_fdk_steps steps = {.allocate = allocate,
                                    .destroy = destroy,
                                    .each_batch = each_batch,
                                    .prepare = prepare,
                                    .pad = pad,
                                    .transform = transform,
                                    .filter = filter,
                                    .pack = pack,
                                    .backproject = backproject,
                                    .download = download,
                                    .transpose = vxc_cpu_transpose};

static void lay_out(cpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const vxc_detector *detector = &design->filtered.detector;
    vxc_range rows = design->filtered_rows;
    rows.count = VXC_ROUND_UP(rows.count, VXC_BAND);
    /* An odd number of lines of int16 keeps neighbouring columns out of each other's cache sets. */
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
    size_t lattice = vxc_climbs(&design->measured) ? sizeof(vxc_lattice) / sizeof(float) : 0;
    lane_layout *lane = &self->lane;
    lane->band = (size_t)VXC_TAPS * VXC_BAND;
    lane->image = lane->band + (size_t)design->length * VXC_BAND;
    lane->rows = lane->image + VXC_ROUND_UP(image, VXC_LINE) + VXC_BAND; /* loads run past it */
    lane->view = VXC_MAX(lane->rows + lines, TILE_FLOATS + lattice);
    lane->view = VXC_ROUND_UP(lane->view, VXC_LINE);
    lane->total = lane->view + (size_t)self->layout.size;
}

static void cut_tiles(cpu_fdk *self) {
    const int *size = self->fdk.design->job.grid.size;
    /* Wide tiles read less of each view for a voxel, if there are enough for all threads. */
    int layers = self->tiles[VXC_Z] = VXC_DIVIDE_UP(size[VXC_Z], VXC_TILE_Z);
    double wide = (double)size[VXC_X] * size[VXC_Y] * layers / (VXC_TILE * VXC_TILE);
    self->side = wide >= 16 * self->fdk.tuning.threads ? VXC_TILE : VXC_TILE / 2;
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        self->tiles[axis] = VXC_DIVIDE_UP(size[axis], self->side);
    self->tile_count = (int64_t)self->tiles[VXC_X] * self->tiles[VXC_Y] * layers;
    double widest = fmin(vxc_even_columns(self->fdk.design), self->side);
    self->cell = widest >= VXC_LEAST_CELL ? 1 << ilogb(widest) : 1;
}

static vxc_status open_fdk(const vxc_backend *backend, vxc_fdk **result, const vxc_design *design,
                           const vxc_tuning *tuning, vxc_report *report) {
    cpu_fdk *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    vxc_fdk *fdk = *result = &self->fdk;
    *fdk =
        (vxc_fdk){.steps = &steps,
                  .design = design,
                  .tuning = {.threads = tuning->threads, .isa = tuning->isa, .live = tuning->live},
                  .op.works_on_host = true,
                  .band = VXC_BAND,
                  .chunks = 1,
                  .fold = VXC_NO_FOLD,
                  .grain = VXC_LINE};
    fdk->ample = VXC_ROUND_UP(VXC_DIVIDE_UP(vxc_design_span(design), 8), VXC_TILE_Z);
    VXC_TRY(vxc_routines_choose(&self->routines, &fdk->tuning.isa, report));
    vxc_processor_name(fdk->device, sizeof fdk->device);
    lay_out(self);
    cut_tiles(self);
    self->int16 = self->routines->narrow && !design->job.exact && design->upright &&
                  self->layout.rows <= VXC_INT16_SIDE && self->layout.columns <= 2 * VXC_INT16_SIDE;
    if (self->layout.size > INT32_MAX)
        return vxc_refuse(report, "the views have over 2^31 pixels; use `bin`, or fewer `slices`");

    /* Long subsets spare trips through the volume, but their buffers should not dwarf it, and the
     * first is not read behind any work. They set the order of sums, so threads have no say. */
    size_t view_bytes = vxc_design_view_bytes(design), packed_bytes = (size_t)self->layout.size * 4;
    size_t each = VXC_BUFFERS * view_bytes + packed_bytes;
    int subset = (int)VXC_CLAMP(4 * vxc_volume_bytes(&design->job.grid) / each, 32, 128);
    subset = VXC_MIN(subset, VXC_DIVIDE_UP(design->measured.views, 3));
    subset = VXC_ROUND_UP(subset, VXC_GROUP);
    if (tuning->host_views)
        subset = (int)VXC_CLAMP(tuning->host_views / each, 1, (size_t)subset);
    VXC_TRY(vxc_schedule_make(&fdk->schedule, design, VXC_UNPAIRED, 1, subset, 1, report));
    size_t capacity = (size_t)vxc_subset_capacity(&fdk->schedule);
    self->staging_bytes = VXC_ROUND_UP(capacity * view_bytes, VXC_LINE * sizeof(float));
    fdk->host_bytes = VXC_BUFFERS * self->staging_bytes + capacity * packed_bytes +
                      (size_t)tuning->threads * self->lane.total * sizeof(float);
    return VXC_OK;
}

static vxc_status list(const vxc_backend *backend, vxc_device_entry *entries, int capacity,
                       int *count, vxc_report *report) {
    const vxc_routines *best;
    VXC_TRY(vxc_routines_choose(&best, &(vxc_isa){VXC_ISA_AUTO}, report));
    entries->info =
        (vxc_device_info){.memory = vxc_memory_total(), .processors = vxc_processor_count()};
    vxc_processor_name(entries->name, sizeof entries->name);
    vxc_format(entries->architecture, sizeof entries->architecture, "%s", best->name);
    *count = 1;
    return VXC_OK;
}

/* Their names, each after a space. */
#define BUILT(name, where, usable) where(" " #name)

const vxc_backend vxc_cpu_backend = {.name = "cpu",
                                     .built = &VXC_INSTRUCTION_SETS(BUILT)[1],
                                     .memory = VXC_MEMORY_HOST,
                                     .list = list,
                                     .open_fdk = open_fdk,
                                     .open_joseph = vxc_cpu_open_joseph};
