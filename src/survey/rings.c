/* Each thread reads one view, and then all add those up by rows, in the order of the views. Where
 * rows can be read apart, each takes a band through all views, which gives the same sums. */
#include <stdlib.h>

#include "base/system.h"
#include "prepare/stage.h"
#include "prepare/stripes.h"
#include "survey/tables.h"

enum { MOST_VIEWS = 360, ROWS_A_TASK = 8, BAND_ROWS = 32 };

typedef struct {
    const vxc_source *views;
    const vxc_corrections *corrections;
    float *sums;
    float *smooth; /* the mean less its stripes */
    float *images;
    size_t image_floats; /* with room to find a row's stripes in */
    int total, done, held;
    vxc_report *report;
} averaging;

static vxc_status read_view(void *context, int64_t index, int worker) {
    const averaging *job = context;
    int view = (int)((job->done + index) * job->views->views / job->total);
    return vxc_source_read_floats(job->views, view, job->images + (size_t)index * job->image_floats,
                                  job->report);
}

VXC_VECTORISED static void add(float *restrict sums, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] += values[i];
}

static vxc_status add_rows(void *context, int64_t index, int worker) {
    const averaging *job = context;
    size_t each = ROWS_A_TASK * (size_t)job->views->columns, start = (size_t)index * each;
    size_t count = VXC_MIN(each, vxc_view_pixels(job->corrections) - start);
    for (size_t image = 0; image < (size_t)job->held; image++)
        add(job->sums + start, job->images + image * job->image_floats + start, count);
    return VXC_OK;
}

static vxc_status add_band(void *context, int64_t index, int worker) {
    const averaging *job = context;
    const vxc_source *views = job->views;
    int first = (int)index * BAND_ROWS;
    vxc_range rows = {first, VXC_MIN(BAND_ROWS, views->rows - first)};
    float *band = job->images + (size_t)worker * job->image_floats;
    for (int64_t k = 0; k < job->total; k++) {
        VXC_TRY(views->read(views, (int)(k * views->views / job->total), rows, band, job->report));
        add(job->sums + (size_t)first * (size_t)views->columns, band,
            (size_t)rows.count * (size_t)views->columns);
    }
    return VXC_OK;
}

static vxc_status find_stripes(void *context, int64_t row, int worker) {
    const averaging *job = context;
    int columns = job->views->columns;
    float *line = job->sums + row * columns;
    float *mean = job->images + (size_t)worker * job->image_floats;
    for (int x = 0; x < columns; x++)
        mean[x] = line[x] / (float)job->total;
    vxc_find_stripes(line, mean, job->corrections, (int)row, mean + columns);
    for (int x = 0; x < columns; x++)
        job->smooth[row * columns + x] = mean[x] - line[x];
    return VXC_OK;
}

static inline float middle_of(float a, float b, float c) {
    return VXC_MAX(VXC_MIN(a, b), VXC_MIN(VXC_MAX(a, b), c));
}

/* What a row cannot tell from the sample, the median of five rows often can. It moves a pixel no
 * further than stripes usually do, so layers in the sample stay. */
static vxc_status compare_rows(void *context, int64_t row, int worker) {
    const averaging *job = context;
    int columns = job->views->columns, last = job->views->rows - 1;
    const float *at[5];
    for (int k = 0; k < 5; k++)
        at[k] = job->smooth + VXC_CLAMP(row + k - 2, 0, last) * columns;
    float *line = job->sums + row * columns, most = 2 * vxc_usual_size(line, columns);
    for (int x = 0; x < columns; x++) {
        float low = VXC_MAX(VXC_MIN(at[0][x], at[1][x]), VXC_MIN(at[3][x], at[4][x]));
        float high = VXC_MIN(VXC_MAX(at[0][x], at[1][x]), VXC_MAX(at[3][x], at[4][x]));
        line[x] += middle_of(at[2][x] - middle_of(low, high, at[2][x]), -most, most);
    }
    return VXC_OK;
}

static vxc_status measure(averaging *job, vxc_pool *pool, const vxc_run *run) {
    int rows = job->views->rows;
    if (job->views->piecemeal) {
        VXC_TRY(vxc_pool_run(pool, VXC_DIVIDE_UP(rows, BAND_ROWS), add_band, job));
        job->done = job->total;
    }
    for (; job->done < job->total; job->done += job->held) {
        job->held = VXC_MIN(vxc_pool_size(pool), job->total - job->done);
        VXC_TRY(vxc_pool_run(pool, job->held, read_view, job));
        VXC_TRY(vxc_pool_run(pool, VXC_DIVIDE_UP(rows, ROWS_A_TASK), add_rows, job));
        VXC_TRY(vxc_tick(run, "rings", job->done + job->held, job->total, job->report));
    }
    VXC_TRY(vxc_pool_run(pool, rows, find_stripes, job));
    return vxc_pool_run(pool, rows, compare_rows, job);
}

vxc_status vxc_measure_rings(float *stripes, const vxc_source *views,
                             const vxc_corrections *corrections, vxc_pool *pool, const vxc_run *run,
                             vxc_report *report) {
    size_t floats = vxc_view_pixels(corrections) + vxc_stripes_spare_floats(corrections);
    vxc_pages images = {0};
    if (!vxc_pages_take(&images, ((size_t)vxc_pool_size(pool) + 1) * floats * sizeof(float)))
        return vxc_no_memory(report);
    memset(stripes, 0, vxc_view_pixels(corrections) * sizeof *stripes);
    averaging job = {views,
                     corrections,
                     stripes,
                     images.data,
                     (float *)images.data + floats,
                     floats,
                     VXC_MIN(views->views, MOST_VIEWS),
                     .report = report};
    vxc_status status = measure(&job, pool, run);
    vxc_pages_free(&images);
    return status;
}
