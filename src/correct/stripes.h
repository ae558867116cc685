/* Telling a detector's faults from the sample, in a statistic of one row over the views. */
#pragma once

#include "correct/stage.h"

/* The options of a stage that finds stripes. */
enum { VXC_RINGS_METHOD, VXC_RINGS_WIDTH };

/* Sets the parameters of such a stage: where the axis falls, and the widest stripe. */
void vxc_configure_stripes(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan);

/* In binned columns. */
int vxc_widest_stripe(const vxc_stage *stage);

size_t vxc_stripes_spare_floats(const vxc_stage *stage);

/* Gives what is to be taken from each column of `profile`, which is of that row, and exactly 0
 * where the sample hides any stripe. Returns the usual size of the row's stripes. */
float vxc_find_stripes(float *stripes, const float *profile, const vxc_stage *stage, int row,
                       float *spare);
