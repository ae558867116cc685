/* `rings sort`, in the order of its steps; see correct/rings_sort.c. Only the levels of the sorted
 * columns are kept. Each value then finds its place among them by its key. */
#pragma once

#include "device/kernels/stripes.cuh"

/* Sorts by the value, and then by the view. */
typedef unsigned long long rank_key;

DEVICE rank_key key_of(float value, int view) {
    unsigned bits = __float_as_uint(value);
    return (rank_key)(bits ^ (-(bits >> 31) | 1U << 31)) << 32 | (unsigned)view;
}

DEVICE float value_of(rank_key key) {
    unsigned bits = key >> 32;
    return __uint_as_float(bits ^ (((bits >> 31) - 1) | 1U << 31));
}

/* The arrays of one row. */
struct ring_row {
    float *values, *mean, *steady, *faulty, *faults, *found, *taken;
    rank_key *keys;
    vxc_stripe_search search;
    int levels;
};

DEVICE ring_row ring_row_of(const vxc_rings_arguments &a, int row) {
    const vxc_rings_layout at = vxc_rings_layout_of(a.shape);
    size_t pixels = (size_t)row * a.shape.columns, levels = pixels * VXC_MOST_LEVELS;
    return {a.values + pixels,
            a.spare + at.mean + pixels,
            a.spare + at.steady + pixels,
            a.spare + at.faulty + pixels,
            a.spare + at.faults + pixels,
            a.spare + at.found + levels,
            a.spare + at.taken + levels,
            (rank_key *)(a.spare + at.keys) + levels,
            vxc_search_in(a.first_row + row, a.shape.columns, a.shape.widest, a.axis[0], a.axis[1]),
            (int)vxc_level_count(a.shape.views)};
}

DEVICE vxc_floats lines_of(const vxc_rings_arguments &a, size_t search) {
    const vxc_rings_layout at = vxc_rings_layout_of(a.shape);
    size_t lane = search % VXC_ABREAST;
    return {a.spare + at.lines + (search - lane) * at.line_floats + lane};
}

KERNEL(mean_of_views, VXC_BLOCK_X, vxc_rings_arguments) {
    int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x;
    const ring_row row = ring_row_of(a, blockIdx.y);
    if (x >= a.shape.columns)
        return;
    float sum = 0;
#pragma unroll 8
    for (int view = 0; view < a.shape.views; view++)
        sum += __ldg(row.values + view * a.step + x) / (float)a.shape.views;
    row.mean[x] = sum;
}

KERNEL(find_steady_stripes, VXC_ABREAST, vxc_rings_arguments) {
    const int index = blockIdx.x * VXC_ABREAST + threadIdx.x, count = a.shape.columns;
    if (index >= a.shape.rows)
        return;
    const ring_row row = ring_row_of(a, index);
    const vxc_floats profile = lines_of(a, index), found = profile + count;
    for (int x = 0; x < count; x++)
        profile[x] = __ldg(row.mean + x);
    float usual = stripes::vxc_find_stripes(found, profile, row.search, found + count);
    for (int x = 0; x < count; x++) {
        const float stripe = found[x];
        row.mean[x] = profile[x] - stripe;
        row.steady[x] = stripe;
        row.faulty[x] = fabsf(stripe) > VXC_FAULTY * usual;
    }
}

/* Batcher's bitonic network, with every comparison upward, so that missing entries stay on top. A
 * thread holds 2^HELD_BITS entries, and makes as many steps between two trips to memory. */
enum { HELD_BITS = 5, HELD = 1 << HELD_BITS };

template <int PARTNER> DEVICE void compare_held(rank_key (&keys)[HELD]) {
#pragma unroll
    for (int i = 0; i < HELD; i++)
        if (i < (i ^ PARTNER)) {
            const rank_key low = keys[i], high = keys[i ^ PARTNER];
            keys[i] = low < high ? low : high;
            keys[i ^ PARTNER] = low < high ? high : low;
        }
}

/* The steps for the lowest so many bits of the index, from the top. */
template <int MOST> DEVICE void halve_held(rank_key (&keys)[HELD], int bits) {
    if constexpr (MOST > 0) {
        if (bits >= MOST)
            compare_held<1 << (MOST - 1)>(keys);
        halve_held<MOST - 1>(keys, bits);
    }
}

template <int BITS> DEVICE void sort_held(rank_key (&keys)[HELD]) {
    if constexpr (BITS > 0) {
        sort_held<BITS - 1>(keys);
        compare_held<(1 << BITS) - 1>(keys);
        halve_held<BITS - 1>(keys, BITS - 1);
    }
}

/* One trip, for the `bits` bits of the index from `shift` up. The first of a merge `mirrors` the
 * upper half. */
DEVICE void merge_entries(rank_key *entries, int count, int shift, int bits, bool mirrors) {
    const int rest = (1 << shift) - 1;
    for (int group = threadIdx.y;; group += VXC_SORTERS) {
        const int first = (group & ~rest) << HELD_BITS | (group & rest);
        const int starts[] = {first, mirrors ? first ^ rest : first};
        if (first >= count)
            return;
        rank_key keys[HELD];
#pragma unroll
        for (int i = 0; i < HELD; i++) {
            int at = starts[2 * i / HELD] + (i << shift);
            keys[i] = at < count ? entries[at * VXC_SORTED_COLUMNS] : ~(rank_key)0;
        }
        if (mirrors)
            compare_held<HELD - 1>(keys);
        halve_held<HELD_BITS>(keys, bits - mirrors);
#pragma unroll
        for (int i = 0; i < HELD; i++) {
            int at = starts[2 * i / HELD] + (i << shift);
            if (at < count)
                entries[at * VXC_SORTED_COLUMNS] = keys[i];
        }
    }
}

DEVICE void sort_column(rank_key *entries, const float *values, int64_t step, int count,
                        float steady) {
    for (int first = threadIdx.y * HELD; first < count; first += VXC_SORTERS * HELD) {
        rank_key keys[HELD];
#pragma unroll
        for (int i = 0; i < HELD; i++)
            keys[i] = first + i < count
                          ? key_of(__ldg(values + (first + i) * step) - steady, first + i)
                          : ~(rank_key)0;
        sort_held<HELD_BITS>(keys);
#pragma unroll
        for (int i = 0; i < HELD; i++)
            if (first + i < count)
                entries[(first + i) * VXC_SORTED_COLUMNS] = keys[i];
    }
    for (int size = HELD_BITS + 1; 1 << (size - 1) < count; size++)
        for (int left = size; left > 0; left -= HELD_BITS) {
            __syncthreads();
            merge_entries(entries, count, max(left - HELD_BITS, 0), min(left, (int)HELD_BITS),
                          left == size);
        }
    __syncthreads();
}

KERNEL_OF_BLOCKS(sort_columns, VXC_SORTED_COLUMNS *VXC_SORTERS, 1, vxc_rings_arguments) {
    const int views = a.shape.views, bundles = (a.shape.columns - 1) / VXC_SORTED_COLUMNS + 1;
    rank_key *entries = (rank_key *)(a.spare + vxc_rings_layout_of(a.shape).entries) +
                        (size_t)blockIdx.x * views * VXC_SORTED_COLUMNS + threadIdx.x;
    for (int task = blockIdx.x; task < a.shape.rows * bundles; task += gridDim.x) {
        const ring_row row = ring_row_of(a, task / bundles);
        const int x = task % bundles * VXC_SORTED_COLUMNS + threadIdx.x;
        const int column = min(x, a.shape.columns - 1);
        sort_column(entries, row.values + column, a.step, views, row.steady[column]);
        for (int level = threadIdx.y; x == column && level < row.levels; level += VXC_SORTERS)
            row.keys[(size_t)x * VXC_MOST_LEVELS + level] =
                entries[vxc_level_rank(level, views) * VXC_SORTED_COLUMNS];
        __syncthreads();
    }
}

/* Gives each level's stripes as they are `found`, and as they are to be `taken`. */
KERNEL_OF_BLOCKS(find_level_stripes, VXC_ABREAST, 16, vxc_rings_arguments) {
    const int level = blockIdx.x * VXC_ABREAST + threadIdx.x, count = a.shape.columns;
    const ring_row row = ring_row_of(a, blockIdx.y);
    if (level >= row.levels)
        return;
    const vxc_floats values = lines_of(a, (size_t)blockIdx.y * VXC_MOST_LEVELS + level);
    const vxc_floats profile = values + count, found = profile + count;
#pragma unroll 4
    for (int x = 0; x < count; x++) {
        values[x] = value_of(__ldg(row.keys + (size_t)x * VXC_MOST_LEVELS + level));
        profile[x] = values[x] - __ldg(row.mean + x);
    }
    float usual =
        stripes::vxc_find_varying_stripes(found, values, profile, row.search, found + count);
    for (int x = 0; x < count; x++) {
        const float stripe = found[x];
        bool hidden = row.faulty[x] != 0 && vxc_is_hidden(stripe, profile, x, count, usual);
        row.found[(size_t)x * VXC_MOST_LEVELS + level] = stripe;
        row.taken[(size_t)x * VXC_MOST_LEVELS + level] = hidden ? 0 : stripe;
    }
}

/* Leaves in `found` what each level is to become. */
KERNEL(mend_levels, VXC_BLOCK_X, vxc_rings_arguments) {
    const int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x;
    const ring_row row = ring_row_of(a, blockIdx.y);
    if (x >= a.shape.columns)
        return;
    const rank_key *keys = row.keys + (size_t)x * VXC_MOST_LEVELS;
    const float *taken = row.taken + (size_t)x * VXC_MOST_LEVELS;
    float *now = row.found + (size_t)x * VXC_MOST_LEVELS, faults = 0;
    const bool faulty = row.faulty[x] != 0;
    for (int level = 0, last = -1; level < row.levels; level++) {
        faults += fabsf(now[level]) / (float)row.levels;
        now[level] = value_of(keys[level]) - taken[level];
        if (!faulty || taken[level] == 0)
            continue;
        for (int hidden = last + 1; last >= 0 && hidden < level; hidden++)
            now[hidden] = vxc_bridged(now[hidden], now[last] + taken[last], taken[last],
                                      now[level] + taken[level], taken[level]);
        last = level;
    }
    row.faults[x] = faults;
}

KERNEL(follow_levels, VXC_SORTED_COLUMNS *VXC_FOLLOWERS, vxc_rings_arguments) {
    __shared__ rank_key keys[VXC_MOST_LEVELS][VXC_SORTED_COLUMNS];
    __shared__ float now[VXC_MOST_LEVELS][VXC_SORTED_COLUMNS];
    const int own = threadIdx.x, x = blockIdx.x * VXC_SORTED_COLUMNS + own;
    const ring_row row = ring_row_of(a, blockIdx.y);
    for (int level = threadIdx.y; x < a.shape.columns && level < VXC_MOST_LEVELS;
         level += VXC_FOLLOWERS) {
        size_t at = (size_t)x * VXC_MOST_LEVELS + min(level, row.levels - 1);
        keys[level][own] = row.keys[at];
        now[level][own] = row.found[at];
    }
    __syncthreads();
    if (x >= a.shape.columns)
        return;
    const float steady = row.steady[x];
    for (int view = threadIdx.y; view < a.shape.views; view += VXC_FOLLOWERS) {
        float *value = row.values + view * a.step + x;
        const rank_key key = key_of(*value - steady, view);
        int low = 0;
#pragma unroll
        for (int step = VXC_MOST_LEVELS / 2; step; step /= 2)
            low += keys[low + step][own] <= key ? step : 0;
        const int high = min(low + 1, VXC_MOST_LEVELS - 1);
        *value = vxc_between_levels(value_of(key), value_of(keys[low][own]),
                                    value_of(keys[high][own]), now[low][own], now[high][own]);
    }
}

KERNEL(replace_broken, VXC_BLOCK_X, vxc_rings_arguments) {
    const int x = blockIdx.x * VXC_BLOCK_X + threadIdx.x;
    const ring_row row = ring_row_of(a, blockIdx.y);
    if (x > 0 && x + 1 < a.shape.columns)
        vxc_replace_if_broken(row.values + x, a.step, a.shape.views, row.faults + x);
}
