/* Reading one ray of a band from the strips, for a guess at the geometry. */
#pragma once

#include "calibrate/strips.h"

/* A guess at the geometry. */
typedef struct vxc_guess {
    double center, tilt; /* a column of the detector; radians */
    int sense;           /* -1 if the sample turns against the angles */
    double climb;   /* the share by which the source rises more than its poses do; -2 reverses it */
    double stretch; /* and by which the angles grow more */
} vxc_guess;

/* What is compared: a band across the axis, sampled at even fan angles. */
typedef struct vxc_band {
    double row;     /* of the detector, at which the band's middle crosses the axis */
    double spread;  /* the deviation of its Gaussian weight, in strips; at most 1 */
    double spacing; /* columns of the detector between samples */
    double reach;   /* and from the axis to the last one */
    int directions; /* at most */

    /* What stands still is the mean over all views. Without this, it is the mean over the rays
     * compared, which in a short scan takes in more of the sample, but is alike from both ends. */
    bool all_views;
    bool turns; /* also find what a change of tilt would do */
    bool whole; /* also match the rays as they are */
    bool weighs_noise;
} vxc_band;

enum { VXC_SIGHTLINE_TAPS = 8 };
enum { VXC_SIGHTLINE_VALUE, VXC_SIGHTLINE_TWIST, VXC_SIGHTLINE_WEIGHTS };

/* One strip's part in a sample: its running sum at the right edge, less that at the left. The sums
 * are read through a quadratic B-spline, whose blur is the same wherever an edge falls. */
typedef struct {
    int at[2];
    float before[2], after[2], weight[VXC_SIGHTLINE_WEIGHTS];
} vxc_sightline_tap;

typedef struct {
    double fan;
    int taps; /* 0 if the sample is off the detector */
    vxc_sightline_tap tap[VXC_SIGHTLINE_TAPS];
} vxc_sightline;

/* Over a full turn they cancel. The search's bands are too thin to show a change with height. */
bool vxc_twists_matter(const vxc_strips *strips, const vxc_trajectory *geometry,
                       const vxc_band *band);

/* For the ray that is so many columns from the axis. */
void vxc_sightline_aim(vxc_sightline *to, const vxc_strips *strips, const vxc_trajectory *geometry,
                       vxc_guess guess, const vxc_band *band, double columns);

/* From one view's strips, with that kind of weight. */
float vxc_sightline_read(const float *sums, const vxc_sightline *where, int kind);

/* Interpolates between views. `angle` is within a turn of the first. `twist` may be null. */
float vxc_sightline_at(const vxc_strips *strips, const vxc_sightline *where, double angle,
                       float *twist);

/* Columns that the axis moves at this row, for each radian of tilt. */
static inline double vxc_tilt_lever(const vxc_trajectory *geometry, double row) {
    const vxc_detector *detector = &geometry->detector;
    return (detector->center[VXC_ROW] - row) * detector->pitch[VXC_ROW] /
           detector->pitch[VXC_COLUMN];
}

/* The slope of this row's rays, against the plane in which the sample turns. */
static inline double vxc_climb(const vxc_trajectory *geometry, double row) {
    double height = vxc_tilt_lever(geometry, row) * geometry->detector.pitch[VXC_COLUMN];
    return height / geometry->circle.sdd - tan(geometry->circle.lean);
}
