/* Resampling, in blocks of the output whose input stays in the cache at any rotation. */
#include "device/cpu/operations.h"

enum { BLOCK_ROWS = 64, BLOCK_COLUMNS = 2 * VXC_RESAMPLE_RUN };

typedef struct {
    const vxc_array_routines *routines;
    const vxc_resample_job *job;
    const float *from;
    float *to;
    int64_t across;
} resampling;

static vxc_status resample_block(void *context, int64_t task, int worker) {
    const resampling *work = context;
    const vxc_resample_job *job = work->job;
    int64_t top = task / work->across * BLOCK_ROWS, left = task % work->across * BLOCK_COLUMNS;
    int64_t right = VXC_MIN(left + BLOCK_COLUMNS, job->to[0]);
    for (int64_t y = top; y < VXC_MIN(top + BLOCK_ROWS, job->to[1]); y++)
        for (int64_t x = left; x < right; x += VXC_RESAMPLE_RUN)
            work->routines->resample(
                job, work->from, work->to, (int)y,
                (vxc_range){(int)x, (int)VXC_MIN(VXC_RESAMPLE_RUN, right - x)});
    return VXC_OK;
}

void vxc_cpu_resample(const vxc_cpu *cpu, const vxc_resample_job *job, const float *from,
                      float *to) {
    resampling work = {cpu->routines, job, from, to,
                       VXC_DIVIDE_UP((int64_t)job->to[0], BLOCK_COLUMNS)};
    vxc_pool_run(cpu->pool, work.across * VXC_DIVIDE_UP((int64_t)job->to[1], BLOCK_ROWS),
                 resample_block, &work);
}
