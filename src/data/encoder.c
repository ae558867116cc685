/* Turning voxels in 1/mm into the numbers that are stored. */
#include "data/sink.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

vxc_line vxc_line_through(double x1, double y1, double x2, double y2) {
    double slope = (y2 - y1) / (x2 - x1);
    return (vxc_line){slope, y1 - slope * x1};
}

void vxc_type_limits(vxc_type type, double limits[2]) {
    double count = ldexp(1, 8 * (int)vxc_type_size(type));
    limits[0] = type == VXC_FLOAT32 ? -FLT_MAX : type == VXC_INT16 ? -count / 2 : 0;
    limits[1] = type == VXC_FLOAT32 ? FLT_MAX : limits[0] + count - 1;
}

/* Returns how many voxels were clipped. Inlined for each constant `type`, it is a plain loop. */
static inline int64_t convert(void *to, const float *from, size_t count, vxc_type type,
                              vxc_line line) {
    double limits[2], slack = type == VXC_FLOAT32 ? 0 : 0.5;
    vxc_type_limits(type, limits);
    const double low = limits[0], high = limits[1];
    int64_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        double value = vxc_line_at(line, from[i]);
        clipped += (value < low - slack) | (value > high + slack);
        value = VXC_CLAMP(value, low, high);
        if (type == VXC_FLOAT32)
            ((float *)to)[i] = (float)value;
        else if (type == VXC_UINT8)
            ((uint8_t *)to)[i] = (uint8_t)lrint(value);
        else /* int16 has the same bits */
            ((uint16_t *)to)[i] = (uint16_t)lrint(value);
    }
    return clipped;
}

static vxc_status encode(vxc_sink *sink, int slice, const void *from, vxc_report *report) {
    vxc_encoder *self = (vxc_encoder *)sink;
    size_t count = sink->slice_voxels, bytes = count * vxc_type_size(self->type);
    void *to = self->target ? malloc(bytes) : self->array + slice * bytes;
    if (!to)
        return vxc_no_memory(report);
    self->clipped += self->type == VXC_FLOAT32 ? convert(to, from, count, VXC_FLOAT32, self->line)
                     : self->type == VXC_UINT8 ? convert(to, from, count, VXC_UINT8, self->line)
                     : self->type == VXC_INT16 ? convert(to, from, count, VXC_INT16, self->line)
                                               : convert(to, from, count, VXC_UINT16, self->line);
    if (!self->target)
        return VXC_OK;
    vxc_status status = self->target->write(self->target, slice, to, report);
    free(to);
    return status;
}

static bool changes_nothing(vxc_type type, vxc_line line) {
    return type == VXC_FLOAT32 && line.slope == 1 && line.intercept == 0;
}

vxc_sink *vxc_encode_to_sink(vxc_encoder *encoder, vxc_type type, vxc_line line, vxc_sink *target) {
    *encoder = (vxc_encoder){{target->slice_voxels, .write = encode}, type, line, target};
    return changes_nothing(type, line) ? target : &encoder->sink;
}

vxc_sink *vxc_encode_to_array(vxc_encoder *encoder, vxc_type type, vxc_line line, void *array,
                              size_t slice_voxels) {
    *encoder = (vxc_encoder){vxc_sink_in_memory(type == VXC_FLOAT32 ? array : NULL, slice_voxels),
                             type, line, .array = array};
    if (!changes_nothing(type, line))
        encoder->sink.write = encode;
    return &encoder->sink;
}
