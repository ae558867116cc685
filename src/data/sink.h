/* A sink takes the slices of a volume, in any order. */
#pragma once

#include <voxcone/array.h>

#include "core/pool.h"

typedef struct vxc_sink vxc_sink;

#define VXC_COMPRESSION_NAMES "none|fast|small"
typedef enum { VXC_COMPRESS_NONE, VXC_COMPRESS_FAST, VXC_COMPRESS_SMALL } vxc_compression;

/* What a sink is told about the volume. Extents and lengths are in x, y, z order. */
typedef struct vxc_volume_header {
    int size[3];
    double voxel[3];  /* mm, unless `in_pixels` */
    double origin[3]; /* the centre of voxel 0 */
    vxc_type type;    /* float32, uint16, int16 or uint8; 0 means the first */

    /* Its values say how the volume was made. It may be NULL, and must outlive the sink. */
    const vxc_report *record;
    bool in_pixels; /* lengths count the detector's pixels, whose size is unknown */

    vxc_compression compression;
    bool for_imagej; /* a TIFF stack past 4 GiB has one directory, and is not BigTIFF */
} vxc_volume_header;

static inline const char *vxc_header_unit(const vxc_volume_header *header) {
    return header->in_pixels ? "pixel" : "mm";
}

/* A whole volume on a device, which is to hold slope * value + intercept. */
typedef struct vxc_device_volume {
    float *data;
    double slope, intercept;
    vxc_memory memory;
    int device;
} vxc_device_volume;

/* An implementation starts its own struct with this one. */
struct vxc_sink {
    size_t slice_voxels;

    /* The whole volume, if it lies in memory: a back end may then work in it. Without
     * `write`, slices are copied there. */
    float *memory;

    /* Stores one slice, of the header's type. Several threads may write at once. */
    vxc_status (*write)(vxc_sink *sink, int slice, const void *voxels, vxc_report *report);

    /* Makes the output appear. Destroying a sink that has not been finished leaves nothing. */
    vxc_status (*finish)(vxc_sink *sink, vxc_report *report);
    void (*destroy)(vxc_sink *sink);

    vxc_device_volume resident; /* if it has data, an engine there may fill it without `write` */
};

void vxc_sink_destroy(vxc_sink *sink);

/* A sink that needs neither finishing nor destroying. */
vxc_sink vxc_sink_in_memory(float *volume, size_t slice_voxels);

/* Writes consecutive slices of floats, on all threads. */
vxc_status vxc_sink_write(vxc_sink *sink, vxc_range slices, const float *voxels, vxc_pool *pool,
                          vxc_report *report);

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
