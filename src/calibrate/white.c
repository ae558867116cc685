/* A few views are cut into tall, narrow patches. Air is the brightest plateau among their means. If
 * that lies at the image's sides and is still rising outward, the sample goes on past them. */
#include <stdlib.h>

#include "calibrate/flat_field.h"

enum { MOST_VIEWS = 12, MOST_STRIPS = 100, MOST_BANDS = 8 };

typedef struct {
    const vxc_source *source;
    int views, bands, strips;
    bool needs_air;
    double *means; /* [view][band][strip]; NaN where no pixel is usable */
    vxc_report *report;
} patchwork;

static vxc_status measure_view(void *context, int64_t index, int worker) {
    const patchwork *job = context;
    const vxc_source *source = job->source;
    int rows = source->rows, columns = source->columns;
    float *pixels = malloc((size_t)rows * (size_t)columns * sizeof *pixels);
    if (!pixels)
        return vxc_no_memory(job->report);
    vxc_status status = vxc_source_read_floats(source, (int)(index * source->views / job->views),
                                               pixels, job->report);
    double *mean = job->means + index * job->bands * job->strips;
    for (int band = 0; status == VXC_OK && band < job->bands; band++)
        for (int strip = 0; strip < job->strips; strip++) {
            double sum = 0, count = 0;
            for (int y = band * rows / job->bands; y < (band + 1) * rows / job->bands; y++)
                for (int x = strip * columns / job->strips; x < (strip + 1) * columns / job->strips;
                     x++) {
                    float value = pixels[(size_t)y * columns + x];
                    if (isfinite(value) && value > 0) {
                        sum += value;
                        count++;
                    }
                }
            *mean++ = count ? sum / count : NAN;
        }
    free(pixels);
    return status;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Whether the bright patches at the sides are clearly brighter than the ones just inside them. */
static bool rises_outward(const patchwork *job, double floor, double ceiling, double range,
                          double noise) {
    double rise = 0, count = 0;
    for (int line = 0; job->strips > 2 && line < job->views * job->bands; line++) {
        const double *left = job->means + (ptrdiff_t)line * job->strips;
        const double *right = left + job->strips - 1;
        const double sides[2][2] = {{left[0], left[1]}, {right[0], right[-1]}};
        for (int side = 0; side < 2; side++)
            if (sides[side][0] >= floor && fmax(sides[side][0], sides[side][1]) <= ceiling &&
                !isnan(sides[side][1])) {
                rise += sides[side][0] - sides[side][1];
                count++;
            }
    }
    return count && rise / count > 0.01 * range + 6 * noise / sqrt(count);
}

/* The brightest plateau among the first `count` sorted means. */
typedef struct {
    int first, end;
    double range;
} plateau;

static plateau brightest(const double *sorted, int count, double noise) {
    double top = sorted[count - 1 - count / 200], range = top - sorted[count / 20];
    int first = 0;
    while (sorted[first] < top - 0.05 * range - 5 * noise)
        first++;
    return (plateau){first, count, range};
}

/* Hot or saturated columns make a narrow plateau with a broad one straight below it. Below a narrow
 * margin of air there is only the sample's steep edge. */
static plateau find_air(const double *sorted, int count, double noise) {
    plateau air = brightest(sorted, count, noise), below = air;
    for (int tries = 0; tries < 4 && 12 * (count - below.first) < count; tries++) {
        below = brightest(sorted, below.first, noise);
        if (below.end - below.first >= 3 * (count - below.end) &&
            8 * (below.end - below.first) > count && below.first > count / 20)
            return below;
    }
    return air;
}

static vxc_status find_plateau(double *white, const patchwork *job, double *sorted) {
    int total = job->views * job->bands * job->strips, count = 0;
    /* Second differences are blind to slopes, so their median measures the noise. */
    for (int i = 1; i < total - 1; i++) {
        double bend = fabs(job->means[i - 1] - 2 * job->means[i] + job->means[i + 1]);
        if (!isnan(bend))
            sorted[count++] = bend;
    }
    qsort(sorted, (size_t)count, sizeof *sorted, ascending);
    double noise = count ? sorted[count / 2] / 1.65 : 0;

    count = 0;
    for (int i = 0; i < total; i++)
        if (!isnan(job->means[i]))
            sorted[count++] = job->means[i];
    if (!count)
        return vxc_refuse(job->report, "the views hold no positive counts; if they are line "
                                       "integrals, say `input-kind attenuation`");
    qsort(sorted, (size_t)count, sizeof *sorted, ascending);
    plateau air = find_air(sorted, count, noise);
    *white = (float)sorted[(air.first + air.end) / 2];
    if (job->needs_air &&
        rises_outward(job, sorted[air.first], sorted[air.end - 1], air.range, noise))
        vxc_warn(job->report, "no-air",
                 "the sample seems to fill the views, so the white level, %.6g, is probably too "
                 "low; give `white-level` or `flat`",
                 *white);
    return VXC_OK;
}

vxc_status vxc_measure_white(double *white, const vxc_source *views, bool needs_air, vxc_pool *pool,
                             vxc_report *report) {
    patchwork job = {views,
                     VXC_MIN(views->views, MOST_VIEWS),
                     VXC_MIN(views->rows, MOST_BANDS),
                     VXC_MIN(views->columns, MOST_STRIPS),
                     needs_air,
                     .report = report};
    size_t total = (size_t)job.views * (size_t)job.bands * (size_t)job.strips;
    job.means = calloc(2 * total, sizeof *job.means);
    if (!job.means)
        return vxc_no_memory(report);
    vxc_status status = vxc_pool_run(pool, job.views, measure_view, &job);
    if (status == VXC_OK)
        status = find_plateau(white, &job, job.means + total);
    free(job.means);
    return status;
}
