#include "survey/range.h"

#include <stdlib.h>

#define MARGIN 0.15 /* of the span, at each end */

static void find_ends(double range[2], const float *voxels, size_t count) {
    float least = voxels[0], most = voxels[0];
    for (size_t i = 1; i < count; i++) {
        least = VXC_MIN(voxels[i], least);
        most = VXC_MAX(voxels[i], most);
    }
    double span = most > least ? (double)most - least : 1;
    range[0] = least - MARGIN * span;
    range[1] = most + MARGIN * span;
}

vxc_status vxc_measure_range(double range[2], const vxc_coarse_survey *survey, const vxc_run *run,
                             vxc_report *report) {
    vxc_coarse_volume volume;
    vxc_status status = vxc_coarse_reconstruct(&volume, survey, "range", run, report);
    if (status == VXC_OK)
        find_ends(range, volume.voxels, vxc_volume_bytes(&volume.grid) / sizeof(float));
    free(volume.voxels);
    return status;
}
