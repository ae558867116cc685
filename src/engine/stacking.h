/* Where one of several stacked scans stands, and what it sees there. */
#pragma once

#include "core/report.h"
#include "geometry/trajectory.h"

/* A point of a scan's own frame is turned about z, and then moved by `shift`. */
typedef struct vxc_place {
    double shift[3];
    double turn;
} vxc_place;

/* The place of a frame that stands at `inner` within one that stands at `outer`. */
vxc_place vxc_place_within(vxc_place outer, vxc_place inner);

/* The double cone that every view of a circular scan sees. */
typedef struct vxc_scope {
    double axis[2], radius;
    double ends[2];   /* the lowest and the highest z on the axis */
    double slopes[2]; /* by which each draws in, for each mm from the axis */
} vxc_scope;

vxc_scope vxc_scope_of(const vxc_trajectory *trajectory, vxc_place place);

/* How far along z a point is inside the double cone. Outside, it is negative. */
static inline double vxc_scope_margin(const vxc_scope *scope, double radius, double z) {
    double above = z - scope->ends[0] - scope->slopes[0] * radius;
    double below = scope->ends[1] - scope->slopes[1] * radius - z;
    return VXC_MIN(above, below);
}

static inline double vxc_scope_height(const vxc_scope *scope) {
    return scope->ends[1] - scope->ends[0];
}

static inline double vxc_scope_middle(const vxc_scope *scope) {
    return (scope->ends[0] + scope->ends[1]) / 2;
}

/* The radius out to which two scopes leave no gap between them; negative if they do not meet. */
double vxc_scopes_meet(const vxc_scope *a, const vxc_scope *b);

/* Gives what a scan that stands at `place` must be reconstructed with, to fill a box of the outer
 * frame: its trajectory turned, which has to be freed, and the box moved against it. */
vxc_status vxc_place_scan(vxc_trajectory *turned, vxc_grid *box, const vxc_trajectory *trajectory,
                          vxc_place place, vxc_report *report);
