/* Evens out the beam's brightness, which may change more at one end of the axis than at the other.
 * The table holds the line integral in the air, [view][band], for even bands of rows. To measure
 * it, every view is cut into patches. Air is those that stay among the brightest of their band in
 * all views. */
#include "core/quantile.h"
#include "correct/estimate.h"
#include "os/system.h"

enum { MOST_BANDS = 8, MOST_STRIPS = 48, ROUND = 8 };

/* Line integrals. */
#define AIR_SPREAD 0.02F  /* by which patches of air may differ */
#define MOST_SHADE 0.1F   /* past this, the sample crosses even the brightest patches */
#define DARKEST_AIR 0.25F /* past this in every view, they are taken to be sample */

typedef struct {
    const vxc_source *views;
    int bands, strips, done;
    float *images; /* one for each worker */
    float *means;  /* [view][patch] */
    vxc_report *report;
} patchwork;

static vxc_status measure_view(void *context, int64_t index, int worker) {
    const patchwork *job = context;
    int rows = job->views->rows, columns = job->views->columns, view = job->done + (int)index;
    float *image = job->images + (ptrdiff_t)worker * rows * columns;
    VXC_TRY(vxc_source_read_floats(job->views, view, image, job->report));
    float *mean = job->means + (ptrdiff_t)view * job->bands * job->strips;
    for (int band = 0; band < job->bands; band++) {
        int top = band * rows / job->bands, height = (band + 1) * rows / job->bands - top;
        float *sums = image + (ptrdiff_t)top * columns;
        for (ptrdiff_t y = 1; y < height; y++)
            for (int x = 0; x < columns; x++)
                sums[x] += sums[y * columns + x];
        for (int strip = 0; strip < job->strips; strip++) {
            int left = strip * columns / job->strips, end = (strip + 1) * columns / job->strips;
            double sum = 0;
            for (int x = left; x < end; x++)
                sum += sums[x];
            *mean++ = (float)(sum / height / (end - left));
        }
    }
    return VXC_OK;
}

static const float *means_of(const patchwork *job, int view, int band) {
    return job->means + ((ptrdiff_t)view * job->bands + band) * job->strips;
}

/* Gives each patch's mean over the views, and how far it ever is from its band's brightest. */
static void rate_patches(float *usual, float *shade, const patchwork *job, int band) {
    size_t strips = (size_t)job->strips;
    double sums[MOST_STRIPS] = {0};
    float sorted[MOST_STRIPS];
    for (int view = 0; view < job->views->views; view++) {
        const float *means = means_of(job, view, band);
        float brightest = vxc_quantile(memcpy(sorted, means, strips * sizeof *means), strips, 0.02);
        for (size_t i = 0; i < strips; i++) {
            sums[i] += means[i];
            shade[i] = fmaxf(shade[i], fabsf(means[i] - brightest));
        }
    }
    for (size_t i = 0; i < strips; i++)
        usual[i] = (float)(sums[i] / job->views->views);
}

/* Follows a band's brightest patches, and returns their mean level; infinity if they are not air.
 * `contrast` is raised to the sample's. */
static float follow_band(float *air, float *contrast, const patchwork *job, int band) {
    size_t strips = (size_t)job->strips, chosen[MOST_STRIPS], count = 0;
    float usual[MOST_STRIPS], shade[MOST_STRIPS] = {0}, values[MOST_STRIPS];
    rate_patches(usual, shade, job, band);
    float least = vxc_quantile(memcpy(values, shade, sizeof shade), strips, 0.02);
    float limit = least + fminf(AIR_SPREAD, 0.05F * (values[strips - 1] - least));
    *contrast = fmaxf(*contrast, values[strips - 1]);
    for (size_t i = 0; i < strips; i++)
        if (shade[i] <= limit) {
            values[count] = usual[i];
            chosen[count++] = i;
        }
    float level = vxc_quantile(values, count, 0.5), brightest = INFINITY;
    for (int view = 0; view < job->views->views; view++, air += job->bands) {
        for (size_t i = 0; i < count; i++)
            values[i] = means_of(job, view, band)[chosen[i]] - usual[chosen[i]];
        air[band] = level + vxc_quantile(values, count, 0.5);
        brightest = fminf(brightest, air[band]);
    }
    return least > MOST_SHADE || brightest > DARKEST_AIR ? INFINITY : level;
}

/* A band that is well darker than the brightest is filled by the sample or its holder, and follows
 * the nearest that is not. */
static void find_air(float *air, const patchwork *job) {
    int bands = job->bands, views = job->views->views;
    float levels[MOST_BANDS], best = INFINITY, contrast = 0;
    for (int band = 0; band < bands; band++) {
        levels[band] = follow_band(air, &contrast, job, band);
        best = fminf(best, levels[band]);
    }
    if (isinf(best)) {
        vxc_warn(job->report, "drift-no-air",
                 "no part of the detector seems to see air in every view, so `drift air` is not "
                 "applied; check `flat` or `white-level`, or give `flat-after`");
        memset(air, 0, (size_t)views * (size_t)bands * sizeof *air);
        return;
    }
    float limit = best + fminf(MOST_SHADE, 0.1F * contrast);
    for (int band = 0; band < bands; band++) {
        int nearest = -bands;
        for (int other = 0; other < bands; other++)
            if (levels[other] <= limit && abs(other - band) < abs(nearest - band))
                nearest = other;
        for (ptrdiff_t view = 0; nearest >= 0 && view < views; view++)
            air[view * bands + band] = air[view * bands + nearest];
    }
}

/* The brightness of the dimmest and the brightest view, as shares of the open beam's. */
static void publish_range(const vxc_stage *stage, vxc_report *report) {
    const float *air = stage->table;
    double ends[] = {INFINITY, 0};
    int bands = VXC_MIN(stage->rows, MOST_BANDS);
    for (int view = 0; view < stage->views; view++) {
        double brightness = 0;
        for (int band = 0; band < bands; band++)
            brightness += exp(-(double)*air++) / bands;
        ends[0] = fmin(ends[0], brightness);
        ends[1] = fmax(ends[1], brightness);
    }
    vxc_report_put(report,
                   (vxc_value){"drift-range", NULL, "measured", VXC_VALUE_NUMBERS, 2, ends});
}

static vxc_status estimate(vxc_stage *stage, const vxc_estimating *with) {
    const vxc_source *views = with->views;
    vxc_pool *pool = with->from.pool;
    vxc_report *report = with->report;
    patchwork job = {.views = views,
                     .bands = VXC_MIN(views->rows, MOST_BANDS),
                     .strips = VXC_MIN(views->columns, MOST_STRIPS),
                     .report = report};
    int threads = vxc_pool_size(pool);
    size_t patches = (size_t)job.bands * (size_t)job.strips;
    size_t pixels = (size_t)threads * (size_t)views->rows * (size_t)views->columns;
    vxc_pages memory = {0};
    if (!vxc_pages_take(&memory, (pixels + (size_t)views->views * patches) * sizeof(float)))
        return vxc_no_memory(report);
    job.images = memory.data;
    job.means = job.images + pixels;
    vxc_status status = VXC_OK;
    while (status == VXC_OK && job.done < views->views) {
        int count = VXC_MIN(ROUND * threads, views->views - job.done);
        status = vxc_pool_run(pool, count, measure_view, &job);
        job.done += count;
        if (status == VXC_OK)
            status = vxc_tick(with->run, "drift", job.done, views->views, report);
    }
    if (status == VXC_OK) {
        find_air(stage->table, &job);
        publish_range(stage, report);
    }
    vxc_pages_free(&memory);
    return status;
}

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    int rows = band->stage->rows, columns = band->stage->columns;
    int bands = VXC_MIN(rows, MOST_BANDS);
    const float *air = band->stage->table + (ptrdiff_t)band->view * bands;
    for (int i = 0; i < band->want.count; i++, from += columns, to += columns) {
        double at = VXC_CLAMP((band->want.first + i + 0.5) * bands / rows - 0.5, 0, bands - 1);
        int above = (int)at, below = VXC_MIN(above + 1, bands - 1);
        float level = air[above] + (float)(at - above) * (air[below] - air[above]);
        for (int x = 0; x < columns; x++)
            to[x] = from[x] - level;
    }
}

static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    stage->needs.table_floats = (size_t)stage->views * (size_t)VXC_MIN(stage->rows, MOST_BANDS);
    stage->needs.estimate_bytes = (uint64_t)stage->views * MOST_BANDS * MOST_STRIPS * sizeof(float);
    return VXC_OK;
}

const vxc_stage_kind vxc_drift_stage = {
    .options = {{VXC_STAGE_OPTION(
                     "drift", "none|air|flats", "none",
                     "Follow the beam from view to view: flats blends those from before and after "
                     "the views, and air also measures its brightness beside the sample"),
                 VXC_CHOICE}},
    .choice = "air",
    .passes = 1,
    .evens_air = true,
    .configure = configure,
    .estimate = estimate,
    .apply = apply,
    .kernel = "even_drift",
};
