/* Finding the axis in the projections. docs/calibration.md gives the method. */
#pragma once

#include "survey/conjugates.h"

enum { VXC_CURVE_POINTS = 65, VXC_ROWS_FOR_TILT = 16 };

typedef enum {
    VXC_CLOSING_AGREES, /* with the angles, or cannot be told */
    VXC_CLOSING_REPEATS,
    VXC_CLOSING_DIFFERS,
    VXC_CLOSING_OPEN,  /* the angles come back to the start, and the views do not */
    VXC_CLOSING_CLOSED /* the reverse */
} vxc_closing;

typedef struct vxc_axis {
    vxc_guess guess;
    bool found, tilt_found; /* if not, that part of the guess is the geometry's own */
    bool too_few_rows;      /* for a tilt */
    bool sense_known;
    bool angles_contradicted;
    bool still;                      /* nothing was seen to turn */
    double center_error, tilt_error; /* standard errors, in columns and radians */
    double pivot;  /* the lever at which the axis is known best, whatever the tilt */
    double misfit; /* the share of what moves that opposite rays disagree on, beyond noise */
    double center_confidence, tilt_confidence;
    vxc_closing closing;

    int points; /* of the search's curve, whose cost is 0 for a perfect match and 1 for none */
    double centers[VXC_CURVE_POINTS], costs[VXC_CURVE_POINTS];
} vxc_axis;

/* Measures the centre, and the tilt unless it is `held` at the design's. The result does not
 * depend on the pool's size. */
vxc_status vxc_find_axis(vxc_axis *axis, const vxc_design *design, bool held,
                         const vxc_source *views, const vxc_levels *levels, vxc_pool *pool,
                         const vxc_run *run, vxc_report *report);

/* What follows are its steps. */
typedef struct vxc_axis_survey {
    const vxc_strips *strips;
    const vxc_geometry *geometry;
    bool held; /* the tilt */
    vxc_pool *pool;
    vxc_report *report;
} vxc_axis_survey;

/* Tries centres across the detector, and tilts near the guess's, with its sense. */
vxc_status vxc_axis_search(vxc_axis *axis, const vxc_axis_survey *survey);

/* Refines a guess that is within a sample of the search's, and checks its sense. */
vxc_status vxc_axis_refine(vxc_axis *axis, const vxc_axis_survey *survey);

vxc_closing vxc_check_closing(const vxc_strips *strips, const vxc_geometry *geometry);

/* Columns from the axis to the nearer side of the detector. */
static inline double vxc_axis_reach(const vxc_geometry *geometry, double center) {
    double axis = center + vxc_axis_offset(geometry) + 0.5;
    return fmax(fmin(axis, geometry->detector.columns - axis), 0);
}

/* The search samples every overlap alike, so a narrow one more finely. */
static inline double vxc_search_spacing(const vxc_strips *strips, double reach) {
    return fmax(reach / 32, 0.5 * strips->bin);
}
