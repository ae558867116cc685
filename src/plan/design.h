/* All the numbers that a reconstruction needs, whichever back end carries it out. */
#pragma once

#include "base/array.h"
#include "model/orbit.h"
#include "model/overlap.h"
#include "plan/rectify.h"

/* What is asked for. */
typedef struct vxc_job {
    vxc_geometry geometry; /* unbinned */
    vxc_type pixel_type;
    int bin;
    vxc_grid grid;
    bool mask, exact;
    vxc_window window;
    double cutoff;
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

    int length; /* of a padded row */
    float *response;

    vxc_range *spans; /* for each y, the voxels along x that are not masked */
    bool blind;       /* every voxel is masked, or above or below the detector */
} vxc_design;

/* The job's angles must outlive the design. After a failure it still has to be freed. */
vxc_status vxc_design_make(vxc_design *design, const vxc_job *job, vxc_report *report);
void vxc_design_free(vxc_design *design);

/* A step of vxc_design_make. It also parts the orbit's pairs that are not truly opposite. */
void vxc_design_find_symmetries(vxc_design *design);

vxc_weights vxc_design_weights(const vxc_design *design, int view);
vxc_projection vxc_design_projection(const vxc_design *design, int view);

/* The bytes of one view's stored rows. */
size_t vxc_design_view_bytes(const vxc_design *design);
