/* When a GPU adds which views to which slices.
 *
 * Filtered views wait in a ring buffer, as layers. A run of layers is added to every level of the
 * block in several passes: one while each subset is uploaded. This goes at half the pace of the
 * uploads, as long as the ring has room. What is left over is added to one chunk of the block after
 * another, and so hides their downloads. Each voxel takes the layers in order, whatever the plan.
 */
#pragma once

#include "os/common.h"

typedef struct vxc_ring_pass {
    vxc_range layers, levels;
} vxc_ring_pass;

typedef struct vxc_passes {
    int layers, levels; /* in all */
    int subset;         /* layers that are filtered beside a pass */
    int ring;           /* at least vxc_least_ring */
    int ample;          /* layers in a run, past which trips through the volume cost little */
    int group, grain;   /* passes start at multiples of these layers and levels */

    /* If groups differ in size, `group` is the largest, and this has the first layer of each
     * layer's. Otherwise it is NULL. */
    const int *starts;
    int least; /* layers that are worth a trip, if the ring holds all */

    vxc_ring_pass rest; /* of the present run of layers; starts as zeros */
} vxc_passes;

static inline int vxc_least_ring(int subset, int group) {
    return 2 * subset + group - 1;
}

/* The pass to make once `filtered` layers are ready. With `left` = 1 it is the last, and leaves all
 * levels with the same layers: those before `rest.layers.first`. A pass may be empty. */
vxc_ring_pass vxc_next_pass(vxc_passes *passes, int filtered, int left);
