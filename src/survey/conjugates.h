/* Comparing the two measurements of each ray. The ray at fan angle g of the view at angle t is
 * measured again, from its other end, at -g and t + pi - 2g. That is exact in the source's plane.
 * Elsewhere the two rays cross, and a feature is seen higher in one, but at the same g. */
#pragma once

#include "survey/strips.h"

/* A guess at the geometry. */
typedef struct vxc_guess {
    double center, tilt; /* a column of the detector; radians */
    int sense;           /* -1 if the sample turns against the angles */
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
    bool weighs_noise;
} vxc_band;

/* How two sets of slopes across the axis, a and b, agree. */
typedef struct vxc_match {
    double energy, mismatch; /* the sums of a^2 + b^2 and of (a - b)^2; equal if unrelated */
    double samples;
    double
        noise; /* with `weighs_noise`, the mismatch of what moves that a right guess would leave */
    double shift, error; /* columns to add to the centre; the error is infinite without a match */

    /* With `turns`. A radian of tilt acts as a shift by `lever`, which is not the band's height if
     * its edges slant. What else it does gives `turn`, in radians to add to the tilt. */
    double lever, turn, turn_error;
} vxc_match;

/* What changes from view to view cannot be a pattern of the detector's. */
enum { VXC_MOVING, VXC_STILL, VXC_PARTS };

vxc_status vxc_compare_band(vxc_match matches[VXC_PARTS], const vxc_strips *strips,
                            const vxc_geometry *geometry, vxc_guess guess, const vxc_band *band,
                            vxc_report *report);

/* Columns from `center` to the axis's image. */
static inline double vxc_axis_offset(const vxc_geometry *geometry) {
    return geometry->shift * geometry->sdd / geometry->sod / geometry->detector.pitch[VXC_COLUMN];
}

/* Columns that the axis moves at this row, for each radian of tilt. */
static inline double vxc_tilt_lever(const vxc_geometry *geometry, double row) {
    const vxc_detector *detector = &geometry->detector;
    return (detector->center[VXC_ROW] - row) * detector->pitch[VXC_ROW] /
           detector->pitch[VXC_COLUMN];
}

/* The slope of this row's rays, against the plane in which the sample turns. */
static inline double vxc_climb(const vxc_geometry *geometry, double row) {
    double height = vxc_tilt_lever(geometry, row) * geometry->detector.pitch[VXC_COLUMN];
    return (geometry->parallel ? 0 : height / geometry->sdd) - tan(geometry->lean);
}
