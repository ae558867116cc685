/* Callers' arrays in device memory. */
#pragma once

#include "backend/backend.h"
#include "backend/convert.h"

vxc_number_type vxc_number_type_of(vxc_type type);

/* An image or a stack on one of this back end's devices. Reading downloads rows. */
vxc_status vxc_source_on_device(vxc_source **source, const vxc_backend *backend,
                                const vxc_array *array, const char *name, vxc_report *report);

/* Waits for the work that is on a stream now. NULL is the default stream. */
vxc_status vxc_gpu_await(const vxc_backend *backend, int device, void *stream, vxc_report *report);

/* Copies host memory to a device, and waits for that. */
vxc_status vxc_gpu_send(const vxc_backend *backend, int device, void *to, const void *from,
                        size_t bytes, vxc_report *report);
