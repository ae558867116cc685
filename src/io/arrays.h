/* Whole arrays, to and from files of any known format. */
#pragma once

#include "io/outputs.h"

/* Whether an array's last axis holds colours. */
typedef enum { VXC_COLOUR_NO, VXC_COLOUR_YES, VXC_COLOUR_UNSTATED } vxc_colour;

/* Gives a contiguous array, whose data the caller frees. */
vxc_status vxc_whole_read(vxc_array *array, vxc_colour *colour, const char *path,
                          vxc_report *report);

/* `voxel` is in mm along x, y and z, or 0. An array without data is a rehearsal: all that can be
 * known to fail does, and nothing is left. */
vxc_status vxc_whole_write(const vxc_output *output, const vxc_array *array, vxc_colour colour,
                           const double voxel[3], vxc_report *report);
