/* The Gaussian blur, and its derivatives along one axis. */
#include <complex.h>

#include "arrayops/operation.h"

_Static_assert(sizeof(vxc_blur_arguments) <= VXC_ARGUMENT_BYTES, "the arguments fit a command");

typedef struct {
    vxc_operation operation;
    vxc_blur_job job;
    double sigma;
    int order, axis;

    /* On a GPU, each pass moves its axis from the front to the back. One more, which only copies,
     * then brings the colours back there. */
    int passes;
    vxc_blur_arguments arguments[4];
    size_t array_bytes, state_bytes;
    void *summarise, *carry, *recursive, *short_filter;
} blur;

static vxc_status choose_axis(blur *self, const vxc_operation_settings *settings,
                              vxc_report *report) {
    int axes = self->operation.arrays[VXC_INPUT].rank, axis = settings->blur.axis;
    self->axis = axis < 0 ? axis + axes : axis;
    if (self->axis < 0 || self->axis >= self->job.rank)
        return vxc_refuse(report, "axis is %d, but the axes that can be blurred are 0 to %d", axis,
                          self->job.rank - 1);
    if (settings->blur.has_axis && !settings->blur.has_order && self->job.rank > 1)
        vxc_warn(report, "axis-unused",
                 "every axis is blurred; `axis` only says where `order` applies");
    if (self->order && self->job.rank > 1 && !settings->blur.has_axis)
        return vxc_refuse(report, "order %d needs an `axis`, from 0 to %d", self->order,
                          self->job.rank - 1);
    return VXC_OK;
}

static vxc_status shape_blur(vxc_operation *operation, const vxc_operation_settings *settings,
                             vxc_report *report) {
    blur *self = (blur *)operation;
    const vxc_array *input = &operation->arrays[VXC_INPUT];
    vxc_blur_job *job = &self->job;
    VXC_TRY(vxc_operation_colours(&job->colours, operation, settings, report));
    job->rank = input->rank - (job->colours > 0);
    job->colours = VXC_MAX(job->colours, 1);
    job->clamp = settings->blur.clamp;
    if (job->rank < 1 || job->rank > 3)
        return vxc_refuse(report, "blur takes 1 to 3 axes besides colour, but the array has %d",
                          job->rank);
    self->sigma = settings->blur.sigma;
    self->order = settings->blur.order;
    VXC_TRY(choose_axis(self, settings, report));
    for (int axis = 0; axis < job->rank; axis++) {
        job->shape[axis] = input->shape[axis];
        job->filters[axis] = vxc_gaussian_design(self->sigma, axis == self->axis ? self->order : 0);
    }
    operation->arrays[VXC_OUTPUT].type = self->order ? VXC_FLOAT32 : vxc_pixel_type(input->type);
    return VXC_OK;
}

static vxc_status plan_cpu(vxc_operation *operation, vxc_report *report) {
    operation->in_place = true;
    operation->workspace_bytes = vxc_cpu_blur_workspace(&operation->cpu, &((blur *)operation)->job);
    return VXC_OK;
}

static void run_cpu(vxc_operation *operation) {
    vxc_cpu_blur(&operation->cpu, &((blur *)operation)->job, operation->at[VXC_INPUT],
                 operation->at[VXC_OUTPUT], operation->workspace);
}

static void plan_gpu(vxc_operation *operation) {
    blur *self = (blur *)operation;
    const vxc_blur_job *job = &self->job;
    int64_t count = vxc_elements(&operation->arrays[VXC_INPUT]);
    self->passes = job->rank + (job->colours > 1);
    for (int pass = 0; pass < self->passes; pass++) {
        vxc_blur_arguments *a = &self->arguments[pass];
        a->length = pass < job->rank ? job->shape[pass] : job->colours;
        a->lines = count / a->length;
        a->segments = VXC_DIVIDE_UP(a->length, VXC_SEGMENT);
        a->filter = pass < job->rank ? job->filters[pass] : vxc_gaussian_design(0, 0);
        a->clamp = job->clamp;
        for (int j = 0; a->filter.recursive && j < 2; j++) {
            double complex leap =
                cpow(a->filter.pole[j][0] + I * (double)a->filter.pole[j][1], VXC_SEGMENT);
            a->leap[j][0] = (float)creal(leap);
            a->leap[j][1] = (float)cimag(leap);
            self->state_bytes =
                VXC_MAX(self->state_bytes, (size_t)(a->segments * a->lines) * 8 * sizeof(float));
        }
    }
    self->array_bytes = VXC_ROUND_UP((size_t)count * sizeof(float), 256);
    operation->workspace_bytes =
        (size_t)VXC_MIN(self->passes - 1, 2) * self->array_bytes + self->state_bytes;
    operation->in_place = self->passes > 1;
    self->summarise = vxc_gpu_kernel(&operation->gpu, "blur_summarise");
    self->carry = vxc_gpu_kernel(&operation->gpu, "blur_carry");
    self->recursive = vxc_gpu_kernel(&operation->gpu, "blur_recursive");
    self->short_filter = vxc_gpu_kernel(&operation->gpu, "blur_short");
}

static void run_gpu(vxc_operation *operation) {
    const blur *self = (const blur *)operation;
    char *workspace = operation->workspace;
    const float *from = operation->at[VXC_INPUT];
    for (int pass = 0; pass < self->passes; pass++) {
        vxc_blur_arguments a = self->arguments[pass];
        a.from = from;
        from = a.to = pass == self->passes - 1 ? operation->at[VXC_OUTPUT]
                                               : (void *)(workspace + pass % 2 * self->array_bytes);
        if (a.filter.recursive) {
            a.states = (float *)(workspace + operation->workspace_bytes - self->state_bytes);
            VXC_LAUNCH_FLAT(operation, self->summarise, a.segments * a.lines, VXC_BLUR_BLOCK, a);
            vxc_gpu_launch(&operation->gpu, operation->stream, self->carry,
                           (const int64_t[]){a.lines, 4, 1}, (const int[]){VXC_BLUR_BLOCK, 1, 1},
                           &a, sizeof a);
        }
        VXC_LAUNCH_FLAT(operation, a.filter.recursive ? self->recursive : self->short_filter,
                        a.segments * a.lines, VXC_BLUR_BLOCK, a);
    }
}

static vxc_status expect(const vxc_operation *operation, vxc_reference *check) {
    static const double limits[] = {0.005, 0.03, 0.06};
    const blur *self = (const blur *)operation;
    int64_t outer = 1, inner = vxc_elements(&operation->arrays[VXC_INPUT]);
    double squares = 0;
    for (int64_t i = 0; i < inner; i++)
        squares += check->numbers[i] * check->numbers[i];
    /* A result may be all but 0, and then float32's rounding of the input sets the scale. */
    check->limit = limits[self->order];
    check->least = 1e-5 * sqrt(squares) / pow(fmax(self->sigma, 1), self->order) / check->limit;
    for (int axis = 0; axis < self->job.rank; outer *= self->job.shape[axis++]) {
        inner /= self->job.shape[axis];
        VXC_TRY(vxc_reference_blur(check, outer, self->job.shape[axis], inner, self->sigma,
                                   axis == self->axis ? self->order : 0, self->job.clamp));
    }
    return VXC_OK;
}

const vxc_operation_kind vxc_blur_kind = {.name = "blur",
                                          .uses = VXC_FOR_BLUR,
                                          .size = sizeof(blur),
                                          .shape = shape_blur,
                                          .plan_cpu = plan_cpu,
                                          .run_cpu = run_cpu,
                                          .plan_gpu = plan_gpu,
                                          .run_gpu = run_gpu,
                                          .expect = expect};
