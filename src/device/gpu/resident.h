/* Callers' arrays in device memory. */
#pragma once

#include "device/convert.h"
#include "device/gpu/device.h"

vxc_number_type vxc_number_type_of(vxc_type type);

/* An image or a stack on one of this back end's devices. Reading downloads rows. */
vxc_status vxc_source_on_device(vxc_source **source, const vxc_backend *backend,
                                const vxc_array *array, const char *name, vxc_report *report);

/* Waits for the work that is on a stream now. NULL is the default stream. */
vxc_status vxc_gpu_await(const vxc_backend *backend, int device, void *stream, vxc_report *report);

/* A sink that needs neither finishing nor destroying. */
vxc_sink vxc_sink_on_device(vxc_device_volume volume, size_t slice_voxels);

/* Issues a copy of some rows of resident views, as `read` would give them. */
void vxc_gpu_pack(vxc_gpu *gpu, void *stream, void *to, const vxc_source *source, vxc_range views,
                  vxc_range rows);
