/* What the options may say when the views are yet to come. */
#pragma once

#include "base/options.h"

/* Refuses, by name, those that need the whole scan first. */
vxc_status vxc_live_check_options(vxc_options *options, vxc_report *report);

/* Requires a centre, and makes the tilt 0 where it would have been measured. */
vxc_status vxc_live_fix_axis(vxc_options *options, vxc_report *report);

/* With `watch`, gives `expect-views` and `quiet-time` their numbers. */
vxc_status vxc_resolve_watch(vxc_options *options, vxc_report *report);
