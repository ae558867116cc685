/* The scan is read once, into coarse views, and five trials are made from those. The first shows
 * the metal. In the next three its trace is bridged, each time with the body that the one before
 * gave. In the last, the hardening of the trace is undone, which gives the metal its values. A body
 * with dense parts takes two more, which find their outlines. */
#include "correct/metal/survey.h"

#include <stdlib.h>

#include "core/quantile.h"
#include "core/text.h"
#include "correct/metal/parts.h"
#include "geometry/constructors.h"
#include "os/system.h"

enum { ROUND = 8 /* views for each thread, between reports of progress */, FITTED_VIEWS = 48 };

#define MOST_HIDDEN 0.8 /* of the width of the sample */

/* MENDED is UNHARDENED with the starved rays taken from the prior. */
typedef enum { AS_MEASURED, BRIDGED, UNHARDENED, MENDED } treatment;

/* The normal equations of a view's trace, for the terms of the response. */
typedef struct {
    double matrix[3][3], right[3];
    float highest;
    bool crowded; /* the trace leaves too little of the body to bridge from */
} equations;

typedef struct {
    vxc_source source; /* of the trials: the coarse views as treated, with the frame's margin */
    treatment treated;
    const vxc_estimating *with;
    vxc_metal_prior prior;
    vxc_metal_parts parts;
    vxc_problem job;
    vxc_pages measured; /* the coarse views */
    float *noises;      /* of each */
    int done;           /* of those */
    equations fitted[FITTED_VIEWS];
    vxc_trial_volume volume;
} surveying;

static size_t view_floats(const vxc_metal_frame *frame) {
    return (size_t)frame->geometry.detector.rows * (size_t)frame->geometry.detector.columns;
}

static int views_of(const vxc_metal_frame *frame) {
    return VXC_DIVIDE_UP(frame->geometry.views, frame->stride);
}

uint64_t vxc_metal_survey_bytes(const vxc_metal_frame *frame) {
    return (view_floats(frame) + 1) * sizeof(float) * (size_t)views_of(frame) +
           vxc_volume_bytes(&frame->grid) / sizeof(float) * (2 * sizeof(float) + 1) +
           vxc_slice_voxels(&frame->grid) * sizeof(float);
}

static float *measured_row(const surveying *self, int index, int row) {
    return (float *)self->measured.data + (size_t)index * view_floats(&self->prior.frame) +
           (size_t)row * (size_t)self->source.columns;
}

/* A line integral's variance is inverse to its transmission. The median square of second
 * differences is 2.73 variances. This overwrites the row. */
static float noise_of(float *row, int columns) {
    for (int x = 0; x + 2 < columns; x++)
        row[x] =
            powf(row[x] - 2 * row[x + 1] + row[x + 2], 2) * expf(-VXC_CLAMP(row[x + 1], 0, 40));
    return columns > 2 ? vxc_quantile(row, (size_t)columns - 2, 0.5) / 2.73F : 0;
}

static vxc_status read_coarse(void *context, int64_t index, int worker) {
    const surveying *self = context;
    const vxc_metal_frame *frame = &self->prior.frame;
    const vxc_source *views = self->with->views;
    int view = self->done + (int)index;
    float *image = malloc((size_t)views->rows * (size_t)views->columns * sizeof *image);
    vxc_status status =
        image ? vxc_source_read_floats(views, view * frame->stride, image, self->with->report)
              : vxc_no_memory(self->with->report);
    for (int row = 0; status == VXC_OK && row < frame->geometry.detector.rows; row++)
        vxc_metal_bin_row(measured_row(self, view, row),
                          image + (ptrdiff_t)row * frame->factor[VXC_ROW] * views->columns,
                          views->columns, frame);
    if (status == VXC_OK)
        self->noises[view] =
            noise_of(image + (ptrdiff_t)(view % views->rows) * views->columns, views->columns);
    free(image);
    return status;
}

static vxc_status read_views(surveying *self) {
    const vxc_estimating *with = self->with;
    int views = self->source.views;
    while (self->done < views) {
        int count = VXC_MIN(ROUND * vxc_pool_size(with->from.pool), views - self->done);
        VXC_TRY(vxc_pool_run(with->from.pool, count, read_coarse, self));
        self->done += count;
        VXC_TRY(vxc_tick(with->run, "metal", self->done, views, with->report));
    }
    self->prior.response->noise = vxc_quantile(self->noises, (size_t)views, 0.5);
    return VXC_OK;
}

/* Of a whole coarse view. Free the values of its metal, also after a failure. */
static vxc_status cast(vxc_metal_shadow *shadow, const surveying *self, int index,
                       vxc_report *report) {
    const vxc_metal_frame *frame = &self->prior.frame;
    size_t floats = view_floats(frame);
    vxc_coarse_rows image = {{0, frame->geometry.detector.rows},
                             self->source.columns,
                             malloc(4 * floats * sizeof(float))};
    *shadow = (vxc_metal_shadow){image, image, image, image};
    if (!image.values)
        return vxc_no_memory(report);
    shadow->soft.values += floats;
    shadow->body.values += 2 * floats;
    shadow->guide.values += 3 * floats;
    memcpy(shadow->body.values, measured_row(self, index, 0), floats * sizeof(float));
    if (self->treated != AS_MEASURED)
        vxc_cast_shadow(shadow, &self->prior, index * frame->stride);
    return VXC_OK;
}

static vxc_status read_treated(const vxc_source *source, int index, vxc_range rows, void *pixels,
                               vxc_report *report) {
    const surveying *self = (const surveying *)source;
    const vxc_metal_response *response = self->prior.response;
    vxc_metal_shadow shadow;
    VXC_TRY(cast(&shadow, self, index, report));
    const float *measured = measured_row(self, index, 0);
    float *body = shadow.body.values;
    bool unhardens = self->treated == UNHARDENED || self->treated == MENDED;
    for (size_t i = 0; unhardens && i < view_floats(&self->prior.frame); i++)
        if (vxc_in_trace(shadow.soft.values[i])) {
            float trust = self->treated == MENDED ? vxc_metal_trust(response, measured[i]) : 1;
            body[i] += trust * vxc_unharden(response, measured[i] - body[i], body[i]) +
                       (1 - trust) * shadow.metal.values[i];
        }
    for (int i = 0; i < rows.count; i++)
        memcpy((float *)pixels + (ptrdiff_t)i * source->columns,
               vxc_coarse_row(&shadow.body, rows.first + i - self->prior.frame.margin),
               vxc_source_row_bytes(source));
    free(shadow.metal.values);
    return VXC_OK;
}

static vxc_status try(surveying *self, treatment treated) {
    const vxc_estimating *with = self->with;
    const vxc_corrections widened = {
        .rows = self->source.rows,
        .columns = self->source.columns,
        .bin = 1,
        .widening =
            vxc_widening_for(&self->job.geometry, with->from.corrections->widening.outline)};
    vxc_trial trial = *with->trial;
    trial.job = &self->job;
    trial.from = (vxc_correcting){&self->source, &vxc_no_flat_field, &widened};
    trial.bin = trial.stride = 1;
    self->treated = treated;
    free(self->volume.voxels);
    return vxc_trial_reconstruct(&self->volume, &trial, "metal", with->run, with->report);
}

/* Whether the trace, in any row, is nearly as wide as the sample is in its widest. */
static bool is_crowded(const surveying *self, const vxc_coarse_rows *soft, const float *measured) {
    float faintest = 4 * self->parts.level * (float)self->job.grid.voxel[VXC_X];
    int trace = 0, sample = 0;
    for (int row = 0; row < soft->rows.count; row++) {
        int hidden = 0, shaded = 0;
        for (int x = 0; x < soft->columns; x++, measured++) {
            hidden += *measured > faintest && vxc_in_trace(vxc_coarse_row(soft, row)[x]);
            shaded += *measured > faintest;
        }
        trace = VXC_MAX(trace, hidden);
        sample = VXC_MAX(sample, shaded);
    }
    return trace > MOST_HIDDEN * sample;
}

static vxc_status add_equations(void *context, int64_t index, int worker) {
    surveying *self = context;
    equations *sums = &self->fitted[index];
    int view = (int)(index * self->source.views / FITTED_VIEWS);
    vxc_metal_shadow shadow;
    VXC_TRY(cast(&shadow, self, view, self->with->report));
    const float *measured = measured_row(self, view, 0);
    *sums = (equations){.crowded = is_crowded(self, &shadow.soft, measured)};
    for (size_t i = 0; i < view_floats(&self->prior.frame); i++) {
        float body = shadow.body.values[i], excess = measured[i] - body;
        if (!vxc_in_trace(shadow.soft.values[i]) || excess <= 0)
            continue;
        const double terms[] = {excess, (double)excess * excess, (double)excess * body};
        double trust = vxc_metal_trust(self->prior.response, measured[i]);
        for (int k = 0; k < 3; k++) {
            sums->right[k] += trust * terms[k] * shadow.metal.values[i];
            for (int j = 0; j < 3; j++)
                sums->matrix[k][j] += trust * terms[k] * terms[j];
        }
        sums->highest = fmaxf(sums->highest, trust > 0.5 ? excess : 0);
    }
    free(shadow.metal.values);
    return VXC_OK;
}

/* By least squares, to the line integrals of an even metal. Hardening can only bend the curve one
 * way, so any other fit gives way to none. */
static vxc_status fit_response(surveying *self) {
    VXC_TRY(vxc_pool_run(self->with->from.pool, FITTED_VIEWS, add_equations, self));
    equations all = {0};
    for (const equations *one = self->fitted; one < self->fitted + FITTED_VIEWS; one++) {
        for (int k = 0; k < 3; k++) {
            all.right[k] += one->right[k];
            for (int j = 0; j < 3; j++)
                all.matrix[k][j] += one->matrix[k][j];
        }
        all.highest = fmaxf(all.highest, one->highest);
    }
    all.matrix[2][2] += 1e-3 * all.matrix[0][0]; /* since the body may be as thick for all rays */
    double terms[3];
    vxc_solve_3(terms, all.matrix, all.right);
    bool bent = terms[0] > 0 && terms[1] > 0;
    vxc_metal_response *response = self->prior.response;
    for (int k = 0; k < 3; k++)
        response->terms[k] = bent ? (float)terms[k] : (float)(k == 0);
    response->highest = all.highest;
    return VXC_OK;
}

/* With few digits, so that typing it gives the same volume. */
static double rounded(double value) {
    char digits[32];
    const char *text = vxc_format(digits, sizeof digits, "%.3g", value);
    vxc_scan_number(&text, &value);
    return value;
}

/* Makes a bridged trial. If that shows dense parts which are no metal, it is made again with those
 * as its guide. */
static vxc_status bridge_first(surveying *self, float threshold) {
    VXC_TRY(try(self, BRIDGED));
    if (!vxc_has_dense(&self->parts, self->volume.voxels))
        return VXC_OK;
    VXC_TRY(fit_response(self));
    float *bridged = self->volume.voxels;
    self->volume.voxels = NULL;
    vxc_status status = try(self, UNHARDENED);
    if (status == VXC_OK)
        vxc_keep_dense(&self->parts, self->volume.voxels, bridged, threshold, &self->prior);
    free(bridged);
    return status == VXC_OK ? try(self, BRIDGED) : status;
}

static double choose_threshold(const surveying *self) {
    const vxc_metal_parts *parts = &self->parts;
    double threshold = rounded(vxc_metal_threshold(parts, self->volume.voxels));
    if (!(threshold > 0) || !vxc_is_in_holder(parts))
        return threshold;
    vxc_warn(self->with->report, "metal-declined",
             "metal auto corrects nothing: the densest part, with about %.3g per %s, stands out "
             "only from something as light as foam, so it may be the sample in its holder; if it "
             "is metal, give metal %g",
             parts->dense, vxc_length_unit(parts->grid), threshold);
    return 0;
}

static void check_trace(const surveying *self, double threshold) {
    int crowded = 0;
    for (int i = 0; i < FITTED_VIEWS; i++)
        crowded += self->fitted[i].crowded;
    if (crowded > FITTED_VIEWS / 2)
        vxc_warn(self->with->report, "metal-hides-body",
                 "in most views, what is denser than metal %g hides over %.0f%% of the sample's "
                 "width, so the body beside and within it is largely guessed; compare with metal "
                 "none, or give a higher value",
                 threshold, 100 * MOST_HIDDEN);
}

static vxc_status make_prior(surveying *self, vxc_stage *stage) {
    static const float tolerances[] = {0.45F, 0.35F, 0.25F};
    vxc_metal_parts *parts = &self->parts;
    vxc_report *report = self->with->report;
    double *threshold = &stage->parameters[VXC_METAL_THRESHOLD];
    VXC_TRY(read_views(self));
    VXC_TRY(try(self, AS_MEASURED));
    vxc_survey_parts(parts, self->volume.voxels, INFINITY);
    if (!stage->is_auto && *threshold < 2 * parts->level)
        vxc_warn(report, "metal-too-low",
                 "metal %g is under twice the sample's main material, which has about %.3g per %s, "
                 "so much of that counts as metal and keeps its streaks; give more, or `auto`",
                 *threshold, parts->level, vxc_length_unit(parts->grid));
    if (stage->is_auto) {
        *threshold = choose_threshold(self);
        if (!(stage->on = *threshold > 0))
            return VXC_OK;
    }
    vxc_survey_parts(parts, self->volume.voxels, (float)*threshold);
    size_t count = vxc_find_metal(parts, self->volume.voxels, (float)*threshold, &self->prior);
    const double *voxel = parts->grid->voxel;
    vxc_report_number(report, "metal-volume", (double)count * voxel[0] * voxel[1] * voxel[2],
                      "measured");
    if (!count) {
        vxc_warn(report, "no-metal",
                 "nothing is denser than metal %g, so nothing is corrected; the densest part has "
                 "about %.3g per %s, and half of that would find it",
                 *threshold, parts->dense, vxc_length_unit(parts->grid));
        return VXC_OK;
    }
    self->prior = vxc_metal_prior_in(stage->table, &stage->geometry);
    for (int i = 0; i < VXC_COUNT(tolerances); i++) {
        VXC_TRY(i ? try(self, BRIDGED) : bridge_first(self, (float)*threshold));
        vxc_survey_parts(parts, self->volume.voxels, (float)*threshold);
        vxc_keep_body(parts, self->volume.voxels, tolerances[i], &self->prior);
    }
    VXC_TRY(fit_response(self));
    check_trace(self, *threshold);
    VXC_TRY(try(self, MENDED));
    vxc_keep_metal(parts, self->volume.voxels, &self->prior);
    return VXC_OK;
}

static vxc_status prepare(surveying *self, const vxc_stage *stage) {
    vxc_report *report = self->with->report;
    self->prior = vxc_metal_prior_in(stage->table, &stage->geometry);
    const vxc_metal_frame *frame = &self->prior.frame;
    self->job = (vxc_problem){
        .pixel_type = VXC_FLOAT32, .bin = 1, .grid = frame->grid, .mask = true, .cutoff = 1};
    self->job.grid.in_pixels = stage->parameters[VXC_METAL_IN_PIXELS] != 0;
    vxc_trajectory taller = frame->geometry;
    taller.detector.rows += 2 * frame->margin;
    taller.detector.center[VXC_ROW] += frame->margin;
    VXC_TRY(vxc_trajectory_thin(&self->job.geometry, &taller, frame->stride, report));
    self->source = (vxc_source){.views = views_of(frame),
                                .rows = taller.detector.rows,
                                .columns = taller.detector.columns,
                                .stored = VXC_FLOAT32,
                                .read = read_treated};
    self->noises = malloc((size_t)views_of(frame) * sizeof *self->noises);
    self->parts =
        (vxc_metal_parts){.grid = &self->job.grid,
                          .kinds = malloc(vxc_volume_bytes(&frame->grid) / sizeof(float)),
                          .spare = malloc(vxc_slice_voxels(&frame->grid) * sizeof(float))};
    bool taken = self->noises && self->parts.kinds && self->parts.spare &&
                 vxc_pages_take(&self->measured,
                                (size_t)views_of(frame) * view_floats(frame) * sizeof(float));
    return taken ? VXC_OK : vxc_no_memory(report);
}

vxc_status vxc_survey_metal(vxc_stage *stage, const vxc_estimating *with) {
    surveying self = {.with = with};
    vxc_status status = prepare(&self, stage);
    if (status == VXC_OK)
        status = make_prior(&self, stage);
    vxc_trajectory_free(&self.job.geometry);
    vxc_pages_free(&self.measured);
    free(self.noises);
    free(self.parts.kinds);
    free(self.parts.spare);
    free(self.volume.voxels);
    return status;
}
