/* What two runs must have in common to make one volume. */
#pragma once

#include "api/scan.h"

/* Notes the options of a scan that has just been opened, before a survey changes them. */
vxc_status vxc_identity_begin(vxc_scan *scan, vxc_report *report);

/* Gives those, and a digest of the angles and of the input files as they are now. A scan with
 * images in memory has no identity: that gives NULL, and refuses `resume` and `part`. */
vxc_status vxc_identity_make(vxc_report **identity, const vxc_scan *scan, vxc_report *report);
