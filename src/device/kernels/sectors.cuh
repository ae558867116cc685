/* Backprojection of sectors on tensor cores. Summing a sector's detector columns for a tile of
 * voxel columns is a product of matrices, whose weights are the tents of linear interpolation. Each
 * column of voxels then reads its heights from its sum. No symmetry is needed.
 *
 * A block notes where it falls in each view. It then copies those shadows into shared memory, a
 * stage of several views at a time, and two stages ahead of its sums. */
#pragma once

#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(VXC_SIMULATED)
#include "device/kernels/warpgroup.cuh"

enum {
    SIDE = VXC_SECTOR_SIDE,
    QUARTER = SIDE / 2, /* the side of a warpgroup's square */
    THREAD_LEVELS = VXC_SECTOR_LEVELS / 2,
    STAGE_PIECES = VXC_STAGE_COLUMNS * PIECES,
    COPIERS = VXC_SECTOR_THREADS / PIECES, /* of one row of pieces */
    SUM_PITCH = VXC_SECTOR_ROWS + 4,       /* which puts a warp's columns in different banks */
    STRIP = 16 /* blocks along x, whose shadows stay in the second-level cache together */
};

/* Where a block falls in one view. Columns count from its shadow's first. */
struct __attribute__((aligned(16))) note {
    float u[3], weight; /* for places from the block's first voxel */
    float w[3], scale;  /* the latter restores the run's sums */
    int first_column, first_piece;
    uint16_t columns, pieces;
    int layer;
    struct __attribute__((aligned(2))) {
        uint8_t first, steps;
    } quarters[4];
    int left; /* as in vxc_member */
};

static_assert(sizeof(note) == VXC_NOTE_BYTES, "the host sizes shared memory");
static_assert(SIDE * SIDE * SUM_PITCH * 2 <= STAGE_PIECES * sizeof(piece), "sums fit in a stage");

struct voxel_block {
    int first[3];
    float x, y, z; /* of that voxel */
};

/* Blocks go through a strip row by row, then strip by strip, and then upward. */
DEVICE voxel_block block_of(const vxc_sector_arguments &a, int index) {
    int across = (a.size[0] + SIDE - 1) / SIDE, along = (a.size[1] + SIDE - 1) / SIDE;
    int tile = index % (across * along), strip = tile / (STRIP * along) * STRIP;
    int width = min((int)STRIP, across - strip), rest = tile - strip * along;
    int x = (strip + rest % width) * SIDE, y = rest / width * SIDE;
    int z = index / (across * along) * a.levels;
    return {{x, y, z}, a.origin[0] + x, a.origin[1] + y, a.origin[2] + z};
}

DEVICE bool is_masked(const vxc_sector_arguments &a, int x, int width, int y) {
    return y >= a.size[1] ||
           max(x, a.spans[2 * y]) >= min(x + width, a.spans[2 * y] + a.spans[2 * y + 1]);
}

/* The least and the greatest of (p . place) / (w . place) at the corners of a square. */
DEVICE float2 bounds(const float (&p)[3], const float (&w)[3], int x, int y, int side) {
    float2 result = make_float2(1e9F, -1e9F);
#pragma unroll
    for (int corner = 0; corner < 4; corner++) {
        float right = x + (corner & 1) * (side - 1), back = y + (corner >> 1) * (side - 1);
        float value = fmaf(p[0], right, fmaf(p[1], back, p[2])) *
                      reciprocal(fmaf(w[0], right, fmaf(w[1], back, w[2])));
        result = make_float2(fminf(result.x, value), fmaxf(result.y, value));
    }
    return result;
}

DEVICE void cast_rows(note &cast, const vxc_sector_arguments &a, const vxc_member &own,
                      const voxel_block &at) {
    const float w[] = {own.mean_w[0], own.mean_w[1], applied(own.mean_w, at.x, at.y)};
    float v[] = {own.mean_v[0], own.mean_v[1],
                 fmaf(own.mean_v[2], at.z, applied(own.mean_v, at.x, at.y))};
    float low = bounds(v, w, 0, 0, SIDE).x + a.views.principal[1] - 0.05F;
    v[2] += own.mean_v[2] * (float)(min(a.levels, a.size[2] - at.first[2]) - 1);
    float high = bounds(v, w, 0, 0, SIDE).y + a.views.principal[1] + 1.05F;
    cast.first_piece = (int)floorf(low / VXC_PIECE_ROWS);
    cast.pieces = min((int)floorf(high / VXC_PIECE_ROWS) + 1 - cast.first_piece, (int)PIECES);
}

DEVICE note cast_shadow(const vxc_sector_arguments &a, int slot, const voxel_block &at) {
    const vxc_member own = a.views.members[slot];
    note cast = {{own.u[0], own.u[1], applied(own.u, at.x, at.y)},
                 0,
                 {own.w[0], own.w[1], applied(own.w, at.x, at.y)}};
    float first = floorf(bounds(cast.u, cast.w, 0, 0, SIDE).x + a.views.principal[0] - 0.01F);
    for (int i = 0; i < 3; i++)
        cast.u[i] = fmaf(a.views.principal[0] - first, cast.w[i], cast.u[i]);
    for (int i = 0; i < 4; i++) {
        const float2 ends = bounds(cast.u, cast.w, i % 2 * QUARTER, i / 2 * QUARTER, QUARTER);
        int start = max((int)ends.x, 0), end = min((int)ends.y + 2, a.widest);
        cast.quarters[i].first = start;
        cast.quarters[i].steps = (end - start + STEP_COLUMNS - 1) / STEP_COLUMNS;
        cast.columns = max((int)cast.columns, min(end + 1, a.widest));
    }
    float greatest = 0;
    for (int i = slot - own.before; i < slot + own.left; i++)
        greatest = fmaxf(greatest, a.views.scales[i]);
    cast.scale = greatest * a.nearness;
    cast.weight = a.views.scales[slot] / cast.scale;
    cast.first_column = (int)first;
    cast.layer = slot % a.views.ring;
    cast.left = own.left;
    cast_rows(cast, a, own, at);
    return cast;
}

/* Walks through the noted views a stage at a time. A stage lies within a run. */
struct stages {
    const note *next, *end;
    int turn;

    __device__ int count(int most) const {
        return next < end && next->left <= end - next ? min(next->left, most) : 0;
    }

    __device__ void pass(int views) {
        next += views;
        turn = turn + 1 < VXC_STAGES_AHEAD ? turn + 1 : 0;
    }
};

DEVICE void copy_stage(stages &ahead, piece *memory, const vxc_sector_arguments &a, int most) {
    const int row = threadIdx.x / COPIERS, own = threadIdx.x % COPIERS, views = ahead.count(most);
    if (views && row < ahead.next->pieces) {
        const int y = ahead.next->first_piece + row;
        const unsigned columns = (unsigned)y < (unsigned)a.views.pieces ? a.views.columns : 0;
        piece *to = memory + ahead.turn * STAGE_PIECES + row * a.widest;
#pragma unroll 1
        for (const note *cast = ahead.next; cast < ahead.next + views; cast++) {
            const piece *from = joined_view(a.views, cast->layer) + (columns ? y : 0) * columns;
#pragma unroll 1
            for (int x = own; x < cast->columns; x += COPIERS) {
                unsigned column = cast->first_column + x;
                start_copy(to + x, from + (column < columns ? column : 0), column < columns);
            }
            to += a.widest * PIECES;
        }
    }
    close_copies();
    ahead.pass(views);
}

/* A warp has two rows of its warpgroup's square. */
DEVICE int2 warp_corner() {
    int quarter = threadIdx.x / 128;
    return make_int2(quarter % 2 * QUARTER, quarter / 2 * QUARTER + threadIdx.x / 32 % 4 * 2);
}

DEVICE void add_view(row_sums &sums, const note &cast, const piece *view, int width) {
    const auto quarter = cast.quarters[threadIdx.x / 128];
    const float x = warp_corner().x + threadIdx.x % 32 / 4, y = warp_corner().y;
    float u = fmaf(cast.u[0], x, fmaf(cast.u[1], y, cast.u[2]));
    float w = fmaf(cast.w[0], x, fmaf(cast.w[1], y, cast.w[2]));
    step_places at;
#pragma unroll
    for (int i = 0; i < 2; i++, u += cast.u[1], w += cast.w[1]) {
        float near = reciprocal(w);
        at.columns[i] = fmaf(u, near, -(float)(quarter.first + STEP_COLUMNS / 2));
        at.weights[i] = near * near * cast.weight;
    }
    view += quarter.first;
    int steps = quarter.steps;
#pragma unroll 1
    for (; steps > 1; steps -= 2, view += 2 * STEP_COLUMNS) {
        add_steps<2>(sums, at, view, width);
        at.columns[0] -= 2 * STEP_COLUMNS;
        at.columns[1] -= 2 * STEP_COLUMNS;
    }
    if (steps > 0)
        add_steps<1>(sums, at, view, width);
}

/* A thread has every other voxel of one of its warp's columns. */
struct thread_voxels {
    float x, y, z;
    bool masked;
    float sums[THREAD_LEVELS];
};

/* Passes a run's sums through shared memory, to the threads that have their voxels. */
DEVICE void add_heights(thread_voxels &mine, row_sums &sums, piece *memory, const note &cast,
                        const vxc_member &own, float principal) {
    __half *columns = (__half *)memory + threadIdx.x / 32 * 16 * SUM_PITCH;
#pragma unroll
    for (int k = 0; k < PIECES; k++)
#pragma unroll
        for (int i = 0; i < 2; i++) {
            __half *rows =
                columns + (threadIdx.x % 32 / 4 + 8 * i) * SUM_PITCH + k * VXC_PIECE_ROWS;
            ((__half2 *)rows)[threadIdx.x % 4] =
                __floats2half2_rn(sums.at[k][i][0] * (1.F / VXC_LONGEST_RUN),
                                  sums.at[k][i][1] * (1.F / VXC_LONGEST_RUN));
        }
    await_warp();
    const __half *column = columns + threadIdx.x % 16 * SUM_PITCH;
    float near = mine.masked ? 0 : reciprocal(applied(own.mean_w, mine.x, mine.y));
    float up = fmaf(own.mean_v[2], mine.z, applied(own.mean_v, mine.x, mine.y));
    float lowest = mine.masked ? 0 : fmaf(up, near, principal - cast.first_piece * VXC_PIECE_ROWS);
    float step = 2 * own.mean_v[2] * near, scale = cast.scale * VXC_LONGEST_RUN;
#pragma unroll
    for (int k = 0; k < THREAD_LEVELS; k++) {
        float height = __saturatef(fmaf(k, step, lowest) * (1.F / (VXC_SECTOR_ROWS - 1)));
        float rounded = fmaf(height, VXC_SECTOR_ROWS - 1, -0.4999F) + ROUNDER;
        float fraction = fmaf(height, VXC_SECTOR_ROWS - 1, ROUNDER - rounded);
        const __half *rows = column + (__float_as_int(rounded) - __float_as_int(ROUNDER));
        float below = __half2float(rows[0]), above = __half2float(rows[1]);
        mine.sums[k] = fmaf(scale, fmaf(fraction, above - below, below), mine.sums[k]);
    }
}

/* Adds the whole runs among the views from `slot` on that there is room to note. Returns how many
 * views that is. */
DEVICE int add_runs(thread_voxels &mine, const vxc_sector_arguments &a, const voxel_block &at,
                    int slot, piece *memory) {
    note *notes = (note *)(memory + VXC_STAGES_AHEAD * STAGE_PIECES + STEP_COLUMNS);
    const int noted = min(a.first + a.count - slot, (int)VXC_NOTED_VIEWS);
    const int most = VXC_STAGE_COLUMNS / a.widest;
    __syncthreads();
    if ((int)threadIdx.x < noted)
        notes[threadIdx.x] = cast_shadow(a, slot + threadIdx.x, at);
    __syncthreads();
    stages now = {notes, notes + noted, 0}, ahead = now;
#pragma unroll 1
    for (int i = 1; i < VXC_STAGES_AHEAD; i++)
        copy_stage(ahead, memory, a, most);
    while (now.count(most)) {
        const note *first = now.next;
        row_sums sums = {};
        piece *stage;
        do {
            const int views = min(now.next->left, most);
            stage = memory + now.turn * STAGE_PIECES;
            await_copies<VXC_STAGES_AHEAD - 2>();
            __syncthreads();
            /* The warpgroups take turns to copy, so that the tensor cores never wait for all. */
#pragma unroll 1
            for (int i = 0; i < views; i++) {
                add_view(sums, now.next[i], stage + i * a.widest * PIECES, a.widest);
                if (i == min((int)threadIdx.x / 128, views - 1))
                    copy_stage(ahead, memory, a, most);
            }
            await_sums(sums);
            now.pass(views);
        } while (now.next < first + first->left);
        __syncthreads();
        add_heights(mine, sums, stage, *first, a.views.members[slot + (first - notes)],
                    a.views.principal[1]);
    }
    return now.next - notes;
}

template <bool STORE>
DEVICE void move_voxels(thread_voxels &mine, const vxc_sector_arguments &a, const voxel_block &at) {
    int x = at.first[0] + warp_corner().x + threadIdx.x % 8;
    int y = at.first[1] + warp_corner().y + threadIdx.x / 8 % 2, odd = threadIdx.x / 16 % 2;
    int levels = x < a.size[0] && y < a.size[1] ? min(a.levels, a.size[2] - at.first[2]) - odd : 0;
    size_t slice = (size_t)a.size[0] * a.size[1];
    size_t index = (at.first[2] + odd) * slice + (size_t)y * a.size[0] + x;
    if (!STORE) {
        mine.masked = is_masked(a, x, 1, y);
        mine.x = a.origin[0] + x;
        mine.y = a.origin[1] + y;
        mine.z = at.z + odd;
    }
#pragma unroll
    for (int k = 0; k < THREAD_LEVELS; k++, index += 2 * slice)
        if (!STORE)
            mine.sums[k] = a.first && 2 * k < levels ? a.volume[index] : 0;
        else if (2 * k < levels)
            a.volume[index] = mine.masked ? 0 : mine.sums[k];
}

KERNEL_OF_BLOCKS(backproject_sectors, VXC_SECTOR_THREADS, 1, vxc_sector_arguments) {
    DYNAMIC_SHARED(piece, memory);
    if (a.first_block + (int)blockIdx.x >= a.end_block)
        return;
    const voxel_block at = block_of(a, a.first_block + blockIdx.x);
    bool masked = true;
    for (int y = 0; y < SIDE; y++)
        masked &= is_masked(a, at.first[0], SIDE, at.first[1] + y);
    if (masked && a.first)
        return;
    thread_voxels mine;
    move_voxels<false>(mine, a, at);
    /* Columns beside a shadow have weights of 0, so they must hold numbers. */
    for (int i = threadIdx.x; !masked && i < VXC_STAGES_AHEAD * STAGE_PIECES + STEP_COLUMNS;
         i += VXC_SECTOR_THREADS)
        memory[i] = piece{};
    for (int slot = a.first; !masked && slot < a.first + a.count;)
        slot += add_runs(mine, a, at, slot, memory);
    move_voxels<true>(mine, a, at);
}
#endif
