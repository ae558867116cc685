/* A stage is one correction to the line integrals of the views. To add one, write its file and
 * list it in stages.h. Columns, rows and pixels are those after binning. */
#pragma once

#include "core/option.h"
#include "core/vectorised.h"
#include "correct/stages.h"
#include "correct/wide/widening.h"
#include "data/source.h"
#include "device/backend.h"

enum { VXC_STAGE_OPTIONS = 4 };

/* The start of the row of a stage's own option. `fallback` is the default as the help says it;
 * `.initial` sets one. */
#define VXC_STAGE_OPTION(name, argument, fallback, help)                           \
    .about = {name, argument, fallback, help, "Corrections", VXC_FOR_RECONSTRUCT}, \
    .changes = VXC_OF_INTEGRALS

/* The row of an option that is declared elsewhere, and whose value a stage wants too. */
#define VXC_OTHER_OPTION(other) .about.name = (other)

/* What a stage may know of the scan. */
typedef struct vxc_stage_scan {
    const vxc_trajectory *geometry; /* of the binned detector */
    int bin;
    bool in_pixels;     /* the pitch is not known */
    const int *numbers; /* of each view among the stored ones */
    int stored_views;
    const vxc_source *flats, *late_flats; /* either may be NULL */
} vxc_stage_scan;

/* What a stage asks of the planner, which adds these up. */
typedef struct vxc_stage_needs {
    int halo;                /* rows above and below those that it makes */
    size_t spare_floats;     /* to work in, for each thread */
    size_t table_floats;     /* for `estimate` to fill */
    uint64_t estimate_bytes; /* that `estimate` takes, beside a view for each thread */
    bool trials;             /* `estimate` makes trial reconstructions */
} vxc_stage_needs;

/* A stage, configured for one scan. */
typedef struct vxc_stage {
    const struct vxc_stage_kind *kind;
    bool on;
    bool is_auto; /* its first option is, so `estimate` finds the parameters */
    int views, rows, columns;
    vxc_trajectory geometry; /* as in vxc_stage_scan, like the next; it borrows its arrays */
    const int *numbers;
    double parameters[VXC_OPTION_NUMBERS]; /* its own; they start as its first option's numbers */
    vxc_stage_needs needs;
    float *table;
} vxc_stage;

/* Some rows of one view. `have` is `want` and the stage's halo, as far as the detector goes. */
typedef struct vxc_stage_rows {
    const vxc_stage *stage;
    const void *state; /* from `open` */
    int view;
    vxc_range have, want;
    float *spare; /* aligned to 64 bytes */
} vxc_stage_rows;

struct vxc_estimating;  /* see correct/estimate.h */
struct vxc_stage_batch; /* see correct/on_device.h */

/* A kind needs its first option, and `apply` or `apply_to_sinogram`. */
typedef struct vxc_stage_kind {
    /* The first turns the stage on, by being stated as `auto` or as anything but 0. If `choice` is
     * set, only that word does. */
    vxc_option_row options[VXC_STAGE_OPTIONS];
    const char *choice;

    /* How often it reads all views before it can correct one. A live scan allows none. */
    int passes;
    bool evens_air; /* it takes the air to 0, so a flat of another brightness does no harm */

    /* Checks the options' values, which are in the order of `options`, and sets the parameters and
     * the needs. It is called for a stage that is off too, and may change `on`. */
    vxc_status (*configure)(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report);

    /* Measures the table, or parameters that are `auto`. The number of threads must not matter. A
     * stage that is `auto`, and finds nothing to correct, may turn itself off. */
    vxc_status (*estimate)(vxc_stage *stage, const struct vxc_estimating *with);

    /* State that all threads share. It is closed even if opening fails. */
    vxc_status (*open)(void **state, const vxc_stage *stage, vxc_report *report);
    void (*close)(void *state);

    /* Makes rows `want` from rows `have`. Both are packed, and do not overlap. */
    void (*apply)(const vxc_stage_rows *band, const float *restrict from, float *restrict to);

    /* Corrects one row of all views, [view][column], in place, in a first pass before the
     * reconstruction. Views are `step` floats apart. Only one such stage may be on. */
    void (*apply_to_sinogram)(const vxc_stage *stage, int row, float *sinogram, size_t step,
                              float *spare);

    /* The same on a GPU: a kernel of device/kernels/corrections.cuh, or a function that launches
     * several. That has so many spare floats for so many views, or sinograms. If a stage has
     * neither, all stages run on the host. */
    const char *kernel;
    void (*record)(const struct vxc_stage_batch *batch);
    size_t (*device_floats)(const vxc_stage *stage, int count);
} vxc_stage_kind;

#define VXC_DECLARE_STAGE(kind) extern const vxc_stage_kind kind;
VXC_STAGE_LIST(VXC_DECLARE_STAGE)

/* The stages that are on, in their order. A copy borrows their tables. */
typedef struct vxc_corrections {
    int rows, columns, bin;
    const char *scratch; /* a folder, borrowed; NULL for the system's */
    int count;
    vxc_stage stages[VXC_STAGES];
    vxc_widening widening; /* which a feed does after them */
} vxc_corrections;

static inline bool vxc_corrects(const vxc_corrections *corrections) {
    return corrections->count || vxc_widens(&corrections->widening);
}

/* What it takes to correct views. All that it points to must outlive a source opened from it. */
typedef struct vxc_correcting {
    const vxc_source *views;
    const vxc_flat_field *flat_field;
    const vxc_corrections *corrections;
    vxc_pool *pool;  /* for a first pass; idle while the source is opened */
    uint64_t budget; /* bytes that a first pass may hold; past that it uses a scratch file */
} vxc_correcting;

typedef struct vxc_corrected_bytes {
    uint64_t reader; /* for each thread that reads */
    uint64_t tables;
    uint64_t least_budget, full_budget; /* of a first pass: to run at all, and to need no file */
} vxc_corrected_bytes;

/* `rows` and `halo` more on each side, within a detector of `all` rows. */
static inline vxc_range vxc_widen(vxc_range rows, int halo, int all) {
    int first = VXC_MAX(rows.first - halo, 0);
    return (vxc_range){first, VXC_MIN(rows.first + rows.count + halo, all) - first};
}

static inline size_t vxc_wanted_pixels(const vxc_stage_rows *band) {
    return (size_t)band->want.count * (size_t)band->stage->columns;
}

static inline size_t vxc_view_pixels(const vxc_stage *stage) {
    return (size_t)stage->rows * (size_t)stage->columns;
}
