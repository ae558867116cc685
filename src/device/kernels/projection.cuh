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

/* Places along a line are worked out as shares of its length, which are clamped for free. */
struct ruler {
    float first, length;
};

/* Returns the bits that stand for the nearest index, and gives the place's distance from that. */
DEVICE unsigned nearest(ruler along, float share, float &past) {
    share = __saturatef(share);
    float rounded = fmaf(share, along.length, ROUNDER + along.first);
    past = fmaf(share, along.length, ROUNDER + along.first - rounded);
    return __float_as_uint(rounded);
}

/* An address to which those bits are added. */
DEVICE uint64_t biased(const float *line) {
    return (uint64_t)line - sizeof(float) * (uint64_t)__float_as_uint(ROUNDER);
}

DEVICE const float *element(uint64_t line, unsigned bits) {
    return (const float *)(line + sizeof(float) * (uint64_t)bits);
}

/* Sums a ray that leads along x or y. Rays enter the volume at different planes, but a warp's loads
 * lie together only while its threads are at one plane. So all go through the same stretches of
 * planes, and a ray that has yet to enter reads the margin's zeros. */
DEVICE float march_abreast(const vxc_ray_volume &volume, const vxc_ray &ray) {
    constexpr int STRETCH = 32;
    const ruler rulers[] = {{-2, (float)((ray.lead ? volume.size[0] : volume.size[1]) + 2)},
                            {-2, (float)(volume.size[2] + 2)}};
    float start[2], step[2], sum = 0;
#pragma unroll
    for (int i = 0; i < 2; i++) { /* less a half, to round downward */
        start[i] = (ray.start[i] - 0.5F - rulers[i].first) / rulers[i].length;
        step[i] = ray.step[i] / rulers[i].length;
    }
    const unsigned side_bytes = ray.strides[0] * sizeof(float);
#pragma unroll 1
    for (int first = 0; first < ray.end; first += STRETCH) {
        uint64_t voxels = biased(volume.voxels + (ptrdiff_t)first * ray.stride) -
                          (uint64_t)side_bytes * __float_as_uint(ROUNDER);
        int planes = first + STRETCH > ray.first ? min(ray.end - first, STRETCH) : 0;
        float plane = (float)first;
#pragma unroll 4
        for (; planes > 0; planes--, plane += 1, voxels += (uint64_t)ray.stride * sizeof(float)) {
            float aside, past;
            const uint64_t line =
                voxels +
                (uint64_t)nearest(rulers[0], fmaf(plane, step[0], start[0]), aside) * side_bytes;
            const unsigned bits = nearest(rulers[1], fmaf(plane, step[1], start[1]), past);
            const float *p = element(line, bits), *q = element(line + side_bytes, bits);
            const float low = fmaf(0.5F + aside, __ldg(q) - __ldg(p), __ldg(p));
            const float high = fmaf(0.5F + aside, __ldg(q + 1) - __ldg(p + 1), __ldg(p + 1));
            sum += fmaf(0.5F + past, high - low, low);
        }
    }
    return sum * ray.pace;
}

/* A block's axes are rows, columns and views. The grid has rows slowest, so that blocks which run
 * at once share the second-level cache. */
KERNEL_OF_BLOCKS(project, VXC_RAY_THREADS, 4, vxc_project_arguments) {
    int row = blockIdx.z * blockDim.x + threadIdx.x, column = blockIdx.x * blockDim.y + threadIdx.y;
    int view = blockIdx.y * blockDim.z + threadIdx.z;
    if (row >= a.rows || column >= a.columns || view >= a.views)
        return;
    const vxc_rays rays = a.rays[view];
    const vxc_ray ray = vxc_ray_of(&a.volume, vxc_pixel_line(&rays, row, column));
    a.integrals[((size_t)view * a.rows + row) * a.columns + column] =
        ray.lead == 2 ? vxc_ray_sum(&ray, a.volume.voxels) : march_abreast(a.volume, ray);
}
