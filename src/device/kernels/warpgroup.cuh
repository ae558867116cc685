/* What summing sectors needs of Hopper's tensor cores, and the same in plain code for the tests'
 * simulator. The instructions are those of NVIDIA's PTX ISA, "Asynchronous Warpgroup Level Matrix
 * Instructions".
 *
 * A warpgroup is 128 threads with 64 columns of voxels. It multiplies their weights, 64 x 16, by 16
 * detector columns of VXC_SECTOR_ROWS. Four threads share two columns of voxels, and each has the
 * sums of two rows in every piece. */
#pragma once

#include "device/kernels/joining.cuh"

enum { PIECES = VXC_SECTOR_ROWS / VXC_PIECE_ROWS, STEP_COLUMNS = 16 };

struct row_sums {
    float at[PIECES][2][2]; /* [piece][column of voxels][row] */
};

/* Where a warpgroup falls in one view. */
struct view_weights {
    /* For each of a thread's columns of voxels: its place, from the middle of the first 16 detector
     * columns, and its weight, which is at most 1. */
    __half2 voxels[2];
    unsigned first; /* piece of those columns, in shared memory */
};

#ifdef __CUDACC__
DEVICE unsigned shared_address(const void *place) {
    return (unsigned)__cvta_generic_to_shared(place);
}

/* Starts a copy into shared memory, if it is `wanted`. */
DEVICE void start_copy(piece *to, const piece *from, bool wanted) {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }" ::
            "r"(shared_address(to)),
        "l"(from), "r"((int)wanted));
}

DEVICE void close_copies() {
    asm volatile("cp.async.commit_group;");
}

/* Waits for all but the last so many closed sets of copies, and shows them to the tensor cores. */
template <int RUNNING> DEVICE void await_copies() {
    asm volatile("cp.async.wait_group %0; fence.proxy.async.shared::cta;" ::"n"(RUNNING)
                 : "memory");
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

/* Adds STEPS times 16 detector columns. It need not be over when this returns. */
template <int STEPS> DEVICE void add_steps(row_sums &sums, view_weights at, const piece *memory) {
    const float own = (float)(threadIdx.x % 4 * 2) - STEP_COLUMNS / 2;
    uint32_t tents[STEPS][4];
    await_sums(sums); /* until then, the last weights are being read */
#pragma unroll
    for (int i = 0; i < 4 * STEPS; i++) {
        const __half2 taps = __floats2half2_rn(own + i / 2 * 8, own + i / 2 * 8 + 1);
        const __half2 place = __low2half2(at.voxels[i % 2]),
                      weight = __high2half2(at.voxels[i % 2]);
        const __half2 tent = __hfma2_sat(__habs2(place - taps), -weight, weight);
        tents[i / 4][i % 4] = *(const uint32_t *)&tent;
        asm volatile("" : "+r"(tents[i / 4][i % 4]));
    }
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    /* A matrix is described, in pieces, by its start, the step to its next 8 columns, and that to
     * its next 8 rows. */
    const unsigned start = shared_address(memory) / 16U + at.first + (8U << 16);
#pragma unroll
    for (int i = 0; i < STEPS; i++)
        asm volatile("{ .reg .b64 matrix; mov.b64 matrix, {%52, %53}; "
                     "wgmma.mma_async.sync.aligned.m64n96k16.f32.f16.f16 {"
                     "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, "
                     "%12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, "
                     "%24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
                     "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47}, "
                     "{%48, %49, %50, %51}, matrix, 1, 1, 1, 1; }"
                     : SUM_OPERANDS
                     : "r"(tents[i][0]), "r"(tents[i][1]), "r"(tents[i][2]), "r"(tents[i][3]),
                       "r"(start + i * STEP_COLUMNS), "n"((int)VXC_SHADOW_COLUMNS));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
#else
DEVICE void start_copy(piece *to, const piece *from, bool wanted) {
    if (wanted)
        *to = *from;
}

DEVICE void close_copies() {}

template <int RUNNING> DEVICE void await_copies() {}

DEVICE void await_warp() {
    __syncthreads();
}

DEVICE void await_sums(row_sums &sums) {}

template <class Work> DEVICE view_weights from_neighbour(view_weights own, int place, Work of) {
    return of(place);
}

template <int STEPS> DEVICE void add_steps(row_sums &sums, view_weights at, const piece *memory) {
    for (int voxel = 0; voxel < 2; voxel++) {
        const float2 own = __half22float2(at.voxels[voxel]);
        const float place = own.x + STEP_COLUMNS / 2;
        for (int tap = 0; tap < STEPS * STEP_COLUMNS; tap++) {
            if (!(fabsf(place - tap) < 1))
                continue;
            float weight = __half2float(__float2half_rn(own.y * (1 - fabsf(place - tap))));
            const piece *column = memory + at.first + tap;
            for (int k = 0; k < PIECES; k++, column += VXC_SHADOW_COLUMNS) {
                const float2 rows = __half22float2(column->rows[threadIdx.x % 4]);
                sums.at[k][voxel][0] += weight * rows.x;
                sums.at[k][voxel][1] += weight * rows.y;
            }
        }
    }
}
#endif
