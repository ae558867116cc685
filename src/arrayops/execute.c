/* Running an operation on the caller's arrays. One that is where and as the operation wants it is
 * used as it is; any other goes through a staging buffer. */
#include <inttypes.h>

#include "arrayops/operation.h"
#include "core/text.h"

enum { DEVICE_ALIGNMENT = 256, HOST_ALIGNMENT = 64 };

static const char *const names[] = {"input", "output", "mean", "variance"};

static char *describe(char text[256], const vxc_array *array) {
    vxc_format(text, 256, "%s ", vxc_type_name(array->type));
    for (int axis = 0; axis < array->rank; axis++)
        vxc_format(text + strlen(text), 256 - strlen(text), "[%" PRId64 "]", array->shape[axis]);
    return text;
}

vxc_status vxc_operand_check(const vxc_operation *self, int which, const vxc_array *array,
                             vxc_report *report) {
    const vxc_array *planned = &self->arrays[which];
    if (!array || !array->data)
        return vxc_refuse(report, "%s: the array has no data", names[which]);
    if (array->type != planned->type || array->rank != planned->rank ||
        memcmp(array->shape, planned->shape, (size_t)planned->rank * sizeof(int64_t)) != 0) {
        VXC_TRY(vxc_array_check_shape(array, names[which], report));
        return vxc_refuse(report, "%s: this %s was planned for %s, not %s", names[which],
                          self->kind->name, describe((char[256]){0}, planned),
                          describe((char[256]){0}, array));
    }
    if (array->memory != VXC_MEMORY_HOST &&
        (array->memory != self->memory || array->device != self->gpu.index))
        return vxc_refuse(report, "%s: the array is on another device than this %s runs on",
                          names[which], self->kind->name);
    size_t part = vxc_type_size(array->type) >> (array->type >= VXC_COMPLEX64);
    if ((uintptr_t)array->data & (part - 1))
        return vxc_refuse(report, "%s: the data must be aligned to %zu bytes", names[which], part);
    return VXC_OK;
}

/* The first byte that an array touches, and the one past its last. */
static void bounds(uintptr_t ends[2], const vxc_array *array) {
    int64_t strides[VXC_MAX_RANK], size = (int64_t)vxc_type_size(array->type);
    vxc_array_strides(array, strides);
    ends[0] = (uintptr_t)array->data;
    ends[1] = ends[0] + (uintptr_t)size;
    for (int axis = 0; axis < array->rank; axis++)
        ends[strides[axis] > 0] += (uintptr_t)(strides[axis] * (array->shape[axis] - 1) * size);
}

static bool overlap(const vxc_array *a, const vxc_array *b) {
    uintptr_t x[2], y[2];
    bounds(x, a);
    bounds(y, b);
    return a->memory == b->memory && x[0] < y[1] && y[0] < x[1];
}

static size_t staged_bytes(const vxc_operation *self, int which) {
    return (size_t)vxc_elements(&self->arrays[which]) * vxc_type_size(self->types[which]);
}

static vxc_status provide(vxc_operation *self, vxc_spare *spare, bool on_device, size_t bytes,
                          void **memory, vxc_report *report) {
    if (on_device && !spare->device)
        spare->device = vxc_gpu_allocate(&self->gpu, bytes, "use a smaller array, or the CPU");
    if (!on_device && !spare->host.data &&
        (bytes > vxc_memory_available() || !vxc_pages_take(&spare->host, bytes)))
        return vxc_fail(report, VXC_ERROR_MEMORY,
                        "%s needs %s more memory than is free; use a smaller array",
                        self->kind->name, VXC_BYTES(bytes));
    *memory = on_device ? spare->device : spare->host.data;
    return on_device ? self->gpu.status : VXC_OK;
}

static bool is_plain(const vxc_operation *self, int which, const vxc_array *array) {
    return array->type == self->types[which] && vxc_is_contiguous(array);
}

/* Takes all the memory that is needed before anything is written. */
static vxc_status place_operands(vxc_operation *self, vxc_report *report) {
    const vxc_array *const *arrays = self->given;
    for (int which = VXC_OPERANDS - 1; which >= 0; which--) {
        const vxc_array *array = arrays[which];
        self->at[which] = array ? array->data : NULL;
        if (!array)
            continue;
        bool plain = is_plain(self, which, array);
        bool direct = plain && array->memory == self->memory &&
                      (uintptr_t)array->data % VXC_MAX(self->alignment, 1) == 0;
        for (int other = VXC_OUTPUT; which == VXC_INPUT && direct && other < VXC_OPERANDS;
             other++) {
            if (!arrays[other] || self->staged[other])
                continue;
            bool same = other == VXC_OUTPUT && self->in_place && array->data == arrays[other]->data;
            direct = same || !overlap(array, arrays[other]);
        }
        self->staged[which] = !direct;
        void *unused = NULL;
        size_t bytes = direct ? 0 : staged_bytes(self, which);
        if (self->on_gpu && array->memory == VXC_MEMORY_HOST && !plain)
            VXC_TRY(provide(self, &self->staging[which], false, bytes, &unused, report));
        if (!direct)
            VXC_TRY(provide(self, &self->staging[which], self->on_gpu, bytes, &self->at[which],
                            report));
    }
    return VXC_OK;
}

static vxc_status place_workspace(vxc_operation *self, const vxc_run *run, vxc_report *report) {
    size_t needed = self->workspace_bytes;
    void *given = VXC_RUN_MEMBER(run, workspace);
    size_t bytes = VXC_RUN_MEMBER(run, workspace_bytes);
    if (!needed)
        return VXC_OK;
    if (!given)
        return provide(self, &self->own_workspace, self->on_gpu, needed, &self->workspace, report);
    if (bytes < needed)
        return vxc_refuse(report,
                          "the work buffer has %zu bytes, but this %s needs %zu; ask "
                          "vxc_operation_workspace",
                          bytes, self->kind->name, needed);
    if (self->on_gpu && (uintptr_t)given % DEVICE_ALIGNMENT)
        return vxc_refuse(report, "the work buffer must be aligned to %d bytes", DEVICE_ALIGNMENT);
    /* A host workspace has room to be moved onto a cache line. */
    self->workspace = (char *)given + -(uintptr_t)given % HOST_ALIGNMENT;
    return VXC_OK;
}

/* Brings an operand to its staging buffer, or from it. */
static void transfer(vxc_operation *self, int which) {
    const vxc_array *array = self->given[which];
    if (!array || !self->staged[which] || self->gpu.status != VXC_OK)
        return;
    bool in = which == VXC_INPUT;
    void *buffer = self->at[which], *stream = self->stream;
    vxc_conversion conversion = vxc_conversion_of(array, buffer, self->types[which], in);
    if (!self->on_gpu) {
        vxc_convert_on_host(self->cpu.pool, &conversion);
    } else if (array->memory != VXC_MEMORY_HOST) {
        vxc_convert_on_device(self, &conversion);
    } else {
        bool plain = is_plain(self, which, array);
        char *host = conversion.packed = plain ? array->data : self->staging[which].host.data;
        if (in && !plain)
            vxc_convert_on_host(self->cpu.pool, &conversion);
        vxc_gpu_move(&self->gpu, stream, in ? VXC_UPLOAD : VXC_DOWNLOAD, in ? buffer : host,
                     in ? host : buffer, staged_bytes(self, which));
        if (VXC_GPU(&self->gpu, stream_finish, stream) && !in && !plain)
            vxc_convert_on_host(self->cpu.pool, &conversion);
    }
}

static void run_on_cpu(vxc_operation *self, vxc_report *report) {
    double start = vxc_now();
    transfer(self, VXC_INPUT);
    self->kind->run_cpu(self);
    for (int which = VXC_OUTPUT; which < VXC_OPERANDS; which++)
        transfer(self, which);
    vxc_report_time(report, "kernel", vxc_now() - start);
}

static void run_on_gpu(vxc_operation *self, bool waits, vxc_report *report) {
    vxc_gpu *gpu = &self->gpu;
    void *stream = self->stream;
    double start = waits ? vxc_now() : 0;
    transfer(self, VXC_INPUT);
    (void)(waits && VXC_GPU(gpu, event_record, self->marks[0], stream));
    self->kind->run_gpu(self);
    (void)(waits && VXC_GPU(gpu, event_record, self->marks[1], stream));
    for (int which = VXC_OUTPUT; which < VXC_OPERANDS; which++)
        transfer(self, which);
    if (!waits)
        return;
    vxc_gpu_finish(gpu, stream);
    float milliseconds = 0;
    if (VXC_GPU(gpu, event_elapsed, &milliseconds, self->marks[0], self->marks[1])) {
        vxc_report_time(report, "transfer", fmax(vxc_now() - start - 1e-3 * milliseconds, 0));
        vxc_report_time(report, "kernel", 1e-3 * milliseconds);
    }
}

vxc_status vxc_operation_run(vxc_operation *self, const vxc_array *const *arrays,
                             const vxc_run *run, vxc_report *report) {
    self->given = arrays;
    self->stream = VXC_RUN_MEMBER(run, stream);
    bool on_host = false, on_device = false;
    for (int which = 0; which < VXC_OPERANDS; which++)
        if (arrays[which] || which <= VXC_OUTPUT) {
            VXC_TRY(vxc_operand_check(self, which, arrays[which], report));
            *(arrays[which]->memory == VXC_MEMORY_HOST ? &on_host : &on_device) = true;
        }
    bool waits = on_host || !self->stream;
    /* Device arrays take the default stream, on which their data were likely made. */
    if (!self->stream && !on_device)
        self->stream = self->own_stream;

    if (self->on_gpu)
        vxc_gpu_enter(&self->gpu, report);
    vxc_status status = self->gpu.status;
    status = status ? status : place_workspace(self, run, report);
    status = status ? status : place_operands(self, report);
    if (status == VXC_OK && self->on_gpu)
        run_on_gpu(self, waits, report);
    else if (status == VXC_OK)
        run_on_cpu(self, report);
    vxc_status left = vxc_gpu_leave(&self->gpu);
    return status ? status : left;
}
