/* A check looks at a scan, and says what is wrong with it. To add one, write its file and list it
 * below. */
#pragma once

#include "inspect/sample.h"

#define VXC_CHECK_LIST(CHECK)     \
    CHECK(vxc_tilt_check)         \
    CHECK(vxc_empty_volume_check) \
    CHECK(vxc_coverage_check)     \
    CHECK(vxc_circle_check)       \
    CHECK(vxc_feed_check)         \
    CHECK(vxc_lean_check)         \
    CHECK(vxc_brightness_check)   \
    CHECK(vxc_saturation_check)   \
    CHECK(vxc_kind_check)         \
    CHECK(vxc_dark_check)         \
    CHECK(vxc_air_check)          \
    CHECK(vxc_stuck_check)        \
    CHECK(vxc_motion_check)       \
    CHECK(vxc_closure_check)

/* What a check looks at, in the order in which those become known. The readings are the
 * sample of views, for which the axis may not have been found. */
typedef enum { VXC_AT_GEOMETRY, VXC_AT_FIRST_VIEW, VXC_AT_READINGS, VXC_AT_SAMPLE } vxc_evidence;

typedef struct vxc_subject {
    const vxc_design *design;
    bool filtered; /* the volume is made by FDK */

    /* From the first view on. */
    const vxc_source *views;
    const vxc_flat_field *flat_field;
    bool has_flats, white_measured;
    bool axis_measured; /* which checks the angles too */
    bool knows_motion;  /* each view's shifts are given, or have been measured */
    bool follows_air;   /* a correction evens out the level of the air */
    bool widened;       /* the rows are continued to the rim of a wide sample */
    bool has_diameter;  /* `sample-diameter` is above 0, which need not be enough for that */

    const vxc_sample *sample;
} vxc_subject;

typedef struct vxc_check {
    vxc_evidence looks_at;

    /* Gives each finding as a warning: a stable code, and a message of the evidence and then the
     * remedy. It fails only if it cannot look. */
    vxc_status (*look)(const vxc_subject *subject, vxc_report *report);
} vxc_check;

/* The short side of an offset detector is meant to cut the sample. */
static inline bool vxc_should_see_air(const vxc_subject *subject, int side) {
    return subject->design->overlap.side != (side ? -1 : 1);
}

#define VXC_DECLARE_CHECK(check) extern const vxc_check check;
VXC_CHECK_LIST(VXC_DECLARE_CHECK)

/* Runs the checks that look at that. */
vxc_status vxc_run_checks(vxc_evidence evidence, const vxc_subject *subject, vxc_report *report);
