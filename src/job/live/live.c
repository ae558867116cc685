/* Making a live reconstruction, and giving it views. */
#include "job/live/live.h"

#include <stdlib.h>

#include "job/run/record.h"
#include "os/system.h"

enum { PICTURE_BYTES = 32 * VXC_MEBIBYTE };

static void release_backend(vxc_live *self) {
    vxc_live_drop_output(self);
    vxc_tap_destroy(self->tap);
    vxc_live_slabs_destroy(self->slabs);
    vxc_feed_close(&self->feed);
    vxc_report_destroy(self->record);
    self->tap = NULL;
    self->slabs = NULL;
    self->feed = (vxc_feed){0};
    self->record = NULL;
}

void vxc_live_destroy(vxc_live *self) {
    if (!self)
        return;
    release_backend(self);
    vxc_calibration_destroy(self->calibration);
    vxc_dataset_destroy(self->dataset);
    vxc_inputs_free(&self->inputs);
    free(self->given);
    free(self->added);
    free(self->output);
    free(self->sample);
    vxc_source_destroy(self->stand_in);
    free(self->stand_in_pixels);
    free(self);
}

/* The scan's views: those that are being added. */
typedef struct {
    vxc_source source;
    const vxc_live *live;
} inlet;

static vxc_status read_inlet(const vxc_source *source, int view, vxc_range rows, void *pixels,
                             vxc_report *report) {
    const vxc_live *live = ((const inlet *)source)->live;
    const vxc_source *image = live->given[view] ? live->given[view] : live->first;
    if (image)
        return image->read(image, 0, rows, pixels, report);
    memset(pixels, 0, (size_t)rows.count * vxc_source_row_bytes(source));
    return VXC_OK;
}

static void destroy_inlet(vxc_source *source) {
    free(source);
}

/* Before the calibration, this only finds out whether the back end would do. */
static vxc_status try_backend(void *context, const vxc_backend *backend, vxc_report *report) {
    vxc_live *self = context;
    const vxc_job *job = &self->job;
    vxc_budget *budget = &self->recipe.budget;
    VXC_TRY(vxc_recipe_make(&self->recipe, job, backend, report));
    if (budget->work.workers > 1)
        return vxc_refuse(report, "a live reconstruction runs on one device; name it in `devices`");
    budget->work.to_disk = self->streams;
    budget->work.rereads = vxc_integer(job->options, OPT_WATCH);
    uint64_t picture = budget->work.rereads ? PICTURE_BYTES : 0;
    budget->passing = VXC_MAX(vxc_passing_bytes(job, self->recipe.threads, true), picture);
    vxc_allotment run = {0};
    vxc_status status = vxc_allot_slabs(&run, budget, report);
    if (status == VXC_OK && job->calibration)
        status = vxc_live_slabs_create(&self->slabs, &budget->work, &run.partition, report);
    vxc_partition_free(&run.partition);
    VXC_TRY(status);
    self->held = self->streams ? 0 : run.partition.need.host;
    const vxc_fdk *fdk = self->slabs ? vxc_live_slabs_first(self->slabs) : &run.partition.choices;
    vxc_publish_fdk(job, fdk, report);
    vxc_publish_choice(job, OPT_THREADS, self->recipe.threads, report);
    vxc_report_text(report, "device", fdk->device, "derived");
    vxc_report_number(report, "round-views", vxc_subset_capacity(&fdk->schedule), "derived");
    if (self->streams) {
        vxc_report_number(report, "slabs", run.partition.count, "derived");
        vxc_report_number(report, vxc_name(OPT_SLAB_SLICES), run.partition.thickest, "derived");
    }
    vxc_publish_need((vxc_need){run.need.host, VXC_MAX(run.need.device, fdk->device_bytes)},
                     report);
    return VXC_OK;
}

static vxc_status choose_backend(vxc_live *self, vxc_report *report) {
    return vxc_backend_choose(vxc_backend_asked(self->job.options), try_backend, self, report);
}

static vxc_status start(vxc_live *self, const vxc_run *run, vxc_report *report) {
    const vxc_job *job = &self->job;
    bool measures = job->options->at[OPT_WHITE_LEVEL].is_auto;
    if (!self->calibration)
        VXC_TRY(vxc_calibration_measure(&self->calibration, job, (vxc_shortcuts){0}, run, report));
    self->job = vxc_job_of(self->dataset, self->calibration, NULL);
    VXC_TRY(vxc_calibration_publish(job, report));
    if (measures)
        vxc_warn(report, "white-level-early",
                 "the white level, %.6g, is that of the first view to come, and may differ from "
                 "the whole scan's; to be sure of the values, give `white-level` or `flat`",
                 vxc_number(job->options, OPT_WHITE_LEVEL));
    double start = vxc_now();
    VXC_TRY(choose_backend(self, report));
    const vxc_fdk *fdk = vxc_live_slabs_first(self->slabs);
    const vxc_threads *threads = vxc_live_slabs_threads(self->slabs);
    VXC_TRY(vxc_record_make(&self->record, job, self->recipe.budget.work.backend->name,
                            fdk->tuning.isa, report));
    const vxc_correcting from =
        vxc_correcting_of(job->views, self->calibration, threads->readers, 0);
    VXC_TRY(
        vxc_feed_open(&self->feed, from, NULL, &job->settings->design.measured_rows, run, report));
    VXC_TRY(vxc_live_slabs_start(self->slabs, run, report));
    if (self->streams && self->recipe.budget.work.rereads)
        VXC_TRY(vxc_live_tap(&self->tap, job, report));
    vxc_report_time(report, "plan", vxc_now() - start);
    VXC_TRY(vxc_check_strict(job->options, report));
    return self->streams ? vxc_live_claim(self, self->output, report) : VXC_OK;
}

vxc_status vxc_live_start(vxc_live *self, const vxc_run *run, vxc_report *report) {
    vxc_status status = start(self, run, report);
    if (status != VXC_OK)
        release_backend(self);
    return status;
}

static vxc_status open_live(vxc_live *self, vxc_request *request, const char *first,
                            const char *output, const vxc_run *run, vxc_report *report) {
    const vxc_source *stored = &self->stored;
    self->given = calloc((size_t)stored->views, sizeof(const vxc_source *));
    self->added = calloc((size_t)stored->views, sizeof *self->added);
    self->output = output ? strdup(output) : NULL;
    inlet *views =
        self->given && self->added && !output == !self->output ? malloc(sizeof *views) : NULL;
    if (!views) {
        vxc_request_destroy(request);
        return vxc_no_memory(report);
    }
    *views = (inlet){{stored->views, stored->rows, stored->columns, stored->stored, read_inlet,
                      destroy_inlet, .piecemeal = true},
                     self};
    VXC_TRY(vxc_dataset_await(&self->dataset, request, &views->source, first, report));
    self->job = vxc_job_of(self->dataset, NULL, NULL);
    self->streams = output && vxc_climbs(&self->job.settings->design.measured);
    VXC_TRY(vxc_live_prepare(self, report));
    for (size_t i = 0; i < self->dataset->inputs.count; i++)
        VXC_TRY(vxc_inputs_add(&self->inputs, self->dataset->inputs.paths[i], report));
    if (output)
        VXC_TRY(vxc_live_check_output(self->job.settings, &self->inputs, output, report));
    return self->job.options->at[OPT_WHITE_LEVEL].is_auto ? choose_backend(self, report)
                                                          : start(self, run, report);
}

vxc_status vxc_live_open(vxc_live **live, vxc_request *request, const vxc_source *stored,
                         const char *first, const char *output, const vxc_run *run,
                         vxc_report *report) {
    vxc_live *self = *live = malloc(sizeof *self);
    if (!self) {
        vxc_request_destroy(request);
        return vxc_no_memory(report);
    }
    *self = (vxc_live){.stored = *stored};
    vxc_status status = open_live(self, request, first, output, run, report);
    if (status != VXC_OK) {
        vxc_live_destroy(self);
        *live = NULL;
    }
    return status;
}

static vxc_status stated_views(vxc_source *stored, const vxc_request *request, vxc_type pixels,
                               vxc_report *report) {
    if (!vxc_type_size(pixels) || pixels >= VXC_COMPLEX64)
        return vxc_refuse(report, "%d is not a type that pixels can have", (int)pixels);
    static const vxc_option_id needed[] = {OPT_VIEWS, OPT_COLUMNS, OPT_ROWS};
    for (int i = 0; i < VXC_COUNT(needed); i++)
        if (!vxc_stated(request->options, needed[i]))
            return vxc_refuse(report, "a live reconstruction needs `%s` among its options",
                              vxc_name(needed[i]));
    *stored = vxc_stated_views(request->options, vxc_integer(request->options, OPT_VIEWS), pixels);
    return VXC_OK;
}

vxc_status vxc_live_create_for(vxc_live **live, vxc_type pixels, const char *output,
                               const vxc_options *options, const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    *live = NULL;
    vxc_request *request;
    vxc_source stored;
    VXC_TRY(vxc_request_make(&request, VXC_TO_RECONSTRUCT_LIVE, NULL, options, report));
    vxc_status status = stated_views(&stored, request, pixels, report);
    if (status == VXC_OK)
        return vxc_live_open(live, request, &stored, NULL, output, run, report);
    vxc_request_destroy(request);
    return status;
}

vxc_status vxc_live_create(vxc_live **live, vxc_type pixels, const vxc_options *options,
                           const vxc_run *run, vxc_report *report) {
    return vxc_live_create_for(live, pixels, NULL, options, run, report);
}
