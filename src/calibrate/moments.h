/* Finding the axis from the path of the centre of mass. In a parallel beam, every view has the same
 * mass, and its centroid lies at c + a cos t + b sin t, where c is the axis. These are the first
 * two consistency conditions of Helgason and Ludwig; Azevedo, Schneberk, Fitch and Martz fit them
 * in "Calculation of the rotational centers in computed tomography sinograms", IEEE Trans. Nucl.
 * Sci. 37 (1990). A fan is first rebinned to parallel rays.
 *
 * This uses every direction and needs no edges, so it fails in other ways than a match of opposite
 * rays does. It does need air on both sides of the sample. */
#pragma once

#include "calibrate/sightline.h"

typedef struct vxc_centroid_fit {
    double center; /* for the guess's tilt and sense */
    double error;  /* in columns, with the likely bias; infinite if the path cannot be followed */
    double swing;  /* how far the centroid moves, beyond noise, in columns */
    double mass_change; /* from direction to direction, beyond noise, as a share of the mass */
} vxc_centroid_fit;

/* The guess's centre need only be on the detector. */
vxc_status vxc_fit_centroids(vxc_centroid_fit *fit, const vxc_strips *strips,
                             const vxc_trajectory *geometry, vxc_guess guess, vxc_report *report);
