/* The host memory that a scan takes beside its engines and slabs, and how much it may. */
#pragma once

#include "api/scan.h"

/* The lesser of `room` and the option, if that is stated. */
uint64_t vxc_capped(const vxc_options *options, vxc_option_id id, double room);

/* The cap on host memory, and the threads that it has room for. */
uint64_t vxc_host_cap(const vxc_scan *scan);
int vxc_affordable_threads(const vxc_scan *scan);

uint64_t vxc_stored_slice_bytes(const vxc_scan *scan);

/* What is held from the survey to the end of a run. */
uint64_t vxc_scan_bytes(const vxc_scan *scan, int threads);

/* The most that is held beside that, before the slabs or after them. */
uint64_t vxc_passing_bytes(const vxc_scan *scan, bool to_disk);

/* What the cap leaves for a first pass of the corrections, in the survey. */
uint64_t vxc_coarse_first_pass_budget(const vxc_scan *scan);
