/* Rows that are filtered as they lie, on a detector that is rolled. */
#include "inspect/check.h"

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_problem *job = &subject->design->job;
    double tilt = job->geometry.detector.tilt;
    /* Opposite views cancel most of the error, unless the detector is offset. */
    double steep = (subject->design->overlap.side ? 0.15 : 3) * VXC_DEGREE;
    if (subject->filtered && job->exact && fabs(tilt) > steep)
        vxc_warn(report, "steep-tilt",
                 "`precision exact` filters along the detector's rows, and with a tilt of %g "
                 "degrees values may be off by 1%% or more; `precision fast` levels the rows first",
                 tilt / VXC_DEGREE);
    return VXC_OK;
}

const vxc_check vxc_tilt_check = {.looks_at = VXC_AT_GEOMETRY, .look = look};
