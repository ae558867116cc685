/* Showing a job's views to the checks. */
#include <stdlib.h>

#include "inspect/frames.h"
#include "job/calibration.h"

vxc_watched vxc_watched_of(const vxc_job *job, const vxc_source *views,
                           const vxc_flat_field *flat_field) {
    const vxc_acquisition *scan = &job->dataset->scan;
    return (vxc_watched){.views = views,
                         .numbers = scan->numbers,
                         .counts = scan->counts,
                         .dark = flat_field->dark,
                         .geometry = &job->settings->design.measured};
}

vxc_status vxc_check_views(const vxc_job *job, const vxc_source *views, const vxc_sample *sample,
                           vxc_report *report) {
    const vxc_corrections *corrections = &job->settings->corrections;
    vxc_subject subject = {.design = &job->settings->design,
                           .filtered = !vxc_iterates(job->settings),
                           .views = views,
                           .flat_field = &job->calibration->flat_field,
                           .has_flats = job->dataset->scan.flats,
                           .white_measured = vxc_was_measured(job->options, OPT_WHITE_LEVEL),
                           .axis_measured = job->calibration->has_axis,
                           .knows_motion = job->settings->moved.views > 0,
                           .widened = vxc_widens(&corrections->widening),
                           .has_diameter = corrections->widening.outline.radius > 0,
                           .sample = sample};
    for (int i = 0; i < corrections->count; i++)
        subject.follows_air |= corrections->stages[i].kind->evens_air;
    if (sample)
        VXC_TRY(vxc_run_checks(VXC_AT_READINGS, &subject, report));
    return vxc_run_checks(sample ? VXC_AT_SAMPLE : VXC_AT_FIRST_VIEW, &subject, report);
}

vxc_status vxc_inspect_views(const vxc_job *job, const vxc_source *views, vxc_pool *pool,
                             vxc_report *report) {
    vxc_sample *sample;
    VXC_TRY(vxc_check_views(job, views, NULL, report));
    VXC_TRY(vxc_sample_create(&sample, views, report));
    vxc_status status = vxc_sample_read(sample, views, &job->calibration->flat_field, pool, report);
    if (status == VXC_OK)
        status = vxc_check_views(job, views, sample, report);
    free(sample);
    return status;
}

vxc_status vxc_inspect_readings(const vxc_job *job, const vxc_flat_field *flat_field,
                                vxc_pool *pool, vxc_report *report) {
    vxc_sample *sample;
    VXC_TRY(vxc_sample_create(&sample, job->views, report));
    const vxc_subject subject = {.design = &job->settings->design,
                                 .views = job->views,
                                 .flat_field = flat_field,
                                 .sample = sample};
    vxc_status status = vxc_sample_read(sample, job->views, flat_field, pool, report);
    if (status == VXC_OK)
        status = vxc_run_checks(VXC_AT_READINGS, &subject, report);
    free(sample);
    return status;
}

vxc_status vxc_inspect_frames(const vxc_job *job, const vxc_run *run, vxc_report *report) {
    const vxc_watched scan =
        vxc_watched_of(job, job->dataset->scan.views, &job->calibration->flat_field);
    vxc_pool *pool = NULL;
    vxc_source *frames = NULL;
    vxc_status status = vxc_pool_create(&pool, vxc_affordable_threads(job), report);
    if (status == VXC_OK)
        status = vxc_frames_open(&frames, scan, pool, report);
    if (status == VXC_OK)
        status = vxc_frames_read_all(frames, pool, run, report);
    if (status == VXC_OK)
        vxc_frames_publish(frames, &job->settings->design.measured, report);
    vxc_source_destroy(frames);
    vxc_pool_destroy(pool);
    VXC_TRY(status);
    return vxc_check_strict(job->options, report);
}
