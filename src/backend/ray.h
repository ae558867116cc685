/* The line integral through a volume of voxels, by Joseph's method. CPU loops and GPU kernels share
 * this code. */
#pragma once

#include "backend/pixel.h"

typedef struct vxc_ray_volume {
    const float *voxels;
    int size[3];
    float voxel[3]; /* mm */
} vxc_ray_volume;

/* One view's rays. The detector is moved to the axis, where floats place it well however far away
 * the source is. Lengths are in voxels, and places are voxel indices. */
typedef struct vxc_rays {
    float origin[3];       /* where the central ray passes the axis */
    float forward[3];      /* from the source to there */
    float right[3], up[3]; /* one pixel */
    float center[2];
    float spread; /* 1, or 0 if the rays are parallel */
} vxc_rays;

/* One of the two axes across a ray's main one. */
typedef struct vxc_ray_axis {
    float start, step; /* the ray's place at slice 0, and its change from slice to slice */
    int size;
    ptrdiff_t stride;
} vxc_ray_axis;

/* Narrows a range of slices to those where the ray is within a voxel of the volume. */
VXC_PIXEL_FUNCTION void vxc_clip_ray(vxc_ray_axis axis, float *first, float *last) {
    float per_step = 1 / (fabsf(axis.step) > 1e-20F ? axis.step : 1e-20F);
    float a = (-1 - axis.start) * per_step, b = ((float)axis.size - axis.start) * per_step;
    *first = fmaxf(*first, fminf(a, b));
    *last = fminf(*last, fmaxf(a, b));
}

VXC_PIXEL_FUNCTION float vxc_ray_voxel(const float *slice, vxc_ray_axis u, int i, vxc_ray_axis v,
                                       int j) {
    return (unsigned)i < (unsigned)u.size && (unsigned)j < (unsigned)v.size
               ? slice[i * u.stride + j * v.stride]
               : 0;
}

VXC_PIXEL_FUNCTION float vxc_march(const float *voxels, int slices, ptrdiff_t stride,
                                   vxc_ray_axis u, vxc_ray_axis v) {
    float first = 0, last = (float)(slices - 1), sum = 0;
    vxc_clip_ray(u, &first, &last);
    vxc_clip_ray(v, &first, &last);
    if (!(first <= last))
        return 0;
    for (int k = (int)ceilf(first), end = (int)last; k <= end; k++) {
        float x = u.start + (float)k * u.step, y = v.start + (float)k * v.step;
        int i = (int)(x + 2) - 2, j = (int)(y + 2) - 2; /* rounded down */
        const float *slice = voxels + k * stride;
        float a = vxc_ray_voxel(slice, u, i, v, j), b = vxc_ray_voxel(slice, u, i + 1, v, j);
        float c = vxc_ray_voxel(slice, u, i, v, j + 1),
              d = vxc_ray_voxel(slice, u, i + 1, v, j + 1);
        a += (x - (float)i) * (b - a);
        c += (x - (float)i) * (d - c);
        sum += a + (y - (float)j) * (c - a);
    }
    return sum;
}

/* The ray takes one bilinear sample from each slice across the axis that it follows most closely.
 * Beyond the volume there are zeros. */
VXC_PIXEL_FUNCTION float vxc_ray_sum(const vxc_ray_volume *volume, const vxc_rays *rays, int row,
                                     int column) {
    float a = (float)column - rays->center[0], b = rays->center[1] - (float)row;
    float at[3], along[3], length = 0;
    for (int i = 0; i < 3; i++) {
        float aside = a * rays->right[i] + b * rays->up[i];
        at[i] = rays->origin[i] + aside;
        along[i] = rays->forward[i] + rays->spread * aside;
        length += along[i] * volume->voxel[i] * along[i] * volume->voxel[i];
    }
    int lead = fabsf(along[1]) > fabsf(along[0]);
    float speed = lead ? along[1] : along[0], place = lead ? at[1] : at[0];
    if (fabsf(along[2]) > fabsf(speed)) {
        lead = 2;
        speed = along[2];
        place = at[2];
    }
    vxc_ray_axis axes[3];
    ptrdiff_t stride = 1;
    for (int i = 0; i < 3; stride *= volume->size[i++]) {
        axes[i].step = along[i] / speed;
        axes[i].start = at[i] - place * axes[i].step;
        axes[i].size = volume->size[i];
        axes[i].stride = stride;
    }
    vxc_ray_axis w = lead == 0 ? axes[0] : lead == 1 ? axes[1] : axes[2];
    return sqrtf(length) / fabsf(speed) *
           vxc_march(volume->voxels, w.size, w.stride, lead == 0 ? axes[1] : axes[0],
                     lead == 2 ? axes[1] : axes[2]);
}
