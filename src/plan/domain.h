/* What an iterative method solves for. Its volume has to explain the whole of every ray that it
 * uses, so it reaches past the box that was asked for. */
#pragma once

#include "plan/design.h"

typedef struct vxc_domain {
    vxc_job job;    /* for binned line integrals, of these rows, and the larger box */
    vxc_range rows; /* after binning: those that see the box */
    double radius;  /* of the cylinder that may hold matter */
    int corner[3];  /* where the first voxel of the design's grid is in the job's */
} vxc_domain;

/* `box` is the design's grid before any crop. A `wide` domain has room for a sample that leaves the
 * field of view. It borrows from the design, and is not freed. */
vxc_status vxc_domain_make(vxc_domain *domain, const vxc_design *design, const vxc_grid *box,
                           bool wide, vxc_report *report);

/* For each y, the voxels along x that are in the cylinder. */
void vxc_domain_spans(const vxc_domain *domain, vxc_range *spans);

/* Whether the sample reaches a side of the detector in any of these views. */
bool vxc_leaves_the_field(const vxc_geometry *geometry, const float *integrals);
