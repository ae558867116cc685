/* Finding the axis in the projections. docs/calibration.md gives the method. */
#pragma once

#include "calibrate/conjugates.h"

enum { VXC_CURVE_POINTS = 65, VXC_ROWS_FOR_TILT = 16 };

typedef enum {
    VXC_CLOSING_AGREES, /* with the angles, or cannot be told */
    VXC_CLOSING_REPEATS,
    VXC_CLOSING_DIFFERS,
    VXC_CLOSING_OPEN,  /* the angles come back to the start, and the views do not */
    VXC_CLOSING_CLOSED /* the reverse */
} vxc_closing;

/* What the path of the centre of mass says of the centre. */
typedef enum {
    VXC_CENTROIDS_ASSENT, /* or it cannot be followed */
    VXC_CENTROIDS_DECIDE, /* opposite rays did not show the centre as well */
    VXC_CENTROIDS_DISAGREE
} vxc_centroid_verdict;

typedef struct vxc_axis {
    vxc_guess guess;
    bool found, tilt_found; /* if not, that part of the guess is the geometry's own */
    bool too_few_rows;      /* for a tilt */
    bool sense_known, feed_known;
    bool angles_contradicted;
    int step_change, feed_change; /* 1 if a larger one fits clearly better, and -1 if a smaller */
    bool broad; /* the dip in the search's curve: the rays that match have no edges */
    bool still; /* nothing was seen to turn */
    double center_error, tilt_error; /* standard errors, in columns and radians */
    double pivot;  /* the lever at which the axis is known best, whatever the tilt */
    double misfit; /* the share of what moves that opposite rays disagree on, beyond noise */
    double center_scatter; /* the part of the centre's error that noise makes */
    double mismatch;       /* of opposite rays at the fit, from 0 to 1, as in the search's curve */
    struct {
        vxc_guess guess;
        double confidence; /* 0 if there is none */
    } second;              /* the search's next choice */
    vxc_centroid_verdict centroids;
    double centroid_center; /* if they disagree */
    double center_confidence, tilt_confidence;
    vxc_closing closing;

    int points; /* of the search's curve, whose cost is 0 for a perfect match and 1 for none */
    double centers[VXC_CURVE_POINTS], costs[VXC_CURVE_POINTS];
} vxc_axis;

/* Measures the centre, and the tilt unless it is `held` at the design's. The result does not
 * depend on the pool's size. */
vxc_status vxc_find_axis(vxc_axis *axis, const vxc_design *design, bool held,
                         const vxc_reader *reader);

/* The most memory that this holds, beside the images being read. */
uint64_t vxc_axis_bytes(const vxc_trajectory *geometry, const vxc_source *views);

/* What follows are its steps. */
typedef struct vxc_axis_survey {
    const vxc_strips *strips;
    const vxc_trajectory *geometry;
    bool held; /* the tilt */
    int sense; /* if the sample's mass shows it; otherwise 0 */
    vxc_pool *pool;
    vxc_report *report;
} vxc_axis_survey;

/* Tries centres across the detector, and tilts near the guess's, with its sense. */
vxc_status vxc_axis_search(vxc_axis *axis, const vxc_axis_survey *survey);

/* Refines a guess that is within a sample of the search's, and checks its sense. */
vxc_status vxc_axis_refine(vxc_axis *axis, const vxc_axis_survey *survey);

/* Refines the guess, and keeps its tilt if that can be trusted; if not, it takes `tilt`. */
vxc_status vxc_axis_fit(vxc_axis *axis, vxc_axis_survey survey, double tilt);

/* The sense of rotation in which a short fan's rays add up to the same mass in every direction, or
 * 0 if that does not decide. */
vxc_status vxc_sense_by_mass(int *sense, const vxc_axis_survey *survey, vxc_guess guess);

/* Sets the fit, or the lack of one, against the path of the centre of mass, and keeps the better.
 * `start` is the geometry's own guess. */
vxc_status vxc_axis_cross_check(vxc_axis *axis, const vxc_axis_survey *survey, vxc_guess start);

/* These take the place of all those, where opposite rays are not in one row. A helix chooses and
 * reads its own strips; those of a leaning axis must be steadied. */
vxc_status vxc_helix_axis(vxc_axis *axis, vxc_axis_survey survey, const vxc_reader *reader);
vxc_status vxc_leaning_axis(vxc_axis *axis, const vxc_axis_survey *survey);

vxc_closing vxc_check_closing(const vxc_strips *strips, const vxc_trajectory *geometry);

/* 1 for no error, and a half at `tolerance`. */
static inline double vxc_confidence(double error, double tolerance) {
    return 1 / (1 + pow(error / tolerance, 2));
}

void vxc_drop_slight_tilt(vxc_axis *axis, const vxc_detector *detector);

/* Whether the fit of opposite rays settled on a centre at which they are alike. */
static inline bool vxc_is_matched(const vxc_axis *axis) {
    return axis->found && isfinite(axis->center_error) && axis->mismatch < 0.5;
}

/* Columns from the axis to the nearer side of the detector. */
static inline double vxc_axis_reach(const vxc_trajectory *geometry, double center) {
    double axis = center + vxc_axis_offset(geometry) + 0.5;
    return fmax(fmin(axis, geometry->detector.columns - axis), 0);
}

/* The search samples every overlap alike, so a narrow one more finely. */
static inline double vxc_search_spacing(const vxc_strips *strips, double reach) {
    return fmax(reach / 32, 0.5 * strips->bin);
}
