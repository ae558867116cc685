/* How a scan's angles cover the circle, whatever their order, sense or number of turns. */
#pragma once

#include "core/report.h"
#include "geometry/trajectory.h"

/* One view sees (x, y, z) where its partner sees that point with these coordinates negated. If only
 * one is, the partner's image is reversed from left to right. */
typedef enum { VXC_UNPAIRED, VXC_FLIP_X, VXC_FLIP_Y, VXC_HALF_TURN, VXC_PAIRINGS } vxc_pairing;

typedef struct vxc_orbit_view {
    double share;    /* of the arc: half the way to each neighbour, split among repeats */
    double position; /* from the start of the arc, toward growing angles */
    int partners[VXC_PAIRINGS]; /* or -1; always mutual */
} vxc_orbit_view;

typedef struct vxc_orbit {
    bool full;
    double arc;  /* 2 pi if full; else it reaches half a step past the end views */
    double hole; /* the widest gap inside the arc, if it stands out; else 0 */
    int pairs[VXC_PAIRINGS];
    vxc_orbit_view *views;
} vxc_orbit;

vxc_status vxc_orbit_measure(vxc_orbit *orbit, const double *angles, int views, vxc_report *report);
void vxc_orbit_free(vxc_orbit *orbit);
