/* What the host gives the kernels of the corrections. */
#pragma once

#include "device/kernels/arguments.h"
#include "os/common.h"

enum { VXC_BAND_PARAMETERS = 6 };

#define VXC_DARKEST 1e-7F /* transmission that is above a transform's rounding */

/* Some rows of a batch of views, as in vxc_stage_rows. A thread makes one pixel. */
typedef struct vxc_view_band {
    const float *from;
    float *to;
    int64_t from_step, to_step; /* floats from view to view */
    int pitch, width;           /* of the rows of `from` and of `to` */
    vxc_range have, want;
    int first_view, views;
    int rows, columns; /* of the detector */
    const float *table;
    int64_t table_floats; /* for each view of the scan */
    const int *numbers;   /* of each view among the stored ones */
    float parameters[VXC_BAND_PARAMETERS];
} vxc_view_band;

/* From stored pixels to the line integrals of the rows `want`. */
typedef struct vxc_integrate_arguments {
    vxc_preparation preparation;
    const char *pixels;
    int64_t view_bytes;
    float *to;
    int64_t to_step;
    unsigned long long *bad; /* for each row of the detector */
    vxc_range want, counted;
} vxc_integrate_arguments;
