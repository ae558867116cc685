/* Every view is cut into patches. Air is those that stay among the brightest of their band of rows
 * in all views. */
#include "base/system.h"
#include "survey/quantile.h"
#include "survey/tables.h"

enum { MOST_STRIPS = 48, ROUND = 8 };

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
    float levels[VXC_DRIFT_BANDS], best = INFINITY, contrast = 0;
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

vxc_status vxc_measure_drift(float *air, const vxc_source *views, vxc_pool *pool,
                             const vxc_run *run, vxc_report *report) {
    patchwork job = {views, VXC_MIN(views->rows, VXC_DRIFT_BANDS),
                     VXC_MIN(views->columns, MOST_STRIPS), .report = report};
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
            status = vxc_tick(run, "drift", job.done, views->views, report);
    }
    if (status == VXC_OK)
        find_air(air, &job);
    vxc_pages_free(&memory);
    return status;
}
