/* Several scans of one sample, as one job.
 *
 * Each scan is a member, with a dataset and a calibration of its own. The stack's dataset and
 * calibration own those. Their settings are the first member's, but for the volume and the places,
 * so outputs, records and parts treat a stack as they do one scan.
 *
 * These functions also take a lone scan, and then only pass it on. */
#pragma once

#include <voxcone/stack.h>

#include "job/calibration.h"

/* It is a stack if there are several inputs, or if `heights` is stated. */
vxc_status vxc_stack_open(vxc_dataset **dataset, const vxc_input *inputs, size_t count,
                          const vxc_options *given, vxc_report *report);
vxc_status vxc_stack_vary(vxc_dataset **dataset, vxc_variant variant, vxc_report *report);

/* `like` is a calibration of the same scans, whose flat fields serve; or NULL. */
vxc_status vxc_stack_measure(vxc_calibration **calibration, const vxc_job *job,
                             const vxc_calibration *like, bool skips_stages, const vxc_run *run,
                             vxc_report *report);
vxc_status vxc_stack_publish(const vxc_job *job, vxc_report *report);
vxc_status vxc_stack_inspect(const vxc_job *job, const vxc_run *run, vxc_report *report);

/* Warns of what is wrong with the members' geometry, if no calibration has. */
vxc_status vxc_stack_check(const vxc_job *job, vxc_report *report);

/* As vxc_scan_calibrate. Of a stack, it measures only what is `auto`. */
vxc_status vxc_stack_calibrate(const vxc_job *job, const char *ini, const vxc_run *run,
                               vxc_report *report);

/* As vxc_scan_export_survey and vxc_scan_import_survey. */
vxc_status vxc_stack_export(const vxc_job *job, void *bytes, size_t *size, vxc_report *report);
vxc_status vxc_stack_import(vxc_calibration **calibration, const vxc_dataset *dataset,
                            const void *bytes, size_t size, vxc_report *report);
