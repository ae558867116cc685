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
    VIEW_PIECES = VXC_SHADOW_COLUMNS * PIECES,
    STAGE_PIECES = VXC_STAGE_VIEWS * VIEW_PIECES,
    STAGES_AHEAD = VXC_HELD_STAGES - 2, /* the tensor cores may still read the last stage */
    SUM_PITCH = VXC_SECTOR_ROWS + 4,    /* which puts a warp's columns in different banks */
    STRIP = 16 /* blocks along x, whose shadows stay in the second-level cache together */
};

/* Where a block falls in one view. Columns count from its shadow's first. */
struct __attribute__((aligned(16))) note {
    float u[3], weight; /* for places from the block's first voxel */
    float w[3];
    uint8_t quarters[4]; /* each one's first column */
    const piece *source; /* the shadow's first column, in the view's lowest piece */
    int16_t first_piece;
    uint8_t columns, pieces;
    float scale; /* that restores the run's sums */
};

struct sector_memory {
    piece shadows[VXC_HELD_STAGES * STAGE_PIECES + 4 * GROUP_COLUMNS]; /* a quarter reads on */
    note notes[VXC_NOTED_STAGES + 1][VXC_STAGE_VIEWS];

    /* For each quarter and view: the groups of columns that it takes past two, as 0, 1 or 2. */
    union {
        uint8_t each[VXC_STAGE_VIEWS];
        uint32_t all;
    } widths[VXC_NOTED_STAGES + 1][4];
    int ending[VXC_NOTED_STAGES]; /* a slot of the run that ends with the stage, or -1 */
    int stages;                   /* that make whole runs */
    uint64_t filled[VXC_HELD_STAGES], emptied[VXC_HELD_STAGES]; /* barriers */
};

static_assert(sizeof(sector_memory) <= VXC_SECTOR_SHARED_BYTES, "the host sizes shared memory");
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
    cast.first_piece = (int)fminf(fmaxf(floorf(low / VXC_PIECE_ROWS), -PIECES), a.views.pieces);
    cast.pieces =
        (int)fminf(fmaxf(floorf(high / VXC_PIECE_ROWS) + 1 - cast.first_piece, 0), PIECES);
}

/* Returns the shadow's first column. */
DEVICE int cast_columns(note &cast, int (&widths)[4], const vxc_sector_arguments &a) {
    float first = floorf(bounds(cast.u, cast.w, 0, 0, SIDE).x + a.views.principal[0] - 0.01F);
    for (int i = 0; i < 3; i++)
        cast.u[i] = fmaf(a.views.principal[0] - first, cast.w[i], cast.u[i]);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const float2 ends = bounds(cast.u, cast.w, i % 2 * QUARTER, i / 2 * QUARTER, QUARTER);
        cast.quarters[i] = max((int)ends.x, 0);
        cast.columns = min(max((int)cast.columns, (int)(ends.y + 2.02F)), (int)VXC_SHADOW_COLUMNS);
        widths[i] = min(max(((int)ends.y + 1 - cast.quarters[i]) / GROUP_COLUMNS - 1, 0), 2);
    }
    return (int)fminf(fmaxf(first, -VXC_SHADOW_COLUMNS), a.views.columns);
}

/* A stage that its run does not fill has views of no weight. */
DEVICE void take_note(sector_memory &memory, const vxc_sector_arguments &a, const voxel_block &at,
                      int first_stage) {
    const int stage = threadIdx.x / VXC_STAGE_VIEWS, place = threadIdx.x % VXC_STAGE_VIEWS;
    const int first = a.stages[first_stage + stage], left = a.views.members[first].left;
    const int slot = first + min(place, left - 1);
    const vxc_member own = a.views.members[slot];
    note cast = {{own.u[0], own.u[1], applied(own.u, at.x, at.y)},
                 0,
                 {own.w[0], own.w[1], applied(own.w, at.x, at.y)}};
    int widths[4];
    cast.source = joined_view(a.views, slot % a.views.ring) + cast_columns(cast, widths, a);
    cast_rows(cast, a, own, at);
    float greatest = 0;
#pragma unroll 16
    for (int i = slot - own.before; i < slot + own.left; i++)
        greatest = fmaxf(greatest, __ldg(a.views.scales + i));
    cast.scale = greatest * a.nearness;
    cast.weight = place < left ? a.views.scales[slot] / cast.scale : 0;
    cast.pieces = place < left ? cast.pieces : 0;
    memory.notes[stage][place] = cast;
#pragma unroll
    for (int i = 0; i < 4; i++)
        memory.widths[stage][i].each[place] = widths[i];
    if (!place)
        memory.ending[stage] = left <= VXC_STAGE_VIEWS ? slot : -1;
    if (!place && left <= VXC_STAGE_VIEWS)
        atomicMax(&memory.stages, stage + 1);
}

/* A stage's place among the notes, and its number among all that the block has had. */
struct stage_place {
    int noted;
    unsigned number;

    __device__ stage_place operator+(int count) const {
        return {noted + count, number + count};
    }

    __device__ unsigned held() const {
        return number % VXC_HELD_STAGES;
    }

    __device__ unsigned turn() const {
        return number / VXC_HELD_STAGES;
    }

    __device__ unsigned first_piece(int view) const {
        return held() * STAGE_PIECES + view * VIEW_PIECES;
    }
};

/* The warpgroups take turns to do this. Each warp copies one view, with a thread for each row of
 * pieces. Whatever is off the view is read from its border. */
DEVICE void copy_stage(sector_memory &memory, const vxc_joined &views, stage_place stage) {
    const int place = threadIdx.x / 32 % VXC_STAGE_VIEWS, row = threadIdx.x % 32;
    if (threadIdx.x / 128 != stage.held() || stage.noted >= memory.stages)
        return;
    const note &cast = memory.notes[stage.noted][place];
    const unsigned bytes = cast.columns * sizeof(piece), rows = cast.pieces;
    const unsigned y = min((unsigned)(cast.first_piece + row), (unsigned)views.pieces);
    if (stage.turn())
        await_barrier(memory.emptied[stage.held()], stage.turn() - 1);
    if (!row)
        arrive(memory.filled[stage.held()], rows * bytes);
    if (row < (int)rows)
        start_copy(memory.shadows + stage.first_piece(place) + row * VXC_SHADOW_COLUMNS,
                   cast.source + y * vxc_joined_pitch(&views), bytes, memory.filled[stage.held()]);
}

/* A warp has two rows of its warpgroup's square. */
DEVICE int2 warp_corner() {
    int quarter = threadIdx.x / 128;
    return make_int2(quarter % 2 * QUARTER, quarter / 2 * QUARTER + threadIdx.x / 32 % 4 * 2);
}

DEVICE view_weights weigh(const sector_memory &memory, stage_place stage, int place) {
    const note &cast = memory.notes[stage.noted][place];
    const int first = cast.quarters[threadIdx.x / 128];
    const int column = warp_corner().x + threadIdx.x % 32 / 4;
    const float x = column, y = warp_corner().y;
    float u = fmaf(cast.u[0], x, fmaf(cast.u[1], y, cast.u[2]));
    float w = fmaf(cast.w[0], x, fmaf(cast.w[1], y, cast.w[2]));
    view_weights at;
    at.first = stage.first_piece(place) + first;
#pragma unroll
    for (int i = 0; i < 2; i++, u += cast.u[1], w += cast.w[1]) {
        float near = reciprocal(w);
        at.voxels[i] = __floats2half2_rn(fmaf(u, near, -(float)(first + GROUP_COLUMNS)),
                                         near * near * cast.weight);
    }
    return at;
}

/* Four threads have each weighed one view of the stage. */
template <int GROUPS>
DEVICE void add_stage(row_sums &sums, view_weights own, const sector_memory &memory,
                      stage_place stage) {
    auto of = [&](int place) { return weigh(memory, stage, place); };
#pragma unroll
    for (int place = 0; place < VXC_STAGE_VIEWS; place += 2) {
        const view_weights views[] = {from_neighbour(own, place, of),
                                      from_neighbour(own, place + 1, of)};
        add_views<GROUPS>(sums, views, memory.shadows);
    }
}

/* A thread has every other voxel of one of its warp's columns. */
struct thread_voxels {
    bool masked;
    float sums[THREAD_LEVELS];
};

DEVICE int3 first_voxel(const voxel_block &at) {
    return make_int3(at.first[0] + warp_corner().x + threadIdx.x % 8,
                     at.first[1] + warp_corner().y + threadIdx.x / 8 % 2,
                     at.first[2] + threadIdx.x / 16 % 2);
}

/* Passes a run's sums through a stage's memory, to the threads that have their voxels. Levels that
 * the block lacks read whatever lies beyond, and are never stored. Pieces beyond the shadow have
 * summed what earlier runs left there. Those sums are dropped, or they would grow to infinity,
 * which even a weight of 0 passes on. */
DEVICE void add_heights(thread_voxels &mine, row_sums &sums, piece *stage, const note &cast,
                        int slot, const vxc_sector_arguments &a, const voxel_block &at) {
    enum { BITS = 23 }; /* of fraction, in a height */
    const vxc_member &own = a.views.members[slot];
    const int3 voxel = first_voxel(at);
    const float x = a.origin[0] + voxel.x, y = a.origin[1] + voxel.y;
    const float near = mine.masked ? 0 : reciprocal(applied(own.mean_w, x, y));
    const float up = fmaf(own.mean_v[2], a.origin[2] + voxel.z, applied(own.mean_v, x, y));
    const float lowest = fmaf(up, near, a.views.principal[1] - cast.first_piece * VXC_PIECE_ROWS);
    const unsigned step = (unsigned)(2 * own.mean_v[2] * near * (1 << BITS));
    unsigned height = mine.masked ? 0 : (unsigned)(lowest * (1 << BITS));
    const float scale = cast.scale;
    const int pieces = cast.pieces;
    __half *columns = (__half *)stage + threadIdx.x / 32 * 16 * SUM_PITCH;
    await_sums(sums);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < PIECES; k++)
#pragma unroll
        for (int i = 0; i < 2; i++) {
            __half *rows =
                columns + (threadIdx.x % 32 / 4 + 8 * i) * SUM_PITCH + k * VXC_PIECE_ROWS;
            if (k < pieces)
                ((__half2 *)rows)[threadIdx.x % 4] =
                    __floats2half2_rn(sums.at[k][i][0], sums.at[k][i][1]);
        }
    await_warp();
    if (cast.first_piece + PIECES <= 0 || cast.first_piece >= a.views.pieces)
        return;
    const __half *column = columns + threadIdx.x % 16 * SUM_PITCH;
#pragma unroll
    for (int k = 0; k < THREAD_LEVELS; k++, height += step) {
        /* Under the exponent of 1, a fraction is 1 + itself. */
        const float more = __uint_as_float((height & ((1 << BITS) - 1)) | 0x3F800000);
        const float below = __half2float(column[height >> BITS]);
        const float rise = __half2float(column[(height >> BITS) + 1]) - below;
        mine.sums[k] = fmaf(scale, fmaf(more, rise, below - rise), mine.sums[k]);
    }
}

/* Returns the stage with which the run has ended. */
DEVICE stage_place add_run(row_sums &sums, sector_memory &memory, const vxc_joined &views,
                           stage_place stage) {
    for (;; stage = stage + 1) {
        const view_weights own = weigh(memory, stage, threadIdx.x % VXC_STAGE_VIEWS);
        const uint32_t widths = memory.widths[stage.noted][threadIdx.x / 128].all;
        const bool ends = memory.ending[stage.noted] >= 0;
        await_copies(memory.filled[stage.held()], stage.turn());
        if (widths & 0x02020202)
            add_stage<4>(sums, own, memory, stage);
        else if (widths)
            add_stage<3>(sums, own, memory, stage);
        else
            add_stage<2>(sums, own, memory, stage);
        if (stage.number && threadIdx.x % 32 == 0)
            arrive(memory.emptied[(stage.number - 1) % VXC_HELD_STAGES], 0);
        copy_stage(memory, views, stage + STAGES_AHEAD);
        if (ends)
            return stage;
    }
}

/* Adds the whole runs among as many of these stages as there is room to note, after `done` others.
 * Returns how many stages that is. */
DEVICE int add_runs(thread_voxels &mine, sector_memory &memory, const vxc_sector_arguments &a,
                    const voxel_block &at, int first, int count, unsigned done) {
    __syncthreads();
    if (!threadIdx.x)
        memory.stages = 0;
    __syncthreads();
    if ((int)threadIdx.x < min(count, (int)VXC_NOTED_STAGES) * VXC_STAGE_VIEWS)
        take_note(memory, a, at, first);
    __syncthreads();
    stage_place stage = {0, done};
#pragma unroll 1
    for (int i = 0; i < STAGES_AHEAD; i++)
        copy_stage(memory, a.views, stage + i);
    for (; stage.noted < memory.stages; stage = stage + 1) {
        row_sums sums = {};
        stage = add_run(sums, memory, a.views, stage);
        add_heights(mine, sums, memory.shadows + stage.first_piece(0), memory.notes[stage.noted][0],
                    memory.ending[stage.noted], a, at);
        publish_stores();
        await_warp();
    }
    return stage.noted;
}

/* Columns beside a shadow have weights of 0, so they must hold numbers. */
DEVICE void clear(sector_memory &memory) {
    for (int i = threadIdx.x; i < (int)(sizeof memory.shadows / sizeof(piece));
         i += VXC_SECTOR_THREADS)
        memory.shadows[i] = piece{};
    if (threadIdx.x < VXC_HELD_STAGES) {
        make_barrier(memory.filled[threadIdx.x], VXC_STAGE_VIEWS);
        make_barrier(memory.emptied[threadIdx.x], VXC_SECTOR_THREADS / 32);
    }
    publish_stores();
}

template <bool STORE>
DEVICE void move_voxels(thread_voxels &mine, const vxc_sector_arguments &a, const voxel_block &at) {
    const int3 own = first_voxel(at);
    const int end = min(at.first[2] + a.levels, a.size[2]);
    const int levels = own.x < a.size[0] && own.y < a.size[1] ? end - own.z : 0;
    size_t slice = (size_t)a.size[0] * a.size[1];
    size_t index = own.z * slice + (size_t)own.y * a.size[0] + own.x;
    if (!STORE)
        mine.masked = is_masked(a, own.x, 1, own.y);
#pragma unroll
    for (int k = 0; k < THREAD_LEVELS; k++, index += 2 * slice)
        if (!STORE)
            mine.sums[k] = a.first && 2 * k < levels ? a.volume[index] : 0;
        else if (2 * k < levels)
            a.volume[index] = mine.masked ? 0 : mine.sums[k];
}

KERNEL_OF_BLOCKS(backproject_sectors, VXC_SECTOR_THREADS, 1, vxc_sector_arguments) {
    DYNAMIC_SHARED(sector_memory, memory);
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
    if (!masked && a.count) {
        clear(*memory);
        const int first = a.views.members[a.first].stage;
        const int count = a.views.members[a.first + a.count - 1].stage + 1 - first;
        for (int done = 0; done < count;)
            done += add_runs(mine, *memory, a, at, first + done, count - done, done);
    }
    move_voxels<true>(mine, a, at);
}
#endif
