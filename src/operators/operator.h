/* Applying an operator to whole arrays. device/operator.h has its steps. */
#pragma once

#include "device/backend.h"

/* y = A x and x = A' y, over all views. The vectors are where the operator computes, and the steps
 * join a call that has begun. */
void vxc_forward(vxc_operator *op, const float *x, float *y);
void vxc_adjoint(vxc_operator *op, const float *y, float *x);

/* The same for some of the views. */
void vxc_forward_some(vxc_operator *op, const float *x, vxc_subset y);
void vxc_adjoint_some(vxc_operator *op, vxc_subset y, float *x);

/* Either as one call, for contiguous floats that are each on the host or on the operator's
 * device. With both on the device and a stream in `run`, this returns without waiting. */
vxc_status vxc_apply(vxc_operator *op, bool adjoint, const vxc_array *volume,
                     const vxc_array *views, const vxc_run *run, vxc_report *report);
