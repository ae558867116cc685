/* Rays through the field of view that the orbit leaves unmeasured. */
#include "inspect/check.h"

/* Columns from the axis to an offset detector's edge, below which its weights are too steep. */
enum { LEAST_OVERLAP = 4 };

static void check_offset(const vxc_orbit *orbit, const vxc_trajectory *geometry,
                         vxc_report *report) {
    vxc_overlap overlap = vxc_overlap_of(geometry);
    if (!geometry->full && vxc_is_lopsided(geometry))
        vxc_warn(report, "offset-short-scan",
                 "the axis is over 10%% of the detector's width from its middle, but the views "
                 "cover %.1f degrees, and only a full turn can widen the field of view; it ends at "
                 "the detector's nearer edge, and a wider sample gets wrong values",
                 orbit->arc / VXC_DEGREE);
    if (overlap.side && overlap.narrowest < LEAST_OVERLAP)
        vxc_warn(report, "narrow-overlap",
                 "in some rows the axis is under %d binned pixels from the detector's edge, or "
                 "past it; expect wrong values near the axis, and check center, tilt and bin",
                 LEAST_OVERLAP);
}

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_orbit *orbit = &subject->design->orbit;
    const vxc_trajectory *geometry = &subject->design->measured;
    if (!subject->filtered)
        return VXC_OK;
    double half_fan = asin(fmin(vxc_fov_radius(geometry) / geometry->circle.sod, 1));
    double needed = VXC_PI + 2 * half_fan, spread = 0;
    for (int view = 0; view < geometry->views; view++)
        spread = fmax(spread, fabs(orbit->views[view].position - orbit->views[0].position));
    double arc = spread > 0 ? orbit->arc : 0;
    if (arc < needed - 0.05 * VXC_DEGREE)
        vxc_warn(report, "arc-too-short",
                 "the views cover %.1f degrees, but this %s needs an arc of %.1f; expect streaks "
                 "and wrong values%s",
                 arc / VXC_DEGREE, geometry->circle.parallel ? "beam" : "fan", needed / VXC_DEGREE,
                 geometry->views == 1 ? ". If the one image is a sinogram, say `layout sinograms`"
                                      : ". `method mbir` lessens them");
    if (orbit->hole > 0)
        vxc_warn(report, "angle-gap",
                 "there is a gap of %.1f degrees between two views; expect streaks",
                 orbit->hole / VXC_DEGREE);
    check_offset(orbit, geometry, report);
    return VXC_OK;
}

const vxc_check vxc_coverage_check = {.looks_at = VXC_AT_GEOMETRY, .look = look};
