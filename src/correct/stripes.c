#include "correct/stripes.h"

#include <stdlib.h>

#include "correct/profile.h"
#include "device/stripes/lines.h"

enum { LEAST_DEFAULT = 5, MOST_DEFAULT = 10 }; /* of the widest stripe */

static void locate_axis(double *parameters, const vxc_trajectory *geometry) {
    vxc_pose pose = vxc_view_pose(geometry, 0);
    vxc_projection seen = vxc_projection_of(&pose);
    double right[2], up[2];
    for (int i = 0; i < 2; i++) {
        double z = geometry->circle.height + i * geometry->detector.pitch[VXC_ROW];
        right[i] = (seen.u[2] * z + seen.u[3]) / (seen.w[2] * z + seen.w[3]);
        up[i] = (seen.v[2] * z + seen.v[3]) / (seen.w[2] * z + seen.w[3]);
    }
    const double *center = geometry->detector.center;
    double slope = (right[0] - right[1]) / (up[1] - up[0]);
    parameters[VXC_AXIS_SLOPE] = slope;
    parameters[VXC_AXIS_COLUMN] = center[VXC_COLUMN] + right[0] - slope * (center[VXC_ROW] - up[0]);
}

void vxc_configure_stripes(vxc_stage *stage, vxc_option_value *options,
                           const vxc_stage_scan *scan) {
    vxc_option_value *width = &options[VXC_RINGS_WIDTH];
    locate_axis(stage->parameters, scan->geometry);
    if (!width->stated) {
        int binned = VXC_CLAMP(stage->columns / 50, LEAST_DEFAULT, MOST_DEFAULT);
        *width = (vxc_option_value){.numbers = {binned * scan->bin}, .derived = stage->on};
    }
    stage->parameters[VXC_WIDEST] = ceil(width->numbers[0] / scan->bin);
}

int vxc_widest_stripe(const vxc_stage *stage) {
    return (int)stage->parameters[VXC_WIDEST];
}

size_t vxc_stripes_spare_floats(const vxc_stage *stage) {
    return vxc_search_spare_floats(stage->columns, vxc_widest_stripe(stage));
}

vxc_stripe_search vxc_search_of(const vxc_stage *stage, int row) {
    return vxc_search_in(row, stage->columns, vxc_widest_stripe(stage),
                         stage->parameters[VXC_AXIS_COLUMN], stage->parameters[VXC_AXIS_SLOPE]);
}

/* Few columns matter to the searches, so vector code marks them, and this finds the next. */
static int next_marked(const uint8_t *marks, int from, int count) {
    const uint8_t *found = from < count ? memchr(marks + from, 1, (size_t)(count - from)) : NULL;
    return found ? (int)(found - marks) : count;
}

#include "device/stripes/stripes.inc"
