/* What the iterative methods share: reading a scan's line integrals, and handing them to a solver
 * with Joseph's projector. The whole problem is held on one device. */
#include <inttypes.h>
#include <stdlib.h>

#include "methods/domain.h"
#include "methods/method.h"
#include "operators/integrals.h"
#include "os/system.h"

enum { READ_VIEWS = 64 /* between reports of progress */, CURVE = 65 /* numbers in the report */ };

static vxc_status make_domain(vxc_domain *domain, const vxc_reconstruction *job, int edges,
                              vxc_report *report) {
    VXC_TRY(vxc_domain_make(domain, &job->budget.work.design, &job->box, edges, report));
    return vxc_ray_volume_check(&domain->job.grid, report);
}

static size_t pixels_of(const vxc_domain *domain) {
    const vxc_trajectory *geometry = &domain->job.geometry;
    return (size_t)geometry->views * (size_t)geometry->detector.rows *
           (size_t)geometry->detector.columns;
}

/* The host's bytes that are taken throughout, beside the fixed ones. */
static uint64_t held_bytes(const vxc_budget *budget, const vxc_domain *domain) {
    return vxc_volume_bytes(&domain->job.grid) + pixels_of(domain) * sizeof(float) +
           budget->first_pass(budget->context, domain->rows).full;
}

/* The FDK that a solver starts from, which is over before the solver takes its memory. Free its
 * design, also after a failure. */
static vxc_status describe_guess(vxc_work *work, const vxc_budget *budget, const vxc_domain *domain,
                                 vxc_report *report) {
    static const vxc_flat_field line_integrals = {.uniform_gain = 1};
    *work = budget->work;
    work->flat_field = &line_integrals;
    work->wanted = NULL;
    work->to_disk = false;
    work->in_place = true;
    work->host_budget = vxc_host_room(budget, held_bytes(budget, domain));
    return vxc_design_make(&work->design, &domain->job, report);
}

static vxc_need solver_need(const vxc_reconstruction *job, const vxc_domain *domain) {
    const vxc_grid *grid = &domain->job.grid;
    uint64_t voxels = vxc_volume_bytes(grid) / sizeof(float), pixels = pixels_of(domain);
    uint64_t floats =
        vxc_solver_floats(job->choice.method->solver, job->choice.iterations, voxels, pixels) +
        vxc_ray_volume_floats(grid);
    if (job->budget.work.backend->memory == VXC_MEMORY_HOST)
        return (vxc_need){.host = floats * sizeof(float)};
    return (vxc_need){.host = VXC_BUFFERS * VXC_MIN(VXC_MAX(floats, pixels), VXC_STAGING_FLOATS) *
                              sizeof(float),
                      .device = (floats + voxels + pixels) * sizeof(float) +
                                vxc_joseph_scratch_bytes(&domain->job.geometry, grid)};
}

/* Whether the sample leaves the field is not known yet, so this allows for it. */
vxc_status vxc_iterative_allot(vxc_allotment *run, const vxc_reconstruction *job,
                               vxc_report *report) {
    const vxc_budget *budget = &job->budget;
    vxc_domain domain;
    VXC_TRY(make_domain(&domain, job, VXC_ALL_EDGES, report));
    vxc_need need = solver_need(job, &domain);
    if (job->choice.from_fdk) {
        vxc_work guess;
        vxc_partition partition = {0};
        vxc_status status = describe_guess(&guess, budget, &domain, report);
        if (status == VXC_OK)
            status = vxc_partition_make(&partition, &guess, report);
        need = (vxc_need){VXC_MAX(need.host, partition.need.host),
                          VXC_MAX(need.device, partition.need.device)};
        vxc_partition_free(&partition);
        vxc_design_free(&guess.design);
        VXC_TRY(status);
    }
    need.host = budget->fixed + VXC_MAX(held_bytes(budget, &domain) + need.host, budget->passing);
    *run = (vxc_allotment){.has_work = !budget->work.wanted || budget->work.wanted[0],
                           .need = need,
                           .rows = domain.rows,
                           .first_pass = budget->first_pass(budget->context, domain.rows).full,
                           .kept = true};
    uint64_t bytes;
    const vxc_cap *cap = vxc_cap_passed(&bytes, budget, need);
    if (!cap)
        return VXC_OK;
    const int *size = domain.job.grid.size;
    bool capped = cap->stated < (double)bytes;
    return vxc_fail(report, capped ? VXC_ERROR_INPUT : VXC_ERROR_MEMORY,
                    "method %s needs %" PRIu64 "M of %s, but %s %" PRIu64 "M. It solves for all "
                    "that the rays cross at once, up to %d x %d x %d voxels; use `bin`, a larger "
                    "voxel-size, or fewer slices in `size`",
                    job->choice.method->name, VXC_DIVIDE_UP(bytes, VXC_MEBIBYTE), cap->name,
                    capped ? "the cap is" : "there is only", cap->bytes / VXC_MEBIBYTE, size[VXC_X],
                    size[VXC_Y], size[VXC_Z]);
}

typedef struct {
    const vxc_reconstruction *job;
    const vxc_source *views;
    const vxc_threads *threads;
    const vxc_run *run;
    vxc_report *report;
    vxc_domain domain;
    vxc_pages integrals, volume; /* the domain's b and x */
    vxc_range *spans;
    float *residuals;
    int first_view; /* of those being read */
    _Atomic int64_t bad_pixels;
    double squares[CURVE]; /* of so many shares of the integrals */
} solving;

static vxc_status read_view(void *context, int64_t index, int worker) {
    solving *self = context;
    const vxc_work *work = &self->job->budget.work;
    int view = self->first_view + (int)index;
    size_t pixels = pixels_of(&self->domain) / (size_t)self->views->views;
    int64_t bad = 0;
    vxc_status status = vxc_read_and_count(
        (float *)self->integrals.data + (size_t)view * pixels, &bad, self->views, work->flat_field,
        work->design.job.bin, view, self->domain.rows, self->report);
    self->bad_pixels += bad;
    return status;
}

static vxc_status read_views(solving *self) {
    double start = vxc_now();
    int views = self->views->views;
    if (!vxc_pages_take(&self->integrals, pixels_of(&self->domain) * sizeof(float)))
        return vxc_no_memory(self->report);
    for (; self->first_view < views; self->first_view += READ_VIEWS) {
        int end = VXC_MIN(self->first_view + READ_VIEWS, views);
        VXC_TRY(vxc_pool_run(self->threads->workers, end - self->first_view, read_view, self));
        VXC_TRY(vxc_tick(self->run, "read", end, views, self->report));
    }
    vxc_report_time(self->report, "read", vxc_now() - start);
    return VXC_OK;
}

static vxc_status start_from_fdk(const solving *self) {
    const vxc_trajectory *geometry = &self->domain.job.geometry;
    const vxc_array integrals = vxc_array_3d(self->integrals.data, VXC_FLOAT32, geometry->views,
                                             geometry->detector.rows, geometry->detector.columns);
    vxc_source *views = NULL;
    vxc_work guess;
    vxc_status status = describe_guess(&guess, &self->job->budget, &self->domain, self->report);
    guess.threads = self->threads;
    if (status == VXC_OK)
        status = vxc_source_wrap(&views, &integrals, "views", self->report);
    if (status == VXC_OK)
        status = vxc_reconstruct_once(guess, views, self->volume.data, self->run, self->report);
    vxc_source_destroy(views);
    vxc_design_free(&guess.design);
    return status;
}

/* A GPU works on copies of x and b. */
static vxc_status solve_on(const solving *self, vxc_operator *A) {
    const vxc_method_choice *choice = &self->job->choice;
    vxc_system system = {.A = A,
                         .x = self->volume.data,
                         .b = self->integrals.data,
                         .iterations = choice->iterations,
                         .tv_weight = choice->tv_weight};
    size_t voxels = vxc_volume_bytes(A->job.grid) / sizeof(float);
    if (!A->works_on_host) {
        system.x = vxc_vector(&system, VXC_VOXELS, 1);
        float *b = vxc_vector(&system, VXC_PIXELS, 1);
        A->vectors->upload(A, system.x, self->volume.data, voxels);
        A->vectors->upload(A, b, self->integrals.data, pixels_of(&self->domain));
        system.b = b;
    }
    VXC_TRY(vxc_solve(choice->method->solver, system, self->residuals));
    if (!A->works_on_host)
        A->vectors->download(A, self->volume.data, system.x, voxels);
    return VXC_OK;
}

static vxc_status iterate(solving *self) {
    const vxc_work *work = &self->job->budget.work;
    const vxc_problem *problem = &self->domain.job;
    self->spans = malloc((size_t)problem->grid.size[VXC_Y] * sizeof *self->spans);
    self->residuals = calloc((size_t)self->job->choice.iterations + 1, sizeof *self->residuals);
    if (!self->spans || !self->residuals)
        return vxc_no_memory(self->report);
    vxc_domain_spans(&self->domain, self->spans);
    const vxc_projecting job = {.geometry = &problem->geometry,
                                .grid = &problem->grid,
                                .spans = self->spans,
                                .device = work->tuning.device,
                                .executor = work->tuning.executor,
                                .isa = work->tuning.isa,
                                .pool = self->threads->workers};
    vxc_operator *A = NULL;
    vxc_status status = work->backend->open_joseph(work->backend, &A, &job, self->report);
    if (status == VXC_OK) {
        status = A->methods->begin(A, &(vxc_call){.run = self->run, .report = self->report});
        if (status == VXC_OK)
            status = solve_on(self, A);
        vxc_status ended = A->methods->end(A, true);
        status = status == VXC_OK ? ended : status;
    }
    vxc_operator_destroy(A);
    return status;
}

static vxc_status sum_squares(void *context, int64_t index, int worker) {
    solving *self = context;
    const float *b = self->integrals.data;
    size_t count = pixels_of(&self->domain);
    double sum = 0;
    for (size_t i = count * (size_t)index / CURVE; i < count * (size_t)(index + 1) / CURVE; i++)
        sum += (double)b[i] * b[i];
    self->squares[index] = sum;
    return VXC_OK;
}

/* Reports the residuals as shares of the line integrals' norm. */
static vxc_status publish_residuals(solving *self) {
    vxc_pool_run(self->threads->workers, CURVE, sum_squares, self);
    double square = 0, curve[CURVE];
    for (int i = 0; i < CURVE; i++)
        square += self->squares[i];
    int last = self->job->choice.iterations, steps = VXC_MIN(last, CURVE - 1);
    for (int i = 0; i <= steps; i++)
        curve[i] = square > 0 ? self->residuals[(int64_t)i * last / steps] / sqrt(square) : 0;
    if (!isfinite(curve[steps]))
        return vxc_refuse(self->report,
                          "the line integrals are too large to iterate on in float32; "
                          "check input-kind");
    vxc_report_number(self->report, "first-residual", curve[0], "measured");
    vxc_report_number(self->report, "residual", curve[steps], "measured");
    vxc_report_put(self->report,
                   (vxc_value){"residuals", NULL, "measured", VXC_VALUE_NUMBERS, steps + 1, curve});
    return VXC_OK;
}

/* Moves the scan's own voxels to the front of the volume, and masks them. */
static void crop(const solving *self) {
    const vxc_design *design = &self->job->budget.work.design;
    const int *size = design->job.grid.size, *corner = self->domain.corner;
    const int *whole = self->domain.job.grid.size;
    float *voxels = self->volume.data, *to = voxels;
    for (ptrdiff_t z = 0; z < size[VXC_Z]; z++)
        for (ptrdiff_t y = 0; y < size[VXC_Y]; y++, to += size[VXC_X]) {
            ptrdiff_t line = (z + corner[VXC_Z]) * whole[VXC_Y] + y + corner[VXC_Y];
            int first = design->spans[y].first, end = first + design->spans[y].count;
            memmove(to, voxels + line * whole[VXC_X] + corner[VXC_X], (size_t)end * sizeof *to);
            memset(to, 0, (size_t)first * sizeof *to);
            memset(to + end, 0, (size_t)(size[VXC_X] - end) * sizeof *to);
        }
}

static vxc_status reconstruct(solving *self) {
    vxc_report *report = self->report;
    VXC_TRY(make_domain(&self->domain, self->job, 0, report));
    VXC_TRY(read_views(self));
    int edges = vxc_edges_reached(&self->domain.job.geometry, self->integrals.data);
    VXC_TRY(make_domain(&self->domain, self->job, edges, report));
    const vxc_grid *grid = &self->domain.job.grid;
    const double size[] = {grid->size[VXC_X], grid->size[VXC_Y], grid->size[VXC_Z]};
    vxc_report_put(report, (vxc_value){"solved-size", NULL, "derived", VXC_VALUE_NUMBERS, 3, size});
    if (!vxc_pages_take(&self->volume, vxc_volume_bytes(grid)))
        return vxc_no_memory(report);
    if (self->job->choice.from_fdk)
        VXC_TRY(start_from_fdk(self));
    VXC_TRY(iterate(self));
    crop(self);
    return publish_residuals(self);
}

/* The whole volume is one slab. */
vxc_status vxc_iterative_run(const vxc_reconstruction *job, const vxc_allotment *allotment,
                             vxc_scheduler *scheduler, const vxc_transfer *to, const vxc_run *run,
                             vxc_report *report) {
    const vxc_slab all = {{{0, job->budget.work.design.job.grid.size[VXC_Z]}}};
    solving self = {.job = job,
                    .views = to->views,
                    .threads = vxc_scheduler_threads(scheduler),
                    .run = run,
                    .report = report};
    vxc_status status = reconstruct(&self);
    if (status == VXC_OK)
        status =
            vxc_sink_write(to->sink, all.runs[0], self.volume.data, self.threads->workers, report);
    vxc_pages_free(&self.volume);
    vxc_pages_free(&self.integrals);
    free(self.residuals);
    free(self.spans);
    return status == VXC_OK && to->finished ? to->finished(to->context, &all, self.bad_pixels)
                                            : status;
}
