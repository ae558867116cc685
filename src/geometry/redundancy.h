/* How the views of a helix, or of a stack of circles, share out the rays through a voxel.
 *
 * Seen from above, a line through a voxel is measured whenever the source passes either end of it
 * while the voxel is in view. Each pass has a claim, which fades toward the top and the bottom of
 * the detector, and its share w is that over the sum of all claims. These are the weights of K.
 * Stierstorfer and others, "Weighted FBP", Phys. Med. Biol. 49(11), 2004.
 *
 * They rebin to parallel rays first. Here views stay as they were measured, so that each can be
 * taken by itself. In a fan, weighting after the ramp filter then leaves an error, which is made up
 * for by the integral of -(dw/dt) H / (2 pi L) over the angle t. H is the view's Hilbert transform
 * and L the distance from the source. This follows by parts from the formula of F. Noo and others,
 * Phys. Med. Biol. 47(14), 2002. The term is small and smooth, so a view in every few degrees gives
 * it. */
#pragma once

#include "geometry/orbit.h"
#include "geometry/weights.h"

typedef struct vxc_climb_view {
    float place;    /* of the middle of its group: neighbours that take the same shares */
    float wide;     /* the same, for groups of any number of views, such as sectors take */
    float from, to; /* the part of the way for which it gives the Hilbert term; mostly empty */
} vxc_climb_view;

typedef struct vxc_climbing {
    vxc_redundancy redundancy;
    vxc_climb_view *views;
    double start; /* the source's angle at place 0 */
    double blend; /* the least height over which one pass hands a voxel on to the next, in mm */
    double even;  /* across so many mm of a slice, shares are as good as linear */
} vxc_climbing;

/* For a trajectory that climbs. It also makes the orbit a full one, with each view's share of the
 * way and the widest hole in that. Unless `exact`, views are grouped. Free it, also after a
 * failure. */
vxc_status vxc_climb_make(vxc_climbing *climb, vxc_orbit *orbit, const vxc_trajectory *geometry,
                          bool exact, vxc_report *report);
void vxc_climb_free(vxc_climbing *climb);

vxc_leg vxc_climb_leg(const vxc_climbing *climb, int view, bool hilbert);
vxc_leg vxc_climb_wide_leg(const vxc_climbing *climb, int view);

/* How the passes cover a cylinder about the axis. */
typedef struct vxc_cover {
    double heights[2]; /* between which every line is measured, unless there are gaps */
    double overlap;    /* the least of one pass with those before it; negative for a gap */
    double room;       /* the factor by which the passes could move apart before there is one */
} vxc_cover;

vxc_cover vxc_cover_of(const vxc_redundancy *redundancy, double radius);
