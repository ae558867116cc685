/* The Fourier method; see device/kernels/gridding.cuh. The ring holds the terms of all views, and
 * after the last one a band of slices is made at a time. */
#include <stdlib.h>

#include "device/gpu/fdk.h"

_Static_assert(VXC_GRID_PLACES == 1 << VXC_WINDOW_BITS &&
                   (int)VXC_GRID_BITS == (int)VXC_SPOKE_BITS &&
                   VXC_GRID_REACH == VXC_GRID_TILE + VXC_WINDOW_CELLS - 1,
               "the kernels read the tables as they are made");

enum { COMPLEX = 2 * sizeof(float), PLACES = VXC_GRID_REACH * VXC_GRID_PLACES };

/* For one pair of slices. */
static size_t view_bytes(const vxc_gridding *plan) {
    return (2 * (size_t)plan->frequencies - 1) * COMPLEX;
}

static size_t grid_bytes(const vxc_gridding *plan) {
    return (size_t)plan->cells[VXC_X] * (size_t)plan->cells[VXC_Y] * COMPLEX;
}

/* `device_views` is a quarter of a tight budget, and the thinnest slab that pays may take half of
 * that budget. Thinner ones would read the rows of a tilted detector dozens of times. */
bool vxc_gpu_suits_spectra(const vxc_gpu_fdk *self) {
    enum { LEAST_PAIRS = 8 };
    const vxc_design *design = self->fdk.design;
    const vxc_gridding *plan = &design->gridding;
    uint64_t budget = self->fdk.tuning.device_views;
    uint64_t least = (uint64_t)design->measured.views * view_bytes(plan) + 2 * grid_bytes(plan);
    return plan->period && (!budget || LEAST_PAIRS * least <= 2 * budget);
}

static void choose(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const vxc_gridding *plan = &design->gridding;
    const int slices = design->job.grid.size[VXC_Z], all = VXC_DIVIDE_UP(slices, 2);
    const int bands = VXC_DIVIDE_UP(all, VXC_MOST_PAIRS), pairs = VXC_DIVIDE_UP(all, bands);
    self->spectra.taking = (vxc_periods_arguments){
        .spectra = {.frequencies = plan->frequencies, .pairs = pairs, .bands = bands},
        .period = plan->period,
        .slices = slices,
        .lowest = self->adjoint.origin[VXC_Z],
        .principal = (float)design->filtered.detector.center[VXC_ROW]};
    self->adjoint.layers.stride = (size_t)bands * (size_t)pairs * view_bytes(plan);
    self->spare_bytes = (size_t)bands * (size_t)pairs * (size_t)plan->period * COMPLEX;
}

static size_t band_bytes(const vxc_gpu_fdk *self) {
    return (size_t)self->spectra.taking.spectra.pairs * grid_bytes(&self->fdk.design->gridding);
}

static void plan(vxc_gpu_fdk *self) {
    const vxc_fdk *fdk = &self->fdk;
    vxc_spectra *spectra = &self->spectra.taking.spectra;
    self->adjoint.layers.ring = spectra->slots = fdk->schedule.slots;
    self->band = 2 * spectra->pairs;
    self->passes = (vxc_passes){.levels = self->adjoint.end_level, .grain = self->band};
    self->work_bytes =
        band_bytes(self) + (size_t)(fdk->tuning.lanes * fdk->schedule.batch) * self->spare_bytes;
}

static void place(vxc_gpu_fdk *self, uintptr_t *host, uintptr_t *device) {
    vxc_periods_arguments *taking = &self->spectra.taking;
    vxc_grid_arguments *gridding = &self->spectra.gridding;
    size_t slots = (size_t)taking->spectra.slots;
    taking->periods = vxc_gpu_take(device, slots * sizeof(vxc_period));
    taking->gains = vxc_gpu_take(device, (size_t)taking->spectra.frequencies * sizeof(float));
    gridding->spokes = vxc_gpu_take(device, slots * sizeof(vxc_sorted_spoke));
    gridding->weights = vxc_gpu_take(device, (PLACES + 1) * sizeof(float[VXC_GRID_TILE]));
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        gridding->tapers[axis] =
            vxc_gpu_take(device, (size_t)self->adjoint.size[axis] * sizeof(float));
    gridding->grid = vxc_gpu_take(device, band_bytes(self));
}

static int by_angle(const void *a, const void *b) {
    const vxc_sorted_spoke *first = a, *second = b;
    return first->angle != second->angle ? (first->angle > second->angle ? 1 : -1)
                                         : first->slot - second->slot;
}

/* What the tables become for the kernels. */
typedef struct {
    float weights[PLACES + 1][VXC_GRID_TILE];
    vxc_sorted_spoke spokes[]; /* and after those, the periods */
} derived_tables;

static void send_tables(vxc_gpu_fdk *self, const vxc_gridding_tables *tables, derived_tables *to) {
    const vxc_periods_arguments *taking = &self->spectra.taking;
    vxc_grid_arguments *gridding = &self->spectra.gridding;
    const int slots = taking->spectra.slots, frequencies = taking->spectra.frequencies;
    vxc_period *periods = (vxc_period *)(to->spokes + slots);
    for (int slot = 0; slot < slots; slot++) {
        const vxc_spoke *spoke = &tables->spokes[self->fdk.schedule.views[slot]];
        double x = ldexp((double)spoke->pace[VXC_X], -VXC_SPOKE_BITS);
        double y = ldexp((double)spoke->pace[VXC_Y], -VXC_SPOKE_BITS), angle = atan2(y, x);
        periods[slot] = (vxc_period){spoke->first, spoke->middle, (float)spoke->fraction};
        to->spokes[slot] = (vxc_sorted_spoke){
            .pace = {spoke->pace[VXC_X], spoke->pace[VXC_Y]},
            .inverse = {x != 0 ? (float)(1 / x) : 1e20F, y != 0 ? (float)(1 / y) : 1e20F},
            .angle = (float)(angle < 0 ? angle + VXC_PI : angle),
            .slot = slot};
        gridding->radius = fmaxf(gridding->radius, (float)(frequencies * hypot(x, y)));
    }
    qsort(to->spokes, (size_t)slots, sizeof *to->spokes, by_angle);

    /* A tile's reach starts two cells before it, and a term's window one cell before the term. */
    for (int place = 0; place < PLACES; place++)
        for (int cell = 0; cell < VXC_GRID_TILE; cell++) {
            int own = cell + 3 - place / VXC_GRID_PLACES;
            if (own >= 0 && own < VXC_WINDOW_CELLS)
                to->weights[place][cell] = tables->weights[place % VXC_GRID_PLACES][own];
        }
    vxc_gpu_send(self, taking->periods, periods, (size_t)slots * sizeof *periods);
    vxc_gpu_send(self, taking->gains, tables->gains, (size_t)frequencies * sizeof(float));
    vxc_gpu_send(self, gridding->spokes, to->spokes, (size_t)slots * sizeof *to->spokes);
    vxc_gpu_send(self, gridding->weights, to->weights, sizeof to->weights);
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        vxc_gpu_send(self, gridding->tapers[axis], tables->tapers[axis],
                     (size_t)gridding->size[axis] * sizeof(float));
    vxc_gpu_finish(&self->gpu, vxc_executor_stream(self->executor));
}

static void make_tables(vxc_gpu_fdk *self) {
    const vxc_gridding_job job = vxc_design_gridding(self->fdk.design);
    vxc_gpu *gpu = &self->gpu;
    vxc_gridding_tables tables;
    gpu->status = vxc_gridding_tables_make(&tables, &self->fdk.design->gridding, &job, gpu->report);
    derived_tables *derived =
        calloc(1, sizeof *derived + (size_t)self->fdk.schedule.slots *
                                        (sizeof(vxc_sorted_spoke) + sizeof(vxc_period)));
    if (!derived)
        gpu->status = vxc_no_memory(gpu->report);
    else if (gpu->status == VXC_OK)
        send_tables(self, &tables, derived);
    free(derived);
    vxc_gridding_tables_free(&tables);
}

static void allocate(vxc_gpu_fdk *self) {
    const vxc_gridding *sizes = &self->fdk.design->gridding;
    vxc_gpu_spectra *own = &self->spectra;
    vxc_spectra *spectra = &own->taking.spectra;
    spectra->terms = (float *)self->adjoint.layers.data;
    own->gridding.spectra = *spectra;
    own->gridding.spans = self->adjoint.spans;
    own->gridding.volume = self->adjoint.volume;
    memcpy(own->gridding.cells, sizes->cells, sizeof sizes->cells);
    memcpy(own->gridding.size, self->adjoint.size, sizeof own->gridding.size);
    own->take = vxc_gpu_kernel(&self->gpu, "take_periods");
    own->keep = vxc_gpu_kernel(&self->gpu, "keep_terms");
    own->gather = vxc_gpu_kernel(&self->gpu, "gather_terms");
    own->crop = vxc_gpu_kernel(&self->gpu, "crop_slices");
    const vxc_fft_shape lines = {
        1, {sizes->period}, (int64_t)self->fdk.schedule.batch * spectra->bands * spectra->pairs};
    for (int lane = 0; lane < self->fdk.tuning.lanes; lane++)
        vxc_gpu_plan_transform(self, &self->lanes[lane].spare_transform, &lines);
    const vxc_fft_shape grids = {2, {sizes->cells[VXC_Y], sizes->cells[VXC_X]}, spectra->pairs};
    vxc_gpu_plan_transform(self, &own->transform, &grids);
    if (self->gpu.status == VXC_OK)
        make_tables(self);
}

static void keep(vxc_gpu_fdk *self, const vxc_gpu_batch *batch) {
    const vxc_gpu_spectra *own = &self->spectra;
    const vxc_gpu_lane *lane = &self->lanes[batch->lane];
    vxc_periods_arguments arguments = own->taking;
    const vxc_spectra *spectra = &arguments.spectra;
    arguments.rows = batch->rows;
    arguments.slots = batch->slots.start;
    arguments.lines = lane->spare;
    const int64_t places[] = {VXC_DIVIDE_UP(arguments.period, VXC_PACK_COLUMNS),
                              (int64_t)spectra->bands * spectra->pairs, batch->rows.views};
    VXC_KEEP(self, batch, "take periods", own->take, places, vxc_pixel_block, arguments);
    vxc_gpu_transform(self, 1 + batch->lane, &lane->spare_transform,
                      (vxc_extent){lane->spare, self->spare_bytes}, false);
    const int block[] = {VXC_TURN_TERMS, VXC_BLOCK_Y, 1};
    const int64_t terms[] = {2 * (int64_t)spectra->frequencies - 1,
                             (int64_t)spectra->bands * block[1], batch->rows.views};
    VXC_KEEP(self, batch, "keep terms", own->keep, terms, block, arguments);
}

static void add(vxc_gpu_fdk *self, vxc_ring_pass pass) {
    const vxc_gpu_spectra *own = &self->spectra;
    vxc_grid_arguments arguments = own->gridding;
    const vxc_extent grid = {arguments.grid, band_bytes(self)};
    const int block[] = {VXC_MOST_PAIRS, VXC_GRID_TILES, 1};
    const int64_t tiles[] = {
        (int64_t)VXC_DIVIDE_UP(arguments.cells[VXC_X], VXC_GRID_TILE * VXC_GRID_TILES) * block[0],
        (int64_t)VXC_DIVIDE_UP(arguments.cells[VXC_Y], VXC_GRID_TILE) * block[1], 1};
    const int64_t voxels[] = {arguments.size[VXC_X],
                              VXC_DIVIDE_UP(arguments.size[VXC_Y], VXC_GRID_TILE), self->band / 2};
    for (int done = 0; done < pass.levels.count; done += self->band) {
        const vxc_range slices = {pass.levels.first + done, self->band};
        arguments.band = slices.first / self->band;
        VXC_LAUNCH(self, 0, "grid", own->gather, tiles, block, arguments)->writes[0] = grid;
        vxc_gpu_transform(self, 0, &own->transform, grid, true);
        vxc_command *command =
            VXC_LAUNCH(self, 0, "crop", own->crop, voxels, vxc_pixel_block, arguments);
        command->reads[0] = grid;
        command->writes[0] = vxc_gpu_voxels(self, slices, false);
    }
}

const vxc_gpu_summation vxc_gpu_by_spectra = {.name = "fourier",
                                              .choose = choose,
                                              .plan = plan,
                                              .place = place,
                                              .allocate = allocate,
                                              .keep = keep,
                                              .add = add,
                                              .needs_all_views = true};
