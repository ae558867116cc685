/* The transpose of FDK. The grid's z is the slice in `spread`, and the view in `collect`. */
#pragma once

#include "device/kernels/compat.h"

KERNEL(spread, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_spread_arguments) {
    const vxc_spread *s = &a.spread;
    int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x, y = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (y >= s->size[1] || (unsigned)(x - a.spans[2 * y]) >= (unsigned)a.spans[2 * y + 1])
        return;
    float value = a.slices[((size_t)blockIdx.z * s->size[1] + y) * s->size[0] + x];
    for (int view = 0; view < a.count; view++)
        if (a.views[view].present)
            vxc_spread_voxel(s, a.views + view, a.rows + view * vxc_spread_floats(s), x, y,
                             a.first_slice + blockIdx.z, value);
}

KERNEL(collect, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_spread_arguments) {
    const vxc_spread *s = &a.spread;
    int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x, y = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    size_t view = blockIdx.z;
    if (x < s->stored[0] && y < s->stored[1] && a.views[view].present)
        vxc_collect_pixel(s, &a.views[view].weights, a.rows + view * vxc_spread_floats(s),
                          a.images + view * s->stored[0] * s->stored[1], y, x);
}
