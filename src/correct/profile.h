/* Robust statistics of a profile, which has one value for each column of a row. */
#pragma once

#include "device/stripes/search.h"

/* Gives the profile less a smoothed copy, which lacks all features up to `width` columns wide. */
void vxc_profile_detail(float *detail, const float *profile, int count, int width, float *spare);

/* A mean size that a few large values do not move. */
float vxc_usual_size(const float *values, int count);

/* The size that `share` of the values do not exceed, to within 7%. There must be some. */
float vxc_size_quantile(const float *values, int count, float share);
