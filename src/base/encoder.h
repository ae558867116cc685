/* Turning voxels in 1/mm into the numbers that are stored. */
#pragma once

#include "base/sink.h"

/* y = slope * x + intercept */
typedef struct vxc_line {
    double slope, intercept;
} vxc_line;

vxc_line vxc_line_through(double x1, double y1, double x2, double y2);

static inline double vxc_line_at(vxc_line line, double x) {
    return line.slope * x + line.intercept;
}

/* The least and the greatest number of float32, uint16, int16 or uint8. */
void vxc_type_limits(vxc_type type, double limits[2]);

/* A sink for floats, which it maps, rounds and clips. It needs neither finishing nor destroying. */
typedef struct vxc_encoder {
    vxc_sink sink;
    vxc_type type;
    vxc_line line;
    vxc_sink *target; /* takes the stored numbers, or else `array` does */
    char *array;
    _Atomic int64_t clipped;
} vxc_encoder;

/* Returns the sink to write to, which is `target` itself if nothing would change. */
vxc_sink *vxc_encode_to_sink(vxc_encoder *encoder, vxc_type type, vxc_line line, vxc_sink *target);
vxc_sink *vxc_encode_to_array(vxc_encoder *encoder, vxc_type type, vxc_line line, void *array,
                              size_t slice_voxels);
