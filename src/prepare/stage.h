/* What a correction provides. To add one, write its file and list it in corrections.h. */
#pragma once

#include "base/vectorised.h"
#include "prepare/corrections.h"

/* Some rows of one view. `have` is `want` and the stage's halo, as far as the detector goes. */
typedef struct vxc_stage_rows {
    const vxc_corrections *corrections;
    const void *state;
    int view;
    vxc_range have, want;
    float *spare; /* aligned to 64 bytes */
} vxc_stage_rows;

/* Any member may be NULL, but for one of `apply` and `first_pass`. */
typedef struct vxc_stage {
    /* Makes rows `want` from rows `have`. Both are packed, and do not overlap. */
    void (*apply)(const vxc_stage_rows *band, const float *restrict from, float *restrict to);
    int (*halo)(const vxc_corrections *corrections); /* rows on each side */
    size_t (*spare_floats)(const vxc_corrections *corrections);
    size_t (*table_floats)(const vxc_corrections *corrections);

    /* State that all threads share. It is closed even if opening fails. */
    vxc_status (*open)(void **state, const vxc_corrections *corrections, vxc_report *report);
    void (*close)(void *state);

    /* Corrects one row of all views, [view][column], in place. Views are `step` floats apart, and
     * `spare` is this stage's. Only one such stage may be on. */
    void (*first_pass)(const vxc_corrections *corrections, int row, float *sinogram, size_t step,
                       float *spare);
} vxc_stage;

extern const vxc_stage *const vxc_stages[VXC_STAGES];

#define VXC_DECLARE_STAGE(id, stage, option, choice) extern const vxc_stage stage;
VXC_CORRECTIONS(VXC_DECLARE_STAGE)

/* `rows` and `halo` more on each side, within a detector of `all` rows. */
static inline vxc_range vxc_widen(vxc_range rows, int halo, int all) {
    int first = VXC_MAX(rows.first - halo, 0);
    return (vxc_range){first, VXC_MIN(rows.first + rows.count + halo, all) - first};
}

static inline size_t vxc_wanted_pixels(const vxc_stage_rows *band) {
    return (size_t)band->want.count * (size_t)band->corrections->columns;
}

static inline size_t vxc_view_pixels(const vxc_corrections *corrections) {
    return (size_t)corrections->rows * (size_t)corrections->columns;
}
