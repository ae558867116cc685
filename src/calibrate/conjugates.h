/* Comparing the two measurements of each ray. The ray at fan angle g of the view at angle t is
 * measured again, from its other end, at -g and t + pi - 2g. That is exact in the source's plane.
 * Elsewhere the two rays cross, and a feature is seen higher in one, but at the same g. */
#pragma once

#include "calibrate/sightline.h"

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

/* What changes from view to view cannot be a pattern of the detector's, so it is matched apart from
 * what stands still. The whole is their sum, and is matched only if the band asks for it. */
enum { VXC_MOVING, VXC_STILL, VXC_WHOLE, VXC_PARTS };

/* The deviation of mismatch over energy, between unrelated slopes. About one sample in five is
 * independent. */
static inline double vxc_chance(double samples) {
    return sqrt(5 / fmax(samples, 1));
}

vxc_status vxc_compare_band(vxc_match matches[VXC_PARTS], const vxc_strips *strips,
                            const vxc_trajectory *geometry, vxc_guess guess, const vxc_band *band,
                            vxc_report *report);
