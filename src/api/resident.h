/* Views, flats and volumes in device memory: which back end they choose, and when they are ready.
 * The host waits for the caller's stream, so whatever it starts afterwards is in order. */
#pragma once

#include "api/plan.h"

/* An image or a stack in the caller's memory, on the host or on a device. */
vxc_status vxc_source_wrap_anywhere(vxc_source **source, const vxc_array *array, const char *name,
                                    vxc_report *report);

/* Gives a resolved scan the back end and the device that its views are on, if any. */
vxc_status vxc_scan_follow_views(vxc_scan *scan, vxc_report *report);

/* Waits until those of the scan's images that are on a device can be read. */
vxc_status vxc_scan_await_stream(const vxc_scan *scan, const vxc_run *run, vxc_report *report);

/* For an array on a device: refuses it if the plan runs elsewhere, and waits until it can be used.
 */
vxc_status vxc_plan_admit(const vxc_plan *plan, const char *what, vxc_memory memory, int device,
                          const vxc_run *run, vxc_report *report);

/* The sink for a volume, which has been checked. One on a device must be of floats. */
vxc_sink *vxc_encode_anywhere(vxc_encoder *encoder, const vxc_scan *scan, const vxc_array *volume);
