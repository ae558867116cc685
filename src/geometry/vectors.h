/* Geometry that is given view by view, as ASTRA's cone_vec or parallel3d_vec numbers. */
#pragma once

#include "geometry/constructors.h"

typedef struct vxc_vectors {
    double source[3],
        middle[3];            /* of the image; for a parallel beam, the first is along the rays */
    double column[3], row[3]; /* from one to the next */
} vxc_vectors;

/* Changes a parallel beam's vectors, but none of its rays: `source` becomes a unit vector that
 * points back along them, and the detector stands across them, at the axis. */
void vxc_vectors_square(vxc_vectors *vectors, int views);

/* Refuses the first view that cannot be used. `name` is for the message. */
vxc_status vxc_vectors_check(const vxc_vectors *vectors, int views, bool parallel, const char *name,
                             vxc_report *report);

/* Finds the turn and the flip that make the images the view from the source, with z up, and changes
 * the vectors to suit. */
vxc_orientation vxc_vectors_orient(vxc_vectors *vectors, int views);

/* The trajectory of oriented vectors, for images of that size. Its circle and its detector are the
 * vectors' means, and its poses keep the rest. */
vxc_status vxc_trajectory_vectors(vxc_trajectory *trajectory, const vxc_vectors *vectors, int views,
                                  bool parallel, int columns, int rows, vxc_report *report);
