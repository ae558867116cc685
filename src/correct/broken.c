/* A pixel whose gain is off agrees with its neighbours once its stripe is gone. A broken one, stuck
 * or far from linear, then lies above both in some views and below both in others. The sample does
 * not: its details move on, and a centred wall stands out one way only. */
#include "correct/broken.h"

#include <stdatomic.h>

#include "os/system.h"

enum { PROBED_VIEWS = 24, FEWEST_EACH_WAY = 2, FEWEST_IN_ALL = 9 };
enum { REACH = 3 };       /* columns on each side, which together must be off less often */
enum { SAMPLE_STEP = 4 }; /* of the columns that show what is usual */

/* A reading is off if it leaves its neighbours' span by this line integral, and by this many times
 * what is usual in its row. */
#define LEAST_EXCESS 0.02F
#define OVER_USUAL 10.F

typedef struct {
    const vxc_source *views;
    const float *stripes;
    float *images;             /* a view and a line for each worker */
    _Atomic uint8_t (*off)[2]; /* for each pixel, the views in which it is too low, and too high */
    vxc_report *report;
} probing;

VXC_VECTORISED static void find_excess(float *restrict excess, const float *line,
                                       const float *stripes, int count) {
    for (int x = 1; x < count - 1; x++) {
        float left = line[x - 1] - stripes[x - 1], right = line[x + 1] - stripes[x + 1];
        float own = line[x] - stripes[x], low = VXC_MIN(left, right), high = VXC_MAX(left, right);
        excess[x] = own - VXC_MIN(VXC_MAX(own, low), high);
    }
}

static vxc_status probe_view(void *context, int64_t index, int worker) {
    const probing *job = context;
    ptrdiff_t rows = job->views->rows;
    int columns = job->views->columns;
    float *image = job->images + worker * (rows + 1) * columns, *excess = image + rows * columns;
    int view = (int)(index * job->views->views / PROBED_VIEWS);
    VXC_TRY(vxc_source_read_floats(job->views, view, image, job->report));
    for (ptrdiff_t start = 0; start < rows * columns; start += columns) {
        find_excess(excess, image + start, job->stripes + start, columns);
        float sum = 0;
        for (int x = 1; x < columns - 1; x += SAMPLE_STEP)
            sum += VXC_MIN(fabsf(excess[x]), LEAST_EXCESS); /* or a fault would hide itself */
        float limit = fmaxf(LEAST_EXCESS, OVER_USUAL * SAMPLE_STEP * sum / (float)columns);
        for (int x = 1; x < columns - 1; x++)
            if (fabsf(excess[x]) > limit)
                atomic_fetch_add(&job->off[start + x][excess[x] > 0], 1);
    }
    return VXC_OK;
}

static int times_off(const probing *job, size_t pixel) {
    return job->off[pixel][0] + job->off[pixel][1];
}

/* Fine detail in the sample puts a whole patch of pixels off as often. */
static bool is_broken(const probing *job, size_t pixel, size_t pixels) {
    int times = times_off(job, pixel), around = 0;
    if (times < FEWEST_IN_ALL || VXC_MIN(job->off[pixel][0], job->off[pixel][1]) < FEWEST_EACH_WAY)
        return false;
    for (size_t step = 1; step <= REACH; step++)
        around += (step <= pixel ? times_off(job, pixel - step) : 0) +
                  (pixel + step < pixels ? times_off(job, pixel + step) : 0);
    return times > around;
}

vxc_status vxc_mark_broken(float *stripes, const vxc_source *views, vxc_pool *pool,
                           vxc_report *report) {
    if (views->views < PROBED_VIEWS)
        return VXC_OK;
    size_t pixels = (size_t)views->rows * (size_t)views->columns;
    size_t floats = (size_t)vxc_pool_size(pool) * (pixels + (size_t)views->columns);
    vxc_pages memory = {0};
    if (!vxc_pages_take(&memory, floats * sizeof(float) + 2 * pixels))
        return vxc_no_memory(report);
    probing job = {views, stripes, memory.data, (void *)((float *)memory.data + floats), report};
    memset((void *)job.off, 0, 2 * pixels);
    vxc_status status = vxc_pool_run(pool, PROBED_VIEWS, probe_view, &job);
    for (size_t i = 0; status == VXC_OK && i < pixels; i++)
        if (is_broken(&job, i, pixels))
            stripes[i] = NAN;
    vxc_pages_free(&memory);
    return status;
}
