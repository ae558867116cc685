/* The search for stripes is written once, for a CPU's vector loops and for a GPU thread. They
 * differ in how the values of a line lie, so the code in this folder reaches them only by these
 * types. */
#pragma once

#include "device/pixel.h"
#include "os/common.h"

#ifndef VXC_INNER /* device/kernels/rings.cuh has its own of all these */
#include "core/vectorised.h"

#define VXC_INNER static
#define VXC_OUTER /* is declared in correct/ */
#define VXC_ALONE restrict
#define VXC_WHOLE_LOOP _Pragma("GCC unroll 32")
#define VXC_SHORT_LOOP _Pragma("GCC unroll 4")
#define VXC_PLAIN_LOOP _Pragma("GCC unroll 1")
#define VXC_AS_MARKS(line) ((uint8_t *)(line))

typedef float *vxc_floats;
typedef const float *vxc_given;
typedef uint8_t *vxc_marks;
#endif

VXC_PIXEL_FUNCTION void fill_line(vxc_floats line, int count, float value) {
    for (int x = 0; x < count; x++)
        line[x] = value;
}

VXC_PIXEL_FUNCTION void copy_line(vxc_floats VXC_ALONE to, vxc_given VXC_ALONE from, int count) {
    for (int x = 0; x < count; x++)
        to[x] = from[x];
}
