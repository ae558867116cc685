/* Telling a detector's faults from the sample, in a statistic of one row over the views. */
#pragma once

#include "correct/stage.h"
#include "device/stripes/search.h"

/* The options of a stage that finds stripes. */
enum { VXC_RINGS_METHOD, VXC_RINGS_WIDTH };

/* Its parameters. The axis's column is that at row 0. */
enum { VXC_AXIS_COLUMN, VXC_AXIS_SLOPE, VXC_WIDEST };

/* Sets the parameters of such a stage: where the axis falls, and the widest stripe. */
void vxc_configure_stripes(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan);

/* In binned columns. */
int vxc_widest_stripe(const vxc_stage *stage);

size_t vxc_stripes_spare_floats(const vxc_stage *stage);

vxc_stripe_search vxc_search_of(const vxc_stage *stage, int row);

/* Gives what is to be taken from each column of `profile`, and exactly 0 where the sample hides any
 * stripe. Returns the usual size of the row's stripes. */
float vxc_find_stripes(float *stripes, const float *profile, vxc_stripe_search search,
                       float *spare);

/* The same for one rank of a sorted sinogram, the `level`, of which `profile` is what it has beyond
 * the mean. */
float vxc_find_varying_stripes(float *stripes, const float *level, const float *profile,
                               vxc_stripe_search search, float *spare);
