/* The third of a job's four values: all that is measured from the pixels before the run. */
#pragma once

#include "calibrate/axis.h"
#include "correct/estimate.h"
#include "inspect/check.h"
#include "inspect/frames.h"
#include "job/bench.h"

typedef struct vxc_calibration {
    vxc_settings settings; /* with numbers for `auto`, and the stages' tables */
    vxc_source *frames;    /* the views, watched for bad ones; NULL if the rest was imported */
    vxc_flat_field flat_field;
    bool owns_flat_field;
    bool has_axis; /* it was searched for, since the centre or the tilt was `auto` */
    vxc_axis axis;
    vxc_bench bench;
    struct vxc_calibration *members[VXC_MAX_SCANS]; /* a stack's own */
} vxc_calibration;

/* What a preview need not measure. */
typedef struct vxc_shortcuts {
    const vxc_flat_field *flat_field; /* another calibration's, which must outlive this; or NULL */
    bool skips_stages;                /* such a calibration cannot be run */
} vxc_shortcuts;

/* Measures it for a job that has none. */
vxc_status vxc_calibration_measure(vxc_calibration **calibration, const vxc_job *job,
                                   vxc_shortcuts shortcuts, const vxc_run *run, vxc_report *report);
void vxc_calibration_destroy(vxc_calibration *calibration);

/* Reports the options and what was measured, and holds the warnings so far against `strict`. */
vxc_status vxc_calibration_publish(const vxc_job *job, vxc_report *report);

/* These views of the job's scan, as the watch for bad frames takes them. */
vxc_watched vxc_watched_of(const vxc_job *job, const vxc_source *views,
                           const vxc_flat_field *flat_field);

/* Runs the checks that look at the first of these views, or with a `sample` at that. */
vxc_status vxc_check_views(const vxc_job *job, const vxc_source *views, const vxc_sample *sample,
                           vxc_report *report);

/* Reads a sample of the views, and runs both. */
vxc_status vxc_inspect_views(const vxc_job *job, const vxc_source *views, vxc_pool *pool,
                             vxc_report *report);

/* Reads a sample of the job's views, and runs only the checks that need not know the axis. */
vxc_status vxc_inspect_readings(const vxc_job *job, const vxc_flat_field *flat_field,
                                vxc_pool *pool, vxc_report *report);

/* As vxc_scan_inspect, for a job that has its calibration. */
vxc_status vxc_inspect_frames(const vxc_job *job, const vxc_run *run, vxc_report *report);

/* As vxc_scan_calibrate_to_ini, or with NULL as vxc_scan_calibrate. */
vxc_status vxc_calibrate_axis(const vxc_job *job, const char *ini, const vxc_run *run,
                              vxc_report *report);

/* `calibration` may be NULL. */
static inline vxc_job vxc_job_of(const vxc_dataset *dataset, const vxc_calibration *calibration,
                                 const vxc_sharing *sharing) {
    static const vxc_sharing alone = {0};
    const vxc_settings *settings = calibration ? &calibration->settings : &dataset->settings;
    return (vxc_job){.dataset = dataset,
                     .calibration = calibration,
                     .settings = settings,
                     .sharing = sharing ? sharing : &alone,
                     .options = settings->options,
                     .views = dataset->scan.views,
                     .grid = &settings->problem.grid};
}

static inline vxc_correcting vxc_correcting_of(const vxc_source *views, const vxc_calibration *with,
                                               vxc_pool *pool, uint64_t budget) {
    return (vxc_correcting){.views = views,
                            .flat_field = &with->flat_field,
                            .corrections = &with->settings.corrections,
                            .pool = pool,
                            .budget = budget};
}

/* As vxc_scan_export_survey and vxc_scan_import_survey. The latter fills a calibration of zeros,
 * which has to be destroyed even after a failure. */
vxc_status vxc_calibration_export(const vxc_job *job, void *bytes, size_t *size,
                                  vxc_report *report);
vxc_status vxc_calibration_import(vxc_calibration *made, const vxc_dataset *dataset,
                                  const void *bytes, size_t size, vxc_report *report);
