/* The array operations: FFT, Gaussian blur, affine resampling and batch normalisation.
 *
 * Each is planned once for a shape and a type, and executed many times. docs/operations.md has
 * their options and definitions. */
#ifndef VOXCONE_OPERATIONS_H
#define VOXCONE_OPERATIONS_H

#include <voxcone/array.h>

typedef struct vxc_operation vxc_operation;

/* These read the input's type, shape and memory, but not its data or strides. An input on a device
 * chooses that device; otherwise `backend` does. `options` may be NULL, and is not kept. */
VXC_API vxc_status vxc_fft_create(vxc_operation **operation, const vxc_array *input,
                                  const vxc_options *options, vxc_report *report);
VXC_API vxc_status vxc_blur_create(vxc_operation **operation, const vxc_array *input,
                                   const vxc_options *options, vxc_report *report);
VXC_API vxc_status vxc_resample_create(vxc_operation **operation, const vxc_array *input,
                                       const vxc_options *options, vxc_report *report);
VXC_API vxc_status vxc_batchnorm_create(vxc_operation **operation, const vxc_array *input,
                                        const vxc_options *options, vxc_report *report);
VXC_API void vxc_operation_destroy(vxc_operation *operation);

/* The output's type and shape, in the input's memory, with no data yet. */
VXC_API vxc_array vxc_operation_output(const vxc_operation *operation);

/* The bytes of work buffer that an execution needs. A caller may give it one through vxc_run, in
 * the memory where the operation computes; otherwise the plan takes its own when it first needs it.
 */
VXC_API size_t vxc_operation_workspace(const vxc_operation *operation);

/* Arrays may have any strides, and may lie on the host or on the operation's device. The output may
 * be the input, or overlap it in any way. An array that cannot be used as it is goes through a
 * buffer that the plan takes when it first needs it, and keeps.
 *
 * If all arrays are on the device and `run` has a stream, the work is only queued on it; a plan
 * serves one stream at a time. Otherwise the work is over when this returns, and the report has the
 * times `transfer` and `kernel`. */
VXC_API vxc_status vxc_operation_execute(vxc_operation *operation, const vxc_array *input,
                                         const vxc_array *output, const vxc_run *run,
                                         vxc_report *report);

/* The same for a batch normalisation, which also fills `mean` and `variance` unless they are NULL.
 * They are float32, with the input's shape less its first axis, or one element if it has no other.
 */
VXC_API vxc_status vxc_batchnorm_execute(vxc_operation *operation, const vxc_array *input,
                                         const vxc_array *output, const vxc_array *mean,
                                         const vxc_array *variance, const vxc_run *run,
                                         vxc_report *report);

/* Compares an output with what a plain float64 implementation makes of the input; both are on the
 * host. The report receives `error`, a relative L2 norm, as `verify-error`, and what is allowed as
 * `verify-limit`. Fails with VXC_ERROR_DEVICE if the error is larger. */
VXC_API vxc_status vxc_operation_verify(const vxc_operation *operation, const vxc_array *input,
                                        const vxc_array *output, const vxc_run *run,
                                        vxc_report *report);

#endif
