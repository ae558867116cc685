/* A source gives rows of chosen views, from memory or from files. */
#pragma once

#include "core/array.h"
#include "core/orientation.h"

typedef struct vxc_source vxc_source;

/* Where the views of a caller's array lie. Steps count elements. */
typedef struct vxc_stack {
    const char *data;
    int64_t view_step;
    vxc_pixel_map map;
    vxc_type type;
    vxc_memory memory;
    int device;
    int skipped; /* rows of a slab's gap that are left out */
} vxc_stack;

/* An implementation starts its own struct with this one. */
struct vxc_source {
    int views, rows, columns;
    vxc_type stored; /* reading gives vxc_pixel_type(stored) */

    /* Fills `pixels` with those rows, packed. Several threads may read at once. */
    vxc_status (*read)(const vxc_source *source, int view, vxc_range rows, void *pixels,
                       vxc_report *report);
    void (*destroy)(vxc_source *source);

    double voxel[3]; /* mm along x, y and z, if this is a volume that states them; else 0 */
    bool unitless;   /* the volume names no unit for those, so they may not be mm */
    vxc_range late;  /* of flats: those known to follow the last view; the first or the last ones */
    bool piecemeal;  /* a few rows cost no more than their share of a view */

    uint64_t held; /* the most memory that reading takes, beside two images for each thread */

    vxc_stack resident; /* has data if the views are on a device, whose engines need not `read` */
};

void vxc_source_destroy(vxc_source *source);
size_t vxc_source_row_bytes(const vxc_source *source);

/* Sets the extents, or refuses them if they are past the limits. `name` is for the message. */
vxc_status vxc_source_set_shape(vxc_source *source, const char *name, int64_t views, int64_t rows,
                                int64_t columns, vxc_report *report);

/* Reads a whole view as floats. */
vxc_status vxc_source_read_floats(const vxc_source *source, int view, float *pixels,
                                  vxc_report *report);

/* Gives a source the shape and the type of an image or a stack, wherever that is. */
vxc_status vxc_source_describe(vxc_source *source, vxc_stack *stack, const vxc_array *array,
                               const char *name, vxc_report *report);

/* An image or a stack in the caller's host memory. */
vxc_status vxc_source_wrap(vxc_source **source, const vxc_array *array, const char *name,
                           vxc_report *report);

/* Replaces *source by one that gives its views oriented, and owns it. */
vxc_status vxc_source_orient(vxc_source **source, vxc_orientation orientation, vxc_report *report);

/* Some views of `all`, which must outlive the source: those with these rising indices, or every
 * `stride`th from the first. */
vxc_status vxc_source_select(vxc_source **source, const vxc_source *all, const int *indices,
                             int count, vxc_report *report);
vxc_status vxc_source_thin(vxc_source **source, const vxc_source *all, int stride,
                           vxc_report *report);
