/* Forward projection. The volume has z fastest and neighbouring threads take neighbouring rows, so
 * their loads lie together whichever way the rays run. A block takes several views, whose rays meet
 * nearly the same voxels. */
#pragma once

#include "device/kernels/compat.h"

DEVICE bool is_kept(const vxc_turn_volume_arguments &a, int x, int y, int z) {
    const int *size = a.turned.size;
    if ((unsigned)x >= (unsigned)size[0] || (unsigned)y >= (unsigned)size[1] ||
        (unsigned)z >= (unsigned)size[2])
        return false;
    return !a.spans || (unsigned)(x - a.spans[2 * y]) < (unsigned)a.spans[2 * y + 1];
}

DEVICE size_t plain_index(const vxc_ray_volume &volume, int x, int y, int z) {
    return ((size_t)z * volume.size[1] + y) * volume.size[0] + x;
}

DEVICE float *turned_voxel(const vxc_ray_volume &volume, int x, int y, int z) {
    return volume.voxels +
           ((ptrdiff_t)y * volume.strides[1] + (ptrdiff_t)x * volume.strides[0] + z);
}

/* The grid covers z, x and y, with their margins. Each thread takes a short run along x, so that a
 * warp's stores lie together. */
KERNEL(load_volume, VXC_TURN_WIDTH *VXC_TURN_RUNS, vxc_turn_volume_arguments) {
    int z = blockIdx.x * VXC_TURN_WIDTH + threadIdx.x - VXC_RAY_MARGIN,
        y = blockIdx.z - VXC_RAY_MARGIN;
    int first = (blockIdx.y * VXC_TURN_RUNS + threadIdx.y) * VXC_TURN_RUN - VXC_RAY_MARGIN;
    float values[VXC_TURN_RUN];
#pragma unroll
    for (int i = 0, x = first; i < VXC_TURN_RUN; i++, x++)
        values[i] = is_kept(a, x, y, z) ? __ldg(a.volume + plain_index(a.turned, x, y, z)) : 0;
#pragma unroll
    for (int i = 0, x = first; i < VXC_TURN_RUN; i++, x++)
        if (x < a.turned.size[0] + VXC_RAY_MARGIN && z < a.turned.size[2] + VXC_RAY_MARGIN)
            *turned_voxel(a.turned, x, y, z) = values[i];
}

/* The grid covers x, z and y, without the margins. Each thread takes a short run along z. */
KERNEL(store_volume, VXC_TURN_WIDTH *VXC_TURN_RUNS, vxc_turn_volume_arguments) {
    int x = blockIdx.x * VXC_TURN_WIDTH + threadIdx.x, y = blockIdx.z;
    int first = (blockIdx.y * VXC_TURN_RUNS + threadIdx.y) * VXC_TURN_RUN;
    if (x < a.turned.size[0])
        for (int z = first; z < min(first + VXC_TURN_RUN, a.turned.size[2]); z++)
            a.volume[plain_index(a.turned, x, y, z)] =
                is_kept(a, x, y, z) ? *turned_voxel(a.turned, x, y, z) : 0;
}

/* A block's axes are rows, columns and views. The grid has rows slowest, so that blocks which run
 * at once share the second-level cache. Returns NULL past the edges. */
DEVICE float *find_ray(const vxc_project_arguments &a, vxc_ray &ray) {
    int row = blockIdx.z * blockDim.x + threadIdx.x, column = blockIdx.x * blockDim.y + threadIdx.y;
    int view = blockIdx.y * blockDim.z + threadIdx.z;
    if (row >= a.rows || column >= a.columns || view >= a.views)
        return nullptr;
    const vxc_rays rays = a.rays[view];
    ray = vxc_ray_of(&a.volume, vxc_pixel_line(&rays, row, column));
    return a.integrals + ((size_t)view * a.rows + row) * a.columns + column;
}

KERNEL(project, VXC_RAY_THREADS, vxc_project_arguments) {
    vxc_ray ray;
    if (float *pixel = find_ray(a, ray))
        *pixel = vxc_ray_sum(&ray, a.volume.voxels);
}
