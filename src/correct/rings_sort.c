/* Removes stripes that vary with the angle (Vo, Atwood and Drakopoulos, Opt. Express 26, 28396,
 * 2018). Once each column is sorted over the views, neighbours of one rank have seen nearly the
 * same, so a pixel's fault is found anew at each brightness. Of many ranks only some, the levels,
 * are searched, and the others take a blend of the faults of the levels on each side. */
#include "correct/on_device.h"
#include "correct/ranks.h"
#include "correct/stripes.h"
#include "device/kernels/ring_arguments.h"
#include "device/stripes/levels.h"

enum { LINES = 7 };

static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    size_t views = (size_t)stage->views, columns = (size_t)stage->columns;
    vxc_configure_stripes(stage, options, scan);
    stage->needs.spare_floats = vxc_ranks_spare_floats(views, columns) +
                                (LINES + vxc_level_count(views)) * columns +
                                vxc_stripes_spare_floats(stage);
    return VXC_OK;
}

/* A column with a large steady stripe. */
typedef struct {
    int32_t column;
    int32_t measured; /* the last level at which its stripe was seen, or -1 */
    float latest;     /* that stripe */
} faulty_column;

/* One row of all views, and what is known of each column. */
typedef struct {
    float *values; /* as in vxc_ranks */
    size_t step, views, columns;
    float *levels; /* [level][column] */
    float *mean;   /* over the views, less the steady stripe */
    float *faults; /* the mean size of what was taken away at each level */
    faulty_column *faulty, *faulty_end;
    float *stripes, *profile, *spare;
} sinogram;

static float *at_level(const sinogram *s, size_t x, size_t level) {
    return s->levels + level * s->columns + x;
}

VXC_VECTORISED static void find_steady(sinogram *s, const vxc_stage *stage, int row) {
    memset(s->mean, 0, s->columns * sizeof *s->mean);
    for (size_t view = 0; view < s->views; view++)
        for (size_t x = 0; x < s->columns; x++)
            s->mean[x] += s->values[view * s->step + x] / (float)s->views;
    float usual = vxc_find_stripes(s->stripes, s->mean, vxc_search_of(stage, row), s->spare);
    s->faulty_end = s->faulty;
    for (size_t x = 0; x < s->columns; x++) {
        s->mean[x] -= s->stripes[x];
        if (fabsf(s->stripes[x]) > VXC_FAULTY * usual)
            *s->faulty_end++ = (faulty_column){(int32_t)x, .measured = -1};
    }
}

/* Mends the levels since the last at which its stripe was seen. */
static void bridge(const sinogram *s, faulty_column *one, int level) {
    size_t x = (size_t)one->column;
    int last = one->measured;
    for (int hidden = last + 1; last >= 0 && hidden < level; hidden++) {
        float low = *at_level(s, x, (size_t)last) + one->latest;
        float *value = at_level(s, x, (size_t)hidden);
        *value = vxc_bridged(*value, low, one->latest,
                             *at_level(s, x, (size_t)level) + s->stripes[x], s->stripes[x]);
    }
    one->measured = level;
    one->latest = s->stripes[x];
}

/* Centred walls are the same at every rank, so they cannot be taken for stripes in what a rank has
 * beyond the mean. */
VXC_VECTORISED static void remove_varying(const sinogram *s, const vxc_stage *stage, int row) {
    const size_t count = vxc_level_count(s->views);
    memset(s->faults, 0, s->columns * sizeof *s->faults);
    for (size_t level = 0; level < count; level++) {
        memcpy(at_level(s, 0, level), s->values + vxc_level_rank(level, s->views) * s->step,
               s->columns * sizeof *s->levels);
        for (size_t x = 0; x < s->columns; x++)
            s->profile[x] = *at_level(s, x, level) - s->mean[x];
        float usual = vxc_find_varying_stripes(s->stripes, at_level(s, 0, level), s->profile,
                                               vxc_search_of(stage, row), s->spare);
        for (size_t x = 0; x < s->columns; x++)
            s->faults[x] += fabsf(s->stripes[x]) / (float)count;
        for (const faulty_column *one = s->faulty; one < s->faulty_end; one++)
            if (vxc_is_hidden(s->stripes[one->column], s->profile, one->column, (int)s->columns,
                              usual))
                s->stripes[one->column] = 0;
        for (size_t x = 0; x < s->columns; x++)
            *at_level(s, x, level) -= s->stripes[x];
        for (faulty_column *one = s->faulty; one < s->faulty_end; one++)
            if (s->stripes[one->column] != 0)
                bridge(s, one, (int)level);
    }
}

VXC_VECTORISED static void follow_levels(const sinogram *s) {
    const size_t count = vxc_level_count(s->views), columns = s->columns;
    for (size_t level = 0; level < count; level++) {
        const size_t first = vxc_level_rank(level, s->views),
                     end = level + 1 < count ? vxc_level_rank(level + 1, s->views) : 0;
        float *low = s->values + first * s->step;
        const float *high = s->values + end * s->step, *now = at_level(s, 0, level);
        for (size_t rank = first + 1; rank < end; rank++) {
            float *restrict values = s->values + rank * s->step;
            for (size_t x = 0; x < columns; x++)
                values[x] =
                    vxc_between_levels(values[x], low[x], high[x], now[x], now[columns + x]);
        }
        memcpy(low, now, columns * sizeof *low);
    }
}

static void correct(const vxc_stage *stage, int row, float *values, size_t step, float *spare) {
    size_t views = (size_t)stage->views, columns = (size_t)stage->columns;
    const vxc_ranks ranks = {values, step, views, columns, spare};
    float *lines = spare + vxc_ranks_spare_floats(views, columns);
    sinogram s = {.values = values,
                  .step = step,
                  .views = views,
                  .columns = columns,
                  .mean = lines,
                  .faults = lines + columns,
                  .stripes = lines + 2 * columns,
                  .profile = lines + 3 * columns,
                  .faulty = (faulty_column *)(lines + 4 * columns),
                  .levels = lines + LINES * columns,
                  .spare = lines + (LINES + vxc_level_count(views)) * columns};
    find_steady(&s, stage, row);
    vxc_ranks_sort(&ranks, s.stripes);
    remove_varying(&s, stage, row);
    follow_levels(&s);
    vxc_ranks_restore(&ranks);
    for (size_t x = 1; x + 1 < columns; x++)
        vxc_replace_if_broken(values + x, step, views, s.faults + x);
}

/* The same steps, each for all the rows at once; see device/kernels/rings.cuh. */
static void record(const vxc_stage_batch *batch) {
    const vxc_stage *stage = batch->stage;
    const vxc_view_band *band = &batch->band;
    const int64_t rows = band->want.count, columns = stage->columns;
    const int64_t bundles = VXC_DIVIDE_UP(columns, VXC_SORTED_COLUMNS);
    const vxc_rings_arguments arguments = {
        .values = band->to,
        .step = band->to_step,
        .spare = batch->spare,
        .axis = {stage->parameters[VXC_AXIS_COLUMN], stage->parameters[VXC_AXIS_SLOPE]},
        .first_row = band->want.first,
        .shape = {stage->views, band->want.count, stage->columns, vxc_widest_stripe(stage)}};
    const struct {
        const char *kernel;
        int64_t threads[3];
        int block[3];
    } steps[] = {
        {"mean_of_views", {columns, rows, 1}, {VXC_BLOCK_X, 1, 1}},
        {"find_steady_stripes", {rows, 1, 1}, {VXC_ABREAST, 1, 1}},
        {"sort_columns",
         {VXC_MIN(rows * bundles, VXC_SORTING_BLOCKS) * VXC_SORTED_COLUMNS, VXC_SORTERS, 1},
         {VXC_SORTED_COLUMNS, VXC_SORTERS, 1}},
        {"find_level_stripes", {VXC_MOST_LEVELS, rows, 1}, {VXC_ABREAST, 1, 1}},
        {"mend_levels", {columns, rows, 1}, {VXC_BLOCK_X, 1, 1}},
        {"follow_levels",
         {columns, rows * VXC_FOLLOWERS, 1},
         {VXC_SORTED_COLUMNS, VXC_FOLLOWERS, 1}},
        {"replace_broken", {columns, rows, 1}, {VXC_BLOCK_X, 1, 1}}};
    for (int i = 0; i < VXC_COUNT(steps); i++)
        vxc_gpu_launch(batch->gpu, batch->stream, vxc_gpu_kernel(batch->gpu, steps[i].kernel),
                       steps[i].threads, steps[i].block, &arguments, sizeof arguments);
}

static size_t device_floats(const vxc_stage *stage, int rows) {
    const vxc_rings_shape shape = {stage->views, rows, stage->columns, vxc_widest_stripe(stage)};
    return vxc_rings_layout_of(shape).total;
}

const vxc_stage_kind vxc_rings_sort_stage = {
    .options = {[VXC_RINGS_METHOD] = {VXC_OTHER_OPTION("rings")},
                [VXC_RINGS_WIDTH] = {VXC_OTHER_OPTION("ring-width")}},
    .choice = "sort",
    .passes = 1,
    .configure = configure,
    .apply_to_sinogram = correct,
    .record = record,
    .device_floats = device_floats,
};
