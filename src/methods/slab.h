/* Solving for one slab: reading its line integrals, handing them to a solver with Joseph's
 * projector, and writing its slices. */
#pragma once

#include "methods/layout.h"

typedef struct vxc_slab_job {
    const vxc_reconstruction *job;
    vxc_range slices; /* of the design's grid */
    const vxc_source *views;
    vxc_sink *sink;
    vxc_checkpoint_place checkpoints;
    const vxc_traits *traits; /* of the scan; or NULL if this is the only slab, and is to measure */
    int edges;                /* that the sample reaches, for a slab that keeps to the whole */
    vxc_need room;
    int device;
    const vxc_threads *threads;
    const vxc_run *run;
    bool tells; /* as in vxc_system */
    vxc_report *report;
} vxc_slab_job;

typedef struct vxc_slab_result {
    vxc_history history;
    double norm; /* of the line integrals that the residuals are of */
    int size[3]; /* that was solved for */
    vxc_traits traits;
    int64_t bad_pixels;
} vxc_slab_result;

/* The result starts as zeros. Free it, also after a failure. */
vxc_status vxc_slab_solve(vxc_slab_result *result, const vxc_slab_job *job);
void vxc_slab_result_free(vxc_slab_result *result);

/* Measures the traits from the rows that see the job's whole box. */
vxc_status vxc_scan_traits(vxc_traits *traits, const vxc_reconstruction *job,
                           const vxc_source *views, vxc_pool *pool, vxc_report *report);

/* Finds the edges of those rows that the sample reaches. It holds an image for each thread. */
vxc_status vxc_scan_edges(int *edges, const vxc_reconstruction *job, const vxc_source *views,
                          vxc_pool *pool, vxc_report *report);
