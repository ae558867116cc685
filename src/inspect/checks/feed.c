/* A helix or a stack of circles that climbs faster than its detector covers. */
#include "inspect/check.h"

/* With less room than this, one pass hands over to the next too abruptly. */
#define LEAST_ROOM 1.01
#define GOOD_ROOM 1.03

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_design *design = subject->design;
    const vxc_trajectory *geometry = &design->measured;
    if (!vxc_climbs(geometry))
        return VXC_OK;
    double radius = fmin(design->radius, vxc_fov_radius(geometry)), turns = geometry->course.turns;
    double room = vxc_cover_of(&design->climb.redundancy, radius).room;
    bool helix = geometry->course.kind == VXC_HELIX;
    double feed = (geometry->course.heights[1] - geometry->course.heights[0]) /
                  (helix ? turns : floor(turns));
    const char *unit = vxc_length_unit(&design->job.grid);
    if (room < LEAST_ROOM)
        vxc_warn(
            report, "feed-gap",
            "the %s of %.4g %s leaves gaps that this %sdetector does not cover, so there will "
            "be dark bands, first at the rim; the largest that would do is %.4g %s, or more for "
            "a narrower `roi`",
            helix ? "feed" : "mean step between the circles", feed, unit,
            design->overlap.side ? "offset " : "", feed * fmax(room, 0) / GOOD_ROOM, unit);
    else if (helix && subject->filtered && geometry->detector.rows == 1)
        vxc_warn(report, "feed-gap",
                 "a single row of binned pixels passes above or below most voxels of a helix, so "
                 "values will be about a fifth too low; keep two rows or more");
    return VXC_OK;
}

const vxc_check vxc_feed_check = {.looks_at = VXC_AT_GEOMETRY, .look = look};
