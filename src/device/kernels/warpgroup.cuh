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

/* Where a thread's two columns of voxels fall, from the middle of the 16, and their weights, which
 * are at most 1. */
struct step_places {
    float columns[2], weights[2];
};

#ifdef __CUDACC__
DEVICE unsigned shared_address(const void *place) {
    return (unsigned)__cvta_generic_to_shared(place);
}

/* Starts a copy into shared memory; or unless `present`, of zeros. */
DEVICE void start_copy(piece *to, const piece *from, bool present) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(present ? 16 : 0));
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

/* Adds STEPS times 16 detector columns, whose pieces are `width` apart. It need not be over when it
 * returns. */
template <int STEPS>
DEVICE void add_steps(row_sums &sums, step_places at, const piece *columns, int width) {
    const float own = (float)(threadIdx.x % 4 * 2);
    const __half2 taps[] = {__floats2half2_rn(own - 8, own - 7), __floats2half2_rn(own, own + 1)};
    __half2 both[STEPS][2];
    uint32_t tents[STEPS][4];
#pragma unroll
    for (int i = 0; i < 2 * STEPS; i++)
        both[i / 2][i % 2] =
            __floats2half2_rn(at.columns[i % 2] - i / 2 * STEP_COLUMNS, at.weights[i % 2]);
    await_sums(sums); /* until then, the last weights are being read */
#pragma unroll
    for (int i = 0; i < 4 * STEPS; i++) {
        __half2 place = __low2half2(both[i / 4][i % 2]), weight = __high2half2(both[i / 4][i % 2]);
        __half2 tent = __hfma2_sat(__habs2(place - taps[i / 2 % 2]), -weight, weight);
        tents[i / 4][i % 4] = *(uint32_t *)&tent;
        asm volatile("" : "+r"(tents[i / 4][i % 4]));
    }
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < STEPS; i++) {
        /* In pieces: the start, the step to the next 8 columns, and that to the next 8 rows. */
        uint64_t matrix =
            (uint64_t)width << 32 | ((8U << 16) + shared_address(columns) / 16 + i * STEP_COLUMNS);
        asm volatile("wgmma.mma_async.sync.aligned.m64n96k16.f32.f16.f16 {"
                     "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, "
                     "%12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, "
                     "%24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
                     "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47}, "
                     "{%48, %49, %50, %51}, %52, 1, 1, 1, 1;"
                     : SUM_OPERANDS
                     : "r"(tents[i][0]), "r"(tents[i][1]), "r"(tents[i][2]), "r"(tents[i][3]),
                       "l"(matrix));
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
#else
DEVICE void start_copy(piece *to, const piece *from, bool present) {
    *to = present ? *from : piece{};
}

DEVICE void close_copies() {}

template <int RUNNING> DEVICE void await_copies() {}

DEVICE void await_warp() {
    __syncthreads();
}

DEVICE void await_sums(row_sums &sums) {}

DEVICE float as_half(float value) {
    return __half2float(__float2half_rn(value));
}

template <int STEPS>
DEVICE void add_steps(row_sums &sums, step_places at, const piece *columns, int width) {
    for (int i = 0; i < 2 * STEPS; i++) {
        int voxel = i % 2, step = i / 2;
        float place = as_half(at.columns[voxel] - step * STEP_COLUMNS) + STEP_COLUMNS / 2;
        if (!(place > -1 && place < STEP_COLUMNS))
            continue;
        for (int tap = max((int)floorf(place), 0); tap < min(place + 1, 1.F * STEP_COLUMNS);
             tap++) {
            float weight = as_half(as_half(at.weights[voxel]) * (1 - fabsf(place - tap)));
            const piece *column = columns + step * STEP_COLUMNS + tap;
            for (int k = 0; k < PIECES; k++, column += width) {
                const float2 rows = __half22float2(column->rows[threadIdx.x % 4]);
                sums.at[k][voxel][0] += weight * rows.x;
                sums.at[k][voxel][1] += weight * rows.y;
            }
        }
    }
}
#endif
