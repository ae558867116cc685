/* All the numbers that a reconstruction needs, whichever back end carries it out. */
#pragma once

#include "base/array.h"
#include "model/orbit.h"
#include "model/overlap.h"
#include "plan/rectify.h"

/* Voxels are always masked this close to the source's circle, where their weight has no bound. */
#define VXC_SOURCE_CLEARANCE 0.95

/* What is asked for. */
typedef struct vxc_job {
    vxc_geometry geometry; /* unbinned */
    vxc_type pixel_type;
    int bin;
    vxc_grid grid;
    bool mask, exact;
    vxc_window window;
    double cutoff;
    bool may_merge; /* see plan/merging.h */
} vxc_job;

typedef struct vxc_design {
    vxc_job job;
    vxc_geometry measured; /* after binning */
    vxc_geometry filtered; /* after rectifying too: what is backprojected */
    vxc_rectifier rectifier;
    vxc_orbit orbit;
    vxc_overlap overlap;

    /* What holds in every filtered view. Each of these includes the one before. */
    bool square;  /* the detector is parallel to the axis */
    bool upright; /* so are its columns */
    bool level;   /* the plane z = 0 falls on the central row */

    /* Only these rows of each image reach the volume. */
    vxc_range stored_rows, measured_rows, filtered_rows;

    /* The slices of the whole volume that the job's grid holds, one run after the other. Two runs
     * may need no rows between their own: after the `first` rows, `count` are then left out, and
     * the ranges above count only the rest. */
    vxc_slab slab;
    vxc_range measured_gap, filtered_gap;

    int length; /* of a padded row */
    float *response;

    vxc_range *spans; /* for each y, the voxels along x that are not masked */
    double radius;    /* that they reach */
    bool blind;       /* every voxel is masked, or above or below the detector */
} vxc_design;

/* The job's angles must outlive the design. After a failure it still has to be freed. */
vxc_status vxc_design_make(vxc_design *design, const vxc_job *job, vxc_report *report);
void vxc_design_free(vxc_design *design);

/* Gives the design of a slab. It borrows from the whole one, and is not freed. */
void vxc_design_narrow(vxc_design *part, const vxc_design *whole, const vxc_slab *slab);

/* The stored rows before the gap, if any, and those after it. */
void vxc_design_stored_runs(const vxc_design *design, vxc_range runs[2]);

/* A step of vxc_design_make. It also parts the orbit's pairs that are not true partners. */
void vxc_design_find_symmetries(vxc_design *design);

vxc_weights vxc_design_weights(const vxc_design *design, int view);
vxc_projection vxc_design_projection(const vxc_design *design, int view);

/* The bytes of one view's stored rows. */
size_t vxc_design_view_bytes(const vxc_design *design);
