/* Bringing arrays of any strides and type into the form that an operation computes on. */
#include "arrayops/operation.h"
#include "device/gpu/resident.h"

enum { PIECE = 1 << 16 }; /* elements in a task */

_Static_assert(VXC_CONVERT_RANK == VXC_MAX_RANK && sizeof(vxc_conversion) <= VXC_ARGUMENT_BYTES,
               "any array's conversion fits a command");

int64_t vxc_elements(const vxc_array *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= array->shape[axis];
    return count;
}

/* Axes that follow each other in memory are merged, so a contiguous array has one. */
vxc_conversion vxc_conversion_of(const vxc_array *array, void *packed, vxc_type type,
                                 bool to_packed) {
    vxc_conversion c = {array->data,
                        packed,
                        {1},
                        {1},
                        vxc_elements(array),
                        vxc_number_type_of(array->type),
                        vxc_number_type_of(type),
                        1,
                        to_packed};
    int64_t strides[VXC_MAX_RANK];
    vxc_array_strides(array, strides);
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t length = array->shape[axis];
        if (length == 1)
            continue;
        if (c.shape[c.rank - 1] > 1 && c.strides[c.rank - 1] != strides[axis] * length)
            c.shape[c.rank++] = 1;
        c.shape[c.rank - 1] *= length;
        c.strides[c.rank - 1] = strides[axis];
    }
    return c;
}

static vxc_status convert_piece(void *context, int64_t piece, int worker) {
    const vxc_conversion c = *(const vxc_conversion *)context;
    int64_t length = c.shape[c.rank - 1], step = c.strides[c.rank - 1];
    for (int64_t index = piece * PIECE, end = VXC_MIN(index + PIECE, c.count); index < end;) {
        int64_t offset = vxc_strided_offset(&c, index);
        for (int64_t stop = VXC_MIN(end, index - index % length + length); index < stop;
             index++, offset += step)
            vxc_convert_at(&c, index, offset);
    }
    return VXC_OK;
}

void vxc_convert_on_host(vxc_pool *pool, const vxc_conversion *conversion) {
    vxc_pool_run(pool, VXC_DIVIDE_UP(conversion->count, PIECE), convert_piece, (void *)conversion);
}

void vxc_convert_on_device(vxc_operation *operation, const vxc_conversion *conversion) {
    VXC_LAUNCH_FLAT(operation, operation->converter, conversion->count, VXC_ARRAY_BLOCK,
                    *conversion);
}
