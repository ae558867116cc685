/* Normalisation over the first axis, for each other position alone. */
#include <inttypes.h>
#include <stdlib.h>

#include "arrayops/operation.h"

typedef struct {
    vxc_operation operation;
    vxc_batchnorm_job job;
    float *tables[2]; /* gammas and betas */

    void *device_tables[2], *kernel;
    int block[3];
} batchnorm;

/* The array may be of any shape that NumPy would broadcast to a sample's. */
static vxc_status read_table(batchnorm *self, int index, const vxc_array *given,
                             vxc_report *report) {
    const char *name = index ? "beta" : "gamma";
    vxc_array spread = self->operation.arrays[VXC_MEAN];
    int64_t strides[VXC_MAX_RANK];
    vxc_array_strides(given, strides);
    if (given->type >= VXC_COMPLEX64)
        return vxc_refuse(report, "%s must be real, not %s", name, vxc_type_name(given->type));
    for (int axis = given->rank - 1, to = spread.rank - 1; axis >= 0; axis--, to--) {
        int64_t length = given->shape[axis], wanted = to < 0 ? 1 : spread.shape[to];
        if (length != 1 && length != wanted)
            return vxc_refuse(report,
                              "axis %d of %s has length %" PRId64 ", where the input has %" PRId64
                              "; give it the input's shape less the first axis",
                              axis, name, length, wanted);
        if (length != 1)
            spread.strides[to] = strides[axis];
    }
    float *table = self->tables[index] = malloc((size_t)self->job.positions * sizeof *table);
    if (!table)
        return vxc_no_memory(report);
    for (int64_t position = 0; position < self->job.positions; position++) {
        int64_t offset = 0, rest = position;
        for (int axis = spread.rank - 1; axis >= 0; rest /= spread.shape[axis--])
            offset += rest % spread.shape[axis] * spread.strides[axis];
        double value = vxc_element(given->data, given->type, offset);
        if (!(fabs(value) <= 1e30))
            return vxc_refuse(report, "%s holds %g; its values must be finite", name, value);
        table[position] = (float)value;
    }
    return VXC_OK;
}

static vxc_status shape_batchnorm(vxc_operation *operation, const vxc_operation_settings *settings,
                                  vxc_report *report) {
    batchnorm *self = (batchnorm *)operation;
    const vxc_array *input = &operation->arrays[VXC_INPUT];
    VXC_TRY(vxc_operation_colours(&(int64_t){0}, operation, settings, report));
    vxc_array sample = {.type = VXC_FLOAT32, .rank = VXC_MAX(input->rank - 1, 1), .shape = {1}};
    memcpy(sample.shape, input->shape + 1, (size_t)(input->rank - 1) * sizeof(int64_t));
    operation->arrays[VXC_MEAN] = operation->arrays[VXC_VARIANCE] = sample;
    operation->arrays[VXC_OUTPUT].type = VXC_FLOAT32;
    operation->in_place = true;
    self->job = (vxc_batchnorm_job){
        input->shape[0], vxc_elements(&sample), .gamma = (float)settings->batchnorm.gamma,
        .beta = (float)settings->batchnorm.beta, .epsilon = (float)settings->batchnorm.epsilon};
    for (int i = 0; i < 2; i++)
        if (settings->batchnorm.tables[i]->data)
            VXC_TRY(read_table(self, i, settings->batchnorm.tables[i], report));
    self->job.gammas = self->tables[0];
    self->job.betas = self->tables[1];
    return VXC_OK;
}

static void run_cpu(vxc_operation *operation) {
    void *const *at = operation->at;
    vxc_cpu_batchnorm(&operation->cpu, &((batchnorm *)operation)->job, at[VXC_INPUT],
                      at[VXC_OUTPUT], at[VXC_MEAN], at[VXC_VARIANCE]);
}

static void plan_gpu(vxc_operation *operation) {
    batchnorm *self = (batchnorm *)operation;
    vxc_gpu *gpu = &operation->gpu;
    /* Threads share a position until it fits their registers, but keep eight positions side by
     * side, which is the least that memory delivers. */
    int sharers = 1, side = (int)VXC_MIN(self->job.positions, 8);
    while ((int64_t)sharers * VXC_KEPT < self->job.count && 2 * sharers * side <= VXC_ARRAY_BLOCK)
        sharers *= 2;
    memcpy(self->block, (int[]){VXC_ARRAY_BLOCK / sharers, sharers, 1}, sizeof self->block);
    self->kernel = vxc_gpu_kernel(
        gpu, (int64_t)sharers * VXC_KEPT >= self->job.count ? "batchnorm_once" : "batchnorm_long");
    size_t bytes = (size_t)self->job.positions * sizeof(float);
    for (int i = 0; i < 2; i++)
        if (self->tables[i]) {
            self->device_tables[i] =
                vxc_gpu_allocate(gpu, bytes, "use a smaller array, or the CPU");
            vxc_gpu_move(gpu, operation->own_stream, VXC_UPLOAD, self->device_tables[i],
                         self->tables[i], bytes);
            (void)VXC_GPU(gpu, stream_finish, operation->own_stream);
        }
}

static void run_gpu(vxc_operation *operation) {
    const batchnorm *self = (const batchnorm *)operation;
    void *const *at = operation->at;
    vxc_batchnorm_arguments arguments = {self->job, at[VXC_INPUT], at[VXC_OUTPUT], at[VXC_MEAN],
                                         at[VXC_VARIANCE]};
    arguments.job.gammas = self->device_tables[0];
    arguments.job.betas = self->device_tables[1];
    vxc_gpu_launch(&operation->gpu, operation->stream, self->kernel,
                   (const int64_t[]){self->job.positions, 1, 1}, self->block, &arguments,
                   sizeof arguments);
}

static void release(vxc_operation *operation) {
    for (int i = 0; i < 2; i++)
        free(((batchnorm *)operation)->tables[i]);
}

static vxc_status expect(const vxc_operation *operation, vxc_reference *check) {
    check->limit = 1e-4;
    return vxc_reference_batchnorm(check, &((const batchnorm *)operation)->job);
}

const vxc_operation_kind vxc_batchnorm_kind = {.name = "batchnorm",
                                               .uses = VXC_FOR_BATCHNORM,
                                               .size = sizeof(batchnorm),
                                               .shape = shape_batchnorm,
                                               .run_cpu = run_cpu,
                                               .plan_gpu = plan_gpu,
                                               .run_gpu = run_gpu,
                                               .release = release,
                                               .expect = expect};
