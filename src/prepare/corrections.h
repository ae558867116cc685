/* Corrections to the views. They run on the host, as a source of binned line integrals, so every
 * back end is given the same views. */
#pragma once

#include "backend/backend.h"
#include "base/source.h"

/* In the order in which they are applied. Each line names a vxc_stage, and the option that turns it
 * on: with that choice, counted from 0, or else with any value but 0. Flats are turned on by what
 * the scan holds too. */
#define VXC_CORRECTIONS(STAGE)                                       \
    STAGE(VXC_OUTLIERS, vxc_outliers_stage, OPT_OUTLIERS, 0)         \
    STAGE(VXC_FLATS, vxc_flats_stage, OPT_DRIFT, 2)                  \
    STAGE(VXC_DRIFT, vxc_drift_stage, OPT_DRIFT, 1)                  \
    STAGE(VXC_PAGANIN, vxc_paganin_stage, OPT_PAGANIN, 0)            \
    STAGE(VXC_RINGS_MEAN, vxc_rings_mean_stage, OPT_RINGS, 1)        \
    STAGE(VXC_RINGS_SORT, vxc_rings_sort_stage, OPT_RINGS, 2)        \
    STAGE(VXC_HARDENING, vxc_hardening_stage, OPT_BEAM_HARDENING, 0) \
    STAGE(VXC_SMOOTH, vxc_smooth_stage, OPT_SMOOTH, 0)

#define VXC_STAGE_ID(id, stage, option, choice) id,
typedef enum { VXC_CORRECTIONS(VXC_STAGE_ID) VXC_STAGES } vxc_stage_id;

enum { VXC_MOST_TERMS = 6, VXC_DRIFT_BANDS = 8 };

/* All that the survey finds for the corrections. */
typedef struct vxc_findings {
    double axis[2];                   /* its column at row 0, and its change with each row */
    double hardening[VXC_MOST_TERMS]; /* of p, p^2, ..., whether stated or measured */
    float *tables[VXC_STAGES];        /* owned; each holds vxc_table_floats(), or is NULL */
} vxc_findings;

/* Columns, rows and pixels are those after binning. */
typedef struct vxc_corrections {
    bool on[VXC_STAGES];
    int views, rows, columns, bin;
    double paganin[2]; /* the filter is 1 / (1 + sum of paganin[axis] * (cycles a pixel)^2) */
    double amounts[VXC_STAGES]; /* each option's first number; lengths are after binning */
    const char *scratch;        /* a folder, borrowed; NULL for the system's */
    vxc_findings found;
} vxc_corrections;

bool vxc_corrections_any(const vxc_corrections *corrections);

/* Those that come before a stage. The result borrows their tables. */
vxc_corrections vxc_corrections_before(const vxc_corrections *corrections, vxc_stage_id stage);

/* 0 for a stage that is off, or has no table. */
size_t vxc_table_floats(const vxc_corrections *corrections, vxc_stage_id stage);

/* Frees the tables. */
void vxc_corrections_free(vxc_corrections *corrections);

/* What it takes to correct views. All that it points to must outlive a source opened from it. */
typedef struct vxc_correcting {
    const vxc_source *views;
    const vxc_levels *levels;
    const vxc_corrections *corrections;
    vxc_pool *pool;  /* for a first pass; idle while the source is opened */
    uint64_t budget; /* bytes that a first pass may hold; past that it uses a scratch file */
} vxc_correcting;

/* Opens a source of float32 line integrals with the binned detector's extents, of which `rows` may
 * be read. A row's bits depend neither on `rows`, nor on the rows that are read with it. */
vxc_status vxc_corrected_open(vxc_source **source, const vxc_correcting *from, vxc_range rows,
                              const vxc_run *run, vxc_report *report);

/* The bad readings that such a source has mended so far. */
int64_t vxc_corrected_bad_pixels(const vxc_source *source);

typedef struct vxc_corrected_bytes {
    uint64_t reader; /* for each thread that reads */
    uint64_t tables;
    uint64_t least_budget, full_budget; /* of a first pass: to run at all, and to need no file */
} vxc_corrected_bytes;

/* For a source of `rows` of these stored views. It needs no survey. */
vxc_corrected_bytes vxc_corrected_needs(const vxc_corrections *corrections, const vxc_source *views,
                                        vxc_range rows);

/* What an engine takes to read such a source. The design borrows all from `stored`; do not free it.
 */
vxc_design vxc_corrected_design(const vxc_design *stored);
extern const vxc_levels vxc_corrected_levels;
