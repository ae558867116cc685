/* Gives the rows of a sample that is wider than the view the ends that they lack. This follows all
 * stages, and every method is then handed the views of a wider detector. */
#pragma once

#include "correct/wide/outline.h"
#include "data/source.h"
#include "geometry/design.h"

/* With no margins, nothing is widened. */
typedef struct vxc_widening {
    vxc_outline outline;
    int margins[2];          /* columns to add before the first, and after the last */
    vxc_trajectory geometry; /* of the binned detector; it borrows its arrays */
} vxc_widening;

static inline bool vxc_widens(const vxc_widening *widening) {
    return widening->margins[0] || widening->margins[1];
}

/* The farthest from the axis that a sample may reach, for rows to be widened to it. */
double vxc_widest_reach(const vxc_trajectory *geometry);

/* For an outline within that reach. */
vxc_widening vxc_widening_for(const vxc_trajectory *geometry, vxc_outline outline);

/* Widens the detector of a problem that has no `bin`. Its mask stays as it was. */
void vxc_widen_problem(vxc_problem *job, const vxc_widening *widening);

/* `narrow` gives line integrals, and must outlive the source. */
vxc_status vxc_widened_open(vxc_source **source, const vxc_source *narrow,
                            const vxc_widening *widening, vxc_report *report);
