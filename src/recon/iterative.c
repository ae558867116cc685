#include "recon/iterative.h"

#include <stdlib.h>

enum { CURVE = 65 /* numbers in the report */ };

typedef struct {
    vxc_operator base;
    vxc_tracer *tracer;
} projection;

static vxc_tracer *tracer_of(vxc_operator *self) {
    return ((projection *)self)->tracer;
}

static void forward(vxc_operator *self, const float *volume, float *integrals) {
    vxc_tracer *tracer = tracer_of(self);
    tracer->operations->load(tracer, volume);
    tracer->operations->forward(tracer, (vxc_range){0, tracer->job.geometry->views}, integrals);
}

static void adjoint(vxc_operator *self, const float *integrals, float *volume) {
    vxc_tracer *tracer = tracer_of(self);
    tracer->operations->load(tracer, NULL);
    tracer->operations->adjoint(tracer, (vxc_range){0, tracer->job.geometry->views}, integrals);
    tracer->operations->store(tracer, volume);
}

static void compute(vxc_operator *self, const vxc_step *step) {
    tracer_of(self)->operations->compute(tracer_of(self), step);
}

static float *take(vxc_operator *self, size_t floats) {
    return tracer_of(self)->operations->take(tracer_of(self), floats);
}

static vxc_status submit(vxc_operator *self, int lag) {
    return tracer_of(self)->operations->submit(tracer_of(self), lag);
}

static vxc_status read_back(vxc_operator *self, float *host, const float *from, size_t floats) {
    tracer_of(self)->operations->get(tracer_of(self), host, from, floats);
    return submit(self, 0);
}

void vxc_iterative_needs(const vxc_iterative_job *job, uint64_t *host, uint64_t *device) {
    const vxc_job *problem = &job->domain->job;
    uint64_t voxels = vxc_volume_bytes(&problem->grid) / sizeof(float);
    uint64_t pixels = vxc_domain_pixels(job->domain);
    uint64_t floats =
        vxc_solver_floats(job->solver, voxels, pixels) + vxc_ray_volume_floats(&problem->grid);
    *host = floats * sizeof(float);
    *device = 0;
    if (job->backend->room) {
        *device = (floats + voxels + pixels) * sizeof(float) +
                  vxc_tracer_scratch_bytes(&problem->geometry, &problem->grid);
        *host =
            VXC_BANKS * VXC_MIN(VXC_MAX(floats, pixels), VXC_TRACER_BANK_FLOATS) * sizeof(float);
    }
}

static vxc_status solve(const vxc_solver *solver, vxc_tracer *tracer, float *volume,
                        const float *integrals, float *residuals, const vxc_run *run,
                        vxc_report *report) {
    const vxc_grid *grid = tracer->job.grid;
    const vxc_geometry *geometry = tracer->job.geometry;
    projection self = {{{{grid->size[VXC_X], grid->size[VXC_Y], grid->size[VXC_Z]},
                         {geometry->detector.columns, geometry->detector.rows, geometry->views}},
                        {grid->voxel[VXC_X], grid->voxel[VXC_Y], grid->voxel[VXC_Z]},
                        forward,
                        adjoint,
                        compute,
                        take,
                        submit,
                        read_back},
                       tracer};
    vxc_operator *a = &self.base;
    if (tracer->works_on_host)
        return vxc_solve(solver, a, volume, integrals, residuals, run, report);
    size_t voxels = vxc_volume_bytes(grid) / sizeof(float);
    size_t pixels = vxc_tracing_pixels(&tracer->job) * (size_t)geometry->views;
    float *x = take(a, voxels), *b = take(a, pixels);
    tracer->operations->put(tracer, x, volume, voxels);
    tracer->operations->put(tracer, b, integrals, pixels);
    VXC_TRY(vxc_solve(solver, a, x, b, residuals, run, report));
    return read_back(a, volume, x, voxels);
}

typedef struct {
    const float *integrals;
    size_t count;
    double squares[CURVE];
} norm_job;

static vxc_status sum_squares(void *context, int64_t index, int worker) {
    norm_job *job = context;
    double sum = 0;
    for (size_t i = job->count * (size_t)index / CURVE;
         i < job->count * (size_t)(index + 1) / CURVE; i++)
        sum += (double)job->integrals[i] * job->integrals[i];
    job->squares[index] = sum;
    return VXC_OK;
}

/* As shares of the line integrals' norm. */
static vxc_status publish(const vxc_iterative_job *job, const float *integrals,
                          const float *residuals, vxc_report *report) {
    norm_job parts = {integrals, vxc_domain_pixels(job->domain)};
    vxc_pool_run(job->pool, CURVE, sum_squares, &parts);
    double square = 0, curve[CURVE];
    for (int i = 0; i < CURVE; i++)
        square += parts.squares[i];
    int last = job->solver->iterations, steps = VXC_MIN(last, CURVE - 1);
    for (int i = 0; i <= steps; i++)
        curve[i] = square > 0 ? residuals[(int64_t)i * last / steps] / sqrt(square) : 0;
    if (!isfinite(curve[steps]))
        return vxc_refuse(report, "the line integrals are too large to iterate on in float32; "
                                  "check input-kind");
    vxc_report_number(report, "first-residual", curve[0], "measured");
    vxc_report_number(report, "residual", curve[steps], "measured");
    vxc_report_put(report,
                   (vxc_value){"residuals", NULL, "measured", VXC_VALUE_NUMBERS, steps + 1, curve});
    return VXC_OK;
}

vxc_status vxc_iterative_run(const vxc_iterative_job *job, float *volume, const float *integrals,
                             const vxc_run *run, vxc_report *report) {
    const vxc_job *problem = &job->domain->job;
    vxc_range *spans = malloc((size_t)problem->grid.size[VXC_Y] * sizeof *spans);
    float *residuals = calloc((size_t)job->solver->iterations + 1, sizeof *residuals);
    const vxc_tracing tracing = {
        &problem->geometry,         &problem->grid, spans, job->tuning->device,
        (int)job->tuning->executor, job->pool};
    vxc_tracer *tracer = NULL;
    vxc_status status = spans && residuals ? VXC_OK : vxc_no_memory(report);
    if (status == VXC_OK) {
        vxc_domain_spans(job->domain, spans);
        status = job->backend->open_tracer(job->backend, &tracer, &tracing, report);
    }
    if (status == VXC_OK) {
        status = tracer->operations->begin(tracer, NULL, report);
        if (status == VXC_OK)
            status = solve(job->solver, tracer, volume, integrals, residuals, run, report);
        vxc_status ended = tracer->operations->end(tracer, true);
        status = status == VXC_OK ? ended : status;
    }
    if (status == VXC_OK)
        status = publish(job, integrals, residuals, report);
    vxc_tracer_destroy(tracer);
    free(residuals);
    free(spans);
    return status;
}
