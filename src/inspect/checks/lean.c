/* A leaning axis, in a scan that measures many rays from one side only. In a plain full turn,
 * opposite views cancel most of the errors that the lean brings. */
#include "inspect/check.h"

/* Past these, the worst voxel inside a flat sample is off by over 2%. The first is the lean in
 * degrees, times the axis's distance from the detector's middle as a share of its width. */
#define MOST_LEAN_BY_OFFSET 0.45
#define MOST_SHORT_LEAN 9

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_trajectory *geometry = &subject->design->measured;
    double lean = fabs(geometry->circle.lean) / VXC_DEGREE;
    double offset = fabs((vxc_axis_column(geometry) + 0.5) / geometry->detector.columns - 0.5);
    if (!subject->filtered)
        return VXC_OK;
    if (subject->design->overlap.side && lean * offset > MOST_LEAN_BY_OFFSET)
        vxc_warn(report, "offset-lean",
                 "the detector is offset by %.0f%% and the axis leans by %.3g degrees, so FDK "
                 "shades whatever changes along the axis by several percent; `method cgls` does "
                 "not need opposite views",
                 100 * offset, lean);
    else if (!geometry->full && lean > MOST_SHORT_LEAN)
        vxc_warn(report, "short-lean",
                 "the axis leans by %.3g degrees and the views do not make a full turn, so FDK "
                 "shades whatever changes along the axis by several percent; scan a full turn, or "
                 "use `method cgls`",
                 lean);
    return VXC_OK;
}

const vxc_check vxc_lean_check = {.looks_at = VXC_AT_GEOMETRY, .look = look};
