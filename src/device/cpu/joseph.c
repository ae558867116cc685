/* Joseph's projector on the CPU: its vectors, its own volume, and the choice of a way to trace. */
#include <stdlib.h>

#include "core/text.h"
#include "device/cpu/algebra.h"
#include "device/cpu/cpu.h"
#include "device/cpu/tracing.h"
#include "os/system.h"

typedef struct {
    vxc_operator op;
    vxc_pages blocks[VXC_MOST_VECTORS];
    int taken;
    vxc_tracing tracing;
} cpu_joseph;

typedef struct {
    const cpu_joseph *self;
    float *array;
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
    return spans ? spans[y] : (vxc_range){0, self->tracing.volume.size[VXC_X]};
}

typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

static inline void transpose_quads(float *to, ptrdiff_t to_step, const float *from,
                                   ptrdiff_t from_step) {
    quad in[4];
    for (int i = 0; i < 4; i++)
        in[i] = *(const quad *)(from + i * from_step);
    for (int i = 0; i < 4; i++)
        *(quad *)(to + i * to_step) = (quad){in[0][i], in[1][i], in[2][i], in[3][i]};
}

/* `from` has so many lines of `length`. Slices of the plain volume lie far apart, and often fall
 * on the same places in a cache, so few are open at a time. */
static void transpose(float *to, ptrdiff_t to_step, const float *from, ptrdiff_t from_step,
                      int lines, int length) {
    bool by_lines = from_step > to_step;
    int outer = by_lines ? lines : length, inner = by_lines ? length : lines;
    for (ptrdiff_t a = 0; a < outer; a += 4)
        for (ptrdiff_t b = 0; b < inner; b += 4) {
            ptrdiff_t line = by_lines ? a : b, at = by_lines ? b : a;
            float *corner = to + at * to_step + line;
            const float *source = from + line * from_step + at;
            if (line + 4 <= lines && at + 4 <= length) {
                transpose_quads(corner, to_step, source, from_step);
                continue;
            }
            for (ptrdiff_t i = 0; i < VXC_MIN(lines - line, 4); i++)
                for (ptrdiff_t k = 0; k < VXC_MIN(length - at, 4); k++)
                    corner[k * to_step + i] = source[i * from_step + k];
        }
}

/* Task 0 is the first row of the margin. */
static vxc_status load_row(void *context, int64_t index, int worker) {
    const task_inputs *job = context;
    const vxc_ray_volume *volume = &job->self->tracing.volume;
    const int *size = volume->size;
    int64_t y = index - VXC_RAY_MARGIN;
    float *row = volume->voxels + y * volume->strides[1];
    memset(row - (ptrdiff_t)VXC_RAY_MARGIN * (volume->strides[0] + 1), 0,
           (size_t)volume->strides[1] * sizeof *row);
    if (!job->array || y < 0 || y >= size[VXC_Y])
        return VXC_OK;
    vxc_range span = span_of(job->self, y);
    transpose(row + (ptrdiff_t)span.first * volume->strides[0], volume->strides[0],
              job->array + y * size[VXC_X] + span.first, (ptrdiff_t)size[VXC_X] * size[VXC_Y],
              size[VXC_Z], span.count);
    return VXC_OK;
}

static void load(vxc_operator *op, const float *volume) {
    run(op, op->job.grid->size[VXC_Y] + 2 * VXC_RAY_MARGIN, load_row,
        (task_inputs){.array = (float *)volume});
}

static vxc_status store_row(void *context, int64_t y, int worker) {
    const task_inputs *job = context;
    const vxc_ray_volume *volume = &job->self->tracing.volume;
    const int *size = volume->size;
    const float *row = volume->voxels + y * volume->strides[1];
    vxc_range span = span_of(job->self, y);
    for (int64_t z = 0; z < size[VXC_Z]; z++) {
        float *line = job->array + (z * size[VXC_Y] + y) * size[VXC_X];
        int end = span.first + span.count;
        memset(line, 0, (size_t)span.first * sizeof *line);
        memset(line + end, 0, (size_t)(size[VXC_X] - end) * sizeof *line);
    }
    transpose(job->array + y * size[VXC_X] + span.first, (ptrdiff_t)size[VXC_X] * size[VXC_Y],
              row + (ptrdiff_t)span.first * volume->strides[0], volume->strides[0], span.count,
              size[VXC_Z]);
    return VXC_OK;
}

static void store(vxc_operator *op, int chunk, vxc_slices slices[2]) {
    run(op, op->job.grid->size[VXC_Y], store_row, (task_inputs){.array = slices->voxels});
}

static void trace(vxc_operator *op, vxc_subset subset, bool adjoint) {
    const vxc_tracing *tracing = &((cpu_joseph *)op)->tracing;
    if (op->status != VXC_OK)
        return;
    if (tracing->fans)
        vxc_trace_fans(tracing, subset, adjoint);
    if (!tracing->fans || tracing->skewed)
        vxc_trace_rays(tracing, subset, adjoint, tracing->fans ? VXC_Z : VXC_X);
}

static void forward(vxc_operator *op, vxc_subset subset) {
    trace(op, subset, false);
}

static void adjoint(vxc_operator *op, vxc_subset subset) {
    trace(op, subset, true);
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
    *self = (cpu_joseph){.op = {.methods = &methods,
                                .vectors = &vectors,
                                .job = *job,
                                .works_on_host = true,
                                .call.report = report},
                         .tracing = {.job = &self->op.job, .routines = routines}};
    *op = &self->op;
    float *memory = take(*op, vxc_ray_volume_floats(job->grid) + VXC_FAN_SLACK);
    if (memory)
        self->tracing.volume = vxc_ray_volume_in(memory, job->grid);
    bool tall = VXC_MIN(job->geometry->detector.rows, job->grid->size[VXC_Z]) >= VXC_LEAST_FAN;
    self->tracing.skewed = tall && !(vxc_least_row_spacing(job) > 0);
    if (memory && tall && (!self->tracing.skewed || vxc_skewed_fans_suit(job)))
        self->tracing.fans = (vxc_fan *)take(*op, vxc_fans_floats(job));
    return self->op.status;
}
