/* Views, from images that each hold one row of every view. */
#pragma once

#include "base/source.h"

/* Replaces *source, whose images are sinograms from the top row down, by one that owns it. */
vxc_status vxc_source_from_sinograms(vxc_source **source, const char *name, vxc_report *report);
