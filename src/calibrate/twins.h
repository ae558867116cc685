/* Finding the axis where opposite rays do not lie in one row: in a helix, and in laminography. A
 * witness uses the views' poses to pair places on the detector that should show the same. The
 * search and the fit know nothing else of the trajectory. */
#pragma once

#include "calibrate/axis.h"

/* Two pictures that are alike if the geometry is right. Their lines run across the axis, which is
 * in the middle. First come the `sheets` that show what moves, then one of what stands still. */
typedef struct vxc_twins {
    int sheets, rows, width;
    float *ends[2]; /* [sheet][row][width], in one allocation; NaN stands for no sample */
    double least;   /* smaller values may be rounding */
} vxc_twins;

typedef enum { VXC_TO_SEARCH, VXC_TO_CHOOSE, VXC_TO_MEASURE } vxc_effort;

typedef struct vxc_sampling {
    double spacing, reach; /* columns between samples, and from the axis to the last */
    vxc_effort effort;
    double tilt; /* that the samples' blur leans by */
} vxc_sampling;

/* An implementation starts its own struct with this one. */
typedef struct vxc_witness vxc_witness;
struct vxc_witness {
    vxc_axis_survey survey;
    bool tells_sense, tells_feed;

    /* The shape depends only on the sampling. Free ends[0], also after a failure. Several threads
     * may call this at once. */
    vxc_status (*pair)(const vxc_witness *self, vxc_twins *twins, vxc_guess guess,
                       vxc_sampling sampling);
};

/* Finds the axis. It comes with the geometry's own guess. */
vxc_status vxc_question(vxc_axis *axis, const vxc_witness *witness);

/* What witnesses use. */

vxc_status vxc_twins_allocate(vxc_twins *twins, vxc_report *report);

static inline float *vxc_twin_line(const vxc_twins *twins, int end, int sheet, int row) {
    return twins->ends[end] + ((size_t)sheet * twins->rows + row) * twins->width;
}

/* Replaces the lines of so many sheets by their slopes. */
void vxc_twins_differentiate(vxc_twins *twins, int sheets);

/* Takes their mean out of `count` runs of `size` samples, and may keep it as the next run. A ray
 * keeps to its place on the detector from run to run, so the mean holds the detector's pattern. */
void vxc_twins_steady(const vxc_twins *twins, int count, int size, bool keep);

static inline vxc_trajectory vxc_guessed(const vxc_trajectory *geometry, vxc_guess guess) {
    vxc_trajectory result = *geometry;
    result.detector.center[VXC_COLUMN] = guess.center;
    result.detector.tilt = guess.tilt;
    return result;
}

static inline double vxc_pace(vxc_guess guess) {
    return guess.sense * (1 + guess.stretch);
}

/* The pose of a view whose angle is multiplied by the guess's pace. */
vxc_pose vxc_paced_pose(const vxc_trajectory *geometry, vxc_stop stop, vxc_guess guess);

/* How a view's strips show the sample's space. */
typedef struct vxc_eye {
    const vxc_strips *strips;
    const float *sums;
    vxc_projection seen;
    double center[2];
    double half;  /* of a sample's width, in the strips' columns */
    double shear; /* columns by which a strip is shifted, for each strip that it is higher */
} vxc_eye;

vxc_eye vxc_eye_of(const vxc_strips *strips, int slot, const vxc_detector *detector,
                   const vxc_pose *pose, vxc_sampling sampling);

/* Adds `weight` times what is seen at `count` points, which are centred on `middle`, to floats
 * that are `stride` apart. */
void vxc_eye_add(float *to, int count, ptrdiff_t stride, const vxc_eye *eye, const double middle[3],
                 const double step[3], float weight);

/* What the search and the fit use. */

/* How one part of the twins agrees. */
typedef struct vxc_likeness {
    double cost;     /* 0 for a perfect match, and 1 for none */
    double evidence; /* the match, in deviations of what chance gives */
} vxc_likeness;

#define VXC_REAL 5.0 /* evidence that chance does not give, anywhere in a search */

static inline bool vxc_moves(const vxc_likeness parts[2]) {
    return parts[VXC_MOVING].evidence > VXC_REAL && parts[VXC_MOVING].cost < 0.8;
}

vxc_status vxc_twins_liken(vxc_likeness parts[2], const vxc_witness *witness, vxc_guess guess,
                           vxc_sampling sampling);

typedef struct vxc_twin_fit {
    vxc_guess guess;
    double pivot; /* the lever at which the axis is known best, to within `axis_error` */
    double axis_error, tilt_error; /* infinite if nothing matches */
    vxc_likeness parts[2];
} vxc_twin_fit;

/* Improves a guess that is within a sample or so. */
vxc_status vxc_twins_fit(vxc_twin_fit *fit, const vxc_witness *witness, vxc_guess guess,
                         vxc_sampling sampling, bool held);

static inline vxc_sampling vxc_coarse(const vxc_witness *witness, double center,
                                      vxc_effort effort) {
    double reach = vxc_axis_reach(witness->survey.geometry, center);
    return (vxc_sampling){fmax(reach / 32, 0.75 * witness->survey.strips->bin), reach, effort};
}

static inline vxc_status vxc_fit_coarsely(vxc_twin_fit *fit, const vxc_witness *witness,
                                          vxc_guess guess) {
    return vxc_twins_fit(fit, witness, guess, vxc_coarse(witness, guess.center, VXC_TO_CHOOSE),
                         witness->survey.held);
}

/* Turns the axis about the middle row. */
static inline vxc_guess vxc_tilted(const vxc_trajectory *geometry, vxc_guess guess, double tilt) {
    guess.center -=
        (tilt - guess.tilt) * vxc_tilt_lever(geometry, (geometry->detector.rows - 1) / 2.0);
    guess.tilt = tilt;
    return guess;
}

typedef struct vxc_twin_finding {
    bool matched;
    vxc_twin_fit fit;
    double distinction; /* from other centres, from 0 to 1 */
    int points;         /* of the search's curve */
    double centers[VXC_CURVE_POINTS], costs[VXC_CURVE_POINTS];
} vxc_twin_finding;

/* Tries centres across the detector, and for want of a clear answer, other senses and tilts. */
vxc_status vxc_twins_search(vxc_twin_finding *best, const vxc_witness *witness, vxc_guess start);
