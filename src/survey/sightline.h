/* Reading one ray of a band from the strips, for a guess at the geometry. */
#pragma once

#include "survey/conjugates.h"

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
bool vxc_twists_matter(const vxc_strips *strips, const vxc_geometry *geometry,
                       const vxc_band *band);

/* For the ray that is so many columns from the axis. */
void vxc_sightline_aim(vxc_sightline *to, const vxc_strips *strips, const vxc_geometry *geometry,
                       vxc_guess guess, const vxc_band *band, double columns);

/* From one view's strips, with that kind of weight. */
float vxc_sightline_read(const float *sums, const vxc_sightline *where, int kind);

/* Interpolates between views. `angle` is within a turn of the first. `twist` may be null. */
float vxc_sightline_at(const vxc_strips *strips, const vxc_sightline *where, double angle,
                       float *twist);
