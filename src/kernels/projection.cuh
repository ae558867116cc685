/* Forward projection: a thread for each pixel of one view. */
#pragma once

#include "kernels/compat.h"

KERNEL(project, VXC_RAY_BLOCK *VXC_RAY_BLOCK, vxc_project_arguments) {
    int column = blockIdx.x * VXC_RAY_BLOCK + threadIdx.x;
    int row = blockIdx.y * VXC_RAY_BLOCK + threadIdx.y;
    if (column < a.columns && row < a.rows)
        a.integrals[(size_t)row * a.columns + column] =
            vxc_ray_sum(&a.volume, &a.rays, row, column);
}
