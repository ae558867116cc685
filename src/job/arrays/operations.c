/* Making an array operation: its options, and its back end. */
#include <stdlib.h>

#include "arrayops/operation.h"
#include "core/text.h"
#include "job/resolve/resolve.h"

enum { CACHE_LINE = 64 };

typedef struct {
    const vxc_operation_kind *kind;
    vxc_array input;
    vxc_options *options;
    vxc_operation *made;
} request;

/* Gives `color` and `size` the values that the input suggests. */
static vxc_status complete(vxc_options *options, const request *asked, vxc_report *report) {
    const vxc_array *input = &asked->input;
    int64_t last = input->shape[input->rank - 1];
    bool likely = input->type == VXC_UINT8 && input->rank == 3 && (last == 3 || last == 4);
    vxc_options_derive(options, OPT_COLOR, "derived", &(double){likely});
    if (asked->kind != &vxc_resample_kind)
        return VXC_OK;
    double *size = options->at[OPT_SIZE].numbers;
    vxc_options_derive(options, OPT_SIZE, "derived",
                       (double[]){(double)input->shape[1], (double)input->shape[0], 0});
    if (size[2] != 0 && (size[0] != size[1] || size[0] != size[2]))
        return vxc_refuse(report, "size has three numbers; give the output's W,H");
    size[2] = 0;
    return VXC_OK;
}

static vxc_operation_settings settings_of(const vxc_options *options) {
    const double *size = options->at[OPT_SIZE].numbers;
    return (vxc_operation_settings){
        .colour = vxc_integer(options, OPT_COLOR),
        .fft = {.rank = vxc_integer(options, OPT_RANK),
                .inverse = vxc_integer(options, OPT_INVERSE),
                .real = vxc_integer(options, OPT_REAL)},
        .blur = {.sigma = vxc_number(options, OPT_SIGMA),
                 .order = vxc_integer(options, OPT_ORDER),
                 .axis = vxc_integer(options, OPT_AXIS),
                 .has_order = vxc_stated(options, OPT_ORDER),
                 .has_axis = vxc_stated(options, OPT_AXIS),
                 .clamp = vxc_chosen(options, OPT_EDGE, "clamp")},
        .resample = {.size = {(int)fmin(size[0], INT32_MAX), (int)fmin(size[1], INT32_MAX)},
                     .matrix = options->at[OPT_MATRIX].numbers,
                     .address = vxc_integer(options, OPT_ADDRESS),
                     .linear = vxc_chosen(options, OPT_INTERPOLATION, "linear"),
                     .exact = vxc_chosen(options, OPT_PRECISION, "exact")},
        .batchnorm = {.gamma = vxc_number(options, OPT_GAMMA),
                      .beta = vxc_number(options, OPT_BETA),
                      .epsilon = vxc_number(options, OPT_EPSILON),
                      .tables = {&options->at[OPT_GAMMA].array, &options->at[OPT_BETA].array}}};
}

static vxc_status start(request *asked, vxc_report *report) {
    vxc_operation *self = asked->made = calloc(1, asked->kind->size);
    if (!self)
        return vxc_no_memory(report);
    *self = (vxc_operation){asked->kind, {asked->input, asked->input}};
    for (int which = 0; which < VXC_OPERANDS; which++)
        self->types[which] = VXC_FLOAT32;
    self->cpu.isa = (vxc_isa)vxc_integer(asked->options, OPT_INSTRUCTION_SET);
    const vxc_operation_settings settings = settings_of(asked->options);
    return self->kind->shape(self, &settings, report);
}

static void abandon(request *asked) {
    vxc_operation_destroy(asked->made);
    asked->made = NULL;
}

/* A host array will need room on the device when it is first run, which is too late to choose the
 * CPU instead. */
static vxc_status check_room(vxc_operation *self, vxc_report *report) {
    vxc_gpu *gpu = &self->gpu;
    double bytes = (double)self->workspace_bytes;
    for (int which = 0; which < VXC_OPERANDS; which++)
        bytes +=
            (double)vxc_elements(&self->arrays[which]) * (double)vxc_type_size(self->types[which]);
    size_t available = 0;
    vxc_gpu_enter(gpu, report);
    if (VXC_GPU(gpu, free_memory, &available) && bytes > (double)available)
        gpu->status = vxc_fail(report, VXC_ERROR_MEMORY,
                               "%s: this needs %s of device memory, but %s has %s free; use a "
                               "smaller array, or the CPU",
                               gpu->vendor->backend.name, VXC_BYTES(bytes), gpu->facts.name,
                               VXC_BYTES(available));
    return vxc_gpu_leave(gpu);
}

static vxc_status attempt(void *context, const vxc_backend *backend, vxc_report *report) {
    request *asked = context;
    vxc_status status = asked->made ? VXC_OK : start(asked, report);
    vxc_operation *self = asked->made;
    if (status == VXC_OK)
        self->memory = backend->memory;
    if (status == VXC_OK)
        status = vxc_pool_create(&self->cpu.pool, vxc_resolve_threads(asked->options), report);
    if (status == VXC_OK)
        status = vxc_operation_plan(self, backend, asked->input.device, report);
    if (status == VXC_OK && self->on_gpu && asked->input.memory == VXC_MEMORY_HOST)
        status = check_room(self, report);
    if (status != VXC_OK)
        abandon(asked);
    return status;
}

static vxc_status make(request *asked, const vxc_options *given, vxc_report *report) {
    vxc_options *options = asked->options;
    VXC_TRY(vxc_options_overlay(options, given, report));
    VXC_TRY(complete(options, asked, report));
    VXC_TRY(start(asked, report));
    const vxc_backend *choice = vxc_backend_asked(options);
    vxc_memory memory = asked->input.memory;
    if (memory && choice && choice->memory != memory)
        return vxc_refuse(report, "the input is in %s's memory, so the back end cannot be %s",
                          vxc_backend_for(memory)->name, choice->name);
    vxc_resolve_threads(options);
    vxc_options_publish(options, asked->kind->uses, report);
    VXC_TRY(vxc_backend_choose(memory ? vxc_backend_for(memory) : choice, attempt, asked, report));

    vxc_operation *self = asked->made;
    char processor[128];
    if (!self->on_gpu) {
        vxc_processor_name(processor, sizeof processor);
        self->workspace_bytes += self->workspace_bytes ? CACHE_LINE : 0; /* room to align it */
    }
    if (memory)
        vxc_report_text(report, "backend", vxc_backend_for(memory)->name, "derived");
    vxc_report_text(report, "device", self->on_gpu ? self->gpu.facts.name : processor, "derived");
    vxc_report_number(report, "workspace", (double)self->workspace_bytes, "derived");
    return vxc_check_strict(options, report);
}

static vxc_status create(vxc_operation **result, const vxc_operation_kind *kind,
                         const vxc_array *input, const vxc_options *given, vxc_report *report) {
    vxc_report_begin(report);
    *result = NULL;
    double began = vxc_now();
    VXC_TRY(vxc_array_check_shape(input, "input", report));
    if (!vxc_backend_for(input->memory))
        return vxc_refuse(report, "input: %d is not a kind of memory", (int)input->memory);
    request asked = {kind,
                     {.type = input->type,
                      .rank = input->rank,
                      .memory = input->memory,
                      .device = input->memory ? input->device : 0},
                     vxc_options_create()};
    memcpy(asked.input.shape, input->shape, (size_t)input->rank * sizeof(int64_t));
    vxc_status status = asked.options ? make(&asked, given, report) : vxc_no_memory(report);
    if (status != VXC_OK)
        abandon(&asked);
    vxc_options_destroy(asked.options);
    *result = asked.made;
    vxc_report_time(report, "plan", vxc_now() - began);
    return status;
}

vxc_status vxc_fft_create(vxc_operation **operation, const vxc_array *input,
                          const vxc_options *options, vxc_report *report) {
    return create(operation, &vxc_fft_kind, input, options, report);
}

vxc_status vxc_blur_create(vxc_operation **operation, const vxc_array *input,
                           const vxc_options *options, vxc_report *report) {
    return create(operation, &vxc_blur_kind, input, options, report);
}

vxc_status vxc_resample_create(vxc_operation **operation, const vxc_array *input,
                               const vxc_options *options, vxc_report *report) {
    return create(operation, &vxc_resample_kind, input, options, report);
}

vxc_status vxc_batchnorm_create(vxc_operation **operation, const vxc_array *input,
                                const vxc_options *options, vxc_report *report) {
    return create(operation, &vxc_batchnorm_kind, input, options, report);
}

vxc_status vxc_operation_execute(vxc_operation *operation, const vxc_array *input,
                                 const vxc_array *output, const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    return vxc_operation_run(operation, (const vxc_array *[]){input, output, NULL, NULL}, run,
                             report);
}

vxc_status vxc_batchnorm_execute(vxc_operation *operation, const vxc_array *input,
                                 const vxc_array *output, const vxc_array *mean,
                                 const vxc_array *variance, const vxc_run *run,
                                 vxc_report *report) {
    vxc_report_begin(report);
    if (operation->kind != &vxc_batchnorm_kind)
        return vxc_refuse(report, "%s has no mean or variance", operation->kind->name);
    return vxc_operation_run(operation, (const vxc_array *[]){input, output, mean, variance}, run,
                             report);
}
