/* Projection and its adjoint for a detector whose columns are upright. The rays of one column then
 * cross a plane of voxels in one vertical line, evenly spaced, so a thread works out that line once
 * for several rays or voxels along it. */
#pragma once

#include "device/kernels/projection.cuh"

/* Narrows a range of planes to those where start + plane * step is above 0. */
DEVICE void keep_positive(float start, float step, float &first, float &last) {
    if (step < -1e-20F)
        last = fminf(last, -start / step);
    else
        first = fmaxf(first, -start / fmaxf(step, 1e-20F));
}

/* Blocks are as for `project`, and a thread's rows are a warp apart. */
KERNEL_OF_BLOCKS(project_upright, VXC_RAY_THREADS, 3, vxc_project_arguments) {
    constexpr int ROWS = VXC_UPRIGHT_ROWS;
    int top = blockIdx.z * VXC_UPRIGHT_LANES * ROWS, column = blockIdx.x * blockDim.y + threadIdx.y;
    int view = blockIdx.y * blockDim.z + threadIdx.z;
    if (column >= a.columns || view >= a.views)
        return;
    const vxc_rays rays = a.rays[view];
    const vxc_line_3d line = vxc_ray_line(&rays, (float)column - rays.center[0], 0);
    bool lead = fabsf(line.along[1]) > fabsf(line.along[0]);
    int stride = lead ? a.volume.strides[1] : a.volume.strides[0];
    int side = lead ? a.volume.strides[0] : a.volume.strides[1];
    float per_plane = 1 / (lead ? line.along[1] : line.along[0]);
    float before = -(lead ? line.at[1] : line.at[0]) * per_plane; /* along the ray, to plane 0 */
    float slope = lead ? line.along[0] : line.along[1];
    float start = fmaf(before, slope, lead ? line.at[0] : line.at[1]), step = slope * per_plane;

    /* The ray b rows above the centre is at height + b * rise, less a half to round downward. */
    const ruler slices = {-2, (float)(a.volume.size[2] + 2)};
    float scale = 1 / slices.length;
    const float height[] = {(fmaf(before, line.along[2], line.at[2]) - 0.5F - slices.first) * scale,
                            line.along[2] * per_plane * scale};
    const float rise[] = {fmaf(rays.spread, before, 1) * rays.up[2] * scale,
                          rays.spread * per_plane * rays.up[2] * scale};
    float above[ROWS], paces[ROWS], sums[ROWS] = {};
#pragma unroll
    for (int k = 0; k < ROWS; k++) {
        above[k] = rays.center[1] - (float)(top + (int)threadIdx.x + k * VXC_UPRIGHT_LANES);
        paces[k] = vxc_ray_pace(vxc_ray_line(&rays, (float)column - rays.center[0], above[k]).along,
                                a.volume.voxel);
    }

    /* All threads of a warp take the same planes, so that their loads stay together. */
    float first = 0, last = (float)((lead ? a.volume.size[1] : a.volume.size[0]) - 1);
    float middle = rays.center[1] - ((float)top + 0.5F * VXC_UPRIGHT_LANES * ROWS);
    float half = copysignf(0.5F * VXC_UPRIGHT_LANES * ROWS, rays.up[2]);
    keep_positive(start + 1, step, first, last);
    keep_positive((float)(lead ? a.volume.size[0] : a.volume.size[1]) - start, -step, first, last);
    keep_positive(fmaf(middle + half, rise[0], height[0]), fmaf(middle + half, rise[1], height[1]),
                  first, last);
    keep_positive(1 - fmaf(middle - half, rise[0], height[0]),
                  -fmaf(middle - half, rise[1], height[1]), first, last);
    float plane = first <= last ? ceilf(first) : 0;
    int planes = first <= last ? (int)last - (int)plane + 1 : 0;
    uint64_t voxels = biased(a.volume.voxels + (ptrdiff_t)(int)plane * stride) -
                      (uint64_t)side * sizeof(float) * __float_as_uint(ROUNDER);
    const unsigned side_bytes = side * sizeof(float);
#pragma unroll 2
    for (; planes > 0; planes--, plane += 1, voxels += (uint64_t)stride * sizeof(float)) {
        float place = fmaf(plane, step, start), rounded = place - 0.5F + ROUNDER,
              far = place - (rounded - ROUNDER);
        uint64_t lines[2];
        lines[0] = voxels + (uint64_t)__float_as_uint(rounded) * side_bytes;
        lines[1] = lines[0] + side_bytes;
        float base = fmaf(plane, height[1], height[0]), each = fmaf(plane, rise[1], rise[0]);
#pragma unroll
        for (int k = 0; k < ROWS; k++) {
            float past;
            unsigned bits = nearest(slices, fmaf(above[k], each, base), past);
            const float *p = element(lines[0], bits), *q = element(lines[1], bits);
            float low = fmaf(far, __ldg(q) - __ldg(p), __ldg(p));
            float high = fmaf(far, __ldg(q + 1) - __ldg(p + 1), __ldg(p + 1));
            sums[k] = fmaf(0.5F - past, low, fmaf(0.5F + past, high, sums[k]));
        }
    }
#pragma unroll
    for (int k = 0; k < ROWS; k++) {
        int row = top + (int)threadIdx.x + k * VXC_UPRIGHT_LANES;
        if (row < a.rows)
            a.integrals[((size_t)view * a.rows + row) * a.columns + column] = sums[k] * paces[k];
    }
}

DEVICE float *turned_column(const vxc_project_arguments &a, int view, int column) {
    return a.turned + ((size_t)view * a.columns + column) * (a.rows + 2 * a.margin) + a.margin;
}

/* The grid covers rows with their margins, columns and views. Each thread takes a short run of
 * columns. */
KERNEL(turn_views, VXC_TURN_WIDTH *VXC_TURN_RUNS, vxc_project_arguments) {
    int row = blockIdx.x * VXC_TURN_WIDTH + threadIdx.x - a.margin, view = blockIdx.z;
    int first = (blockIdx.y * VXC_TURN_RUNS + threadIdx.y) * VXC_TURN_RUN;
    const vxc_rays rays = a.rays[view];
    if (row < a.rows + a.margin)
        for (int column = first; column < min(first + VXC_TURN_RUN, a.columns); column++)
            turned_column(a, view, column)[row] =
                (unsigned)row < (unsigned)a.rows
                    ? a.integrals[((size_t)view * a.rows + row) * a.columns + column] *
                          vxc_ray_pace(vxc_pixel_line(&rays, row, column).along, a.volume.voxel)
                    : 0;
}

/* A view's rays, with the leading axis first, and with places counted from a plane across it. */
template <bool CURVED> DEVICE vxc_rays seen_from(vxc_rays rays, int lead, float plane) {
    float *const vectors[] = {rays.origin, rays.forward, rays.right};
#pragma unroll
    for (float *vector : vectors) {
        float x = vector[0], y = vector[1];
        vector[0] = lead ? y : x;
        vector[1] = lead ? x : y;
    }
    rays.origin[0] -= plane;
    rays.up[0] = rays.up[1] = rays.turn[1] = 0;
    rays.turn[0] = CURVED ? rays.turn[0] : 0;
    return rays;
}

/* The column whose rays pass a point of that plane. */
DEVICE float column_at(const vxc_rays &rays, float across) {
    float p = -rays.origin[0], q = across - rays.origin[1];
    float dp = fmaf(rays.spread, p, rays.forward[0]), dq = fmaf(rays.spread, q, rays.forward[1]);
    float aside = q * rays.forward[0] - p * rays.forward[1];
    float per_depth = reciprocal(rays.right[1] * dp - rays.right[0] * dq);
    if (rays.turn[0] == 0)
        return rays.center[0] + aside * per_depth;
    return rays.center[0] + vxc_atan(aside * per_depth * rays.turn[0]) * reciprocal(rays.turn[0]);
}

constexpr int ACROSS = VXC_GATHER_ACROSS, STACKED = VXC_GATHER_LEVELS;

/* Blocks at a time. Unless it is told, the compiler saves registers by waiting for each load. */
constexpr int GATHER_BLOCKS = 6;

/* Where a column's rays cross that plane. */
constexpr float ELSEWHERE = -1e30F;
struct crossing {
    float across;       /* ELSEWHERE if they lead along the other axis */
    float height, rise; /* of the central row's ray, and to the next row's */
};

DEVICE crossing cross(const vxc_rays &rays, int lead, float column) {
    vxc_line_3d line = vxc_ray_line(&rays, column - rays.center[0], 0);
    float t = -line.at[0] * reciprocal(line.along[0]);
    float lag = fabsf(line.along[0]) - fabsf(line.along[1]);
    return {lag > 0 || (lag == 0 && !lead) ? fmaf(t, line.along[1], line.at[1]) : ELSEWHERE,
            fmaf(t, line.along[2], line.at[2]), fmaf(rays.spread, t, 1) * rays.up[2]};
}

/* From the nearest row that reaches no pixel, to the next. */
DEVICE ruler rows_of(const vxc_project_arguments &a) {
    return {(float)(-a.reach - 1), (float)(a.rows + a.margin)};
}

/* Resamples a column's pixels to a thread's slices, which are a block's depth apart. */
template <bool NEAR>
DEVICE void resample(const vxc_project_arguments &a, uint64_t pixels, float center, crossing at,
                     float z, float (&values)[STACKED]) {
    const ruler rows = rows_of(a);
    float scale = a.per_row, per_slice = -scale * reciprocal(at.rise);
    float share = fmaf(z - at.height, per_slice, (center - rows.first) * scale),
          spacing = fabsf(at.rise);
    const float per_level = per_slice * (float)blockDim.x;
    const float *middles[STACKED];
    float pasts[STACKED];
#pragma unroll
    for (int k = 0; k < STACKED; k++) {
        middles[k] = element(pixels, nearest(rows, fmaf(k, per_level, share), pasts[k]));
        values[k] = __ldg(middles[k]);
    }
    for (int tap = 1; tap <= (NEAR ? 1 : a.reach); tap++) {
        float before[STACKED], after[STACKED], rest = fmaf(-(float)tap, spacing, 1);
#pragma unroll
        for (int k = 0; k < STACKED; k++) { /* all loads start before any is waited for */
            before[k] = __ldg(middles[k] - tap);
            after[k] = __ldg(middles[k] + tap);
        }
#pragma unroll
        for (int k = 0; k < STACKED; k++) {
            if (tap == 1)
                values[k] *= __saturatef(fmaf(-fabsf(pasts[k]), spacing, 1));
            values[k] = fmaf(before[k], __saturatef(fmaf(-pasts[k], spacing, rest)), values[k]);
            values[k] = fmaf(after[k], __saturatef(fmaf(pasts[k], spacing, rest)), values[k]);
        }
    }
}

/* Walks through the columns whose rays pass within a voxel of the thread's own, from its left. Each
 * is shared between the two lines of voxels beside it. */
template <bool NEAR, bool CURVED>
DEVICE void gather_view(const vxc_project_arguments &a, int view, float plane, int left, int width,
                        float z, float (&sums)[ACROSS][STACKED]) {
    if (!(a.rays[view].leads >> a.lead & 1))
        return;
    const vxc_rays rays = seen_from<CURVED>(a.rays[view], a.lead, plane);
    float from = column_at(rays, (float)(left - 1)), to = column_at(rays, (float)(left + width));
    float low = fmaxf(ceilf(fminf(from, to)), 0);
    float high = fminf(floorf(fmaxf(from, to)), (float)(a.columns - 1));
    if (!(low <= high))
        return;
    float step = from < to ? 1 : -1, column = from < to ? low : high, end = from < to ? high : low;
    crossing at = cross(rays, a.lead, column);
    if (at.across == ELSEWHERE && cross(rays, a.lead, end).across == ELSEWHERE)
        return; /* the source is too far for those between to lead otherwise */
    uint64_t pixels = biased(turned_column(a, view, (int)column));
    int64_t stride = (int64_t)step * (a.rows + 2 * a.margin) * (int64_t)sizeof(float);
#pragma unroll
    for (int i = -1; i < ACROSS; i++)
        for (; at.across < (float)(left + i + 1); pixels += stride) {
            float far = at.across - (float)(left + i), values[STACKED];
            if (at.across != ELSEWHERE) {
                resample<NEAR>(a, pixels, rays.center[1], at, z, values);
#pragma unroll
                for (int k = 0; k < STACKED; k++) {
                    if (i >= 0)
                        sums[i][k] = fmaf(1 - far, values[k], sums[i][k]);
                    if (i + 1 < ACROSS)
                        sums[i + 1][k] = fmaf(far, values[k], sums[i + 1][k]);
                }
            }
            if (column == end)
                return;
            at = cross(rays, a.lead, column += step);
        }
}

/* The grid covers the axis across the rays, the one along them, and z. */
template <bool NEAR, bool CURVED> DEVICE void gather(const vxc_project_arguments &a) {
    const int *size = a.volume.size;
    int left = blockIdx.x * ACROSS, plane = blockIdx.y * blockDim.y + threadIdx.y;
    int z = a.first_slice + blockIdx.z * blockDim.x * STACKED + threadIdx.x;
    int width = min(ACROSS, (a.lead ? size[0] : size[1]) - left);
    if (plane >= (a.lead ? size[1] : size[0]))
        return;
    float sums[ACROSS][STACKED] = {};
    for (int view = 0; view < a.views; view++)
        gather_view<NEAR, CURVED>(a, view, (float)plane, left, width, (float)z, sums);
#pragma unroll
    for (int i = 0; i < ACROSS; i++)
#pragma unroll
        for (int k = 0; k < STACKED; k++)
            if (i < width && z + k * (int)blockDim.x < size[2])
                *turned_voxel(a.volume, a.lead ? left + i : plane, a.lead ? plane : left + i,
                              z + k * (int)blockDim.x) += sums[i][k];
}

KERNEL_OF_BLOCKS(gather_near, VXC_GATHER_THREADS, GATHER_BLOCKS, vxc_project_arguments) {
    gather<true, false>(a);
}

KERNEL_OF_BLOCKS(gather_far, VXC_GATHER_THREADS, GATHER_BLOCKS, vxc_project_arguments) {
    gather<false, false>(a);
}

KERNEL_OF_BLOCKS(gather_near_curved, VXC_GATHER_THREADS, GATHER_BLOCKS, vxc_project_arguments) {
    gather<true, true>(a);
}

KERNEL_OF_BLOCKS(gather_far_curved, VXC_GATHER_THREADS, GATHER_BLOCKS, vxc_project_arguments) {
    gather<false, true>(a);
}
