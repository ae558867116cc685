/* FDK's steps transposed, for one voxel and for one pixel. CPU loops and GPU kernels share this
 * code. Between the two comes the filter. The ramp is its own transpose, and the Hilbert filter's
 * is its negative. */
#pragma once

#include "device/ray.h"
#include "device/redundancy.h"

#ifndef VXC_RAY_ADD
#define VXC_RAY_ADD(place, value) (*(place) += (value))
#endif

/* The matrix is a vxc_projection, for positions counted in voxels. */
typedef struct vxc_spread_view {
    float u[4], v[4], w[4];
    vxc_weights weights;
    vxc_curve curve;
    vxc_leg leg;
    int present; /* 0 in place of a term that a view lacks */
} vxc_spread_view;

/* A view is worked on as padded rows, two of which make one complex row of `length`. */
typedef struct vxc_spread {
    int64_t map[3]; /* a vxc_pixel_map */
    int size[2];    /* of a slice */
    float origin[3], principal[2];
    int first_row, rows; /* that reach the volume */
    int length;
    int before, width; /* as in vxc_rectifier */
    int columns, bin;  /* the former after binning */
    int stored[2];     /* columns and rows before it */
    int short_scan, offset;
    float excess;   /* these three as in vxc_preparation */
    float voxel[3]; /* mm */
    vxc_redundancy redundancy;
} vxc_spread;

VXC_PIXEL_FUNCTION size_t vxc_spread_floats(const vxc_spread *s) {
    return (size_t)((s->rows + 1) & ~1) * s->length;
}

/* Where a row starts. Its samples are two floats apart. */
VXC_PIXEL_FUNCTION size_t vxc_spread_row(const vxc_spread *s, int row) {
    return (size_t)(row & ~1) * s->length + (row & 1);
}

/* Adds a voxel to the four samples that backprojection would read for it. */
VXC_PIXEL_FUNCTION void vxc_spread_voxel(const vxc_spread *s, const vxc_spread_view *view,
                                         float *rows, int i, int j, int k, float value) {
    float x = s->origin[0] + (float)i, y = s->origin[1] + (float)j, z = s->origin[2] + (float)k;
    float depth = view->w[0] * x + view->w[1] * y + view->w[2] * z + view->w[3];
    float near = 1 / (depth > VXC_LEAST_DEPTH ? depth : VXC_LEAST_DEPTH);
    float u = view->u[0] * x + view->u[1] * y + view->u[2] * z + view->u[3];
    float v = view->v[0] * x + view->v[1] * y + view->v[2] * z + view->v[3];
    if (view->weights.curved) {
        u *= near;
        v *= near;
        near *= vxc_bend_image(&view->curve, &u, &v);
        u += s->principal[0];
        v = s->principal[1] - (float)s->first_row - v;
    } else {
        u = s->principal[0] + u * near;
        v = s->principal[1] - (float)s->first_row - v * near;
    }
    if (!(u > -1 && u < (float)s->width && v > -1 && v < (float)s->rows))
        return;
    int left = (int)u - (u < 0), top = (int)v - (v < 0);
    u -= (float)left;
    v -= (float)top;
    value *= near * near;
    if (s->redundancy.stretches) {
        const vxc_column_points point = {x * s->voxel[0], y * s->voxel[1], z * s->voxel[2], 0, 0};
        float share, claims;
        vxc_leg_shares(&share, &claims, 1, &s->redundancy, &view->leg, point);
        value *= share;
    }
    for (int down = 0; down < 2; down++)
        for (int right = 0; right < 2; right++) {
            int row = top + down, column = left + right;
            if (row < 0 || row >= s->rows || column < 0 || column >= s->width)
                continue;
            column += column < s->before ? s->length - s->before : -s->before;
            VXC_RAY_ADD(rows + vxc_spread_row(s, row) + 2 * (size_t)column,
                        value * (down ? v : 1 - v) * (right ? u : 1 - u));
        }
}

/* Stores one pixel of a view, counted before binning. An edge takes the padding that repeats it. A
 * Hilbert term is added to what is there. */
VXC_PIXEL_FUNCTION void vxc_collect_pixel(const vxc_spread *s, const vxc_weights *weights,
                                          const float *rows, float *image, int y, int x) {
    int row = y / s->bin, column = x / s->bin;
    float value = 0;
    if (row >= s->first_row && row < s->first_row + s->rows && column < s->columns) {
        const float *line = rows + vxc_spread_row(s, row - s->first_row);
        value = line[2 * (size_t)column];
        if (column == 0 || column == s->columns - 1)
            for (int i = s->columns; i < s->length; i++)
                if (vxc_padded_column(i, s->columns, s->length) == column)
                    value += line[2 * (size_t)i];
        value *= vxc_pixel_weight(weights, s->short_scan, s->offset, s->excess, (float)row,
                                  (float)column) /
                 (float)(s->bin * s->bin);
    }
    image += s->map[0] + y * s->map[1] + x * s->map[2];
    *image = weights->hilbert ? *image + value : value;
}
