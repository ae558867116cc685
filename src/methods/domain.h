/* What an iterative method solves for. Its volume has to explain the whole of every ray that it
 * uses, so it reaches past the box that was asked for. */
#pragma once

#include "geometry/design.h"

typedef struct vxc_domain {
    vxc_problem job; /* for binned line integrals, of these views and rows, and the larger box */
    vxc_range views, rows; /* that see the box; the latter after binning */
    double radius;         /* of the cylinder that may hold matter */
    int corner[3];         /* where the first voxel of the design's grid is in the job's */
} vxc_domain;

/* The edges of the detector that a sample may reach. */
enum { VXC_SIDES = 1, VXC_TOP = 2, VXC_BOTTOM = 4, VXC_ALL_EDGES = 7 };

/* `box` is the design's grid before any crop. The domain has room for a sample that goes on past
 * those `edges`. It borrows from the design, and is not freed. */
vxc_status vxc_domain_make(vxc_domain *domain, const vxc_design *design, const vxc_grid *box,
                           int edges, vxc_report *report);

/* The rows that such a domain has. */
vxc_status vxc_rows_seeing(vxc_range *rows, const vxc_design *design, const vxc_grid *box,
                           vxc_report *report);

/* As vxc_domain_make, for a domain whose geometry, least box and least radius are set. `whole` has
 * all of the detector, and no more. */
vxc_status vxc_domain_cover(vxc_domain *domain, const vxc_trajectory *whole, const vxc_plate *plate,
                            int edges, vxc_report *report);

/* For each y, the voxels along x that are in the cylinder. */
void vxc_domain_spans(const vxc_domain *domain, vxc_range *spans);

/* Mean line integrals of some views: the greatest along a side, the top and the bottom of any, and
 * the sum of those all over each. */
typedef struct vxc_rim {
    double side, top, bottom, sum;
    int views;
} vxc_rim;

vxc_rim vxc_rim_of(const vxc_trajectory *geometry, const float *view);
vxc_rim vxc_rims_joined(vxc_rim a, vxc_rim b);

/* The edges that the sample reaches: in a rim's views, and in any of a scan's. */
int vxc_rim_edges(vxc_rim rim);
int vxc_edges_reached(const vxc_trajectory *geometry, const float *integrals);
