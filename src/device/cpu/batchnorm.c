/* Batch normalisation.
 *
 * One pass gives both moments, as sums in double of the differences from the first row. That row is
 * at most sqrt(count) deviations from the mean, so little cancels. With many positions, a task
 * takes a strip of them through both passes, and the second finds it in the cache. With few, tasks
 * share out the rows. The shape alone decides how, so the number of threads changes no bit. */
#include "device/cpu/operations.h"

enum {
    FEW_POSITIONS = 256,
    PARTIAL_SUMS = 4096, /* for all parts and positions together */
    MOST_PARTS = 64,
    PART_FLOATS = 1 << 16 /* the least that is worth a task */
};

typedef struct {
    const vxc_array_routines *routines;
    const vxc_batchnorm_job *job;
    const float *from;
    float *to, *mean, *variance;
    int width; /* of a strip, or of the whole rows that are taken as one */
} normalisation;

/* Turns the sums of `count` positions into their scaling, and reports their moments. */
static void settle(const normalisation *work, int64_t first, int count, const double *sums,
                   const double *squares, vxc_scaling *restrict scaling) {
    const vxc_batchnorm_job job = *work->job;
    const float *origin = work->from + first;
    float variances[VXC_NORM_WIDTH];
    for (int i = 0; i < count; i++) {
        scaling->scale[i] = job.gammas ? job.gammas[first + i] : job.gamma;
        scaling->shift[i] = job.betas ? job.betas[first + i] : job.beta;
    }
    for (int i = 0; i < count; i++) {
        double offset = sums[i] / (double)job.count, mean = origin[i] + offset;
        double variance = squares[i] / (double)job.count - offset * offset;
        variance = variance < 0 ? 0 : variance;
        double scale = scaling->scale[i] / sqrt(variance + job.epsilon);
        scale = variance == 0 ? 0 : scale;
        variances[i] = (float)variance;
        scaling->centre[i] = (float)mean;
        scaling->scale[i] = (float)scale;
        /* What rounding took from the mean can be a good part of a deviation. */
        scaling->shift[i] = (float)(scaling->shift[i] - (mean - scaling->centre[i]) * scale);
    }
    if (work->mean)
        memcpy(work->mean + first, scaling->centre, count * sizeof(float));
    if (work->variance)
        memcpy(work->variance + first, variances, count * sizeof(float));
}

static vxc_status normalise_positions(void *context, int64_t task, int worker) {
    const normalisation *work = context;
    const vxc_batchnorm_job *job = work->job;
    int64_t first = task * work->width;
    vxc_strip strip = {work->from + first, job->count, job->positions,
                       (int)VXC_MIN(work->width, job->positions - first)};
    double sums[VXC_NORM_WIDTH] = {0}, squares[VXC_NORM_WIDTH] = {0};
    vxc_scaling scaling;
    work->routines->add_moments(&strip, strip.from, sums, squares);
    settle(work, first, strip.width, sums, squares, &scaling);
    work->routines->normalise(&strip, &scaling, work->to + first);
    return VXC_OK;
}

/* Several short rows are taken as one long one, so the origin and the scaling repeat. */
typedef struct {
    normalisation work;
    int parts;
    float origin[VXC_NORM_WIDTH];
    vxc_scaling scaling;
    double sums[PARTIAL_SUMS], squares[PARTIAL_SUMS]; /* [part][position] */
} shared_rows;

/* A part's long rows, and what is left after them. */
static void part_strips(const shared_rows *shared, int64_t part, vxc_strip strips[2]) {
    const vxc_batchnorm_job *job = shared->work.job;
    int width = shared->work.width;
    int64_t first = job->count * part / shared->parts * job->positions;
    int64_t floats = job->count * (part + 1) / shared->parts * job->positions - first;
    strips[0] = (vxc_strip){shared->work.from + first, floats / width, width, width};
    strips[1] = (vxc_strip){strips[0].from + floats / width * width, 1, 0, (int)(floats % width)};
}

static vxc_status sum_part(void *context, int64_t part, int worker) {
    shared_rows *shared = context;
    int64_t positions = shared->work.job->positions;
    double sums[VXC_NORM_WIDTH] = {0}, squares[VXC_NORM_WIDTH] = {0};
    vxc_strip strips[2];
    part_strips(shared, part, strips);
    for (int i = 0; i < 2; i++)
        shared->work.routines->add_moments(&strips[i], shared->origin, sums, squares);
    for (int64_t i = shared->work.width - 1; i >= positions; i--) {
        sums[i - positions] += sums[i];
        squares[i - positions] += squares[i];
    }
    memcpy(shared->sums + part * positions, sums, positions * sizeof *sums);
    memcpy(shared->squares + part * positions, squares, positions * sizeof *squares);
    return VXC_OK;
}

static vxc_status normalise_part(void *context, int64_t part, int worker) {
    const shared_rows *shared = context;
    const normalisation *work = &shared->work;
    vxc_strip strips[2];
    part_strips(shared, part, strips);
    for (int i = 0; i < 2; i++)
        work->routines->normalise(&strips[i], &shared->scaling,
                                  work->to + (strips[i].from - work->from));
    return VXC_OK;
}

static void repeat(float *values, int period, int count) {
    for (int i = period; i < count; i++)
        values[i] = values[i - period];
}

static void share_rows(vxc_pool *pool, normalisation work) {
    int positions = (int)work.job->positions;
    int most = VXC_MIN(MOST_PARTS, PARTIAL_SUMS / positions);
    work.width = VXC_NORM_WIDTH / positions * positions;
    shared_rows shared = {work, (int)VXC_CLAMP(work.job->count * positions / PART_FLOATS, 1, most)};
    memcpy(shared.origin, work.from, positions * sizeof(float));
    repeat(shared.origin, positions, work.width);
    vxc_pool_run(pool, shared.parts, sum_part, &shared);
    for (int i = shared.parts * positions - 1; i >= positions; i--) {
        shared.sums[i - positions] += shared.sums[i];
        shared.squares[i - positions] += shared.squares[i];
    }
    settle(&work, 0, positions, shared.sums, shared.squares, &shared.scaling);
    repeat(shared.scaling.centre, positions, work.width);
    repeat(shared.scaling.scale, positions, work.width);
    repeat(shared.scaling.shift, positions, work.width);
    vxc_pool_run(pool, shared.parts, normalise_part, &shared);
}

void vxc_cpu_batchnorm(const vxc_cpu *cpu, const vxc_batchnorm_job *job, const float *from,
                       float *to, float *mean, float *variance) {
    normalisation work = {cpu->routines, job, from, to, mean, variance};
    if (job->positions <= FEW_POSITIONS) {
        share_rows(cpu->pool, work);
        return;
    }
    work.width = (int)VXC_CLAMP(job->positions / 128 * 16, 128, VXC_NORM_WIDTH);
    vxc_pool_run(cpu->pool, VXC_DIVIDE_UP(job->positions, work.width), normalise_positions, &work);
}
