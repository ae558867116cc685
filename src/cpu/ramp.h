/* The tables for filtering a band of rows, with a row in each lane of a vector.
 *
 * A library's FFT takes a row at a time, and spends most of it shuffling within vectors and putting
 * the spectrum in order. This needs neither, and leaves each column's rows side by side, as the
 * backprojector wants them. Even and odd columns are the two parts of half as many complex points.
 */
#pragma once

#include "plan/design.h"

/* A point of the spectrum becomes `own` times itself, plus `other` times its mirror image with the
 * parts swapped. */
typedef struct vxc_gain {
    float own, other;
    int mirror; /* the place of the opposite frequency */
} vxc_gain;

typedef struct vxc_ramp {
    int points;
    float (*turns)[2]; /* exp(-2 pi i k / points) */
    vxc_gain *gains;   /* in the order in which the transform leaves the frequencies */
} vxc_ramp;

/* Into how many parts a transform of this many points is split. */
static inline int vxc_radix(int points) {
    return points % 3 == 0 ? 3 : points % 5 == 0 ? 5 : points & 0x55555555 ? 4 : 2;
}

/* After a failure it still has to be freed. */
vxc_status vxc_ramp_make(vxc_ramp *ramp, const vxc_design *design, vxc_report *report);
void vxc_ramp_free(vxc_ramp *ramp);
