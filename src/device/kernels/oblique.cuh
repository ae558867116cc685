/* The projector's adjoint for any detector, and for thin volumes. Each voxel finds the few pixels
 * whose rays pass within a voxel of it, and takes its share of each, so no sum needs atomics. */
#pragma once

#include "device/kernels/upright.cuh"

/* Steps right of the central ray, and above it, from the first of each to the last. */
struct pixel_bounds {
    float low[2], high[2];
};

DEVICE float dot(const float (&a)[3], const float (&b)[3]) {
    return fmaf(a[0], b[0], fmaf(a[1], b[1], a[2] * b[2]));
}

/* The ray through a voxel, in the plane of the detector. */
struct sighting {
    float steps[2]; /* right and up */
    float depth;    /* as a share of the axis's */
    float along[3];
};

DEVICE sighting sight(const vxc_rays &rays, const float (&voxel)[3]) {
    const float from[] = {voxel[0] - rays.origin[0], voxel[1] - rays.origin[1],
                          voxel[2] - rays.origin[2]};
    sighting seen;
    seen.depth = fmaf(rays.spread, dot(rays.duals[2], from), 1);
    const float near = reciprocal(seen.depth);
    for (int i = 0; i < 2; i++)
        seen.steps[i] = dot(rays.duals[i], from) * near;
    for (int i = 0; i < 3; i++)
        seen.along[i] = fmaf(rays.spread, from[i], rays.forward[i]) * near;
    return seen;
}

/* Of the rays that pass within `reach` voxels along each axis. Beside the source, that is all. */
DEVICE pixel_bounds bounds_of(const vxc_rays &rays, const sighting &seen, const float (&reach)[3]) {
    float room = fabsf(seen.depth), halves[2] = {};
    for (int axis = 0; axis < 3; axis++) {
        const float nearing = rays.spread * rays.duals[2][axis];
        room -= reach[axis] * fabsf(nearing);
        for (int i = 0; i < 2; i++)
            halves[i] += reach[axis] * fabsf(fmaf(-seen.steps[i], nearing, rays.duals[i][axis]));
    }
    if (!(room > 1e-6F))
        return {{-1e9F, -1e9F}, {1e9F, 1e9F}};
    room = reciprocal(room);
    return {{fmaf(-halves[0], room, seen.steps[0]), fmaf(-halves[1], room, seen.steps[1])},
            {fmaf(halves[0], room, seen.steps[0]), fmaf(halves[1], room, seen.steps[1])}};
}

/* Moves bounds onto a detector that is curved along that one of its axes. */
template <int AXIS> DEVICE void bend(pixel_bounds &at, float turn) {
    const float low = at.low[AXIS] * turn, high = at.high[AXIS] * turn;
    const float nearest = low * high < 0 ? 0 : fminf(low * low, high * high);
    const float cosines[] = {rsqrtf(1 + nearest), rsqrtf(1 + fmaxf(low * low, high * high))};
    at.low[AXIS] = atanf(low) / turn;
    at.high[AXIS] = atanf(high) / turn;
    at.low[!AXIS] *= at.low[!AXIS] < 0 ? cosines[0] : cosines[1];
    at.high[!AXIS] *= at.high[!AXIS] > 0 ? cosines[0] : cosines[1];
}

/* Sums the pixels within bounds, each times `share(column, row)`. */
template <class Share>
DEVICE float sum_pixels(const vxc_project_arguments &a, int view, const vxc_rays &rays,
                        const pixel_bounds &at, Share share) {
    const float last_column = fminf(rays.center[0] + at.high[0], a.columns - 1);
    const float top = ceilf(fmaxf(rays.center[1] - at.high[1], 0));
    const float bottom = fminf(rays.center[1] - at.low[1], a.rows - 1);
    float sum = 0, column = ceilf(fmaxf(rays.center[0] + at.low[0], 0));
    if (!(top <= bottom && column <= last_column))
        return 0;
    const float *pixels = turned_column(a, view, (int)column) + (int)top;
    /* Floats count these whole numbers exactly, and spare a conversion for each pixel. */
    /* NOLINTBEGIN(clang-analyzer-security.FloatLoopCounter) */
#pragma unroll 1
    for (; column <= last_column; column++, pixels += a.rows) {
        const float *pixel = pixels;
#pragma unroll 1
        for (float row = top; row <= bottom; row++, pixel++)
            sum = fmaf(__ldg(pixel), share(column, row), sum);
    }
    /* NOLINTEND(clang-analyzer-security.FloatLoopCounter) */
    return sum;
}

DEVICE float tent(float distance) {
    return __saturatef(1 - fabsf(distance));
}

/* Follows each ray as the projector does. */
DEVICE float gather_any(const vxc_project_arguments &a, int view, const vxc_rays &rays,
                        const sighting &seen, const float (&voxel)[3]) {
    pixel_bounds at = bounds_of(rays, seen, {1, 1, 1});
    if (rays.turn[0] != 0)
        bend<0>(at, rays.turn[0]);
    if (rays.turn[1] != 0)
        bend<1>(at, rays.turn[1]);
    return sum_pixels(a, view, rays, at, [&](float column, float row) {
        const vxc_line_3d line = vxc_ray_line(&rays, column - rays.center[0], rays.center[1] - row);
        const int lead = vxc_leading_axis(line.along);
        const float t = (vxc_pick(voxel, lead) - vxc_pick(line.at, lead)) *
                        reciprocal(vxc_pick(line.along, lead));
        float share = 1;
#pragma unroll
        for (int axis = 0; axis < 3; axis++)
            share *=
                axis == lead ? 1 : tent(fmaf(t, line.along[axis], line.at[axis] - voxel[axis]));
        return share;
    });
}

/* For a flat detector whose rays near the voxel all lead along x, or all along y. Where such a ray
 * crosses the voxel's plane is a quotient of linear functions of its pixel. */
DEVICE float gather_led(const vxc_project_arguments &a, int view, const vxc_rays &rays,
                        const sighting &seen, bool lead) {
    const float ahead = lead ? seen.along[1] : seen.along[0];
    float across[2], up[2], onward[2];
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const float *step = i ? rays.up : rays.right;
        const float led = lead ? step[1] : step[0];
        across[i] = seen.depth * ((lead ? step[0] : step[1]) * ahead -
                                  led * (lead ? seen.along[0] : seen.along[1]));
        up[i] = seen.depth * (step[2] * ahead - led * seen.along[2]);
        onward[i] = rays.spread * led;
    }
    const pixel_bounds at = bounds_of(rays, seen, {lead ? 1.F : 0.F, lead ? 0.F : 1.F, 1});
    return sum_pixels(a, view, rays, at, [&](float column, float row) {
        const float right = column - rays.center[0] - seen.steps[0];
        const float above = rays.center[1] - row - seen.steps[1];
        const float pace = reciprocal(fmaf(above, onward[1], fmaf(right, onward[0], ahead)));
        return tent(fmaf(above, across[1], right * across[0]) * pace) *
               tent(fmaf(above, up[1], right * up[0]) * pace);
    });
}

DEVICE float gather_voxel(const vxc_project_arguments &a, int view, const vxc_rays &rays,
                          const float (&voxel)[3]) {
    const sighting seen = sight(rays, voxel);
    const float x = fabsf(seen.along[0]), y = fabsf(seen.along[1]), most = fmaxf(x, y);
    /* A ray that passes a voxel to the side, along each axis, has its lead less by two. */
    const float lead =
        (most - fmaxf(fminf(x, y), fabsf(seen.along[2])) - 1e-5F * most) * fabsf(seen.depth);
    if (rays.turn[0] == 0 && rays.turn[1] == 0 && lead > 2.01F * rays.spread)
        return gather_led(a, view, rays, seen, y > x);
    return gather_any(a, view, rays, seen, voxel);
}

/* A block's axes are z, x and y, and so are the grid's. A thread's slices are a block's depth
 * apart. */
KERNEL_OF_BLOCKS(gather_oblique, VXC_RAY_THREADS, 3, vxc_project_arguments) {
    const int x = blockIdx.y * blockDim.y + threadIdx.y, y = blockIdx.z * blockDim.z + threadIdx.z;
    const int first = a.first_slice + blockIdx.x * blockDim.x * VXC_OBLIQUE_LEVELS + threadIdx.x;
    if (x >= a.volume.size[0] || y >= a.volume.size[1])
        return;
    __shared__ float sums[VXC_OBLIQUE_LEVELS][VXC_RAY_THREADS];
    const int own = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const int levels = min((a.volume.size[2] - first + (int)blockDim.x - 1) / (int)blockDim.x,
                           (int)VXC_OBLIQUE_LEVELS);
    for (int k = 0; k < levels; k++)
        sums[k][own] = 0;
    for (int view = 0; view < a.views; view++) {
        const vxc_rays rays = a.rays[view];
#pragma unroll 1
        for (int k = 0; k < levels; k++)
            sums[k][own] +=
                gather_voxel(a, view, rays, {(float)x, (float)y, (float)(first + k * blockDim.x)});
    }
    for (int k = 0; k < levels; k++)
        *turned_voxel(a.volume, x, y, first + k * blockDim.x) += sums[k][own];
}
