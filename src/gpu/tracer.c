/* A tracer's memory on a GPU, its transfers, and its order with the caller's stream. */
#include "gpu/tracer.h"

#include <stdlib.h>

#include "gpu/gpu.h"

enum { STEPS_TAG = VXC_BANKS };

static vxc_status begin(vxc_tracer *tracer, void *const *stream, vxc_report *report) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    self->ordered = stream;
    self->stream = stream ? *stream : NULL;
    self->list.count = 0;
    vxc_gpu_enter(&self->gpu, report);
    if (stream && VXC_GPU(&self->gpu, event_record, self->border, *stream))
        (void)VXC_GPU(&self->gpu, stream_wait, vxc_executor_stream(self->executor), self->border);
    return self->gpu.status;
}

static size_t bank_floats(const vxc_gpu_tracing *self) {
    return self->banks.bytes / VXC_BANKS / sizeof(float);
}

static float *bank_of(const vxc_gpu_tracing *self, int bank) {
    return (float *)self->banks.data + (size_t)bank * bank_floats(self);
}

static vxc_status advance(vxc_gpu_tracing *self, int tag, int lag) {
    self->submitted += self->list.count > 0;
    vxc_executor_start(self->executor, &self->list, tag);
    vxc_executor_wait(self->executor, lag);
    for (int i = 0; i < VXC_BANKS; i++) { /* the older first, should they overlap */
        int bank = (self->bank + i) % VXC_BANKS;
        vxc_delivery *due = &self->deliveries[bank];
        if (due->host && self->gpu.status == VXC_OK && due->submission > self->submitted - lag)
            continue;
        if (due->host && self->gpu.status == VXC_OK)
            vxc_pool_copy(self->tracer.job.pool, due->host, bank_of(self, bank),
                          due->floats * sizeof(float));
        due->host = NULL;
    }
    return self->gpu.status;
}

static vxc_status submit(vxc_tracer *tracer, int lag) {
    return advance((vxc_gpu_tracing *)tracer, STEPS_TAG, lag);
}

static vxc_status end(vxc_tracer *tracer, bool wait) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    vxc_gpu *gpu = &self->gpu;
    wait |= !self->ordered || self->deliveries[0].host || self->deliveries[1].host;
    submit(tracer, !wait);
    if (!wait && VXC_GPU(gpu, event_record, self->border, vxc_executor_stream(self->executor)))
        (void)VXC_GPU(gpu, stream_wait, self->stream, self->border);
    if (gpu->entered && (wait || gpu->status != VXC_OK))
        vxc_executor_finish(self->executor);
    return vxc_gpu_leave(gpu);
}

static float *take(vxc_tracer *tracer, size_t floats) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    if (self->taken == VXC_TRACER_BLOCKS && self->gpu.status == VXC_OK)
        self->gpu.status = vxc_no_memory(self->gpu.report);
    void *block =
        vxc_gpu_allocate(&self->gpu, floats * sizeof(float), "use a smaller volume, or the CPU");
    if (block)
        self->blocks[self->taken++] = block;
    return block;
}

/* The next bank, which the submission before the last has left. */
static float *next_bank(vxc_gpu_tracing *self) {
    const vxc_tracing *job = &self->tracer.job;
    size_t views = (size_t)job->geometry->views * vxc_tracing_pixels(job);
    size_t floats =
        VXC_MIN(VXC_MAX(views, self->voxels.bytes / sizeof(float)), VXC_TRACER_BANK_FLOATS);
    if (!self->banks.data && self->gpu.status == VXC_OK &&
        !vxc_pages_take(&self->banks, VXC_BANKS * floats * sizeof(float)))
        self->gpu.status = vxc_no_memory(self->gpu.report);
    if (!self->pinned && self->gpu.status == VXC_OK) {
        vxc_pool_touch(job->pool, self->banks.data, self->banks.bytes);
        self->pinned = VXC_GPU(&self->gpu, pin, self->banks.data, self->banks.bytes);
    }
    return self->gpu.status == VXC_OK ? bank_of(self, self->bank) : NULL;
}

static void pass_bank(vxc_gpu_tracing *self) {
    int bank = self->bank;
    self->bank = (bank + 1) % VXC_BANKS;
    advance(self, bank, 1);
}

static void put(vxc_tracer *tracer, float *to, const float *host, size_t floats) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    float *bank;
    for (size_t done = 0; done < floats && (bank = next_bank(self)); done += bank_floats(self)) {
        size_t bytes = VXC_MIN(bank_floats(self), floats - done) * sizeof(float);
        vxc_pool_copy(tracer->job.pool, bank, host + done, bytes);
        vxc_commands_move(&self->list, VXC_UPLOAD, 0, "upload", to + done, bank, bytes);
        pass_bank(self);
    }
}

static void get(vxc_tracer *tracer, float *host, const float *from, size_t floats) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    float *bank;
    for (size_t done = 0; done < floats && (bank = next_bank(self)); done += bank_floats(self)) {
        size_t count = VXC_MIN(bank_floats(self), floats - done);
        vxc_commands_move(&self->list, VXC_DOWNLOAD, 0, "download", bank, from + done,
                          count * sizeof(float));
        self->deliveries[self->bank] = (vxc_delivery){host + done, count, self->submitted + 1};
        pass_bank(self);
    }
}

/* Every step counts as writing the scalars, so they run in order. */
static void compute(vxc_tracer *tracer, const vxc_step *step) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    size_t bytes = vxc_step_lines(step) * (size_t)step->size[0] * sizeof(float);
    const vxc_extent scalars = {step->scalars, sizeof *step->scalars};
    vxc_command *command = vxc_commands_launch(
        &self->list, 0, "step", self->step,
        (const int64_t[]){(int64_t)step->parts * VXC_STEP_WIDTH, VXC_STEP_LINES, 1},
        (const int[]){VXC_STEP_WIDTH, VXC_STEP_LINES, 1}, step, sizeof *step);
    command->reads[0] = (vxc_extent){step->a, step->a ? bytes : 0};
    command->reads[1] = (vxc_extent){step->b, step->b ? bytes : 0};
    command->writes[0] = (vxc_extent){step->u, step->u ? bytes : 0};
    command->writes[1] = (vxc_extent){step->v, step->v ? bytes : 0};
    command->writes[2] = scalars;
    if (step->rule == VXC_NO_RULE)
        return;
    command =
        vxc_commands_launch(&self->list, 0, "conclude", self->conclude, (const int64_t[]){1, 1, 1},
                            (const int[]){1, 1, 1}, step, sizeof *step);
    command->writes[0] = scalars;
    command->writes[1] = (vxc_extent){step->notes, sizeof(float)};
}

static void destroy(vxc_tracer *tracer) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    const vxc_driver *driver = self->gpu.driver;
    if (self->executor) {
        vxc_gpu_enter(&self->gpu, NULL);
        vxc_executor_finish(self->executor);
        vxc_executor_destroy(self->executor);
        if (self->border)
            driver->event_destroy(self->border);
        if (self->pinned)
            driver->unpin(self->banks.data);
        for (int i = 0; i < self->taken; i++)
            driver->release(self->blocks[i]);
        vxc_gpu_leave(&self->gpu);
    }
    vxc_pages_free(&self->banks);
    vxc_commands_free(&self->list);
    free(self);
}

static const vxc_tracer_operations operations = {destroy,
                                                 begin,
                                                 end,
                                                 take,
                                                 put,
                                                 get,
                                                 vxc_gpu_rays_load,
                                                 vxc_gpu_rays_store,
                                                 vxc_gpu_rays_forward,
                                                 vxc_gpu_rays_adjoint,
                                                 compute,
                                                 submit};

vxc_status vxc_gpu_tracer(const vxc_backend *backend, vxc_tracer **tracer, const vxc_tracing *job,
                          vxc_report *report) {
    const vxc_vendor *vendor = (const vxc_vendor *)backend;
    VXC_TRY(vxc_ray_volume_check(job->grid, report));
    vxc_gpu_tracing *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    self->tracer = (vxc_tracer){&operations, *job};
    *tracer = &self->tracer;
    vxc_gpu *gpu = &self->gpu;
    VXC_TRY(vxc_gpu_open(gpu, vendor, job->device, report));
    vxc_gpu_enter(gpu, report);
    if (gpu->entered)
        self->executor = vxc_executor_create(
            gpu, job->executor ? (vxc_executor_kind)job->executor : vendor->executor, 0);
    if (VXC_GPU(gpu, event_create, &self->border, false)) {
        self->step = vxc_gpu_kernel(gpu, "vector_step");
        self->conclude = vxc_gpu_kernel(gpu, "conclude_step");
        vxc_gpu_rays_prepare(self);
    }
    return vxc_gpu_leave(gpu);
}
