/* Transforms along the last axes, with NumPy's conventions. */
#include <inttypes.h>

#include "arrayops/operation.h"
#include "device/cpu/fft.h"

enum { LEAST_TASK = 1 << 15 }; /* numbers, below which threads do not pay */

typedef struct {
    vxc_operation operation;
    vxc_fft_shape shape;
    int64_t lengths[3]; /* the shape's, with ones in front */
    size_t bytes[2];    /* of one transform's input and output */

    int64_t each;             /* transforms in a task */
    vxc_cpu_fft *plans[2][2]; /* [in place][for the shorter last task] */

    vxc_command command;
    void *scaler;
} fft;

static bool is_from_half(const fft *self) {
    return self->shape.real && self->shape.inverse;
}

static double factor(const fft *self) {
    return 1 / ((double)self->lengths[0] * (double)self->lengths[1] * (double)self->lengths[2]);
}

/* Such a transform overwrites its input, so it is given a copy at the start of the workspace. */
static size_t copy_bytes(const fft *self) {
    return is_from_half(self) ? VXC_ROUND_UP(self->bytes[0] * (size_t)self->shape.batch, 256) : 0;
}

static vxc_status shape_fft(vxc_operation *operation, const vxc_operation_settings *settings,
                            vxc_report *report) {
    fft *self = (fft *)operation;
    const vxc_array *input = &operation->arrays[VXC_INPUT];
    vxc_array *output = &operation->arrays[VXC_OUTPUT];
    vxc_fft_shape *shape = &self->shape;
    int rank = settings->fft.rank, last = input->rank - 1;
    int64_t real = settings->fft.real, width = input->shape[last];
    *shape = (vxc_fft_shape){rank, .batch = 1, .inverse = settings->fft.inverse,
                             .doubles = input->type != VXC_FLOAT32 && input->type != VXC_COMPLEX64};
    if (rank > input->rank)
        return vxc_refuse(report, "rank is %d, but the array has only %d axes", rank, input->rank);
    if (real && !shape->inverse)
        return vxc_refuse(report, "`real` gives the length of an inverse transform; add `inverse`, "
                                  "or leave it out: real input gives the half spectrum anyway");
    if (real && real / 2 + 1 != width)
        return vxc_refuse(
            report,
            "real is %" PRId64 ", whose half spectrum has %" PRId64 " numbers, but the "
            "last axis has %" PRId64 "; that suits a length of %" PRId64 " or %" PRId64,
            real, real / 2 + 1, width, VXC_MAX(2 * width - 2, 1), 2 * width - 1);
    shape->real = shape->inverse ? real > 0 : input->type < VXC_COMPLEX64;
    if (shape->real)
        output->shape[last] = shape->inverse ? real : width / 2 + 1;
    const int64_t *full = shape->inverse ? output->shape : input->shape;
    for (int axis = 0; axis < 3; axis++)
        self->lengths[axis] = axis < 3 - rank ? 1 : full[last - 2 + axis];
    memcpy(shape->lengths, self->lengths + 3 - rank, (size_t)rank * sizeof(int64_t));
    for (int axis = 0; axis <= last - rank; axis++)
        shape->batch *= input->shape[axis];

    vxc_type pair = shape->doubles ? VXC_COMPLEX128 : VXC_COMPLEX64;
    vxc_type single = shape->doubles ? VXC_FLOAT64 : VXC_FLOAT32;
    operation->types[VXC_INPUT] = shape->real && !shape->inverse ? single : pair;
    operation->types[VXC_OUTPUT] = output->type = is_from_half(self) ? single : pair;
    for (int side = 0; side < 2; side++)
        self->bytes[side] = (size_t)(vxc_elements(&operation->arrays[side]) / shape->batch) *
                            vxc_type_size(operation->types[side]);
    operation->alignment = VXC_FFT_ALIGNMENT;
    operation->in_place = !shape->real;
    return VXC_OK;
}

/* Tasks hold a multiple of four transforms, which keeps each one's start aligned. Their size does
 * not depend on the threads, so neither do the bits. */
static vxc_status plan_cpu(vxc_operation *operation, vxc_report *report) {
    fft *self = (fft *)operation;
    int64_t batch = self->shape.batch, least = (int64_t)(LEAST_TASK * factor(self)) + 1;
    bool aligned =
        self->bytes[0] % VXC_FFT_ALIGNMENT == 0 && self->bytes[1] % VXC_FFT_ALIGNMENT == 0;
    self->each = VXC_MAX(VXC_MIN(aligned ? least : VXC_ROUND_UP(least, 4), batch), 1);
    operation->workspace_bytes = copy_bytes(self);
    for (int in_place = 0; in_place <= operation->in_place; in_place++)
        for (int rest = 0; rest < 2; rest++) {
            vxc_fft_shape shape = self->shape;
            shape.batch = rest ? batch % self->each : self->each;
            if (shape.batch)
                VXC_TRY(vxc_cpu_fft_create(&self->plans[in_place][rest], &shape, in_place, false,
                                           report));
        }
    return VXC_OK;
}

static vxc_status transform_some(void *context, int64_t task, int worker) {
    const fft *self = context;
    size_t first = (size_t)(task * self->each);
    int64_t count = VXC_MIN(self->each, self->shape.batch - task * self->each);
    char *from = (char *)self->operation.at[VXC_INPUT] + first * self->bytes[0];
    void *to = (char *)self->operation.at[VXC_OUTPUT] + first * self->bytes[1];
    if (is_from_half(self))
        from = memcpy((char *)self->operation.workspace + first * self->bytes[0], from,
                      (size_t)count * self->bytes[0]);
    vxc_cpu_fft_execute(self->plans[from == to][count < self->each], from, to);

    size_t bytes = self->shape.inverse ? (size_t)count * self->bytes[1] : 0;
    double gain = factor(self);
    if (self->shape.doubles)
        for (size_t i = 0; i < bytes / sizeof(double); i++)
            ((double *)to)[i] *= gain;
    else
        for (size_t i = 0; i < bytes / sizeof(float); i++)
            ((float *)to)[i] *= (float)gain;
    return VXC_OK;
}

static void run_cpu(vxc_operation *operation) {
    fft *self = (fft *)operation;
    vxc_pool_run(operation->cpu.pool, VXC_DIVIDE_UP(self->shape.batch, self->each), transform_some,
                 self);
}

static void plan_gpu(vxc_operation *operation) {
    fft *self = (fft *)operation;
    vxc_gpu *gpu = &operation->gpu;
    vxc_command *command = &self->command;
    command->transform.inverse = self->shape.inverse;
    self->scaler = vxc_gpu_kernel(gpu, self->shape.real ? "half_spectrum" : "scale_numbers");
    vxc_gpu_plan_fft(gpu, command, &self->shape);
    operation->workspace_bytes = copy_bytes(self) + command->writes[1].bytes;
}

static void scale(fft *self, void *to, int64_t count) {
    const vxc_scale_arguments arguments = {self->operation.at[VXC_INPUT],
                                           to,
                                           count,
                                           {self->lengths[0], self->lengths[1], self->lengths[2]},
                                           factor(self),
                                           self->shape.doubles};
    VXC_LAUNCH_FLAT(&self->operation, self->scaler, count, VXC_ARRAY_BLOCK, arguments);
}

static void run_gpu(vxc_operation *operation) {
    fft *self = (fft *)operation;
    vxc_command *command = &self->command;
    if (is_from_half(self))
        scale(self, operation->workspace, vxc_elements(&operation->arrays[VXC_INPUT]));
    command->reads[0].start = is_from_half(self) ? operation->workspace : operation->at[VXC_INPUT];
    command->writes[0].start = operation->at[VXC_OUTPUT];
    if (command->writes[1].bytes)
        command->writes[1].start = (char *)operation->workspace + copy_bytes(self);
    (void)VXC_GPU(&operation->gpu, issue, operation->stream, command);
    if (self->shape.inverse && !self->shape.real)
        scale(self, operation->at[VXC_OUTPUT], 2 * vxc_elements(&operation->arrays[VXC_OUTPUT]));
}

static void release(vxc_operation *operation) {
    fft *self = (fft *)operation;
    for (int i = 0; i < 4; i++)
        vxc_cpu_fft_destroy(self->plans[i / 2][i % 2]);
}

/* The reference has only complex transforms of whole rows, so halves are completed and cut here. */
static vxc_status expect(const vxc_operation *operation, vxc_reference *check) {
    const fft *self = (const fft *)operation;
    const int64_t *n = self->lengths, batch = self->shape.batch;
    int64_t rows = batch * n[0] * n[1], half = n[2] / 2 + 1,
            width = is_from_half(self) ? half : n[2];
    double(*x)[2] = (double(*)[2])check->numbers;
    bool inverse = self->shape.inverse;
    check->limit = self->shape.doubles ? 1e-13 : 1e-5;
    VXC_TRY(vxc_reference_fft(check, batch, n[0], n[1] * width, inverse));
    VXC_TRY(vxc_reference_fft(check, batch * n[0], n[1], width, inverse));
    for (int64_t row = rows - 1; is_from_half(self) && row >= 0; row--) {
        memmove(x + row * n[2], x + row * half, (size_t)half * sizeof *x);
        for (int64_t k = half; k < n[2]; k++) {
            x[row * n[2] + k][0] = x[row * n[2] + n[2] - k][0];
            x[row * n[2] + k][1] = -x[row * n[2] + n[2] - k][1];
        }
    }
    VXC_TRY(vxc_reference_fft(check, rows, n[2], 1, inverse));
    for (int64_t row = 0; self->shape.real && !inverse && row < rows; row++)
        memmove(x + row * half, x + row * n[2], (size_t)half * sizeof *x);
    for (int64_t i = 0; inverse && i < rows * n[2]; i++) {
        x[i][0] *= factor(self);
        x[i][1] *= self->shape.real ? 0 : factor(self);
    }
    return VXC_OK;
}

const vxc_operation_kind vxc_fft_kind = {.name = "fft",
                                         .uses = VXC_FOR_FFT,
                                         .size = sizeof(fft),
                                         .shape = shape_fft,
                                         .plan_cpu = plan_cpu,
                                         .run_cpu = run_cpu,
                                         .plan_gpu = plan_gpu,
                                         .run_gpu = run_gpu,
                                         .release = release,
                                         .expect = expect};
