/* Joseph's method: a ray takes one bilinear sample from each slice across the axis that it follows
 * most closely. CPU loops and GPU kernels share this code. */
#pragma once

#include "device/pixel.h"

/* A volume as rays read it: [y][x][z], with this many zeros before and after each axis. */
enum { VXC_RAY_MARGIN = 2 };

typedef struct vxc_ray_volume {
    float *voxels; /* voxel 0 */
    int size[3];
    float voxel[3]; /* mm */
    int strides[2]; /* along x and y */
} vxc_ray_volume;

/* One view's rays. The detector is moved to the axis, where floats place it well however far away
 * the source is. Lengths are in voxels, and places are voxel indices. A curved detector's central
 * ray is the one to its foot. */
typedef struct __attribute__((aligned(16))) vxc_rays {
    float origin[3];       /* where the central ray passes the axis */
    float forward[3];      /* from the source to there */
    float right[3], up[3]; /* one pixel */
    float center[2];
    float spread;      /* 1, or 0 if the rays are parallel */
    int leads;         /* bit 0 or 1 is set if a ray of the central row leads along x or y */
    float turn[2];     /* radians from pixel to pixel, rightward and upward; at most one is not 0 */
    float duals[3][3]; /* give a step from the origin in units of `right`, `up` and `forward` */
} vxc_rays;

/* It passes `at`, in the direction `along`. */
typedef struct vxc_line_3d {
    float at[3], along[3];
} vxc_line_3d;

/* The step from the central ray to a pixel of a curved detector. The series give sin(x) / x and
 * cos(x) - 1, to the precision of floats as far as 100 degrees. */
VXC_PIXEL_FUNCTION void vxc_round_bend(float aside[3], const vxc_rays *rays, float a, float b) {
    float x = fmaf(a, rays->turn[0], b * rays->turn[1]), t = -x * x;
    float sine = fmaf(t, fmaf(t, 1.F / 39916800, 1.F / 362880), 1.F / 5040);
    sine = fmaf(t, fmaf(t, fmaf(t, sine, 1.F / 120), 1.F / 6), 1);
    float sag = fmaf(t, fmaf(t, 1.F / 479001600, 1.F / 3628800), 1.F / 40320);
    sag = t * fmaf(t, fmaf(t, fmaf(t, sag, 1.F / 720), 1.F / 24), 0.5F);
    a *= rays->turn[1] == 0 ? sine : 1;
    b *= rays->turn[1] == 0 ? 1 : sine;
    for (int i = 0; i < 3; i++)
        aside[i] = fmaf(a, rays->right[i], fmaf(sag, rays->forward[i], b * rays->up[i]));
}

/* The roundings are spelt out, since both directions must agree on a ray's leading axis. */
VXC_PIXEL_FUNCTION vxc_line_3d vxc_ray_line(const vxc_rays *rays, float a, float b) {
    vxc_line_3d line;
    float aside[3];
    for (int i = 0; i < 3; i++)
        aside[i] = fmaf(a, rays->right[i], b * rays->up[i]);
    if (rays->turn[0] != 0 || rays->turn[1] != 0)
        vxc_round_bend(aside, rays, a, b);
    for (int i = 0; i < 3; i++) {
        line.at[i] = rays->origin[i] + aside[i];
        line.along[i] = fmaf(rays->spread, aside[i], rays->forward[i]);
    }
    return line;
}

VXC_PIXEL_FUNCTION vxc_line_3d vxc_pixel_line(const vxc_rays *rays, int row, int column) {
    return vxc_ray_line(rays, (float)column - rays->center[0], rays->center[1] - (float)row);
}

VXC_PIXEL_FUNCTION int vxc_leading_axis(const float along[3]) {
    float x = fabsf(along[0]), y = fabsf(along[1]);
    return fabsf(along[2]) > fmaxf(x, y) ? 2 : y > x;
}

/* The mm from one of a ray's samples to the next. */
VXC_PIXEL_FUNCTION float vxc_ray_pace(const float along[3], const float voxel[3]) {
    float square = 0;
    for (int i = 0; i < 3; i++)
        square += along[i] * voxel[i] * along[i] * voxel[i];
    return sqrtf(square) / fmaxf(fmaxf(fabsf(along[0]), fabsf(along[1])), fabsf(along[2]));
}

/* In slice k across its leading axis, a ray is at start + k * step along the two others, of which
 * the second is z unless z leads. */
typedef struct vxc_ray {
    int lead, first, end; /* the slices in which it is within a voxel of the volume */
    float start[2], step[2];
    int stride, strides[2];
    float pace;
} vxc_ray;

VXC_PIXEL_FUNCTION float vxc_pick(const float of[3], int axis) {
    return axis == 0 ? of[0] : axis == 1 ? of[1] : of[2];
}

VXC_PIXEL_FUNCTION vxc_ray vxc_ray_of(const vxc_ray_volume *volume, vxc_line_3d line) {
    vxc_ray ray;
    int lead = ray.lead = vxc_leading_axis(line.along);
    const int axes[] = {lead == 0, lead == 2 ? 1 : 2};
    const float size[] = {(float)volume->size[0], (float)volume->size[1], (float)volume->size[2]};
    float first = 0, last = vxc_pick(size, lead) - 1;
    for (int i = 0; i < 2; i++) {
        float step = ray.step[i] = vxc_pick(line.along, axes[i]) / vxc_pick(line.along, lead);
        float start = ray.start[i] =
            fmaf(-vxc_pick(line.at, lead), step, vxc_pick(line.at, axes[i]));
        float per_step = 1 / (fabsf(step) > 1e-20F ? step : 1e-20F);
        float a = (-1 - start) * per_step, b = (vxc_pick(size, axes[i]) - start) * per_step;
        first = fmaxf(first, fminf(a, b));
        last = fminf(last, fmaxf(a, b));
    }
    ray.first = first <= last ? (int)ceilf(first) : 0;
    ray.end = first <= last ? (int)last + 1 : 0;
    ray.stride = lead == 2 ? 1 : lead ? volume->strides[1] : volume->strides[0];
    ray.strides[0] = lead ? volume->strides[0] : volume->strides[1];
    ray.strides[1] = lead == 2 ? volume->strides[1] : 1;
    ray.pace = vxc_ray_pace(line.along, volume->voxel);
    return ray;
}

/* The first of the four voxels around a sample, and the sample's place among them. */
VXC_PIXEL_FUNCTION float *vxc_ray_cell(const vxc_ray *ray, float *slice, float k, int inner,
                                       float fractions[2]) {
    int whole[2];
    for (int i = 0; i < 2; i++) {
        float place = ray->start[i] + k * ray->step[i];
        whole[i] = (int)(place + VXC_RAY_MARGIN) - VXC_RAY_MARGIN; /* rounded down */
        fractions[i] = place - (float)whole[i];
    }
    return slice + ((ptrdiff_t)whole[0] * ray->strides[0] + (ptrdiff_t)whole[1] * inner);
}

/* `inner` is the ray's second stride, which is quicker as a constant. */
VXC_PIXEL_FUNCTION float vxc_march(const vxc_ray *ray, float *voxels, int inner) {
    float sum = 0, place = (float)ray->first, f[2];
    float *slice = voxels + (ptrdiff_t)ray->first * ray->stride;
    for (int k = ray->first; k < ray->end; k++, place += 1, slice += ray->stride) {
        const float *near = vxc_ray_cell(ray, slice, place, inner, f),
                    *far = near + ray->strides[0];
        float low = near[0] + f[0] * (far[0] - near[0]);
        float high = near[inner] + f[0] * (far[inner] - near[inner]);
        sum += low + f[1] * (high - low);
    }
    return sum * ray->pace;
}

VXC_PIXEL_FUNCTION float vxc_ray_sum(const vxc_ray *ray, float *voxels) {
    return ray->lead == 2 ? vxc_march(ray, voxels, ray->strides[1]) : vxc_march(ray, voxels, 1);
}

/* The adjoint of that. It writes into the margins too. */
VXC_PIXEL_FUNCTION void vxc_ray_spread(const vxc_ray *ray, float *voxels, float value) {
    float place = (float)ray->first, f[2];
    float *slice = voxels + (ptrdiff_t)ray->first * ray->stride;
    int inner = ray->strides[1];
    value *= ray->pace;
    for (int k = ray->first; k < ray->end; k++, place += 1, slice += ray->stride) {
        float *near = vxc_ray_cell(ray, slice, place, inner, f), *far = near + ray->strides[0];
        float high = f[1] * value, low = value - high;
        near[0] += low - f[0] * low;
        near[inner] += high - f[0] * high;
        far[0] += f[0] * low;
        far[inner] += f[0] * high;
    }
}
