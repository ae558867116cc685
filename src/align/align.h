/* Measuring each view's move from the scan itself, from coarse to fine. docs/alignment.md has the
 * method. */
#pragma once

#include "align/fit.h"

#define VXC_FARTHEST_SHIFT 0.12 /* of the width, from where a view starts */

typedef struct vxc_aligning {
    const vxc_trajectory *still; /* with the stored detector */
    vxc_plate plate;
    double width; /* pixels across the field of view, at the finest level */
    vxc_leeway leeway[VXC_FREEDOMS];
    const vxc_backend *backend; /* which works on the host */
} vxc_aligning;

typedef struct vxc_alignment {
    bool undetermined[VXC_FREEDOMS]; /* it was sought, but the views do not show it */
    bool improves;                   /* by more than fitting noise would */
    bool too_far;                    /* a view has moved past what can be followed */
    int lost, first_lost;            /* views that matched nothing near their neighbours */
    double gain;                     /* the share of the misfit that the moves take away */
} vxc_alignment;

/* `moves` has the start of each view, and gets what is found, even if that does not improve the
 * fit. */
vxc_status vxc_align(vxc_alignment *result, vxc_move *moves, const vxc_aligning *job,
                     const vxc_reader *reader);

/* The memory that it takes, beside three images as floats for each thread. */
uint64_t vxc_align_bytes(const vxc_aligning *job, int threads);
