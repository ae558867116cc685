/* Element types, and checks on callers' arrays. */
#pragma once

#include <voxcone/array.h>

#include "core/report.h"

const char *vxc_type_name(vxc_type type);

/* The type in which the pipeline takes such pixels: uint8, uint16 or float32. */
vxc_type vxc_pixel_type(vxc_type stored);

/* Element `index` of `data`, which need not be aligned. */
double vxc_element(const void *data, vxc_type type, int64_t index);

/* Copies `count` pixels that lie `step` elements apart, converting them to their pixel type. */
void vxc_copy_pixels(void *to, const void *from, vxc_type stored, int64_t step, int64_t count);

/* The array's strides in elements, also where it leaves them unstated. */
void vxc_array_strides(const vxc_array *array, int64_t strides[VXC_MAX_RANK]);

bool vxc_is_contiguous(const vxc_array *array);

/* Checks that an array has a known type and no empty axis. */
vxc_status vxc_array_check_shape(const vxc_array *array, const char *what, vxc_report *report);

/* Checks that it has data, too, on the host or on a device. */
vxc_status vxc_array_check_anywhere(const vxc_array *array, const char *what, vxc_report *report);

/* Checks that they are on the host. */
vxc_status vxc_array_check(const vxc_array *array, const char *what, vxc_report *report);

/* Checks too that it is contiguous, with this type and shape. */
vxc_status vxc_array_require(const vxc_array *array, const char *what, vxc_type type,
                             const int64_t shape[3], vxc_report *report);
vxc_status vxc_array_require_anywhere(const vxc_array *array, const char *what, vxc_type type,
                                      const int64_t shape[3], vxc_report *report);
