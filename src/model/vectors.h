/* Geometry that is given view by view, as ASTRA's cone_vec numbers. */
#pragma once

#include "base/source.h"
#include "model/geometry.h"

typedef struct vxc_vectors {
    double source[3], middle[3]; /* the latter of the image */
    double column[3], row[3];    /* from one to the next */
} vxc_vectors;

/* Refuses the first view that is no cone beam. `name` is for the message. */
vxc_status vxc_vectors_check(const vxc_vectors *vectors, int views, const char *name,
                             vxc_report *report);

/* Finds the turn and the flip that make the images the view from the source, with z up, and changes
 * the vectors to suit. */
vxc_orientation vxc_vectors_orient(vxc_vectors *vectors, int views);

/* Fills in a geometry that has its views, columns, rows, and room for angles and frames. Its
 * distances and its detector become the means of the oriented vectors', and the frames keep the
 * rest. */
void vxc_vectors_fit(vxc_geometry *geometry, const vxc_vectors *vectors);
