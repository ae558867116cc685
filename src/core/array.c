#include "core/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [VXC_UINT8] = {"uint8", 1},         [VXC_UINT16] = {"uint16", 2},
    [VXC_UINT32] = {"uint32", 4},       [VXC_INT8] = {"int8", 1},
    [VXC_INT16] = {"int16", 2},         [VXC_INT32] = {"int32", 4},
    [VXC_FLOAT32] = {"float32", 4},     [VXC_FLOAT64] = {"float64", 8},
    [VXC_COMPLEX64] = {"complex64", 8}, [VXC_COMPLEX128] = {"complex128", 16},
};

size_t vxc_type_size(vxc_type type) {
    return (unsigned)type < VXC_COUNT(types) ? types[type].size : 0;
}

const char *vxc_type_name(vxc_type type) {
    return vxc_type_size(type) ? types[type].name : "unknown";
}

vxc_type vxc_pixel_type(vxc_type stored) {
    return stored == VXC_UINT8 || stored == VXC_UINT16 ? stored : VXC_FLOAT32;
}

#define RETURN_AS(type)                                                                   \
    {                                                                                     \
        type value;                                                                       \
        memcpy(&value, (const char *)data + index * (int64_t)sizeof value, sizeof value); \
        return (double)value;                                                             \
    }

double vxc_element(const void *data, vxc_type type, int64_t index) {
    switch (type) {
    case VXC_UINT8:
        RETURN_AS(uint8_t)
    case VXC_UINT16:
        RETURN_AS(uint16_t)
    case VXC_UINT32:
        RETURN_AS(uint32_t)
    case VXC_INT8:
        RETURN_AS(int8_t)
    case VXC_INT16:
        RETURN_AS(int16_t)
    case VXC_INT32:
        RETURN_AS(int32_t)
    case VXC_FLOAT32:
        RETURN_AS(float)
    default:
        RETURN_AS(double)
    }
}

/* Inlined for each constant `size`, this becomes a plain strided loop. */
static inline void gather(char *to, const char *from, size_t size, int64_t step, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + (size_t)i * size, from + i * step * (int64_t)size, size);
}

void vxc_copy_pixels(void *to, const void *from, vxc_type stored, int64_t step, int64_t count) {
    if (stored != vxc_pixel_type(stored))
        for (int64_t i = 0; i < count; i++)
            ((float *)to)[i] = (float)vxc_element(from, stored, i * step);
    else if (step == 1)
        memcpy(to, from, (size_t)count * vxc_type_size(stored));
    else if (stored == VXC_UINT8)
        gather(to, from, 1, step, count);
    else if (stored == VXC_UINT16)
        gather(to, from, 2, step, count);
    else
        gather(to, from, 4, step, count);
}

vxc_array vxc_array_3d(void *data, vxc_type type, int64_t n0, int64_t n1, int64_t n2) {
    return (vxc_array){.data = data, .type = type, .rank = 3, .shape = {n0, n1, n2}};
}

void vxc_array_strides(const vxc_array *array, int64_t strides[VXC_MAX_RANK]) {
    bool stated = false;
    for (int axis = 0; axis < array->rank; axis++)
        stated |= array->strides[axis] != 0;
    int64_t step = 1;
    for (int axis = array->rank - 1; axis >= 0; step *= array->shape[axis--])
        strides[axis] = stated ? array->strides[axis] : step;
}

bool vxc_is_contiguous(const vxc_array *array) {
    int64_t strides[VXC_MAX_RANK], step = 1;
    vxc_array_strides(array, strides);
    for (int axis = array->rank - 1; axis >= 0; step *= array->shape[axis--])
        if (array->shape[axis] > 1 && strides[axis] != step)
            return false;
    return true;
}

vxc_status vxc_array_check_anywhere(const vxc_array *array, const char *what, vxc_report *report) {
    if (!array || !array->data)
        return vxc_refuse(report, "%s: the array has no data", what);
    if ((unsigned)array->memory > VXC_MEMORY_HIP)
        return vxc_refuse(report, "%s: %d is not a kind of memory", what, (int)array->memory);
    VXC_TRY(vxc_array_check_shape(array, what, report));
    size_t size = vxc_type_size(array->type);
    if (array->memory != VXC_MEMORY_HOST && (uintptr_t)array->data & (size - 1))
        return vxc_refuse(report, "%s: data on a device must be aligned to %zu bytes", what, size);
    return VXC_OK;
}

vxc_status vxc_array_check(const vxc_array *array, const char *what, vxc_report *report) {
    if (array && array->data && array->memory != VXC_MEMORY_HOST)
        return vxc_refuse(report, "%s: the array must be in host memory", what);
    return vxc_array_check_anywhere(array, what, report);
}

vxc_status vxc_array_check_shape(const vxc_array *array, const char *what, vxc_report *report) {
    if (!array)
        return vxc_refuse(report, "%s: there is no array", what);
    if (!vxc_type_size(array->type))
        return vxc_refuse(report, "%s: %d is not an element type", what, (int)array->type);
    if (array->rank < 1 || array->rank > VXC_MAX_RANK)
        return vxc_refuse(report, "%s: the array has %d axes", what, array->rank);
    double elements = 1;
    for (int axis = 0; axis < array->rank; axis++) {
        elements *= (double)array->shape[axis];
        if (array->shape[axis] < 1 || elements > 0x1p56)
            return vxc_refuse(report, "%s: axis %d of the array has length %" PRId64, what, axis,
                              array->shape[axis]);
    }
    return VXC_OK;
}

vxc_status vxc_array_require(const vxc_array *array, const char *what, vxc_type type,
                             const int64_t shape[3], vxc_report *report) {
    VXC_TRY(vxc_array_check(array, what, report));
    return vxc_array_require_anywhere(array, what, type, shape, report);
}

#define SHAPE "shape [%" PRId64 "][%" PRId64 "][%" PRId64 "]"

vxc_status vxc_array_require_anywhere(const vxc_array *array, const char *what, vxc_type type,
                                      const int64_t shape[3], vxc_report *report) {
    VXC_TRY(vxc_array_check_anywhere(array, what, report));
    bool contiguous = vxc_is_contiguous(array);
    if (array->type == type && array->rank == 3 && contiguous &&
        memcmp(array->shape, shape, 3 * sizeof *shape) == 0)
        return VXC_OK;
    char given[96];
    if (array->rank == 3)
        snprintf(given, sizeof given, SHAPE, array->shape[0], array->shape[1], array->shape[2]);
    else
        snprintf(given, sizeof given, "rank %d", array->rank);
    return vxc_refuse(report, "%s: needs a contiguous %s array of " SHAPE ", not %s%s of %s", what,
                      vxc_type_name(type), shape[0], shape[1], shape[2],
                      contiguous ? "" : "strided ", vxc_type_name(array->type), given);
}
