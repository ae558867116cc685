/* Measuring a sample that is wider than the view, and saying what came of it. */
#pragma once

#include "calibrate/strips.h"
#include "job/settings.h"

/* Gives numbers to the options that await them, and resolves the outline anew. */
vxc_status vxc_measure_outline(vxc_settings *settings, const vxc_reader *reader);
