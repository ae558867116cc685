/* Writing a scan's options as a scan.ini. */
#pragma once

#include "base/options.h"
#include "io/outputs.h"

/* What is stated becomes a key, and what is derived a comment, each with its origin. Lists of
 * angles or vectors go to text files beside it. */
vxc_status vxc_ini_write(const vxc_output *output, const vxc_options *options, vxc_report *report);
