/* Telling a detector's faults from the sample, in a statistic of one row over the views. */
#pragma once

#include "prepare/corrections.h"

size_t vxc_stripes_spare_floats(const vxc_corrections *corrections);

/* A mean size that a few large values do not move. */
float vxc_usual_size(const float *values, int count);

/* Gives what is to be taken from each column of `profile`, which is of that row. */
void vxc_find_stripes(float *stripes, const float *profile, const vxc_corrections *corrections,
                      int row, float *spare);
