/* Takes the stripes that show in the mean of the views from every view (Boin and Haibel, Opt.
 * Express 14, 12071, 2006). The table holds them, as one image, with NaN for a broken pixel. That
 * is never at the end of a row, nor beside another. */
#include "correct/broken.h"
#include "correct/estimate.h"
#include "correct/profile.h"
#include "correct/stripes.h"
#include "os/system.h"

enum { MOST_VIEWS = 360, ROWS_A_TASK = 8, BAND_ROWS = 32 };

/* Each thread reads one view, and then all add those up by rows, in the order of the views. Where
 * rows can be read apart, each takes a band through all views, which gives the same sums. */
typedef struct {
    const vxc_source *views;
    const vxc_stage *stage;
    float *sums;
    float *smooth; /* the mean less its stripes */
    float *usual;  /* the size of each row's stripes */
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
    size_t count = VXC_MIN(each, vxc_view_pixels(job->stage) - start);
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
    job->usual[row] =
        vxc_find_stripes(line, mean, vxc_search_of(job->stage, (int)row), mean + columns);
    for (int x = 0; x < columns; x++)
        job->smooth[row * columns + x] = mean[x] - line[x];
    return VXC_OK;
}

static inline float middle_of(float a, float b, float c) {
    return VXC_MAX(VXC_MIN(a, b), VXC_MIN(VXC_MAX(a, b), c));
}

/* Whether a pixel alone leaves a column that is even in the rows around it. */
static bool is_lone(const float *const at[5], int x, int columns) {
    float others = 0.5F * (at[1][x] + at[3][x]), allowed = 0.2F * fabsf(at[2][x] - others);
    bool lone = true;
    for (int k = 0; lone && k < 5; k++)
        lone = k == 2 || fabsf(at[k][x] - others) < allowed;
    for (int u = x - 1; lone && u <= x + 1; u += 2)
        lone = u < 0 || u >= columns || fabsf(at[2][u] - 0.5F * (at[1][u] + at[3][u])) < allowed;
    return lone;
}

/* What a row cannot tell from the sample, the median of five rows often can. It moves any but a
 * lone pixel no further than stripes usually do, so layers in the sample stay. */
static vxc_status compare_rows(void *context, int64_t row, int worker) {
    const averaging *job = context;
    int columns = job->views->columns, last = job->views->rows - 1;
    const float *at[5];
    for (int k = 0; k < 5; k++)
        at[k] = job->smooth + VXC_CLAMP(row + k - 2, 0, last) * columns;
    float *line = job->sums + row * columns;
    float most = 2 * fmaxf(vxc_usual_size(line, columns), job->usual[row]);
    for (int x = 0; x < columns; x++) {
        float low = VXC_MAX(VXC_MIN(at[0][x], at[1][x]), VXC_MIN(at[3][x], at[4][x]));
        float high = VXC_MIN(VXC_MAX(at[0][x], at[1][x]), VXC_MAX(at[3][x], at[4][x]));
        float excess = at[2][x] - middle_of(low, high, at[2][x]);
        line[x] +=
            fabsf(excess) > most && !is_lone(at, x, columns) ? copysignf(most, excess) : excess;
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

static vxc_status estimate(vxc_stage *stage, const vxc_estimating *with) {
    size_t floats = vxc_view_pixels(stage) + vxc_stripes_spare_floats(stage);
    vxc_pool *pool = with->from.pool;
    vxc_pages images = {0};
    size_t all = ((size_t)vxc_pool_size(pool) + 1) * floats;
    if (!vxc_pages_take(&images, (all + (size_t)stage->rows) * sizeof(float)))
        return vxc_no_memory(with->report);
    averaging job = {.views = with->views,
                     .stage = stage,
                     .sums = stage->table,
                     .smooth = images.data,
                     .usual = (float *)images.data + all,
                     .images = (float *)images.data + floats,
                     .image_floats = floats,
                     .total = VXC_MIN(stage->views, MOST_VIEWS),
                     .report = with->report};
    vxc_status status = measure(&job, pool, with->run);
    vxc_pages_free(&images);
    VXC_TRY(status);
    return vxc_mark_broken(stage->table, with->views, pool, with->report);
}

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    int columns = band->stage->columns;
    const float *stripes = band->stage->table + (size_t)band->want.first * (size_t)columns;
    for (int i = 0; i < band->want.count; i++, from += columns, to += columns, stripes += columns) {
        int broken = 0;
        for (int x = 0; x < columns; x++) {
            to[x] = from[x] - stripes[x];
            broken |= isnan(stripes[x]);
        }
        for (int x = 1; broken && x < columns - 1; x++)
            if (isnan(stripes[x]))
                to[x] = 0.5F * (to[x - 1] + to[x + 1]);
    }
}

static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    const vxc_option_value *width = &options[VXC_RINGS_WIDTH];
    if (width->stated && options[VXC_RINGS_METHOD].numbers[0] == 0)
        vxc_warn(report, "ring-width-unused",
                 "ring-width%s does nothing without `rings mean` or `rings sort`", width->where);
    vxc_configure_stripes(stage, options, scan);
    stage->needs.table_floats = vxc_view_pixels(stage);
    return VXC_OK;
}

const vxc_stage_kind vxc_rings_mean_stage = {
    .options =
        {[VXC_RINGS_METHOD] =
             {VXC_STAGE_OPTION("rings", "none|mean|sort", "none",
                               "Remove rings: mean for stripes that are the same in every view, "
                               "sort for those that vary"),
              VXC_CHOICE},
         [VXC_RINGS_WIDTH] = {VXC_STAGE_OPTION(
                                  "ring-width", "PIXELS",
                                  "a 50th of the columns, within 5 to 10 times bin",
                                  "The widest stripe that rings removes, in pixels before bin"),
                              VXC_NUMBERS(1, 1, 1000)}},
    .choice = "mean",
    .passes = 1,
    .configure = configure,
    .estimate = estimate,
    .apply = apply,
    .kernel = "subtract_stripes",
};
