/* Removes stripes that vary with the angle (Vo, Atwood and Drakopoulos, Opt. Express 26, 28396,
 * 2018). Once each column is sorted over the views, neighbours of one rank have seen nearly the
 * same, so a pixel's fault is found anew at each brightness. Of many ranks only some, the levels,
 * are searched, and the others take a blend of the faults of the levels on each side. */
#include "correct/profile.h"
#include "correct/ranks.h"
#include "correct/stage.h"
#include "correct/stripes.h"

enum { LINES = 7, MOST_LEVELS = 128 };
#define FAULTY 5 /* a steady stripe, as a multiple of the usual one */

/* A column is broken if its mean fault over the ranks is past this line integral, and this many
 * times that of each neighbour, and if this share of it is still there when the stripes are gone.
 */
#define BROKEN 0.05F
#define BROKEN_RATIO 4
#define STILL_OFF 0.1F

static size_t level_count(size_t views) {
    return VXC_MIN(views, MOST_LEVELS);
}

static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    size_t views = (size_t)stage->views, columns = (size_t)stage->columns;
    vxc_configure_stripes(stage, options, scan);
    stage->needs.spare_floats = vxc_ranks_spare_floats(views, columns) +
                                (LINES + level_count(views)) * columns +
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

/* The first and the last rank are levels too. */
static size_t rank_of(const sinogram *s, size_t level) {
    return level * (s->views - 1) / VXC_MAX(level_count(s->views) - 1, 1);
}

VXC_VECTORISED static void find_steady(sinogram *s, const vxc_stage *stage, int row) {
    memset(s->mean, 0, s->columns * sizeof *s->mean);
    for (size_t view = 0; view < s->views; view++)
        for (size_t x = 0; x < s->columns; x++)
            s->mean[x] += s->values[view * s->step + x] / (float)s->views;
    float usual = vxc_find_stripes(s->stripes, s->mean, stage, row, s->spare);
    s->faulty_end = s->faulty;
    for (size_t x = 0; x < s->columns; x++) {
        s->mean[x] -= s->stripes[x];
        if (fabsf(s->stripes[x]) > FAULTY * usual)
            *s->faulty_end++ = (faulty_column){(int32_t)x, .measured = -1};
    }
}

/* Whether an edge of the sample hides column x's stripe at this level: the profile on its two sides
 * does not line up. */
static bool is_hidden(const sinogram *s, size_t x, float usual) {
    const float *p = s->profile + x;
    if (s->stripes[x] == 0 || x < 2 || x + 2 >= s->columns)
        return s->stripes[x] == 0;
    return fabsf(p[2] - p[-2] - 2 * (p[1] - p[-1])) > 0.2F * fabsf(s->stripes[x]) + 10 * usual;
}

/* A faulty pixel's response is smooth in the brightness, so levels where its stripe is hidden take
 * it from the ones before and after. */
static void bridge(const sinogram *s, faulty_column *one, int level) {
    size_t x = (size_t)one->column;
    int last = one->measured;
    for (int hidden = last + 1; last >= 0 && hidden < level; hidden++) {
        float low = *at_level(s, x, (size_t)last) + one->latest;
        float high = *at_level(s, x, (size_t)level) + s->stripes[x];
        float *value = at_level(s, x, (size_t)hidden);
        float share = high > low ? vxc_clamp_unit((*value - low) / (high - low)) : 0;
        *value -= (1 - share) * one->latest + share * s->stripes[x];
    }
    one->measured = level;
    one->latest = s->stripes[x];
}

/* An edge that moves a little is sharp at each rank and blurred in the mean, so their difference
 * looks like a stripe. A true one is also detail in the rank's own profile, which an edge is not.
 */
VXC_VECTORISED static void spare_edges(const sinogram *s, const vxc_stage *stage, size_t level,
                                       float usual) {
    float *restrict detail = s->spare, *restrict stripes = s->stripes;
    vxc_profile_detail(detail, at_level(s, 0, level), (int)s->columns, vxc_widest_stripe(stage),
                       detail + s->columns);
    for (size_t x = 0; x < s->columns; x++) {
        float seen = 2 * detail[x];
        stripes[x] = VXC_CLAMP(stripes[x], VXC_MIN(seen, 0) - usual, VXC_MAX(seen, 0) + usual);
    }
}

/* Centred walls are the same at every rank, so they cannot be taken for stripes in what a rank has
 * beyond the mean. */
VXC_VECTORISED static void remove_varying(const sinogram *s, const vxc_stage *stage, int row) {
    const size_t count = level_count(s->views);
    memset(s->faults, 0, s->columns * sizeof *s->faults);
    for (size_t level = 0; level < count; level++) {
        memcpy(at_level(s, 0, level), s->values + rank_of(s, level) * s->step,
               s->columns * sizeof *s->levels);
        for (size_t x = 0; x < s->columns; x++)
            s->profile[x] = *at_level(s, x, level) - s->mean[x];
        float usual = vxc_find_stripes(s->stripes, s->profile, stage, row, s->spare);
        spare_edges(s, stage, level, usual);
        for (size_t x = 0; x < s->columns; x++)
            s->faults[x] += fabsf(s->stripes[x]) / (float)count;
        for (const faulty_column *one = s->faulty; one < s->faulty_end; one++)
            if (is_hidden(s, (size_t)one->column, usual))
                s->stripes[one->column] = 0;
        for (size_t x = 0; x < s->columns; x++)
            *at_level(s, x, level) -= s->stripes[x];
        for (faulty_column *one = s->faulty; one < s->faulty_end; one++)
            if (s->stripes[one->column] != 0)
                bridge(s, one, (int)level);
    }
}

/* Takes each value between two levels to the same place between them as they are now. */
VXC_VECTORISED static void follow_levels(const sinogram *s) {
    const size_t count = level_count(s->views), columns = s->columns;
    for (size_t level = 0; level < count; level++) {
        const size_t first = rank_of(s, level), end = level + 1 < count ? rank_of(s, level + 1) : 0;
        float *low = s->values + first * s->step;
        const float *high = s->values + end * s->step, *now = at_level(s, 0, level);
        for (size_t rank = first + 1; rank < end; rank++) {
            float *restrict values = s->values + rank * s->step;
            for (size_t x = 0; x < columns; x++) {
                float share = (values[x] - low[x]) / VXC_MAX(high[x] - low[x], 1e-20F);
                values[x] = now[x] + share * (now[columns + x] - now[x]);
            }
        }
        memcpy(low, now, columns * sizeof *low);
    }
}

/* How far a column lies outside its neighbours' span, on average. */
static float mean_excess(const sinogram *s, size_t x) {
    float sum = 0;
    for (size_t view = 0; view < s->views; view++) {
        const float *at = s->values + view * s->step + x;
        sum += fabsf(*at - VXC_CLAMP(*at, fminf(at[-1], at[1]), fmaxf(at[-1], at[1])));
    }
    return sum / (float)s->views;
}

/* Such a column's readings are out of order too, so its neighbours stand in for it. */
static void replace_broken(const sinogram *s) {
    const float *faults = s->faults;
    for (size_t x = 1; x + 1 < s->columns; x++)
        if (faults[x] > BROKEN && faults[x] > BROKEN_RATIO * fmaxf(faults[x - 1], faults[x + 1]) &&
            mean_excess(s, x) > STILL_OFF * faults[x])
            for (size_t at = x; at < s->views * s->step; at += s->step)
                s->values[at] = 0.5F * (s->values[at - 1] + s->values[at + 1]);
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
                  .spare = lines + (LINES + level_count(views)) * columns};
    find_steady(&s, stage, row);
    vxc_ranks_sort(&ranks, s.stripes);
    remove_varying(&s, stage, row);
    follow_levels(&s);
    vxc_ranks_restore(&ranks);
    replace_broken(&s);
}

const vxc_stage_kind vxc_rings_sort_stage = {
    .options = {[VXC_RINGS_METHOD] = {VXC_OTHER_OPTION("rings")},
                [VXC_RINGS_WIDTH] = {VXC_OTHER_OPTION("ring-width")}},
    .choice = "sort",
    .passes = 1,
    .configure = configure,
    .apply_to_sinogram = correct,
};
