/* An affine map of an image. */
#include <inttypes.h>
#include <stdlib.h>

#include "arrayops/operation.h"

/* Making a texture is slow next to using one, so the last few inputs keep theirs. */
enum { KEPT = 8 };

typedef struct {
    vxc_operation operation;
    vxc_resample_job job;
    double matrix[6]; /* as asked for, to the precision of the job's */
    double reach;     /* the farthest place that is read */
    bool exact;

    bool textured;
    void *kernel, *used; /* the event follows the latest fetch */
    size_t pitch;
    struct {
        const void *data;
        uint64_t texture;
    } textures[KEPT];
    int made;
} resample;

static vxc_status fix_matrix(resample *self, const double *matrix, vxc_report *report) {
    vxc_resample_job *job = &self->job;
    for (int i = 0; i < 6; i++)
        self->matrix[i] = ldexp(round(ldexp(matrix[i], 32)), -32);
    for (ptrdiff_t axis = 0; axis < 2; axis++) {
        const double *m = self->matrix + 3 * axis;
        /* Whole periods change nothing, and would only cost a texture its precision. */
        double period = (job->address == VXC_MIRROR ? 2.0 : 1.0) * job->from[axis];
        double shift =
            job->address == VXC_WRAP || job->address == VXC_MIRROR ? fmod(m[2], period) : m[2];
        double reach =
            fabs(m[0]) * job->to[0] + fabs(m[1]) * (job->to[1] + VXC_RESAMPLE_ROWS) + fabs(shift);
        if (reach >= 0x1p30)
            return vxc_refuse(report, "the matrix reaches %g pixels away; the limit is 2^30",
                              reach);
        self->reach = fmax(self->reach, reach);
        job->matrix[3 * axis] = (int64_t)ldexp(m[0], 32);
        job->matrix[3 * axis + 1] = (int64_t)ldexp(m[1], 32);
        job->matrix[3 * axis + 2] = (int64_t)ldexp(shift, 32);
    }
    return VXC_OK;
}

static vxc_status shape_resample(vxc_operation *operation, const vxc_operation_settings *settings,
                                 vxc_report *report) {
    resample *self = (resample *)operation;
    const vxc_array *input = &operation->arrays[VXC_INPUT];
    vxc_array *output = &operation->arrays[VXC_OUTPUT];
    int64_t colours = 0;
    VXC_TRY(vxc_operation_colours(&colours, operation, settings, report));
    if (input->rank != 2 + (colours > 0))
        return vxc_refuse(report,
                          "resample takes an image, [row][column], or with `color yes` "
                          "[row][column][colour], but the array has %d axes",
                          input->rank);
    if (VXC_MAX(VXC_MAX(input->shape[0], input->shape[1]), colours) > VXC_MAX_SIDE)
        return vxc_refuse(report,
                          "the image is %" PRId64 " x %" PRId64 " pixels; the limit is %d a side",
                          input->shape[1], input->shape[0], VXC_MAX_SIDE);
    const int *size = settings->resample.size;
    self->job = (vxc_resample_job){.from = {(int)input->shape[1], (int)input->shape[0]},
                                   .to = {size[0], size[1]},
                                   .colours = (int)VXC_MAX(colours, 1),
                                   .linear = settings->resample.linear,
                                   .address = settings->resample.address};
    const double *m = settings->resample.matrix;
    bool whole_steps = !fmod(m[0], 1) && !fmod(m[1], 1) && !fmod(m[3], 1) && !fmod(m[4], 1);
    /* Such a blend is one pixel, which a texture would mix with a NaN beside it. */
    self->job.linear &= !whole_steps || fmod(m[2], 1) || fmod(m[5], 1);
    /* With whole steps a texture's weights are off by the same amount in every pixel, which can
     * put a fine pattern 8e-3 off. Products of sixteenths fit its eight bits. */
    self->exact =
        settings->resample.exact || (whole_steps && (fmod(16 * m[2], 1) || fmod(16 * m[5], 1)));
    output->shape[0] = self->job.to[1];
    output->shape[1] = self->job.to[0];
    output->type = vxc_pixel_type(input->type);
    return fix_matrix(self, m, report);
}

static void run_cpu(vxc_operation *operation) {
    vxc_cpu_resample(&operation->cpu, &((resample *)operation)->job, operation->at[VXC_INPUT],
                     operation->at[VXC_OUTPUT]);
}

static size_t row_bytes(const vxc_resample_job *job) {
    return (size_t)job->from[0] * (size_t)job->colours * sizeof(float);
}

/* A texture needs aligned rows. If the image's are not, it is copied to the workspace. */
static void plan_gpu(vxc_operation *operation) {
    resample *self = (resample *)operation;
    const vxc_resample_job *job = &self->job;
    vxc_gpu *gpu = &operation->gpu;
    const int *limits = gpu->facts.texture_limits;
    self->textured = !(self->exact && job->linear) && (job->colours == 1 || job->colours == 4) &&
                     self->reach < 0x1p15 - 2 && job->from[0] <= VXC_MIN(limits[0], 1 << 15) &&
                     job->from[1] <= VXC_MIN(limits[1], 1 << 15);
    self->kernel = vxc_gpu_kernel(gpu, !self->textured     ? "resample_memory"
                                       : job->colours == 1 ? "resample_grey"
                                                           : "resample_rgba");
    if (!self->textured)
        return;
    self->used = vxc_gpu_event(gpu, false);
    self->pitch = VXC_ROUND_UP(row_bytes(job), VXC_PITCH_ALIGNMENT);
    operation->alignment = self->pitch == row_bytes(job) ? VXC_TEXTURE_ALIGNMENT : 16;
    if (self->pitch != row_bytes(job))
        operation->workspace_bytes = self->pitch * (size_t)job->from[1] + VXC_TEXTURE_ALIGNMENT;
}

static uint64_t texture_over(resample *self, void *data) {
    vxc_gpu *gpu = &self->operation.gpu;
    const vxc_resample_job *job = &self->job;
    for (int i = 0; i < KEPT; i++)
        if (self->textures[i].data == data && self->textures[i].texture)
            return self->textures[i].texture;
    int oldest = self->made++ % KEPT;
    uint64_t *texture = &self->textures[oldest].texture;
    if (*texture && VXC_GPU(gpu, event_finish, self->used)) {
        gpu->driver->texture_destroy(*texture);
        *texture = 0;
    }
    const vxc_texture image = {data,
                               self->pitch,
                               job->from[0],
                               job->from[1],
                               job->colours,
                               .linear = job->linear,
                               .address = (vxc_address_mode)job->address};
    if (VXC_GPU(gpu, texture_create, texture, &image))
        self->textures[oldest].data = data;
    return *texture;
}

static void run_gpu(vxc_operation *operation) {
    resample *self = (resample *)operation;
    const vxc_resample_job *job = &self->job;
    void *image = operation->at[VXC_INPUT];
    if (operation->workspace_bytes) {
        char *aligned =
            (char *)operation->workspace + -(uintptr_t)operation->workspace % VXC_TEXTURE_ALIGNMENT;
        const vxc_array rows = {aligned,
                                VXC_FLOAT32,
                                2,
                                {job->from[1], (int64_t)job->from[0] * job->colours},
                                {(int64_t)(self->pitch / sizeof(float)), 1}};
        const vxc_conversion conversion = vxc_conversion_of(&rows, image, VXC_FLOAT32, false);
        vxc_convert_on_device(operation, &conversion);
        image = aligned;
    }
    bool repeats = job->address == VXC_WRAP || job->address == VXC_MIRROR;
    const vxc_resample_arguments arguments = {
        *job,
        image,
        operation->at[VXC_OUTPUT],
        self->textured ? texture_over(self, image) : 0,
        {repeats ? 1 / (float)job->from[0] : 1, repeats ? 1 / (float)job->from[1] : 1}};
    vxc_gpu_launch(&operation->gpu, operation->stream, self->kernel,
                   (const int64_t[]){job->to[0], VXC_DIVIDE_UP(job->to[1], VXC_RESAMPLE_ROWS), 1},
                   (const int[]){VXC_RESAMPLE_X, VXC_RESAMPLE_Y, 1}, &arguments, sizeof arguments);
    if (self->textured)
        (void)VXC_GPU(&operation->gpu, event_record, self->used, operation->stream);
}

static void release(vxc_operation *operation) {
    const resample *self = (const resample *)operation;
    const vxc_driver *driver = operation->gpu.driver;
    if (!self->used)
        return;
    driver->event_finish(self->used);
    for (int i = 0; i < KEPT; i++)
        if (self->textures[i].texture)
            driver->texture_destroy(self->textures[i].texture);
}

static vxc_status expect(const vxc_operation *operation, vxc_reference *check) {
    const resample *self = (const resample *)operation;
    const vxc_resample_job *job = &self->job;
    size_t bytes = 2 * row_bytes(job) * (size_t)job->from[1];
    double *image = malloc(bytes);
    if (!image)
        return vxc_no_memory(check->report);
    memcpy(image, check->numbers, bytes);
    /* A blend's error goes with the pixels that it mixes, however much of them cancels. */
    double squares = 0;
    for (size_t i = 0; i < bytes / sizeof *image; i++)
        squares += image[i] * image[i];
    check->least = sqrt(squares * job->to[0] / job->from[0] * job->to[1] / job->from[1]);
    check->limit = !job->linear ? 1e-7 : self->textured ? 5e-3 : 1e-4;
    vxc_status status = vxc_reference_resample(check, image, job, self->matrix);
    free(image);
    return status;
}

const vxc_operation_kind vxc_resample_kind = {.name = "resample",
                                              .uses = VXC_FOR_RESAMPLE,
                                              .size = sizeof(resample),
                                              .shape = shape_resample,
                                              .run_cpu = run_cpu,
                                              .plan_gpu = plan_gpu,
                                              .run_gpu = run_gpu,
                                              .release = release,
                                              .expect = expect};
