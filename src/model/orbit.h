/* How a scan's angles cover the circle, whatever their order, sense or number of turns. */
#pragma once

#include "base/report.h"
#include "model/geometry.h"

typedef struct vxc_orbit_view {
    double share;    /* of the arc: half the way to each neighbour, split among repeats */
    double position; /* from the start of the arc, toward growing angles */
    int opposite;    /* a view half a turn away, or -1; always mutual */
} vxc_orbit_view;

typedef struct vxc_orbit {
    bool full;
    double arc;  /* 2 pi if full; else it reaches half a step past the end views */
    double hole; /* the widest gap inside the arc, if it stands out; else 0 */
    int pairs;   /* of opposite views */
    vxc_orbit_view *views;
} vxc_orbit;

vxc_status vxc_orbit_measure(vxc_orbit *orbit, const double *angles, int views, vxc_report *report);
void vxc_orbit_free(vxc_orbit *orbit);

/* Sets a geometry's `full`, once it has its angles. */
vxc_status vxc_orbit_classify(vxc_geometry *geometry, vxc_report *report);

/* Warns if the orbit leaves rays through the field of view unmeasured. */
void vxc_orbit_check(const vxc_orbit *orbit, const vxc_geometry *geometry, vxc_report *report);
