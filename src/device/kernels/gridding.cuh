/* The Fourier method for parallel beams. Filtered rows become terms on spokes, and each cell of the
 * grid gathers the terms near it, so that no sum needs atomics. */
#pragma once

#include "device/kernels/packing.cuh"
#include "device/kernels/spectra_arguments.h"

#define HALF_TURN 3.14159265F

DEVICE int wrapped(int index, int period) {
    return (index % period + period) % period;
}

DEVICE float2 *period_line(const vxc_periods_arguments &a, int view, int pair) {
    return (float2 *)a.lines + ((size_t)view * a.spectra.bands * a.spectra.pairs + pair) * a.period;
}

/* The term of frequency 0. */
DEVICE float2 *middle_term(const vxc_spectra &of, int band, int slot, int pair) {
    size_t terms = 2 * of.frequencies - 1;
    return (float2 *)of.terms +
           (((size_t)band * of.slots + slot) * terms + of.frequencies - 1) * of.pairs + pair;
}

DEVICE void read_slice(const vxc_periods_arguments &a, int view, int slice, int x,
                       float (&values)[VXC_PACK_COLUMNS]) {
    const float *v = a.slots[view].v;
    float row = a.principal - fmaf(v[2], a.lowest + slice, v[3]), whole = floorf(row);
    if (slice >= a.slices || !(fabsf(row) < 1e9F))
        return;
    read_upright(a.rows, false, view, (int)whole, x, values);
    if (row == whole)
        return;
    float next[VXC_PACK_COLUMNS] = {};
    read_upright(a.rows, false, view, (int)whole + 1, x, next);
#pragma unroll
    for (int i = 0; i < VXC_PACK_COLUMNS; i++)
        values[i] = fmaf(row - whole, next[i] - values[i], values[i]);
}

/* Gives each pair of slices its line of the period, with the spoke's middle column first. The
 * grid's z is the view within the batch, here and in the next kernel. */
KERNEL(take_periods, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_periods_arguments) {
    int x = blockIdx.x * VXC_BLOCK_X * VXC_PACK_COLUMNS + threadIdx.x, view = blockIdx.z;
    int pair = blockIdx.y * VXC_BLOCK_Y + threadIdx.y;
    if (view >= a.rows.views || pair >= a.spectra.bands * a.spectra.pairs || x >= a.period)
        return;
    const vxc_period own = a.periods[a.slots[view].index];
    float even[VXC_PACK_COLUMNS] = {}, odd[VXC_PACK_COLUMNS] = {};
    read_slice(a, view, 2 * pair, own.first + x, even);
    read_slice(a, view, 2 * pair + 1, own.first + x, odd);
    float2 *line = period_line(a, view, pair);
    int start = wrapped(own.first - own.middle, a.period);
#pragma unroll
    for (int i = 0; i < VXC_PACK_COLUMNS; i++, x += VXC_BLOCK_X)
        if (x < a.period)
            line[start + x - (start + x < a.period ? 0 : a.period)] = make_float2(even[i], odd[i]);
}

/* Moves the lines' transforms by the spoke's fraction, and stores them with the pairs fastest. */
KERNEL(keep_terms, VXC_TURN_TERMS *VXC_BLOCK_Y, vxc_periods_arguments) {
    __shared__ float2 tile[VXC_MOST_PAIRS][VXC_TURN_TERMS + 1];
    const vxc_spectra &to = a.spectra;
    int view = blockIdx.z, band = blockIdx.y;
    int first = blockIdx.x * VXC_TURN_TERMS + 1 - to.frequencies, k = first + threadIdx.x;
    if (view >= a.rows.views)
        return;
    int slot = a.slots[view].index;
    float angle = 2 * HALF_TURN * a.periods[slot].fraction * k / a.period;
    float gain = k < to.frequencies ? a.gains[abs(k)] * (k ? 1 : 2) : 0;
    float re = gain * cosf(angle), im = gain * sinf(angle);
    const float2 *from = period_line(a, view, band * to.pairs) + wrapped(k, a.period);
#pragma unroll 4
    for (int pair = threadIdx.y; pair < to.pairs; pair += VXC_BLOCK_Y) {
        const float2 value = from[(size_t)pair * a.period];
        tile[pair][threadIdx.x] =
            make_float2(value.x * re - value.y * im, value.x * im + value.y * re);
    }
    __syncthreads();
    if ((int)threadIdx.x >= to.pairs)
        return;
    float2 *terms = middle_term(to, band, slot, threadIdx.x);
    for (int i = threadIdx.y; i < min((int)VXC_TURN_TERMS, to.frequencies - first);
         i += VXC_BLOCK_Y)
        terms[(first + i) * to.pairs] = tile[threadIdx.x][i];
}

struct cell_sums {
    float2 at[VXC_GRID_TILE][VXC_GRID_TILE];
};

/* Adds the terms of a spoke that are within the reach whose first cell is `corner`. */
DEVICE void gather_spoke(cell_sums &sums, const vxc_grid_arguments &a,
                         const vxc_sorted_spoke &spoke, const int (&corner)[2]) {
    enum { BEYOND = VXC_GRID_REACH * VXC_GRID_PLACES }; /* the place whose weights are 0 */
    float low = 1 - a.spectra.frequencies, high = -low;
#pragma unroll
    for (int axis = 0; axis < 2; axis++) {
        float from = corner[axis] * spoke.inverse[axis];
        float to = (corner[axis] + VXC_GRID_REACH) * spoke.inverse[axis];
        low = fmaxf(low, fminf(from, to));
        high = fminf(high, fmaxf(from, to));
    }
    if (!(ceilf(low) <= high))
        return;
    const int first = (int)ceilf(low), count = (int)floorf(high) - first + 1;
    int64_t places[2];
#pragma unroll
    for (int axis = 0; axis < 2; axis++)
        places[axis] = first * spoke.pace[axis] - corner[axis] * ((int64_t)1 << VXC_GRID_BITS);
    const float2 *term =
        middle_term(a.spectra, a.band, spoke.slot, threadIdx.x) + first * a.spectra.pairs;
#pragma unroll 2
    for (int k = 0; k < count; k++, term += a.spectra.pairs) {
        const float2 value = __ldg(term);
        float4 weights[2];
#pragma unroll
        for (int axis = 0; axis < 2; places[axis] += spoke.pace[axis], axis++) {
            unsigned place = (unsigned)((uint64_t)places[axis] * VXC_GRID_PLACES >> VXC_GRID_BITS);
            weights[axis] = __ldg((const float4 *)a.weights + min(place, (unsigned)BEYOND));
        }
        const float across[] = {weights[0].x, weights[0].y, weights[0].z, weights[0].w};
        const float along[] = {weights[1].x, weights[1].y, weights[1].z, weights[1].w};
#pragma unroll
        for (int y = 0; y < VXC_GRID_TILE; y++)
#pragma unroll
            for (int x = 0; x < VXC_GRID_TILE; x++) {
                sums.at[y][x].x = fmaf(across[x], along[y] * value.x, sums.at[y][x].x);
                sums.at[y][x].y = fmaf(across[x], along[y] * value.y, sums.at[y][x].y);
            }
    }
}

/* Adds the spokes whose directions let them pass through that reach. */
DEVICE void gather_spokes(cell_sums &sums, const vxc_grid_arguments &a, const int (&corner)[2]) {
    constexpr float HALF = 0.5F * VXC_GRID_REACH;
    const int slots = a.spectra.slots;
    float x = corner[0] + HALF, y = corner[1] + HALF, distance = sqrtf(x * x + y * y);
    if (distance > a.radius + 1.5F * HALF)
        return;
    int index = 0;
    float end = 2 * HALF_TURN;
    if (distance > 4 * HALF) {
        /* This is a little more than the angle from the square's middle to either side. */
        float spread = HALF * (fabsf(x) + fabsf(y)) / distance / (distance - 1.5F * HALF) + 1e-5F;
        float start = atan2f(y, x) - spread;
        start -= HALF_TURN * floorf(start / HALF_TURN);
        end = start + 2 * spread;
        for (int above = slots; index < above;) {
            int middle = (index + above) / 2;
            if (a.spokes[middle].angle < start)
                index = middle + 1;
            else
                above = middle;
        }
    }
    for (int last = index + slots; index < last; index++) {
        const vxc_sorted_spoke spoke = a.spokes[index < slots ? index : index - slots];
        if (spoke.angle + (index < slots ? 0 : HALF_TURN) > end)
            return;
        gather_spoke(sums, a, spoke, corner);
    }
}

/* The grid repeats, so a tile gathers from each of its images. The rows of tiles near frequency 0
 * have the most to do, and start first. */
KERNEL(gather_terms, VXC_MOST_PAIRS *VXC_GRID_TILES, vxc_grid_arguments) {
    int x = (blockIdx.x * VXC_GRID_TILES + threadIdx.y) * VXC_GRID_TILE;
    int y = (blockIdx.y % 2 ? gridDim.y - 1 - blockIdx.y / 2 : blockIdx.y / 2) * VXC_GRID_TILE;
    if (x >= a.cells[0] || (int)threadIdx.x >= a.spectra.pairs)
        return;
    cell_sums sums = {};
    const int far = (int)a.radius + VXC_GRID_REACH + 1;
    int corner[2];
    for (corner[1] = (y - 2 + far) % a.cells[1] - far; corner[1] < far; corner[1] += a.cells[1])
        for (corner[0] = (x - 2 + far) % a.cells[0] - far; corner[0] < far; corner[0] += a.cells[0])
            gather_spokes(sums, a, corner);
    float2 *cells = (float2 *)a.grid + ((size_t)threadIdx.x * a.cells[1] + y) * a.cells[0] + x;
#pragma unroll
    for (int row = 0; row < VXC_GRID_TILE; row++, cells += a.cells[0])
#pragma unroll
        for (int i = 0; i < VXC_GRID_TILE; i += 2) {
            const float2 left = sums.at[row][i], right = sums.at[row][i + 1];
            if (y + row < a.cells[1] && x + i < a.cells[0])
                *(float4 *)(cells + i) = make_float4(left.x, left.y, right.x, right.y);
        }
}

/* Cuts the slices out of the transformed grid. The grid's z is the pair. */
KERNEL(crop_slices, VXC_BLOCK_X *VXC_BLOCK_Y, vxc_grid_arguments) {
    int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x, pair = blockIdx.z;
    int first = (blockIdx.y * VXC_BLOCK_Y + threadIdx.y) * VXC_GRID_TILE;
    int z = 2 * (a.band * a.spectra.pairs + pair);
    if (x >= a.size[0] || z >= a.size[2])
        return;
    const size_t slice = (size_t)a.size[0] * a.size[1];
    const float2 *column = (const float2 *)a.grid + (size_t)pair * a.cells[1] * a.cells[0] + x -
                           a.size[0] / 2 + (x < a.size[0] / 2 ? a.cells[0] : 0);
#pragma unroll
    for (int i = 0; i < VXC_GRID_TILE; i++) {
        int y = min(first + i, a.size[1] - 1), row = y - a.size[1] / 2;
        const float2 value =
            __ldg(column + (size_t)(row < 0 ? row + a.cells[1] : row) * a.cells[0]);
        bool kept = (unsigned)(x - a.spans[2 * y]) < (unsigned)a.spans[2 * y + 1];
        float taper = __ldg(a.tapers[0] + x) * __ldg(a.tapers[1] + y);
        float *voxel = a.volume + z * slice + (size_t)y * a.size[0] + x;
        if (first + i < a.size[1])
            voxel[0] = kept ? taper * value.x : 0;
        if (first + i < a.size[1] && z + 1 < a.size[2])
            voxel[slice] = kept ? taper * value.y : 0;
    }
}
