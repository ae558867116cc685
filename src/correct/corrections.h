/* Corrections to the views, as a source of binned line integrals on the host. correct/on_device.h
 * makes the same on a GPU. */
#pragma once

#include "correct/stage.h"

extern const vxc_stage_kind *const vxc_stage_kinds[VXC_STAGES];

/* Whether this value of a kind's first option turns it on. */
bool vxc_turns_on(const vxc_stage_kind *kind, const vxc_option_value *first);

/* Configures a stage of that kind, and appends it if it is on. */
vxc_status vxc_corrections_add(vxc_corrections *corrections, const vxc_stage_kind *kind,
                               vxc_option_value options[VXC_STAGE_OPTIONS],
                               const vxc_stage_scan *scan, vxc_report *report);

/* The sum of the stages' needs. They take turns with the spare floats and to estimate. */
vxc_stage_needs vxc_corrections_needs(const vxc_corrections *corrections);

/* The first `count` stages, and the index of the one that works on sinograms, or their number. */
vxc_corrections vxc_corrections_before(const vxc_corrections *corrections, int count);
int vxc_sinogram_stage(const vxc_corrections *corrections);

/* Those that follow a stage, and read what it has made. */
vxc_corrections vxc_corrections_after(const vxc_corrections *corrections, int stage);

/* Drops the stages that have turned themselves off, so that the job is one without them. */
void vxc_corrections_prune(vxc_corrections *corrections);

/* Frees the tables. */
void vxc_corrections_free(vxc_corrections *corrections);

/* Opens a source of float32 line integrals with the binned detector's extents, of which `rows` may
 * be read. A row's bits depend neither on `rows`, nor on the rows that are read with it. */
vxc_status vxc_corrected_open(vxc_source **source, const vxc_correcting *from, vxc_range rows,
                              const vxc_run *run, vxc_report *report);

/* The bad readings that such a source has mended so far. */
int64_t vxc_corrected_bad_pixels(const vxc_source *source);

/* For a source of `rows` of these stored views. It needs no estimates. */
vxc_corrected_bytes vxc_corrected_needs(const vxc_corrections *corrections, const vxc_source *views,
                                        vxc_range rows);

/* The problem of a job's corrected and widened views. */
vxc_problem vxc_corrected_problem(const vxc_problem *job, const vxc_corrections *corrections);

/* What an engine takes to read such a source. The design borrows all from `stored`; do not free it.
 */
vxc_design vxc_corrected_design(const vxc_design *stored);
extern const vxc_flat_field vxc_no_flat_field;
