/* A box that the rays miss. */
#include "inspect/check.h"

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_design *design = subject->design;
    if (design->blind)
        vxc_warn(report, "empty-volume",
                 "no voxel is both in the field of view, of radius %g %s, and level with the "
                 "detector, so the volume is all zeros; check offset, roi, center and center-row",
                 vxc_field_radius(design), vxc_length_unit(&design->job.grid));
    return VXC_OK;
}

const vxc_check vxc_empty_volume_check = {.looks_at = VXC_AT_GEOMETRY, .look = look};
