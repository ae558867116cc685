/* The projector's adjoint for any detector, and for thin volumes. A thread has a cube of eight
 * voxels. It finds the few pixels whose rays pass within a voxel of those, and takes its share of
 * each, so no sum needs atomics. */
#pragma once

#include "device/kernels/upright.cuh"

/* Steps right of the central ray, and above it, from the first of each to the last. */
struct pixel_bounds {
    float low[2], high[2];
};

DEVICE float dot(const float (&a)[3], const float (&b)[3]) {
    return fmaf(a[0], b[0], fmaf(a[1], b[1], a[2] * b[2]));
}

/* The ray through a point, in the plane of the detector. */
struct sighting {
    float steps[2]; /* right and up */
    float depth;    /* as a share of the axis's */
    float along[3];
};

DEVICE sighting sight(const vxc_rays &rays, const float (&point)[3]) {
    const float from[] = {point[0] - rays.origin[0], point[1] - rays.origin[1],
                          point[2] - rays.origin[2]};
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

/* The pixels within bounds. Floats count them exactly, and spare a conversion for each. */
struct pixel_box {
    float left, right, top, bottom;
};

/* Returns false if there are none. */
DEVICE bool find_pixels(pixel_box &box, const vxc_project_arguments &a, const vxc_rays &rays,
                        const pixel_bounds &at) {
    box = {ceilf(fmaxf(rays.center[0] + at.low[0], 0)),
           fminf(rays.center[0] + at.high[0], a.columns - 1),
           ceilf(fmaxf(rays.center[1] - at.high[1], 0)),
           fminf(rays.center[1] - at.low[1], a.rows - 1)};
    return box.top <= box.bottom && box.left <= box.right;
}

DEVICE float tent(float distance) {
    return __saturatef(1 - fabsf(distance));
}

/* NOLINTBEGIN(clang-analyzer-security.FloatLoopCounter) */

/* For one voxel. It follows each ray as the projector does. */
DEVICE float gather_any(const vxc_project_arguments &a, int view, const vxc_rays &rays,
                        const float (&voxel)[3]) {
    pixel_bounds at = bounds_of(rays, sight(rays, voxel), {1, 1, 1});
    if (rays.turn[0] != 0)
        bend<0>(at, rays.turn[0]);
    if (rays.turn[1] != 0)
        bend<1>(at, rays.turn[1]);
    pixel_box box;
    if (!find_pixels(box, a, rays, at))
        return 0;
    float sum = 0;
#pragma unroll 1
    for (float column = box.left; column <= box.right; column++) {
        const float *pixel = turned_column(a, view, (int)column) + (int)box.top;
#pragma unroll 1
        for (float row = box.top; row <= box.bottom; row++, pixel++) {
            const vxc_line_3d line =
                vxc_ray_line(&rays, column - rays.center[0], rays.center[1] - row);
            const int lead = vxc_leading_axis(line.along);
            const float t = (vxc_pick(voxel, lead) - vxc_pick(line.at, lead)) *
                            reciprocal(vxc_pick(line.along, lead));
            float share = __ldg(pixel);
#pragma unroll
            for (int axis = 0; axis < 3; axis++)
                if (axis != lead)
                    share *= tent(fmaf(t, line.along[axis], line.at[axis] - voxel[axis]));
            sum += share;
        }
    }
    return sum;
}

/* Bits 0, 1 and 2 of an index into a cube stand for x, y and z. */
constexpr int CUBE = 8;

/* A linear function of a pixel's column and row. */
struct ramp {
    float start, per_column, per_row;
};

/* The shares of two neighbours in a ray that passes at `place * scale` from the first. */
DEVICE void split(float (&shares)[2], float place, float scale) {
    shares[0] = __saturatef(fmaf(-fabsf(place), fabsf(scale), 1));
    shares[1] = tent(fmaf(place, scale, -1));
}

/* For one of a cube's two faces across the axis LEAD, along which all the rays near it lead. The
 * detector is flat, so where a ray crosses the face is a quotient of ramps. */
template <int LEAD>
DEVICE void gather_face(float (&sums)[CUBE], const vxc_project_arguments &a, int view,
                        const vxc_rays &rays, const float (&middle)[3], int face) {
    constexpr int AXES[] = {LEAD, LEAD == 0, LEAD == 2 ? 1 : 2}, ROWS = VXC_OBLIQUE_ROWS;
    float point[] = {middle[0], middle[1], middle[2]}, reach[] = {1.5F, 1.5F, 1.5F};
    point[LEAD] += (float)face - 0.5F;
    reach[LEAD] = 0;
    const sighting seen = sight(rays, point);
    pixel_box box;
    if (!find_pixels(box, a, rays, bounds_of(rays, seen, reach)))
        return;

    /* The first is the ray's direction along LEAD. Divided by that, the others are its place. */
    const float ahead = seen.along[LEAD], right = box.left - rays.center[0] - seen.steps[0],
                down = box.top - rays.center[1] + seen.steps[1];
    ramp ramps[3] = {{ahead, rays.spread * rays.right[LEAD], -rays.spread * rays.up[LEAD]}};
#pragma unroll
    for (int i = 1; i < 3; i++) {
        const int axis = AXES[i];
        const float aside = seen.along[axis];
        ramps[i] = {0.5F * ahead,
                    fmaf(seen.depth, rays.right[axis] * ahead - rays.right[LEAD] * aside,
                         0.5F * ramps[0].per_column),
                    fmaf(seen.depth, rays.up[LEAD] * aside - rays.up[axis] * ahead,
                         0.5F * ramps[0].per_row)};
    }
#pragma unroll
    for (ramp &each : ramps)
        each.start = fmaf(right, each.per_column, fmaf(down, each.per_row, each.start));

    const float *pixels = turned_column(a, view, (int)box.left) + (int)box.top;
#pragma unroll 1
    for (float row = box.top; row <= box.bottom; row += ROWS, pixels += ROWS) {
        const float *pixel = pixels;
        float tops[] = {ramps[0].start, ramps[1].start, ramps[2].start};
#pragma unroll 1
        for (float column = box.left; column <= box.right; column++) {
#pragma unroll
            for (int k = 0; k < ROWS; k++) { /* those past the box have no share, or are 0 */
                const auto at = [&](int i) {
                    return k ? fmaf(k, ramps[i].per_row, tops[i]) : tops[i];
                };
                const float value = __ldg(pixel + k), scale = reciprocal(at(0));
                float shares[2][2];
                split(shares[0], at(1), scale);
                split(shares[1], at(2), scale);
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    float &sum = sums[face << LEAD | i % 2 << AXES[1] | i / 2 << AXES[2]];
                    sum = fmaf(value * shares[0][i % 2], shares[1][i / 2], sum);
                }
            }
            pixel += a.rows + 2 * a.margin;
#pragma unroll
            for (int i = 0; i < 3; i++)
                tops[i] += ramps[i].per_column;
        }
#pragma unroll
        for (ramp &each : ramps)
            each.start = fmaf(ROWS, each.per_row, each.start);
    }
}

/* NOLINTEND(clang-analyzer-security.FloatLoopCounter) */

/* Returns false, and adds nothing, unless all the rays near the cube lead along LEAD. One that
 * passes 1.5 voxels beside its middle, along each axis, has its lead less by 3. */
template <int LEAD>
DEVICE bool gather_led(float (&sums)[CUBE], const vxc_project_arguments &a, int view,
                       const vxc_rays &rays, const float (&middle)[3]) {
    const auto way = [&](int axis) {
        return fabsf(fmaf(rays.spread, middle[axis] - rays.origin[axis], rays.forward[axis]));
    };
    if (!(0.99999F * way(LEAD) - fmaxf(way((LEAD + 1) % 3), way((LEAD + 2) % 3)) >
          3.01F * rays.spread))
        return false;
    gather_face<LEAD>(sums, a, view, rays, middle, 0);
    gather_face<LEAD>(sums, a, view, rays, middle, 1);
    return true;
}

/* A block's axes are z, x and y, and so are the grid's. */
KERNEL_OF_BLOCKS(gather_oblique, VXC_GATHER_THREADS, 5, vxc_project_arguments) {
    const int x = 2 * (blockIdx.y * blockDim.y + threadIdx.y),
              y = 2 * (blockIdx.z * blockDim.z + threadIdx.z),
              z = 2 * (blockIdx.x * blockDim.x + threadIdx.x) + a.first_slice;
    const int *size = a.volume.size;
    if (x >= size[0] || y >= size[1] || z >= size[2])
        return;
    const float middle[] = {(float)x + 0.5F, (float)y + 0.5F, (float)z + 0.5F};
    float sums[CUBE] = {};
    for (int view = 0; view < a.views; view++) {
        const vxc_rays rays = a.rays[view];
        if (rays.turn[0] == 0 && rays.turn[1] == 0 &&
            (gather_led<0>(sums, a, view, rays, middle) ||
             gather_led<1>(sums, a, view, rays, middle) ||
             gather_led<2>(sums, a, view, rays, middle)))
            continue;
#pragma unroll 1
        for (int i = 0; i < CUBE; i++) {
            const int voxel[] = {x + (i & 1), y + (i >> 1 & 1), z + (i >> 2)};
            if (voxel[2] >= size[2])
                break;
            const float sum =
                gather_any(a, view, rays, {(float)voxel[0], (float)voxel[1], (float)voxel[2]});
#pragma unroll
            for (int k = 0; k < CUBE; k++) /* an index that varies would put them in memory */
                sums[k] += k == i ? sum : 0;
        }
    }
#pragma unroll
    for (int i = 0; i < CUBE; i++)
        if (x + (i & 1) < size[0] && y + (i >> 1 & 1) < size[1] && z + (i >> 2) < size[2])
            *turned_voxel(a.volume, x + (i & 1), y + (i >> 1 & 1), z + (i >> 2)) += sums[i];
}
