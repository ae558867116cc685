/* Small, smooth copies of all views, on which their moves are measured. */
#pragma once

#include "calibrate/strips.h"

enum { VXC_MOST_LEVELS = 8, VXC_WIDEST_LEVEL = 2048 /* columns */ };

typedef struct vxc_reduced {
    vxc_detector detector; /* which stays clear of the stored one's edges */
    double factor[2];      /* stored columns and rows to one of its own */
    float *pixels;         /* line integrals, one view after the other */
} vxc_reduced;

/* Each level is twice as fine as the one before. */
typedef struct vxc_pyramid {
    int count;
    vxc_reduced levels[VXC_MOST_LEVELS];
} vxc_pyramid;

static inline size_t vxc_pixels_of(const vxc_detector *detector) {
    return (size_t)detector->columns * (size_t)detector->rows;
}

/* Lays the levels out, with no pixels. The finest has about `width` across the field of view. */
vxc_pyramid vxc_pyramid_for(const vxc_trajectory *geometry, double width);

uint64_t vxc_pyramid_floats(const vxc_pyramid *pyramid, int views);

/* Reads every view once. Free the pyramid, also after a failure. */
vxc_status vxc_pyramid_fill(vxc_pyramid *pyramid, const vxc_trajectory *geometry,
                            const vxc_reader *reader);

/* Drops each level's first and last column, which are false where the sample crosses a side. */
void vxc_pyramid_trim(vxc_pyramid *pyramid, int views);
void vxc_pyramid_free(vxc_pyramid *pyramid);
