/* Joining the slices of stacked scans, in two bands (Burt and Adelson, 1983).
 *
 * The mean of two scans is less noisy than either, and would show as a smooth belt. So each voxel
 * takes its detail, which has the noise, from the one scan that sees it best. Only the shading,
 * which is the slice blurred, passes gradually from scan to scan. */
#pragma once

#include "engine/stacking.h"

enum { VXC_BLEND_REACH = 8 }; /* voxels along x and y that the blur takes from either side */

typedef struct vxc_blend {
    int count;
    vxc_scope scopes[VXC_MAX_SCANS];
    bool masked;   /* a scan's voxels are zero outside its radius */
    vxc_grid grid; /* of the volume */
    vxc_grid wide; /* of the scans' slices: the same, or wider by up to the reach */
} vxc_blend;

/* A bit for each scan that has a share in a slice. There is at least one. */
uint32_t vxc_blend_scans(const vxc_blend *blend, int slice);

/* Whether every voxel is masked, or above or below all that the scans' rays reach. */
bool vxc_blend_is_blind(const vxc_blend *blend);

/* Adds one scan's share of a slice to `sum`. */
vxc_status vxc_blend_add(float *sum, const vxc_blend *blend, int slice, int scan,
                         const float *voxels, vxc_report *report);
