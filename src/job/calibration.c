#include "job/calibration.h"

#include <stdlib.h>

#include "calibrate/flat_field.h"
#include "correct/trial.h"
#include "device/backends.h"
#include "inspect/frames.h"
#include "inspect/references.h"
#include "job/alignment.h"
#include "job/outline.h"
#include "job/resolve/motion.h"
#include "job/resolve/resolve.h"
#include "os/system.h"

/* A calibration that is being made. */
typedef struct {
    vxc_calibration *made;
    vxc_job job;          /* whose views are watched for bad frames */
    vxc_acquisition scan; /* likewise, and without the stray flats and darks */
    vxc_source *kept[3];  /* of those, if there were strays */
    vxc_settings benched; /* the job's, once the bench is measured */
    vxc_shortcuts shortcuts;
    vxc_threads threads;
    const char *ini; /* to be written with what `calibrate` finds; or NULL */
    const vxc_run *run;
    vxc_report *report;
} measuring;

void vxc_calibration_destroy(vxc_calibration *self) {
    if (!self)
        return;
    for (int i = 0; i < VXC_MAX_SCANS; i++)
        vxc_calibration_destroy(self->members[i]);
    if (self->owns_flat_field)
        vxc_flat_field_free(&self->flat_field);
    vxc_source_destroy(self->frames);
    vxc_settings_free(&self->settings);
    free(self);
}

/* A watch that was opened to measure the white level is kept, unless it lacked the darks. */
static vxc_status watch_frames(measuring *self) {
    vxc_source **frames = &self->made->frames;
    if (*frames && !self->scan.darks)
        return VXC_OK;
    vxc_source_destroy(*frames);
    *frames = NULL;
    const vxc_watched scan =
        vxc_watched_of(&self->job, self->job.dataset->scan.views, &self->made->flat_field);
    if (self->job.settings->tuning.live)
        VXC_TRY(vxc_frames_await(frames, scan, self->report));
    else
        VXC_TRY(vxc_frames_open(frames, scan, self->threads.readers, self->report));
    self->job.views = self->scan.views = *frames;
    return VXC_OK;
}

/* Darks are judged against the open beam, which the flats give if there are any. */
static vxc_status drop_strays(measuring *self, double white) {
    static const vxc_option_id ids[] = {OPT_FLAT, OPT_FLAT_AFTER, OPT_DARK};
    vxc_source **images[] = {&self->scan.flats, &self->scan.late_flats, &self->scan.darks};
    for (int i = 0; i < VXC_COUNT(ids); i++) {
        VXC_TRY(vxc_drop_strays(&self->kept[i], *images[i], vxc_name(ids[i]), ids[i] == OPT_DARK,
                                &white, self->threads.readers, self->report));
        *images[i] = self->kept[i] ? self->kept[i] : *images[i];
    }
    return VXC_OK;
}

static vxc_status measure_flat_field(measuring *self) {
    const vxc_acquisition *scan = &self->scan;
    const vxc_flat_field *known = self->shortcuts.flat_field;
    vxc_options *options = self->made->settings.options;
    self->made->flat_field = known ? *known : (vxc_flat_field){.uniform_gain = 1};
    self->made->owns_flat_field = !known;
    double white = vxc_number(options, OPT_WHITE_LEVEL);
    if (known || !scan->counts) /* a stage may still read the flats */
        return scan->flats && self->job.settings->corrections.count ? drop_strays(self, white)
                                                                    : VXC_OK;
    if (options->at[OPT_WHITE_LEVEL].is_auto) {
        VXC_TRY(watch_frames(self));
        /* In laminography FDK all but drops a plate's even share, and with it the level's error. */
        const vxc_settings *settings = self->job.settings;
        bool needs_air =
            !vxc_is_laminography(&settings->problem.geometry) || vxc_iterates(settings);
        VXC_TRY(
            vxc_measure_white(&white, scan->views, needs_air, self->threads.readers, self->report));
        vxc_options_derive(options, OPT_WHITE_LEVEL, "measured", &white);
    }
    VXC_TRY(drop_strays(self, white));
    return vxc_flat_field_make(&self->made->flat_field, scan->views, scan->flats, scan->darks,
                               white, self->run, self->report);
}

/* Only the axis and the trials need them. */
static vxc_status start_workers(measuring *self) {
    vxc_threads *threads = &self->threads;
    return threads->workers
               ? VXC_OK
               : vxc_pool_create(&threads->workers, vxc_pool_size(threads->readers), self->report);
}

/* The steps that follow see the scan with the numbers that this finds. */
static vxc_status measure_bench(measuring *self, bool doubts_axis) {
    vxc_calibration *made = self->made;
    if (!vxc_awaits_bench(self->job.settings))
        return VXC_OK;
    VXC_TRY(start_workers(self));
    const vxc_reader reader = {self->job.views, &made->flat_field, self->threads.workers, self->run,
                               self->report};
    VXC_TRY(
        vxc_measure_bench(&made->bench, made->settings.options, &self->job, doubts_axis, &reader));
    VXC_TRY(vxc_settings_begin(&self->benched, &made->settings, self->report));
    self->job.settings = &self->benched;
    self->job.options = self->benched.options;
    return vxc_settings_resolve(&self->benched, &self->job.dataset->scan, self->report);
}

static vxc_status search(measuring *self, double values[2], const bool wanted[2]) {
    vxc_calibration *made = self->made;
    made->has_axis = wanted[0] || wanted[1];
    VXC_TRY(start_workers(self));
    const vxc_reader reader = {self->job.views, &made->flat_field, self->threads.workers, self->run,
                               self->report};
    return vxc_measure_axis_and_moves(&made->axis, values, wanted, made->settings.options,
                                      &self->job, &reader);
}

static vxc_status measure_axis(measuring *self) {
    vxc_options *options = self->made->settings.options;
    vxc_axis *axis = &self->made->axis;
    const bool wanted[] = {options->at[OPT_CENTER].is_auto, options->at[OPT_TILT].is_auto};
    double values[2] = {0};
    VXC_TRY(search(self, values, wanted));
    if (wanted[0] && !axis->found)
        vxc_warn(
            self->report, "center-assumed",
            "the projections do not show the axis, so center is taken as %g; if edges are "
            "doubled, give `center`, and if the axis is horizontal in the images, say `rotate 90`",
            values[0]);
    vxc_options_derive(options, OPT_CENTER, axis->found ? "measured" : "assumed", &values[0]);
    vxc_options_derive(options, OPT_TILT, axis->tilt_found ? "measured" : "assumed", &values[1]);
    return VXC_OK;
}

/* The ends of a coarse reconstruction move apart by this much of their span, to leave room for the
 * noise and the fine detail that it lacks. */
#define RANGE_MARGIN 0.15

static void cover(vxc_values *values, const float *voxels, size_t count) {
    float least = voxels[0], most = voxels[0];
    for (size_t i = 1; i < count; i++) {
        least = VXC_MIN(voxels[i], least);
        most = VXC_MAX(voxels[i], most);
    }
    double span = most > least ? (double)most - least : 1;
    vxc_values_cover(values, (double[]){least - RANGE_MARGIN * span, most + RANGE_MARGIN * span});
}

/* Trial reconstructions are made on the CPU, so that every back end gets the same result. */
static vxc_status measure_by_trials(measuring *self) {
    const vxc_acquisition *scan = &self->scan;
    vxc_settings *settings = &self->made->settings;
    vxc_job job = vxc_job_of(self->job.dataset, self->made, self->job.sharing);
    job.calibration = NULL; /* since it is still being made */
    if (settings->corrections.count || settings->options->at[OPT_OUTPUT_RANGE].is_auto)
        VXC_TRY(start_workers(self));
    const vxc_correcting from =
        vxc_correcting_of(scan->views, self->made, self->threads.readers, vxc_trial_budget(&job));
    const vxc_trial trial = {.job = &settings->problem,
                             .from = from,
                             .backend = vxc_backend_for(VXC_MEMORY_HOST),
                             .tuning = &settings->tuning,
                             .threads = &self->threads};
    const vxc_estimating with = {.from = from,
                                 .flats = scan->flats,
                                 .late_flats = scan->late_flats,
                                 .trial = &trial,
                                 .run = self->run,
                                 .report = self->report};
    VXC_TRY(vxc_corrections_estimate(&settings->corrections, with));
    for (int i = 0; i < settings->corrections.count; i++) {
        const vxc_stage *stage = &settings->corrections.stages[i];
        vxc_option_id id = vxc_stage_option(stage->kind, 0);
        if (settings->options->at[id].is_auto)
            vxc_options_derive(settings->options, id, "measured", stage->parameters);
    }
    vxc_corrections_prune(&settings->corrections);
    if (!settings->options->at[OPT_OUTPUT_RANGE].is_auto)
        return VXC_OK;
    vxc_trial_volume coarse;
    vxc_status status = vxc_trial_reconstruct(&coarse, &trial, "range", self->run, self->report);
    if (status == VXC_OK)
        cover(&settings->values, coarse.voxels, vxc_volume_bytes(&coarse.grid) / sizeof(float));
    free(coarse.voxels);
    return status;
}

static vxc_status measure_all(measuring *self) {
    const vxc_dataset *dataset = self->job.dataset;
    bool unchecked = vxc_awaits_geometry(self->job.settings);
    VXC_TRY(measure_bench(self, false));
    if (vxc_awaits_axis(self->job.settings) || vxc_awaits_alignment(self->job.options))
        VXC_TRY(measure_axis(self));
    VXC_TRY(vxc_settings_resolve(&self->made->settings, &dataset->scan, self->report));
    if (unchecked)
        VXC_TRY(vxc_settings_check(&self->made->settings, self->report));
    VXC_TRY(vxc_measure_outline(&self->made->settings,
                                &(vxc_reader){self->scan.views, &self->made->flat_field,
                                              self->threads.readers, self->run, self->report}));
    /* A live run has no views to sample yet, and a preview's planes have been through this. */
    const vxc_job made = vxc_job_of(dataset, self->made, self->job.sharing);
    if (made.settings->tuning.live || self->shortcuts.flat_field)
        VXC_TRY(vxc_check_views(&made, self->scan.views, NULL, self->report));
    else
        VXC_TRY(vxc_inspect_views(&made, self->scan.views, self->threads.readers, self->report));
    return self->shortcuts.skips_stages ? VXC_OK : measure_by_trials(self);
}

/* Makes the flat field, and then takes the other steps. Destroy what is made, even on failure. */
static vxc_status measure(measuring *self, vxc_status (*steps)(measuring *)) {
    const vxc_job *job = &self->job;
    VXC_TRY(vxc_dataset_require_views(job->dataset, self->report));
    VXC_TRY(vxc_await_images(&job->dataset->scan, self->run, self->report));
    double start = vxc_now();
    self->made = calloc(1, sizeof *self->made);
    if (!self->made)
        return vxc_no_memory(self->report);
    VXC_TRY(vxc_settings_begin(&self->made->settings, job->settings, self->report));
    vxc_status status =
        vxc_pool_create(&self->threads.readers, vxc_affordable_threads(job), self->report);
    self->scan = job->dataset->scan;
    if (status == VXC_OK)
        status = measure_flat_field(self);
    if (status == VXC_OK)
        status = watch_frames(self);
    if (status == VXC_OK)
        status = steps(self);
    for (int i = 0; i < VXC_COUNT(self->kept); i++)
        vxc_source_destroy(self->kept[i]);
    vxc_threads_destroy(&self->threads);
    if (vxc_stated(job->options, OPT_MEMORY))
        vxc_release_free_heap(); /* or the heap would keep what the slabs need */
    vxc_settings_free(&self->benched);
    vxc_report_time(self->report, "survey", vxc_now() - start);
    return status;
}

vxc_status vxc_calibration_measure(vxc_calibration **calibration, const vxc_job *job,
                                   vxc_shortcuts shortcuts, const vxc_run *run,
                                   vxc_report *report) {
    measuring self = {.job = *job, .shortcuts = shortcuts, .run = run, .report = report};
    vxc_status status = measure(&self, measure_all);
    if (status == VXC_OK)
        *calibration = self.made;
    else
        vxc_calibration_destroy(self.made);
    return status;
}

vxc_status vxc_calibration_publish(const vxc_job *job, vxc_report *report) {
    const vxc_options *options = job->options;
    const vxc_part *part = &job->sharing->part;
    char share[32];
    vxc_options_publish(options, VXC_FOR_RECONSTRUCT, report);
    if (part->count)
        vxc_report_put(
            report,
            (vxc_value){vxc_name(OPT_PART),
                        vxc_format(share, sizeof share, "%d/%d", part->index + 1, part->count),
                        "given", VXC_VALUE_NUMBERS, 2, (double[]){part->index + 1, part->count}});
    if (job->calibration->has_axis)
        vxc_publish_axis(&job->calibration->axis, report);
    vxc_publish_bench(&job->calibration->bench, report);
    vxc_motion_publish(options, 0, report);
    vxc_values_publish(&job->settings->values, options, report);
    return vxc_check_strict(options, report);
}

/* Poses that are given one by one are searched for an axis only if they climb. */
static bool has_own_axis(const vxc_job *job) {
    return !vxc_stated(job->options, OPT_VECTORS) || vxc_climbs(&job->settings->problem.geometry);
}

static vxc_status save_findings(measuring *self, const double axis[2]) {
    vxc_settings *settings = &self->made->settings;
    vxc_options *options = settings->options;
    const bool found[] = {self->made->axis.found, self->made->axis.tilt_found};
    for (int i = 0; i < 2 && has_own_axis(&self->job); i++) {
        vxc_setting *setting = &options->at[i ? OPT_TILT : OPT_CENTER];
        if (setting->is_auto || (found[i] && axis[i] != setting->numbers[0]))
            *setting = (vxc_setting){VXC_LEVEL_CALLER, "assumed", .numbers = {axis[i]}};
        if (found[i] && strcmp(setting->origin, "assumed") == 0)
            vxc_format(setting->origin, sizeof setting->origin, "measured");
    }
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (vxc_was_measured(options, id) || vxc_motion_was_found(options, id))
            options->at[id].level = VXC_LEVEL_CALLER;
    if (vxc_was_measured(options, OPT_ARC))
        vxc_options_clear(options, OPT_ANGLE_STEP);
    vxc_options_clear(options, OPT_ALIGN);
    vxc_options_clear(options, OPT_ALIGN_WIDTH);
    return vxc_dataset_write_ini(self->job.dataset, settings, self->ini, self->report);
}

static vxc_status report_axis(measuring *self) {
    vxc_axis *axis = &self->made->axis;
    vxc_report *report = self->report;
    VXC_TRY(measure_bench(self, true));
    double values[2] = {0};
    bool wanted = has_own_axis(&self->job);
    VXC_TRY(search(self, values, (bool[]){wanted, wanted}));
    vxc_motion_publish(self->made->settings.options, 0, report);
    vxc_options_publish(self->made->settings.options, VXC_FOR_RECONSTRUCT, report);
    if (wanted)
        vxc_publish_axis(axis, report);
    vxc_publish_bench(&self->made->bench, report);
    vxc_frames_publish(self->made->frames, &self->job.settings->design.measured, report);
    VXC_TRY(
        vxc_inspect_readings(&self->job, &self->made->flat_field, self->threads.readers, report));
    if (wanted && !axis->found) {
        vxc_warn(report, "center-not-found", "no center makes opposite rays match");
        return vxc_fail(report, VXC_ERROR_DATA,
                        "the center cannot be found: the sample may be missing or featureless, or "
                        "the angles or `rotate` wrong; check those, or give `center`");
    }
    if (wanted) {
        vxc_report_number(report, "center", values[0], "measured");
        vxc_report_number(report, "tilt", values[1], axis->tilt_found ? "measured" : "assumed");
    }
    VXC_TRY(vxc_check_strict(self->made->settings.options, report));
    return self->ini ? save_findings(self, values) : VXC_OK;
}

vxc_status vxc_calibrate_axis(const vxc_job *job, const char *ini, const vxc_run *run,
                              vxc_report *report) {
    const vxc_options *options = job->options;
    if (!has_own_axis(job) && !vxc_awaits_alignment(options))
        return vxc_refuse(report,
                          "vectors%s give the geometry of each view, and are calibrated only if "
                          "they climb; describe a circle by its distances and angles",
                          VXC_WHERE(options, OPT_VECTORS));
    measuring self = {.job = *job,
                      .shortcuts.flat_field =
                          job->calibration ? &job->calibration->flat_field : NULL,
                      .ini = ini,
                      .run = run,
                      .report = report};
    vxc_status status = measure(&self, report_axis);
    vxc_calibration_destroy(self.made);
    return status;
}
