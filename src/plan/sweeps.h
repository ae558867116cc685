/* When a device adds which views to which slices.
 *
 * Filtered views wait in a ring, as layers. A sweep adds a run of layers to every level of the
 * volume, in several passes: one while each round is uploaded. Sweeps go at half the pace of the
 * uploads, as long as the ring has room. What is left over is added to one part of the volume after
 * another, and so hides their downloads. Each voxel takes the layers in order, whatever the plan.
 */
#pragma once

#include "base/common.h"

typedef struct vxc_sweep_pass {
    vxc_range layers, levels;
} vxc_sweep_pass;

typedef struct vxc_sweeps {
    int layers, levels; /* in all */
    int round;          /* layers that are filtered beside a pass */
    int ring;           /* at least vxc_least_ring */
    int ample;          /* layers in a sweep, past which trips through the volume cost little */
    int group, grain;   /* passes start at multiples of these layers and levels */

    vxc_sweep_pass rest; /* of the present sweep; starts as zeros */
} vxc_sweeps;

static inline int vxc_least_ring(int round, int group) {
    return 2 * round + group - 1;
}

/* The pass to make once `filtered` layers are ready. With `left` = 1 it is the last, and leaves all
 * levels with the same layers: those before `rest.layers.first`. A pass may be empty. */
vxc_sweep_pass vxc_next_pass(vxc_sweeps *sweeps, int filtered, int left);
