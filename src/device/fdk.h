/* The steps of FDK that a back end provides. operators/fdk.c makes an operator of them. */
#pragma once

#include "device/instruction_sets.h"
#include "device/operator.h"
#include "device/slabs.h"
#include "device/spread.h"
#include "geometry/design.h"

/* Hints, of which each back end takes its own. 0 leaves the choice to it. */
typedef struct vxc_tuning {
    int threads; /* never 0 */
    vxc_isa isa;
    vxc_executor_kind executor;
    int lanes, batch, slab;
    int device;
    uint64_t host_views, device_views; /* bytes to aim for, in all the buffers that hold views */
    uint64_t device_spare;             /* bytes that it may take beyond its need, to go faster */
    bool live;                         /* views come in any order, and each is to be added soon */
} vxc_tuning;

/* What turns counts into transmissions, over the whole detector. See vxc_preparation. */
typedef struct vxc_flat_field {
    bool counts;
    float uniform_gain, least_count;
    float *dark, *gain;
} vxc_flat_field;

/* For images that hold these rows, counted after binning, and take no weights. */
vxc_preparation vxc_preparation_for(const vxc_flat_field *flat_field, vxc_type stored,
                                    int stored_columns, int bin, vxc_range rows);
vxc_preparation vxc_preparation_of(const vxc_design *design, const vxc_flat_field *flat_field);

/* The order and the grouping of the views that a block needs. Views are filtered in batches, and
 * backprojected in subsets of several batches, so that the block passes through memory once for
 * each subset. All have as many batches; the last may be empty. */
typedef struct vxc_schedule {
    int slots;
    int *views; /* the term in each slot; -1 stands in for a missing partner. Free it */
    int batch;  /* slots in a batch */
    int batches, subsets;
} vxc_schedule;

/* With a pairing, slots 2i and 2i + 1 hold partners. A subset has about `subset_slots`, and at
 * least a batch for each lane if there are that many. */
vxc_status vxc_schedule_make(vxc_schedule *schedule, const vxc_design *design, vxc_pairing pairing,
                             int batch, int subset_slots, int lanes, vxc_report *report);

static inline int vxc_subset_capacity(const vxc_schedule *schedule) {
    return schedule->batch * schedule->batches;
}

/* Views that are filtered together. Their `slots` count from the start of their subset. */
typedef struct vxc_batch {
    const vxc_subset *subset;
    vxc_range slots;
    int lane; /* whose scratch memory it uses */
} vxc_batch;

enum { VXC_ALL_CHUNKS = -1 };

typedef struct vxc_fdk vxc_fdk;

typedef struct vxc_fdk_steps {
    /* Takes the buffers. The flat field must outlive them. */
    vxc_status (*allocate)(vxc_fdk *fdk, const vxc_flat_field *flat_field, vxc_report *report);
    void (*destroy)(vxc_fdk *fdk);

    /* As an operator's. These and `upload` are NULL for a back end that works on the host. */
    vxc_status (*begin)(vxc_fdk *fdk);
    vxc_status (*end)(vxc_fdk *fdk);
    vxc_status (*submit)(vxc_fdk *fdk, int lag);
    void (*upload)(vxc_fdk *fdk, const vxc_subset *subset);

    /* Calls `task` for each batch of a subset, with its lane as the worker. */
    void (*each_batch)(vxc_fdk *fdk, vxc_task task, void *context);

    /* Normalises, bins, takes the logarithm and weights. */
    void (*prepare)(vxc_fdk *fdk, const vxc_batch *batch);

    /* These work on a band of the filtered rows, two of which make one complex row. */
    void (*pad)(vxc_fdk *fdk, const vxc_batch *batch, vxc_range rows);
    void (*transform)(vxc_fdk *fdk, const vxc_batch *batch, bool inverse);
    void (*filter)(vxc_fdk *fdk, const vxc_batch *batch);
    void (*pack)(vxc_fdk *fdk, const vxc_batch *batch, vxc_range rows);

    /* Adds a subset to one chunk of the block, or to all. Subset -1 clears the block. Unless the
     * run is live, work on all the chunks may be put off until the last subset is added to each. */
    void (*backproject)(vxc_fdk *fdk, const vxc_subset *subset, int chunk);

    /* The slices are there once this submission is over, and until two more have been made. */
    void (*download)(vxc_fdk *fdk, int chunk, vxc_slices slices[2]);

    /* The transpose of the exact steps above, from `voxels` to line integrals. It takes buffers of
     * its own, and is over when it returns. */
    vxc_status (*transpose)(vxc_fdk *fdk, vxc_subset subset);
} vxc_fdk_steps;

/* A back end made ready for one design. An implementation starts its own struct with this one. */
struct vxc_fdk {
    vxc_operator op;
    const vxc_fdk_steps *steps;
    const vxc_design *design;
    vxc_schedule schedule;
    vxc_tuning tuning; /* with the choices made */
    char device[128];
    const char *way;  /* by which it sums the views, for the report */
    int band;         /* filtered rows taken at a time; even */
    int chunks;       /* in which the block is finished */
    int lag;          /* submissions that may still run when the next is recorded: 0 or 1 */
    int fold;         /* as in device/slabs.h. Without one, it takes no slab of two runs */
    int grain;        /* slabs are quickest with a multiple of this many slices */
    int ample;        /* slabs gain next to nothing from having more slices than this */
    bool holds_views; /* all of a slab's at once, so a thicker one than `ample` wastes memory */
    uint64_t host_bytes, device_bytes; /* the former without the block */
    vxc_preparation preparation;
    bool allocated;

    /* Subset s is read into staging[s % VXC_BUFFERS], one view's stored rows after another's. */
    char *staging[VXC_BUFFERS];
    _Atomic int uploaded; /* subsets that are known to have left those before `submit` returns */
    _Atomic int64_t bad_pixels;
    vxc_subset filtered; /* the latest, which has yet to be backprojected if `pending` is set */
    bool pending;
    const float *voxels; /* that `transpose` reads */
};

/* Batch `index` of a subset. */
vxc_batch vxc_batch_of(const vxc_fdk *fdk, const vxc_subset *subset, int index, int lane);

/* Kernels' arguments: the transpose's, and a term's weights and matrix for places in voxels. */
vxc_spread vxc_spread_of(const vxc_fdk *fdk);
vxc_spread_view vxc_spread_view_of(const vxc_design *design, int term);

static inline vxc_curve vxc_curve_of(const vxc_bend *bend) {
    return (vxc_curve){{(float)bend->foot[VXC_COLUMN], (float)bend->foot[VXC_ROW]},
                       (float)bend->turn};
}
