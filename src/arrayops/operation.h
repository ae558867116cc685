/* What the array operations share. Each kind computes on contiguous arrays of its own types, on the
 * CPU or on a GPU; execute.c brings the caller's arrays there and back. */
#pragma once

#include <voxcone/operations.h>
#include <voxcone/options.h>

#include "arrayops/reference.h"
#include "device/cpu/operations.h"
#include "device/gpu/device.h"
#include "device/kernels/arguments.h"

enum { VXC_INPUT, VXC_OUTPUT, VXC_MEAN, VXC_VARIANCE, VXC_OPERANDS };

/* What the options say. Each kind reads its own members. */
typedef struct vxc_operation_settings {
    bool colour; /* the last axis holds colours */
    struct {
        int rank;
        bool inverse;
        int64_t real; /* the length of a real output, or 0 */
    } fft;
    struct {
        double sigma;
        int order, axis;
        bool has_order, has_axis, clamp;
    } blur;
    struct {
        int size[2];
        const double *matrix;
        int address;
        bool linear, exact;
    } resample;
    struct {
        double gamma, beta, epsilon;
        const vxc_array *tables[2]; /* in place of gamma and beta, if they have data */
    } batchnorm;
} vxc_operation_settings;

typedef struct vxc_operation_kind {
    const char *name;
    unsigned uses; /* its VXC_FOR_ bit */
    size_t size;   /* of its struct, which starts with a vxc_operation */

    /* Checks the input and the settings, and fills in the members that are marked as its own. */
    vxc_status (*shape)(vxc_operation *operation, const vxc_operation_settings *settings,
                        vxc_report *report);

    vxc_status (*plan_cpu)(vxc_operation *operation, vxc_report *report);
    void (*run_cpu)(vxc_operation *operation);

    /* The device has been entered, and a failure is its status. */
    void (*plan_gpu)(vxc_operation *operation);
    void (*run_gpu)(vxc_operation *operation);

    /* Frees what the three have taken, however far they got. May be NULL. */
    void (*release)(vxc_operation *operation);

    vxc_status (*expect)(const vxc_operation *operation, vxc_reference *check);
} vxc_operation_kind;

extern const vxc_operation_kind vxc_fft_kind, vxc_blur_kind, vxc_resample_kind, vxc_batchnorm_kind;

/* Memory that is taken when it is first needed, on the host and on the device. */
typedef struct vxc_spare {
    vxc_pages host;
    void *device;
} vxc_spare;

struct vxc_operation {
    const vxc_operation_kind *kind;
    vxc_array arrays[VXC_OPERANDS]; /* types and shapes; all but the input are the kind's to set */

    /* The kind's own. */
    vxc_type types[VXC_OPERANDS]; /* that it computes in */
    size_t alignment;             /* that it needs of them, if more than an element's */
    bool in_place;                /* the output may be the input */
    size_t workspace_bytes;

    vxc_cpu cpu;
    bool on_gpu;
    vxc_memory memory; /* where it computes */
    vxc_gpu gpu;
    void *own_stream, *marks[2], *converter;
    vxc_spare staging[VXC_OPERANDS], own_workspace;

    /* The run in progress. The last two operands may be NULL. */
    const vxc_array *const *given;
    void *at[VXC_OPERANDS], *workspace, *stream;
    bool staged[VXC_OPERANDS];
};

int64_t vxc_elements(const vxc_array *array);

/* Refuses complex input, and gives the number of colours or 0 without that axis. */
vxc_status vxc_operation_colours(int64_t *colours, const vxc_operation *operation,
                                 const vxc_operation_settings *settings, vxc_report *report);

/* Takes what every kind needs of its back end, and then what this one does. */
vxc_status vxc_operation_plan(vxc_operation *operation, const vxc_backend *backend, int device,
                              vxc_report *report);

/* `arrays` has VXC_OPERANDS members, of which the last two may be NULL. */
vxc_status vxc_operation_run(vxc_operation *operation, const vxc_array *const *arrays,
                             const vxc_run *run, vxc_report *report);

/* Checks that an array is one that the operation was planned for. */
vxc_status vxc_operand_check(const vxc_operation *operation, int which, const vxc_array *array,
                             vxc_report *report);

/* Between `array` and a contiguous buffer of `type`. */
vxc_conversion vxc_conversion_of(const vxc_array *array, void *packed, vxc_type type,
                                 bool to_packed);
void vxc_convert_on_host(vxc_pool *pool, const vxc_conversion *conversion);
void vxc_convert_on_device(vxc_operation *operation, const vxc_conversion *conversion);

/* Issues a kernel on the run's stream, with threads along one axis. */
#define VXC_LAUNCH_FLAT(operation, kernel, threads, block, arguments)                          \
    vxc_gpu_launch(&(operation)->gpu, (operation)->stream, kernel,                             \
                   (const int64_t[]){threads, 1, 1}, (const int[]){block, 1, 1}, &(arguments), \
                   sizeof(arguments))
