/* Copying an array between any strides and type and a contiguous buffer. CPU loops and GPU kernels
 * share this code. */
#pragma once

#include "device/pixel.h"

enum { VXC_CONVERT_RANK = 8 };

/* A type, as kernels are told it. */
enum { VXC_UNSIGNED, VXC_SIGNED, VXC_FLOAT, VXC_COMPLEX };
typedef struct vxc_number_type {
    int kind, bytes;
} vxc_number_type;

typedef struct vxc_conversion {
    char *strided, *packed;
    int64_t shape[VXC_CONVERT_RANK], strides[VXC_CONVERT_RANK]; /* the latter in elements */
    int64_t count;
    vxc_number_type strided_type, packed_type;
    int rank;
    int to_packed; /* else from it */
} vxc_conversion;

/* Where element `index` of the packed buffer lies in the strided array. */
VXC_PIXEL_FUNCTION int64_t vxc_strided_offset(const vxc_conversion *c, int64_t index) {
    int64_t offset = 0;
    for (int axis = c->rank - 1; axis > 0; axis--) {
        offset += index % c->shape[axis] * c->strides[axis];
        index /= c->shape[axis];
    }
    return offset + index * c->strides[0];
}

VXC_PIXEL_FUNCTION double vxc_load_real(const char *at, int kind, int bytes) {
    if (kind >= VXC_FLOAT)
        return bytes == 4 ? *(const float *)at : *(const double *)at;
    if (kind == VXC_SIGNED)
        return bytes == 1   ? *(const signed char *)at
               : bytes == 2 ? *(const short *)at
                            : *(const int *)at;
    return bytes == 1   ? *(const uint8_t *)at
           : bytes == 2 ? *(const uint16_t *)at
                        : *(const uint32_t *)at;
}

/* The only integers that are written are uint8 and uint16, rounded and held within their range. */
VXC_PIXEL_FUNCTION void vxc_store_real(char *at, int kind, int bytes, double value) {
    double rounded = value > 0 ? value + 0.5 : 0;
    if (kind >= VXC_FLOAT && bytes == 4)
        *(float *)at = (float)value;
    else if (kind >= VXC_FLOAT)
        *(double *)at = value;
    else if (bytes == 1)
        *(uint8_t *)at = (uint8_t)(rounded < 255 ? rounded : 255);
    else
        *(uint16_t *)at = (uint16_t)(rounded < 65535 ? rounded : 65535);
}

VXC_PIXEL_FUNCTION void vxc_convert_element(char *to, vxc_number_type to_type, const char *from,
                                            vxc_number_type from_type) {
    int to_pair = to_type.kind == VXC_COMPLEX, from_pair = from_type.kind == VXC_COMPLEX;
    int to_bytes = to_type.bytes >> to_pair, from_bytes = from_type.bytes >> from_pair;
    for (int part = 0; part <= to_pair; part++, to += to_bytes, from += from_bytes)
        if (part > from_pair)
            vxc_store_real(to, to_type.kind, to_bytes, 0);
        else if (to_bytes == 4 && from_bytes == 4 && from_type.kind >= VXC_FLOAT)
            *(uint32_t *)to = *(const uint32_t *)from; /* which keeps even a NaN's bits */
        else
            vxc_store_real(to, to_type.kind, to_bytes,
                           vxc_load_real(from, from_type.kind, from_bytes));
}

VXC_PIXEL_FUNCTION void vxc_convert_at(const vxc_conversion *c, int64_t index, int64_t offset) {
    char *strided = c->strided + offset * c->strided_type.bytes;
    char *packed = c->packed + index * c->packed_type.bytes;
    if (c->to_packed)
        vxc_convert_element(packed, c->packed_type, strided, c->strided_type);
    else
        vxc_convert_element(strided, c->strided_type, packed, c->packed_type);
}
