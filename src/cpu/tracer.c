/* Forward projection and its adjoint, a ray or a column of rays at a time, and the solvers' steps.
 */
#include <stdlib.h>

#include "base/system.h"
#include "base/text.h"
#include "cpu/cpu.h"
#include "cpu/upright.h"

enum { MOST_BLOCKS = 16, STRIP = 8 /* columns, or slices, in a task */ };

typedef struct {
    vxc_tracer tracer;
    vxc_pages blocks[MOST_BLOCKS];
    int taken;
    vxc_ray_volume volume;
    bool upright;
    vxc_report *report;
    vxc_status status;
} cpu_tracer;

typedef struct {
    const cpu_tracer *self;
    float *array;
    vxc_range views;
    int lead;
} step;

static void destroy(vxc_tracer *tracer) {
    cpu_tracer *self = (cpu_tracer *)tracer;
    for (int i = 0; i < self->taken; i++)
        vxc_pages_free(&self->blocks[i]);
    free(self);
}

static vxc_status begin(vxc_tracer *tracer, void *const *stream, vxc_report *report) {
    cpu_tracer *self = (cpu_tracer *)tracer;
    self->report = report;
    return self->status = VXC_OK;
}

static vxc_status end(vxc_tracer *tracer, bool wait) {
    return ((cpu_tracer *)tracer)->status;
}

static vxc_status submit(vxc_tracer *tracer, int lag) {
    return ((cpu_tracer *)tracer)->status;
}

static float *take(vxc_tracer *tracer, size_t floats) {
    cpu_tracer *self = (cpu_tracer *)tracer;
    size_t bytes = floats * sizeof(float);
    if (self->taken < MOST_BLOCKS && bytes <= vxc_memory_available() &&
        vxc_pages_take(&self->blocks[self->taken], bytes))
        return self->blocks[self->taken++].data;
    self->status = vxc_fail(self->report, VXC_ERROR_MEMORY,
                            "projecting needs %s more memory than is free; use a smaller volume",
                            VXC_BYTES(bytes));
    return NULL;
}

static void run(vxc_tracer *tracer, int64_t count, vxc_task task, step job) {
    job.self = (cpu_tracer *)tracer;
    if (job.self->status == VXC_OK)
        vxc_pool_run(tracer->job.pool, count, task, &job);
}

static void copy(vxc_tracer *tracer, float *to, const float *from, size_t floats) {
    if (((cpu_tracer *)tracer)->status == VXC_OK)
        vxc_pool_copy(tracer->job.pool, to, from, floats * sizeof(float));
}

static vxc_range span_of(const cpu_tracer *self, int64_t y) {
    const vxc_range *spans = self->tracer.job.spans;
    return spans ? spans[y] : (vxc_range){0, self->volume.size[VXC_X]};
}

/* Task 0 is the first row of the margin. */
static vxc_status load_row(void *context, int64_t index, int worker) {
    const step *job = context;
    const vxc_ray_volume *volume = &job->self->volume;
    const int *size = volume->size;
    int64_t y = index - VXC_RAY_MARGIN;
    float *row = volume->voxels + y * volume->strides[1];
    memset(row - (ptrdiff_t)VXC_RAY_MARGIN * (volume->strides[0] + 1), 0,
           (size_t)volume->strides[1] * sizeof *row);
    if (!job->array || y < 0 || y >= size[VXC_Y])
        return VXC_OK;
    vxc_range span = span_of(job->self, y);
    for (int64_t z = 0; z < size[VXC_Z]; z++)
        for (int64_t x = span.first; x < span.first + span.count; x++)
            row[x * volume->strides[0] + z] = job->array[(z * size[VXC_Y] + y) * size[VXC_X] + x];
    return VXC_OK;
}

static void load(vxc_tracer *tracer, const float *volume) {
    run(tracer, tracer->job.grid->size[VXC_Y] + 2 * VXC_RAY_MARGIN, load_row,
        (step){.array = (float *)volume});
}

static vxc_status store_row(void *context, int64_t y, int worker) {
    const step *job = context;
    const vxc_ray_volume *volume = &job->self->volume;
    const int *size = volume->size;
    const float *row = volume->voxels + y * volume->strides[1];
    vxc_range span = span_of(job->self, y);
    for (int64_t z = 0; z < size[VXC_Z]; z++) {
        float *line = job->array + (z * size[VXC_Y] + y) * size[VXC_X];
        memset(line, 0, (size_t)size[VXC_X] * sizeof *line);
        for (int64_t x = span.first; x < span.first + span.count; x++)
            line[x] = row[x * volume->strides[0] + z];
    }
    return VXC_OK;
}

static void store(vxc_tracer *tracer, float *volume) {
    run(tracer, tracer->job.grid->size[VXC_Y], store_row, (step){.array = volume});
}

static vxc_status project_strip(void *context, int64_t index, int worker) {
    const step *job = context;
    const vxc_tracing *tracing = &job->self->tracer.job;
    const vxc_detector *detector = &tracing->geometry->detector;
    int view = (int)(index % job->views.count), left = (int)(index / job->views.count) * STRIP;
    const vxc_rays rays = vxc_rays_of(tracing, job->views.first + view);
    float *image = job->array + (size_t)view * vxc_tracing_pixels(tracing);
    int end = VXC_MIN(left + STRIP, detector->columns);
    for (int column = left; job->self->upright && column < end; column++)
        vxc_project_column(&job->self->volume, &rays, detector, column, image);
    for (int row = 0; !job->self->upright && row < detector->rows; row++)
        for (int column = left; column < end; column++) {
            const vxc_ray ray = vxc_ray_of(&job->self->volume, vxc_pixel_line(&rays, row, column));
            image[(size_t)row * detector->columns + column] =
                vxc_ray_sum(&ray, job->self->volume.voxels);
        }
    return VXC_OK;
}

static void forward(vxc_tracer *tracer, vxc_range views, float *integrals) {
    int strips = VXC_DIVIDE_UP(tracer->job.geometry->detector.columns, STRIP);
    run(tracer, (int64_t)strips * views.count, project_strip, (step){NULL, integrals, views});
}

/* A task has some slices across one axis to itself, and takes the rays that lead along it. */
static vxc_status spread_into_slices(void *context, int64_t index, int worker) {
    const step *job = context;
    const vxc_tracing *tracing = &job->self->tracer.job;
    const vxc_detector *detector = &tracing->geometry->detector;
    int64_t slices = tracing->grid->size[job->lead], tasks = vxc_pool_size(tracing->pool);
    int first = (int)(slices * index / tasks), end = (int)(slices * (index + 1) / tasks);
    for (int view = 0; first < end && view < job->views.count; view++) {
        const vxc_rays rays = vxc_rays_of(tracing, job->views.first + view);
        const float *pixel = job->array + (size_t)view * vxc_tracing_pixels(tracing);
        for (int column = 0; job->self->upright && column < detector->columns; column++)
            vxc_spread_column(&job->self->volume, &rays, detector, column, pixel, job->lead,
                              (vxc_range){first, end - first});
        for (int row = 0; !job->self->upright && row < detector->rows; row++)
            for (int column = 0; column < detector->columns; column++, pixel++) {
                const vxc_line_3d line = vxc_pixel_line(&rays, row, column);
                if (*pixel == 0 || vxc_leading_axis(line.along) != job->lead)
                    continue;
                vxc_ray ray = vxc_ray_of(&job->self->volume, line);
                ray.first = VXC_MAX(ray.first, first);
                ray.end = VXC_MIN(ray.end, end);
                vxc_ray_spread(&ray, job->self->volume.voxels, *pixel);
            }
    }
    return VXC_OK;
}

static void adjoint(vxc_tracer *tracer, vxc_range views, const float *integrals) {
    for (int lead = 0; lead < (((cpu_tracer *)tracer)->upright ? 2 : 3); lead++)
        run(tracer, vxc_pool_size(tracer->job.pool), spread_into_slices,
            (step){NULL, (float *)integrals, views, lead});
}

#define STEP_IF(KIND)                                       \
    for (int x = 0; s.kind == (KIND) && x < s.size[0]; x++) \
        vxc_step_at(&s, KIND, at, x, sums);

static vxc_status compute_part(void *context, int64_t part, int worker) {
    const vxc_step s = *(const vxc_step *)context; /* a copy, which the stores cannot change */
    size_t lines = vxc_step_lines(&s), end = lines * (size_t)(part + 1) / (size_t)s.parts;
    double sums[2] = {0};
    for (size_t line = lines * (size_t)part / (size_t)s.parts; line < end; line++) {
        const vxc_step_line at = vxc_step_line_at(&s, line);
        VXC_EACH_STEP(STEP_IF)
    }
    if (s.rule != VXC_NO_RULE)
        memcpy(s.scalars->parts[part], sums, sizeof sums);
    return VXC_OK;
}

static void compute(vxc_tracer *tracer, const vxc_step *job) {
    if (((cpu_tracer *)tracer)->status != VXC_OK)
        return;
    vxc_pool_run(tracer->job.pool, job->parts, compute_part, (void *)job);
    if (job->rule != VXC_NO_RULE)
        vxc_step_conclude(job);
}

static const vxc_tracer_operations operations = {destroy, begin, end,     take,    copy,    copy,
                                                 load,    store, forward, adjoint, compute, submit};

vxc_status vxc_cpu_tracer(const vxc_backend *backend, vxc_tracer **tracer, const vxc_tracing *job,
                          vxc_report *report) {
    VXC_TRY(vxc_ray_volume_check(job->grid, report));
    cpu_tracer *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = (cpu_tracer){
        {&operations, *job, true}, .upright = vxc_suits_columns(job), .report = report};
    *tracer = &self->tracer;
    float *memory = take(*tracer, vxc_ray_volume_floats(job->grid));
    if (memory)
        self->volume = vxc_ray_volume_in(memory, job->grid);
    return self->status;
}
