/* Every correction, in the order in which they are applied. */
#pragma once

#define VXC_STAGE_LIST(STAGE)   \
    STAGE(vxc_outliers_stage)   \
    STAGE(vxc_flats_stage)      \
    STAGE(vxc_drift_stage)      \
    STAGE(vxc_paganin_stage)    \
    STAGE(vxc_rings_mean_stage) \
    STAGE(vxc_rings_sort_stage) \
    STAGE(vxc_hardening_stage)  \
    STAGE(vxc_metal_stage)      \
    STAGE(vxc_smooth_stage)

#define VXC_STAGE_INDEX(kind) kind##_index,
enum { VXC_STAGE_LIST(VXC_STAGE_INDEX) VXC_STAGES };
