/* The prior image of a sample with metal: two coarse volumes, of the metal and of the body that it
 * lies in, and what they say of each ray. */
#pragma once

#include "device/joseph.h"

/* The coarse detector and voxels. In a small scan they are the scan's own. */
typedef struct vxc_metal_frame {
    int factor[2];           /* binned pixels in a coarse one, along a row and a column */
    int stride;              /* of the views that the prior is made from */
    int margin;              /* rows by which those are continued, above and below */
    vxc_trajectory geometry; /* with all views; it borrows its arrays */
    vxc_grid grid;           /* all that the rays cross within the field of view */
} vxc_metal_frame;

vxc_metal_frame vxc_metal_frame_of(const vxc_trajectory *geometry);

static inline bool vxc_is_coarse(const vxc_metal_frame *frame) {
    return frame->factor[VXC_COLUMN] > 1 || frame->factor[VXC_ROW] > 1;
}

/* A ray that has a line integral of b in the body, and e more with the metal, would have had
 * terms . (e, e^2, e b) in the metal if that did not harden the beam. */
typedef struct vxc_metal_response {
    float terms[3];
    float highest; /* the e up to which that was fitted */
    float noise;   /* the variance of a line integral in the open beam */
} vxc_metal_response;

/* The stage's table holds the response, and then both volumes. */
typedef struct vxc_metal_prior {
    vxc_metal_frame frame;
    vxc_metal_response *response;
    vxc_ray_volume body, metal; /* the latter counts only what it has beyond the former */
    vxc_ray_volume box;         /* the part of `metal` that is not all 0, which may be empty */
    int corner[3];              /* of that */
} vxc_metal_prior;

size_t vxc_metal_table_floats(const vxc_metal_frame *frame);

/* Call it again once the metal has changed. */
vxc_metal_prior vxc_metal_prior_in(float *table, const vxc_trajectory *geometry);

static inline float *vxc_voxel_of(const vxc_ray_volume *volume, ptrdiff_t x, ptrdiff_t y,
                                  ptrdiff_t z) {
    return volume->voxels + y * volume->strides[1] + x * volume->strides[0] + z;
}

/* Some coarse rows of a view, packed. */
typedef struct vxc_coarse_rows {
    vxc_range rows;
    int columns;
    float *values;
} vxc_coarse_rows;

/* Rows past the ends repeat the nearest. */
static inline float *vxc_coarse_row(const vxc_coarse_rows *image, int row) {
    ptrdiff_t index = VXC_CLAMP(row - image->rows.first, 0, image->rows.count - 1);
    return image->values + index * image->columns;
}

/* The means of the pixels of a coarse row. `pixels` starts with the first of its rows. */
void vxc_metal_bin_row(float *means, const float *pixels, int columns,
                       const vxc_metal_frame *frame);

/* Smooths with (side, 1 - 2 side, side) along rows and columns. Of an image that is only a part of
 * the view, the first and the last row come out wrong. */
void vxc_coarse_smooth(const vxc_coarse_rows *to, const vxc_coarse_rows *from, float side);

/* What the prior says of some rows. Each has the same extents. */
typedef struct vxc_metal_shadow {
    vxc_coarse_rows metal, soft; /* its line integrals, and those smoothed */
    vxc_coarse_rows body;        /* the measured ones, without the metal */
    vxc_coarse_rows guide;       /* the prior's body, in and beside the trace */
} vxc_metal_shadow;

/* Rays that the smoothed metal touches are its trace. */
static inline bool vxc_in_trace(float soft) {
    return soft > 1e-3F;
}

/* Fills the shadow, whose body comes in holding the measured line integrals. Returns whether the
 * metal has any trace there. */
bool vxc_cast_shadow(const vxc_metal_shadow *shadow, const vxc_metal_prior *prior, int view);

static inline float vxc_unharden(const vxc_metal_response *response, float excess, float body) {
    const float *terms = response->terms;
    float fitted = VXC_CLAMP(excess, 0, response->highest);
    return (terms[0] + terms[1] * fitted + terms[2] * body) * excess;
}

/* From 1 for a ray with many photons, through a half at about 30, to 0 for one that is starved. */
static inline float vxc_metal_trust(const vxc_metal_response *response, float integral) {
    float doubt = 30 * response->noise * expf(VXC_MIN(integral, 40));
    return 1 / (1 + doubt * doubt);
}
