/* Poses that FDK is not made for. It gives each view the weight that it would have on a circle. */
#include "geometry/course.h"
#include "inspect/check.h"

#define MOST_SWING (15 * VXC_DEGREE) /* of the central ray's slope */
#define MOST_SWELL 0.15              /* of the source's distance from the axis */

typedef struct {
    double least, most;
} span;

static void widen(span *all, double value) {
    *all = (span){fmin(all->least, value), fmax(all->most, value)};
}

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_trajectory *geometry = &subject->design->measured;
    if (!subject->filtered || geometry->circular)
        return VXC_OK;
    span slopes = {INFINITY, -INFINITY}, radii = slopes;
    for (const vxc_pose *pose = geometry->poses; pose < geometry->poses + geometry->views; pose++) {
        double slope;
        vxc_axis_height(pose, &slope);
        widen(&slopes, atan(slope));
        widen(&radii, pose->parallel ? 1 : hypot(pose->source[VXC_X], pose->source[VXC_Y]));
    }
    double row = vxc_at_axis(&geometry->circle, geometry->detector.pitch[VXC_ROW]);
    double climb = geometry->course.heights[1] - geometry->course.heights[0];
    double swing = slopes.most - slopes.least;
    if ((!vxc_climbs(geometry) && climb > vxc_most_wobble(&subject->design->job.geometry)) ||
        swing > MOST_SWING)
        vxc_warn(
            report, "far-from-circle",
            "the central ray's height at the axis changes by %.3g mm, where the detector sees "
            "%.3g, and its slope by %.3g degrees; that is no circle, helix or stack of circles, "
            "so values will be wrong; use `method cgls`, or pick one with `use-views`",
            climb, row * geometry->detector.rows, swing / VXC_DEGREE);
    else if (radii.most - radii.least > MOST_SWELL * radii.most)
        vxc_warn(report, "far-from-circle",
                 "the source is from %.4g to %.4g mm from the axis, and FDK is for a circle, so "
                 "values may be off; use `method cgls`",
                 radii.least, radii.most);
    return VXC_OK;
}

const vxc_check vxc_circle_check = {.looks_at = VXC_AT_GEOMETRY, .look = look};
