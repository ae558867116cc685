/* An operator is a linear map from a block of voxels to views, with its adjoint. This is the table
 * that each one fills. operators/operator.h applies any of them to whole arrays. */
#pragma once

#include "data/sink.h"
#include "data/source.h"
#include "device/algebra.h"
#include "device/instruction_sets.h"
#include "geometry/trajectory.h"

#define VXC_EXECUTOR_NAMES "auto|streams|capture|graph"
typedef enum { VXC_EXECUTOR_AUTO, VXC_STREAMS, VXC_CAPTURE, VXC_GRAPH } vxc_executor_kind;

/* Transfers alternate between this many staging buffers, so one is filled while one is used. */
enum { VXC_BUFFERS = 2 };

/* What an operator maps, and where. All that this points to must outlive the operator. */
typedef struct vxc_projecting {
    const vxc_trajectory *geometry;
    const vxc_grid *grid;   /* the block */
    const vxc_range *spans; /* the mask, as in vxc_design; NULL masks nothing */
    int device;
    vxc_executor_kind executor;
    vxc_isa isa;
    vxc_pool *pool;
    int most_views; /* in a subset, if that is known to be fewer than all; else 0 */
} vxc_projecting;

/* Views that an operator takes together. FDK counts them in the order of its schedule. */
typedef struct vxc_subset {
    int index; /* among the subsets of a run */
    vxc_range views;
    void *pixels; /* packed, from the first of those views on */
} vxc_subset;

/* Consecutive slices of a block. */
typedef struct vxc_slices {
    vxc_range range;
    float *voxels;
} vxc_slices;

/* What holds from `begin` to `end`. */
typedef struct vxc_call {
    const vxc_run *run;
    vxc_report *report;
    void *const *stream; /* if given, the work follows what is on this stream of a GPU */

    /* The rest is for FDK. With `data`, the two arrays take the place of the staging buffers. */
    vxc_stack views;
    vxc_device_volume volume;
    float *host_block;      /* the memory to sum in, for an operator that works on the host */
    vxc_range counted_rows; /* measured rows whose bad pixels another block has counted */
    uint64_t device_bytes;  /* that `forward` may take */
} vxc_call;

typedef struct vxc_operator vxc_operator;

/* A CPU does each step as it is called. A GPU records the steps, and starts them at `submit`.
 * Either way a failure shows at the next call that returns a status. */
typedef struct vxc_operator_methods {
    void (*destroy)(vxc_operator *op);

    /* All steps lie between these, on one thread. `end` is due even after a failure. Unless it
     * waits, later work on the call's stream follows the steps. */
    vxc_status (*begin)(vxc_operator *op, const vxc_call *call);
    vxc_status (*end)(vxc_operator *op, bool wait);

    /* Sets the operator's block to these voxels, or with NULL to zeros. */
    void (*load)(vxc_operator *op, const float *voxels);

    /* subset = A block, and block += A' subset. */
    void (*forward)(vxc_operator *op, vxc_subset subset);
    void (*adjoint)(vxc_operator *op, vxc_subset subset);

    /* Gives the block back. Joseph's projector writes it whole to slices[0].voxels. FDK gives one
     * chunk at a time, and sets `slices`; see operators/fdk.h. */
    void (*store)(vxc_operator *op, int chunk, vxc_slices slices[2]);

    /* Starts what has been recorded, and waits until all but `lag` submissions, 0 or 1, are over. A
     * list that has been submitted before is replayed as a graph. */
    vxc_status (*submit)(vxc_operator *op, int lag);
} vxc_operator_methods;

/* Vectors of floats where an operator computes, and steps on them. */
typedef struct vxc_vector_methods {
    /* Gives memory that lasts as long as the operator, or NULL. */
    float *(*allocate)(vxc_operator *op, size_t floats);

    /* These submit. `upload` has read its floats when it returns. Those of `download` are there
     * once all submissions are over. */
    void (*upload)(vxc_operator *op, float *to, const float *host, size_t floats);
    void (*download)(vxc_operator *op, float *host, const float *from, size_t floats);
    void (*compute)(vxc_operator *op, const vxc_step *step);
} vxc_vector_methods;

enum { VXC_MOST_VECTORS = 16 };

/* An implementation starts its own struct with this one. */
struct vxc_operator {
    const vxc_operator_methods *methods;
    const vxc_vector_methods *vectors; /* NULL for FDK */
    vxc_projecting job;
    bool works_on_host;
    vxc_call call;
    vxc_status status; /* of the call so far, for work that is done at once */
    float *staged_block, *staged_views[VXC_BUFFERS]; /* vectors that host arrays pass through */
};

static inline void vxc_operator_destroy(vxc_operator *op) {
    if (op)
        op->methods->destroy(op);
}

static inline size_t vxc_view_floats(const vxc_projecting *job) {
    return (size_t)job->geometry->detector.rows * (size_t)job->geometry->detector.columns;
}
