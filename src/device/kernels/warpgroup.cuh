/* What summing sectors needs of Hopper's tensor cores, and the same in plain code for the tests'
 * simulator. The instructions are those of NVIDIA's PTX ISA, "Asynchronous Warpgroup Level Matrix
 * Instructions".
 *
 * A warpgroup is 128 threads with 64 columns of voxels. It multiplies their weights, 64 x 16, by
 * two groups of 8 detector columns, of VXC_SECTOR_ROWS each. Four threads share two columns of
 * voxels, and each has the sums of two rows in every piece. */
#pragma once

#include "device/kernels/joining.cuh"

enum { PIECES = VXC_SECTOR_ROWS / VXC_PIECE_ROWS, GROUP_COLUMNS = 8 };

struct row_sums {
    float at[PIECES][2][2]; /* [piece][column of voxels][row] */
};

/* Where a warpgroup falls in one view. */
struct view_weights {
    /* For each of a thread's columns of voxels: its place, from the second group's first
     * column, and its weight, which is at most 1. */
    __half2 voxels[2];
    unsigned first; /* piece of the first group, in shared memory */
};

#ifdef __CUDACC__
DEVICE unsigned shared_address(const void *place) {
    return (unsigned)__cvta_generic_to_shared(place);
}

/* A barrier in shared memory opens for the `turn`th time, from 0, when so many threads have arrived
 * and all the bytes that they have announced. */
DEVICE void make_barrier(uint64_t &barrier, int threads) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(&barrier)),
                 "r"(threads)
                 : "memory");
}

DEVICE void arrive(uint64_t &barrier, unsigned bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(&barrier)),
        "r"(bytes)
        : "memory");
}

DEVICE void await_barrier(uint64_t &barrier, unsigned turn) {
    asm volatile(
        "{ .reg .pred open; again: mbarrier.try_wait.parity.shared::cta.b64 open, [%0], %1; "
        "@!open bra again; }" ::"r"(shared_address(&barrier)),
        "r"(turn & 1)
        : "memory");
}

DEVICE void await_copies(uint64_t &barrier, unsigned turn) {
    await_barrier(barrier, turn);
}

/* Starts a copy into shared memory, whose bytes then arrive at the barrier. */
DEVICE void start_copy(piece *to, const piece *from, unsigned bytes, uint64_t &barrier) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(shared_address(to)),
        "l"(from), "r"(bytes), "r"(shared_address(&barrier))
        : "memory");
}

/* Puts this thread's use of shared memory before that of later copies and products. */
DEVICE void publish_stores() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

DEVICE void await_warp() {
    __syncwarp();
}

#define PIECE_OPERANDS(i) \
    "+f"(sums.at[i][0][0]), "+f"(sums.at[i][0][1]), "+f"(sums.at[i][1][0]), "+f"(sums.at[i][1][1])
#define SUM_OPERANDS                                                                               \
    PIECE_OPERANDS(0), PIECE_OPERANDS(1), PIECE_OPERANDS(2), PIECE_OPERANDS(3), PIECE_OPERANDS(4), \
        PIECE_OPERANDS(5), PIECE_OPERANDS(6), PIECE_OPERANDS(7), PIECE_OPERANDS(8),                \
        PIECE_OPERANDS(9), PIECE_OPERANDS(10), PIECE_OPERANDS(11)

DEVICE void await_sums(row_sums &sums) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUM_OPERANDS::"memory");
}

/* What the thread with that place among the four has worked out. `of(place)` is the same. */
template <class Work> DEVICE view_weights from_neighbour(view_weights own, int place, Work of) {
    return {{__shfl_sync(~0U, own.voxels[0], place, 4), __shfl_sync(~0U, own.voxels[1], place, 4)},
            __shfl_sync(~0U, own.first, place, 4)};
}

/* Adds GROUPS of columns from each of two views, once all earlier sums are over. These need not be
 * over when it returns. */
template <int GROUPS>
DEVICE void add_views(row_sums &sums, const view_weights (&views)[2], const piece *memory) {
    const float own = (float)(threadIdx.x % 4 * 2) - GROUP_COLUMNS;
    const __half2 first = __floats2half2_rn(own, own + 1);
    uint32_t tents[GROUPS][4];
    await_sums(sums); /* until then, the last weights are being read */
#pragma unroll
    for (int i = 0; i < 4 * GROUPS; i++) {
        const int further = i / 2 % GROUPS * GROUP_COLUMNS;
        const __half2 taps = further ? first + __float2half2_rn(further) : first;
        const __half2 both = views[i / 2 / GROUPS].voxels[i % 2], weight = __high2half2(both);
        const __half2 tent = __hfma2_sat(__habs2(__low2half2(both) - taps), -weight, weight);
        tents[i / 4][i % 4] = *(const uint32_t *)&tent;
        asm volatile("" : "+r"(tents[i / 4][i % 4]));
    }
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    auto group = [&](int i) { return views[i / GROUPS].first + i % GROUPS * GROUP_COLUMNS; };
#pragma unroll
    for (int i = 0; i < GROUPS; i++) {
        /* A matrix is described, in pieces, by its start, the step to its second group, and that to
         * its next 8 rows. */
        const unsigned start =
            shared_address(memory) / 16U + group(2 * i) + ((group(2 * i + 1) - group(2 * i)) << 16);
        asm volatile("{ .reg .b64 matrix; mov.b64 matrix, {%52, %53}; "
                     "wgmma.mma_async.sync.aligned.m64n96k16.f32.f16.f16 {"
                     "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, "
                     "%12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, "
                     "%24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
                     "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47}, "
                     "{%48, %49, %50, %51}, matrix, 1, 1, 1, 1; }"
                     : SUM_OPERANDS
                     : "r"(tents[i][0]), "r"(tents[i][1]), "r"(tents[i][2]), "r"(tents[i][3]),
                       "r"(start), "n"((int)VXC_SHADOW_COLUMNS));
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
#else
/* Here a copy is over at once, and all threads meet before they use it. */
DEVICE void make_barrier(uint64_t &barrier, int threads) {}

DEVICE void arrive(uint64_t &barrier, unsigned bytes) {}

DEVICE void await_barrier(uint64_t &barrier, unsigned turn) {}

DEVICE void await_copies(uint64_t &barrier, unsigned turn) {
    __syncthreads();
}

DEVICE void start_copy(piece *to, const piece *from, unsigned bytes, uint64_t &barrier) {
    memcpy(to, from, bytes);
}

DEVICE void publish_stores() {}

DEVICE void await_warp() {
    __syncthreads();
}

DEVICE void await_sums(row_sums &sums) {}

template <class Work> DEVICE view_weights from_neighbour(view_weights own, int place, Work of) {
    return of(place);
}

template <int GROUPS>
DEVICE void add_views(row_sums &sums, const view_weights (&views)[2], const piece *memory) {
    for (int i = 0; i < 4; i++) {
        const float2 own = __half22float2(views[i / 2].voxels[i % 2]);
        const float place = own.x + GROUP_COLUMNS;
        for (int tap = 0; tap < GROUPS * GROUP_COLUMNS; tap++) {
            /* Tensor cores multiply weights of 0 too. Here, some thread does for each column. */
            const float tent = __saturatef(1 - fabsf(place - tap));
            if (!tent && tap != (int)(threadIdx.x % 128 / 4))
                continue;
            float weight = __half2float(__float2half_rn(own.y * tent));
            const piece *column = memory + views[i / 2].first + tap;
            for (int k = 0; k < PIECES; k++, column += VXC_SHADOW_COLUMNS) {
                const float2 rows = __half22float2(column->rows[threadIdx.x % 4]);
                sums.at[k][i % 2][0] += weight * rows.x;
                sums.at[k][i % 2][1] += weight * rows.y;
            }
        }
    }
}
#endif
