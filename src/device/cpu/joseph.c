/* Rays go one at a time, or a column at a time if the detector is upright. */
#include <stdlib.h>

#include "core/text.h"
#include "device/cpu/algebra.h"
#include "device/cpu/cpu.h"
#include "device/cpu/routines.h"
#include "os/system.h"

enum { STRIP = 8 /* columns, or slices, in a task */ };
enum { LEAST_ROWS = 8 };

typedef struct {
    vxc_operator op;
    vxc_pages blocks[VXC_MOST_VECTORS];
    int taken;
    vxc_ray_volume volume;
    bool upright;
    const vxc_routines *routines;
} cpu_joseph;

typedef struct {
    const cpu_joseph *self;
    float *array;
    vxc_range views;
    int lead;
} task_inputs;

static void destroy(vxc_operator *op) {
    cpu_joseph *self = (cpu_joseph *)op;
    for (int i = 0; i < self->taken; i++)
        vxc_pages_free(&self->blocks[i]);
    free(self);
}

static vxc_status begin(vxc_operator *op, const vxc_call *call) {
    op->call = *call;
    return op->status = VXC_OK;
}

static vxc_status end(vxc_operator *op, bool wait) {
    return op->status;
}

static vxc_status submit(vxc_operator *op, int lag) {
    return op->status;
}

static float *take(vxc_operator *op, size_t floats) {
    cpu_joseph *self = (cpu_joseph *)op;
    size_t bytes = floats * sizeof(float);
    if (self->taken < VXC_MOST_VECTORS && bytes <= vxc_memory_available() &&
        vxc_pages_take(&self->blocks[self->taken], bytes))
        return self->blocks[self->taken++].data;
    op->status = vxc_fail(op->call.report, VXC_ERROR_MEMORY,
                          "projecting needs %s more memory than is free; use a smaller volume",
                          VXC_BYTES(bytes));
    return NULL;
}

static void run(vxc_operator *op, int64_t count, vxc_task task, task_inputs job) {
    job.self = (cpu_joseph *)op;
    if (op->status == VXC_OK)
        vxc_pool_run(op->job.pool, count, task, &job);
}

static void copy(vxc_operator *op, float *to, const float *from, size_t floats) {
    if (op->status == VXC_OK)
        vxc_pool_copy(op->job.pool, to, from, floats * sizeof(float));
}

static vxc_range span_of(const cpu_joseph *self, int64_t y) {
    const vxc_range *spans = self->op.job.spans;
    return spans ? spans[y] : (vxc_range){0, self->volume.size[VXC_X]};
}

/* Task 0 is the first row of the margin. */
static vxc_status load_row(void *context, int64_t index, int worker) {
    const task_inputs *job = context;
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

static void load(vxc_operator *op, const float *volume) {
    run(op, op->job.grid->size[VXC_Y] + 2 * VXC_RAY_MARGIN, load_row,
        (task_inputs){.array = (float *)volume});
}

static vxc_status store_row(void *context, int64_t y, int worker) {
    const task_inputs *job = context;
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

static void store(vxc_operator *op, int chunk, vxc_slices slices[2]) {
    run(op, op->job.grid->size[VXC_Y], store_row, (task_inputs){.array = slices->voxels});
}

static vxc_status project_strip(void *context, int64_t index, int worker) {
    const task_inputs *job = context;
    const vxc_projecting *scan = &job->self->op.job;
    const vxc_detector *detector = &scan->geometry->detector;
    int view = (int)(index % job->views.count), left = (int)(index / job->views.count) * STRIP;
    const vxc_rays rays = vxc_rays_of(scan, job->views.first + view);
    float *image = job->array + (size_t)view * vxc_view_floats(scan);
    int end = VXC_MIN(left + STRIP, detector->columns);
    for (int column = left; job->self->upright && column < end; column++)
        job->self->routines->project_column(&job->self->volume, &rays, detector, column, image);
    for (int row = 0; !job->self->upright && row < detector->rows; row++)
        for (int column = left; column < end; column++) {
            const vxc_ray ray = vxc_ray_of(&job->self->volume, vxc_pixel_line(&rays, row, column));
            image[(size_t)row * detector->columns + column] =
                vxc_ray_sum(&ray, job->self->volume.voxels);
        }
    return VXC_OK;
}

static void forward(vxc_operator *op, vxc_subset subset) {
    int strips = VXC_DIVIDE_UP(op->job.geometry->detector.columns, STRIP);
    run(op, (int64_t)strips * subset.views.count, project_strip,
        (task_inputs){.array = subset.pixels, .views = subset.views});
}

/* A task has some slices across one axis to itself, and takes the rays that lead along it. */
static vxc_status spread_into_slices(void *context, int64_t index, int worker) {
    const task_inputs *job = context;
    const vxc_projecting *scan = &job->self->op.job;
    const vxc_detector *detector = &scan->geometry->detector;
    int64_t slices = scan->grid->size[job->lead], tasks = vxc_pool_size(scan->pool);
    int first = (int)(slices * index / tasks), end = (int)(slices * (index + 1) / tasks);
    for (int view = 0; first < end && view < job->views.count; view++) {
        const vxc_rays rays = vxc_rays_of(scan, job->views.first + view);
        const float *pixel = job->array + (size_t)view * vxc_view_floats(scan);
        for (int column = 0; job->self->upright && column < detector->columns; column++)
            job->self->routines->spread_column(&job->self->volume, &rays, detector, column, pixel,
                                               job->lead, (vxc_range){first, end - first});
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

static void adjoint(vxc_operator *op, vxc_subset subset) {
    for (int lead = 0; lead < (((cpu_joseph *)op)->upright ? 2 : 3); lead++)
        run(op, vxc_pool_size(op->job.pool), spread_into_slices,
            (task_inputs){.array = subset.pixels, .views = subset.views, .lead = lead});
}

static void compute(vxc_operator *op, const vxc_step *step) {
    if (op->status == VXC_OK)
        vxc_cpu_compute(op->job.pool, step, (vxc_range){0, step->parts});
}

static const vxc_operator_methods methods = {.destroy = destroy,
                                             .begin = begin,
                                             .end = end,
                                             .load = load,
                                             .forward = forward,
                                             .adjoint = adjoint,
                                             .store = store,
                                             .submit = submit};
static const vxc_vector_methods vectors = {
    .allocate = take, .upload = copy, .download = copy, .compute = compute};

vxc_status vxc_cpu_open_joseph(const vxc_backend *backend, vxc_operator **op,
                               const vxc_projecting *job, vxc_report *report) {
    VXC_TRY(vxc_ray_volume_check(job->grid, report));
    const vxc_routines *routines;
    VXC_TRY(vxc_routines_choose(&routines, &(vxc_isa){job->isa}, report));
    cpu_joseph *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    bool upright = job->geometry->detector.rows >= LEAST_ROWS && vxc_least_row_spacing(job) > 0;
    *self = (cpu_joseph){.op = {.methods = &methods,
                                .vectors = &vectors,
                                .job = *job,
                                .works_on_host = true,
                                .call.report = report},
                         .upright = upright,
                         .routines = routines};
    *op = &self->op;
    float *memory = take(*op, vxc_ray_volume_floats(job->grid) + VXC_FAN_SLACK);
    if (memory)
        self->volume = vxc_ray_volume_in(memory, job->grid);
    return self->op.status;
}
