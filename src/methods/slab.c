#include "methods/slab.h"

#include <stdlib.h>

#include "methods/upright.h"
#include "operators/integrals.h"

enum { READ_VIEWS = 64 }; /* between reports of progress */

typedef struct {
    vxc_source source; /* gives the line integrals, with the views in the scan's order */
    vxc_slab_job is;
    vxc_slab_result *result;
    vxc_layout layout;
    vxc_shelf inputs,
        vectors; /* the former holds b and `beyond`, and the latter one level's rest */
    float *b, *beyond, *x;
    vxc_trajectory sorted; /* with its views one subset after the other, as b has them */
    vxc_range *spans;
    vxc_rim *rims;
    double *squares; /* of each view's line integrals */
    int first;       /* of the views being read, or the slices being written */
    float *cropped;
    _Atomic int64_t bad_pixels;
} solving;

static size_t view_floats(const solving *self) {
    return (size_t)self->source.rows * (size_t)self->source.columns;
}

static size_t place_of(const solving *self, int view) {
    int subsets = self->layout.subsets;
    return (size_t)vxc_subset_views(self->source.views, subsets, view % subsets).first +
           (size_t)(view / subsets);
}

static vxc_status give_integrals(const vxc_source *source, int view, vxc_range rows, void *pixels,
                                 vxc_report *report) {
    const solving *self = (const solving *)source;
    size_t columns = (size_t)source->columns;
    memcpy(pixels,
           self->b + place_of(self, view) * view_floats(self) + (size_t)rows.first * columns,
           (size_t)rows.count * columns * sizeof(float));
    vxc_shelf_rest(&self->inputs);
    return VXC_OK;
}

static double sum_squares(const float *values, size_t count) {
    double sums[8] = {0};
    for (size_t i = 0; i < count; i += 8)
        for (size_t k = 0; k < VXC_MIN(count - i, 8); k++)
            sums[k] += (double)values[i + k] * values[i + k];
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

static vxc_status read_view(void *context, int64_t index, int worker) {
    solving *self = context;
    const vxc_work *work = &self->is.job->budget.work;
    const vxc_domain *domain = &self->layout.levels[0].domain;
    int view = self->first + (int)index;
    float *pixels = self->b + place_of(self, view) * view_floats(self);
    const vxc_detector *tilted = &self->layout.tilted;
    float *measured = tilted->rows ? malloc(view_floats(self) * sizeof *measured) : pixels;
    if (!measured)
        return vxc_no_memory(self->is.report);
    int64_t bad = 0;
    vxc_status status =
        vxc_read_and_count(measured, &bad, self->is.views, work->flat_field, work->design.job.bin,
                           domain->views.first + view, domain->rows, self->is.report);
    if (measured != pixels) {
        if (status == VXC_OK)
            vxc_turn_upright(pixels, measured, tilted);
        free(measured);
    }
    VXC_TRY(status);
    self->bad_pixels += bad;
    self->rims[view] = vxc_rim_of(&domain->job.geometry, pixels);
    self->squares[view] = sum_squares(pixels, view_floats(self));
    self->sorted.poses[place_of(self, view)] = domain->job.geometry.poses[view];
    vxc_shelf_rest(&self->inputs);
    return VXC_OK;
}

static vxc_status read_views(solving *self) {
    double start = vxc_now();
    const vxc_domain *domain = &self->layout.levels[0].domain;
    const vxc_detector *detector = &domain->job.geometry.detector;
    vxc_report *report = self->is.report;
    int views = domain->views.count;
    self->source = (vxc_source){views,       detector->rows, detector->columns,
                                VXC_FLOAT32, give_integrals, .piecemeal = true};
    self->sorted = domain->job.geometry; /* a projector looks only at the poses */
    self->sorted.poses = malloc((size_t)views * sizeof *self->sorted.poses);
    self->rims = malloc((size_t)views * sizeof *self->rims);
    self->squares = malloc((size_t)views * sizeof *self->squares);
    if (!self->sorted.poses || !self->rims || !self->squares)
        return vxc_no_memory(report);
    self->inputs = (vxc_shelf){self->layout.filed, self->is.job->scratch};
    VXC_TRY(vxc_shelf_take(&self->b, &self->inputs, vxc_domain_pixels(domain), report));
    for (self->first = 0; self->first < views; self->first += READ_VIEWS) {
        int end = VXC_MIN(self->first + READ_VIEWS, views);
        VXC_TRY(vxc_pool_run(self->is.threads->workers, end - self->first, read_view, self));
        VXC_TRY(vxc_tick(self->is.run, "read", end, views, report));
    }
    for (int view = 0; view < views; view++)
        self->result->norm += self->squares[view];
    self->result->norm = sqrt(self->result->norm);
    vxc_report_time(report, "read", vxc_now() - start);
    return VXC_OK;
}

vxc_status vxc_scan_traits(vxc_traits *traits, const vxc_reconstruction *job,
                           const vxc_source *views, vxc_pool *pool, vxc_report *report) {
    const vxc_work *work = &job->budget.work;
    vxc_line_integrals from = {views, work->flat_field, work->design.job.bin,
                               .made_up = work->design.job.made_up};
    VXC_TRY(vxc_rows_seeing(&from.rows, &work->design, &job->box, report));
    return vxc_traits_measure(traits, &work->design.measured, from, pool, report);
}

static vxc_status find_traits(solving *self) {
    static const vxc_flat_field line_integrals = {.uniform_gain = 1};
    const vxc_slab_job *is = &self->is;
    vxc_traits *traits = &self->result->traits;
    if (is->traits)
        *traits = *is->traits;
    if (is->traits || !is->job->choice.method->solver->weight)
        return VXC_OK;
    if (self->layout.partial || self->layout.tilted.rows) /* turning smooths the noise */
        return vxc_scan_traits(traits, is->job, is->views, is->threads->workers, is->report);
    const vxc_line_integrals from = {&self->source,
                                     &line_integrals,
                                     1,
                                     {0, self->source.rows},
                                     is->job->budget.work.design.job.made_up};
    return vxc_traits_measure(traits, &self->layout.levels[0].domain.job.geometry, from,
                              is->threads->workers, is->report);
}

typedef struct {
    vxc_sink sink;
    const solving *slab;
} guess_sink;

static vxc_status file_slice(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    const solving *self = ((guess_sink *)sink)->slab;
    memcpy(self->x + (size_t)slice * sink->slice_voxels, voxels,
           sink->slice_voxels * sizeof(float));
    vxc_shelf_rest(&self->vectors);
    return VXC_OK;
}

static vxc_status start_from_fdk(const solving *self, const vxc_level *level) {
    const vxc_slab_job *is = &self->is;
    size_t voxels = vxc_slice_voxels(&level->domain.job.grid);
    guess_sink to = {self->layout.filed ? (vxc_sink){voxels, .write = file_slice}
                                        : vxc_sink_in_memory(self->x, voxels),
                     self};
    const vxc_transfer transfer = {self->layout.partial ? is->views : &self->source, &to.sink};
    vxc_work guess;
    vxc_partition partition = {0};
    vxc_scheduler *scheduler = NULL;
    vxc_status status = vxc_layout_guess(&guess, &self->layout, &level->domain, is->job,
                                         level->guess_room, is->report);
    guess.threads = is->threads;
    guess.devices[0] = guess.tuning.device = is->device;
    if (status == VXC_OK)
        status = vxc_partition_make(&partition, &guess, is->report);
    if (status == VXC_OK)
        status = partition.fits ? vxc_scheduler_create(&scheduler, &guess, NULL, is->report)
                                : vxc_no_memory(is->report);
    if (status == VXC_OK)
        status = vxc_scheduler_run(scheduler, &partition, &transfer, is->run, is->report);
    vxc_scheduler_destroy(scheduler);
    vxc_partition_free(&partition);
    vxc_design_free(&guess.design);
    vxc_release_free_heap();
    return status;
}

/* A GPU works on copies. */
static float *sent(vxc_system *system, vxc_space space, float *host, size_t floats) {
    if (!host || system->A->works_on_host)
        return host;
    float *copy = vxc_vector(system, space, 1);
    system->A->vectors->upload(system->A, copy, host, floats);
    return copy;
}

/* Of the first of two levels, those are the hole's. */
static vxc_range wanted_of(const solving *self, const vxc_grid *grid) {
    const vxc_domain *last = &self->layout.levels[self->layout.count - 1].domain;
    return grid == &last->job.grid
               ? (vxc_range){last->corner[VXC_Z] + self->is.slices.first, self->is.slices.count}
               : self->layout.hole[VXC_Z];
}

/* Its name stands for all that a resumed run may have laid out otherwise. The version does too,
 * since what a solver carries is no stored format. */
static vxc_checkpoint checkpoint_of(const solving *self, const vxc_grid *grid) {
    const vxc_method_choice *choice = &self->is.job->choice;
    int level = grid != &self->layout.levels[0].domain.job.grid;
    const vxc_domain *domain = &self->layout.levels[level].domain;
    const vxc_range ranges[] = {domain->views, domain->rows};
    const int counts[] = {level, self->layout.subsets};
    uint64_t name = vxc_hash(self->is.checkpoints.key, VXC_VERSION, sizeof VXC_VERSION);
    name = vxc_hash(vxc_hash(name, ranges, sizeof ranges), counts, sizeof counts);
    name = vxc_hash(vxc_hash(name, grid->size, sizeof grid->size), grid->first, sizeof grid->first);
    return (vxc_checkpoint){.place = self->is.checkpoints,
                            .slices = self->is.slices,
                            .name = name,
                            .interval = choice->interval,
                            .thrifty = choice->thrifty};
}

static vxc_status run_solver(solving *self, vxc_operator *A) {
    const vxc_method_choice *choice = &self->is.job->choice;
    size_t voxels = vxc_volume_bytes(A->job.grid) / sizeof(float);
    size_t pixels = (size_t)self->source.views * view_floats(self);
    vxc_traits_count(&self->result->traits, &self->is.job->budget.work.design.measured,
                     A->job.grid);
    vxc_checkpoint checkpoint = checkpoint_of(self, A->job.grid);
    vxc_system system = {.A = A,
                         .subsets = self->layout.subsets,
                         .traits = &self->result->traits,
                         .wanted = wanted_of(self, A->job.grid),
                         .partial = self->layout.partial,
                         .iterations = choice->iterations,
                         .weight = choice->weight,
                         .tolerance = choice->tolerance,
                         .history = &self->result->history,
                         .checkpoint = &checkpoint,
                         .tells = self->is.tells};
    system.x = sent(&system, VXC_VOXELS, self->x, voxels);
    system.b = sent(&system, VXC_PIXELS, self->b, pixels);
    system.beyond = sent(&system, VXC_PIXELS, self->beyond, pixels);
    VXC_TRY(vxc_solve(choice->method->solver, system));
    if (!A->works_on_host)
        A->vectors->download(A, self->x, system.x, voxels);
    return VXC_OK;
}

/* Projects all that lies outside the hole, and takes that off the line integrals. */
static vxc_status take_off_outside(solving *self, vxc_operator *A) {
    const vxc_range *hole = self->layout.hole;
    const int *size = A->job.grid->size;
    for (ptrdiff_t z = hole[VXC_Z].first; z < hole[VXC_Z].first + hole[VXC_Z].count; z++) {
        for (ptrdiff_t y = hole[VXC_Y].first; y < hole[VXC_Y].first + hole[VXC_Y].count; y++)
            memset(self->x + (z * size[VXC_Y] + y) * size[VXC_X] + hole[VXC_X].first, 0,
                   (size_t)hole[VXC_X].count * sizeof(float));
        vxc_shelf_rest(&self->vectors);
    }
    size_t each = view_floats(self);
    VXC_TRY(vxc_shelf_take(&self->beyond, &self->inputs, (size_t)self->source.views * each,
                           self->is.report));
    vxc_forward(A, self->x, self->beyond);
    for (size_t view = 0; view < (size_t)self->source.views; view++) {
        for (size_t i = view * each; i < (view + 1) * each; i++)
            self->b[i] -= self->beyond[i];
        vxc_shelf_rest(&self->inputs);
    }
    return VXC_OK;
}

static vxc_status with_projector(solving *self, const vxc_level *level, bool tiled,
                                 vxc_status (*work)(solving *self, vxc_operator *A)) {
    const vxc_slab_job *is = &self->is;
    const vxc_work *all = &is->job->budget.work;
    const vxc_projecting job = {.geometry = &self->sorted,
                                .grid = &level->domain.job.grid,
                                .spans = self->spans,
                                .device = is->device,
                                .executor = all->tuning.executor,
                                .isa = all->tuning.isa,
                                .pool = is->threads->workers};
    vxc_shelf own = {self->layout.filed, is->job->scratch, .beside = &self->vectors};
    vxc_tiling tiling = level->tiling;
    tiling.shelf = &own;
    vxc_operator *A = NULL;
    vxc_status status = tiled ? vxc_open_tiled(&A, &tiling, &job, is->report)
                              : all->backend->open_joseph(all->backend, &A, &job, is->report);
    if (status == VXC_OK) {
        status = A->methods->begin(A, &(vxc_call){.run = is->run, .report = is->report});
        if (status == VXC_OK)
            status = work(self, A);
        vxc_status ended = A->methods->end(A, true);
        status = status == VXC_OK ? ended : status;
    }
    vxc_operator_destroy(A);
    vxc_shelf_clear(&own);
    return status;
}

static vxc_status mark_view(void *context, int64_t index, int worker) {
    const solving *self = context;
    vxc_mark_unmeasured(self->b + (size_t)index * view_floats(self), &self->layout.tilted);
    vxc_shelf_rest(&self->inputs);
    return VXC_OK;
}

static vxc_status solve_level(solving *self, const vxc_level *level) {
    const vxc_grid *grid = &level->domain.job.grid;
    memcpy(self->result->size, grid->size, sizeof grid->size);
    vxc_shelf_clear(&self->vectors);
    self->vectors = (vxc_shelf){self->layout.filed, self->is.job->scratch, .beside = &self->inputs};
    VXC_TRY(vxc_shelf_take(&self->x, &self->vectors, vxc_volume_bytes(grid) / sizeof(float),
                           self->is.report));
    free(self->spans);
    self->spans = malloc((size_t)grid->size[VXC_Y] * sizeof *self->spans);
    if (!self->spans)
        return vxc_no_memory(self->is.report);
    vxc_domain_spans(&level->domain, self->spans);
    if (self->is.job->choice.from_fdk)
        VXC_TRY(start_from_fdk(self, level));
    if (self->layout.tilted.rows) /* only now, since FDK may have read these */
        vxc_pool_run(self->is.threads->workers, self->source.views, mark_view, self);
    VXC_TRY(with_projector(self, level, level->tiled, run_solver));
    const vxc_history *history = &self->result->history;
    if (!isfinite(history->residuals[history->count]))
        return vxc_refuse(self->is.report, "the line integrals are too large to iterate on in "
                                           "float32; check input-kind");
    return VXC_OK;
}

/* Takes the scan's own voxels from the domain, and masks them. */
static vxc_status crop_slice(void *context, int64_t index, int worker) {
    const solving *self = context;
    const vxc_design *design = &self->is.job->budget.work.design;
    const vxc_domain *domain = &self->layout.levels[self->layout.count - 1].domain;
    const int *size = design->job.grid.size, *corner = domain->corner,
              *whole = domain->job.grid.size;
    float *to = self->cropped + (size_t)index * vxc_slice_voxels(&design->job.grid);
    for (ptrdiff_t y = 0; y < size[VXC_Y]; y++, to += size[VXC_X]) {
        ptrdiff_t line = (self->first + index + corner[VXC_Z]) * whole[VXC_Y] + y + corner[VXC_Y];
        const vxc_range span = design->spans[y];
        memset(to, 0, (size_t)size[VXC_X] * sizeof *to);
        memcpy(to + span.first, self->x + line * whole[VXC_X] + corner[VXC_X] + span.first,
               (size_t)span.count * sizeof *to);
    }
    vxc_shelf_rest(&self->vectors);
    return VXC_OK;
}

static vxc_status write_slices(solving *self) {
    const vxc_slab_job *is = &self->is;
    vxc_pool *pool = is->threads->workers;
    int most = vxc_pool_size(pool), end = is->slices.first + is->slices.count;
    size_t voxels = vxc_slice_voxels(&is->job->budget.work.design.job.grid);
    self->vectors.files = false;
    VXC_TRY(vxc_shelf_take(&self->cropped, &self->vectors, (size_t)most * voxels, is->report));
    for (self->first = is->slices.first; self->first < end; self->first += most) {
        const vxc_range some = {self->first, VXC_MIN(most, end - self->first)};
        vxc_pool_run(pool, some.count, crop_slice, self);
        VXC_TRY(vxc_sink_write(is->sink, some, self->cropped, pool, is->report));
    }
    return VXC_OK;
}

static vxc_status lay_out(solving *self, int edges) {
    return vxc_layout_make(&self->layout, self->is.job, self->is.slices, edges, self->is.room,
                           self->is.report);
}

/* The views, the rows and the subsets do not depend on the edges. */
static vxc_status reconstruct(solving *self) {
    const vxc_method_choice *choice = &self->is.job->choice;
    vxc_history *history = &self->result->history;
    size_t places = (size_t)choice->iterations + 1;
    history->residuals = calloc(2 * places, sizeof *history->residuals);
    if (!history->residuals)
        return vxc_no_memory(self->is.report);
    history->changes = choice->method->solver->tolerance > 0 ? history->residuals + places : NULL;
    VXC_TRY(lay_out(self, VXC_ALL_EDGES));
    VXC_TRY(read_views(self));
    vxc_rim rim = {0};
    for (int view = 0; view < self->source.views; view++)
        rim = vxc_rims_joined(rim, self->rims[view]);
    bool keeps = vxc_keeps_to_whole(self->is.job, self->is.slices);
    VXC_TRY(lay_out(self, keeps ? self->is.edges : vxc_rim_edges(rim)));
    VXC_TRY(find_traits(self));
    VXC_TRY(solve_level(self, &self->layout.levels[0]));
    if (self->layout.count > 1) {
        VXC_TRY(with_projector(self, &self->layout.levels[0], true, take_off_outside));
        VXC_TRY(solve_level(self, &self->layout.levels[1]));
    }
    return write_slices(self);
}

vxc_status vxc_slab_solve(vxc_slab_result *result, const vxc_slab_job *job) {
    solving self = {.is = *job, .result = result};
    vxc_status status = reconstruct(&self);
    result->bad_pixels = self.bad_pixels;
    vxc_shelf_clear(&self.vectors);
    vxc_shelf_clear(&self.inputs);
    free(self.sorted.poses);
    free(self.spans);
    free(self.rims);
    free(self.squares);
    return status;
}

typedef struct {
    const vxc_work *work;
    const vxc_source *views;
    vxc_domain whole;
    vxc_rim *rims;
    vxc_report *report;
} rim_search;

static vxc_status find_rim(void *context, int64_t index, int worker) {
    const rim_search *self = context;
    const vxc_domain *whole = &self->whole;
    const vxc_projecting on = vxc_domain_projecting(whole);
    float *image = malloc(vxc_view_floats(&on) * sizeof *image);
    if (!image)
        return vxc_no_memory(self->report);
    vxc_status status =
        vxc_read_integrals(image, self->views, self->work->flat_field, self->work->design.job.bin,
                           whole->views.first + (int)index, whole->rows, self->report);
    if (status == VXC_OK)
        self->rims[index] = vxc_rim_of(on.geometry, image);
    free(image);
    return status;
}

vxc_status vxc_scan_edges(int *edges, const vxc_reconstruction *job, const vxc_source *views,
                          vxc_pool *pool, vxc_report *report) {
    rim_search self = {&job->budget.work, views, .report = report};
    VXC_TRY(vxc_domain_make(&self.whole, &self.work->design, &job->box, 0, report));
    int count = self.whole.views.count;
    self.rims = malloc((size_t)count * sizeof *self.rims);
    vxc_status status =
        self.rims ? vxc_pool_run(pool, count, find_rim, &self) : vxc_no_memory(report);
    vxc_rim all = {0};
    for (int view = 0; status == VXC_OK && view < count; view++)
        all = vxc_rims_joined(all, self.rims[view]);
    *edges = status == VXC_OK ? vxc_rim_edges(all) : 0;
    free(self.rims);
    return status;
}

void vxc_slab_result_free(vxc_slab_result *result) {
    free(result->history.residuals);
    *result = (vxc_slab_result){0};
}
