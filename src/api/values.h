/* What value-map, output-type and output-range make of a volume's values. */
#pragma once

#include "base/encoder.h"
#include "base/options.h"

typedef struct vxc_values {
    vxc_type type;
    vxc_line map;    /* from 1/mm to the user's values */
    vxc_line spread; /* from those to the stored numbers */
    bool has_range;  /* false too while it is `auto` */
    double range[2]; /* in the user's values */
} vxc_values;

/* Checks the three options. If `output-range` is then `auto`, vxc_values_cover must follow. */
vxc_status vxc_values_resolve(vxc_values *values, vxc_options *options, vxc_report *report);

/* Sets the range so that it holds these two values in 1/mm. */
void vxc_values_cover(vxc_values *values, const double ends[2]);

/* From 1/mm to the stored numbers. */
vxc_line vxc_values_line(const vxc_values *values);

/* Whether they are stored as they are. */
bool vxc_values_are_plain(const vxc_values *values);

/* Reports a range that was measured, and the lines that lead back from the stored numbers. */
void vxc_values_publish(const vxc_values *values, const vxc_options *options, vxc_report *report);

/* Reports how many of the voxels were clipped, with a warning if any were. */
void vxc_values_clipped(const vxc_values *values, int64_t clipped, size_t voxels,
                        vxc_report *report);
