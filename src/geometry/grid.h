/* Where voxels are. Lengths are in mm, in the frame of docs/geometry.md. */
#pragma once

#include <math.h>

#include "os/common.h"

enum { VXC_X, VXC_Y, VXC_Z };

/* A box of voxels. Along each axis, voxel i is at center + (first + i) * voxel. A crop changes only
 * `size` and `first`, so its voxels are placed by the same arithmetic as the whole box's. */
typedef struct vxc_grid {
    int size[3];
    double voxel[3], center[3], first[3];
    bool in_pixels; /* the detector's pitch is unknown, so a pixel stands in for the mm */
} vxc_grid;

static inline double vxc_grid_position(const vxc_grid *grid, int axis, double index) {
    return grid->center[axis] + (grid->first[axis] + index) * grid->voxel[axis];
}

static inline vxc_grid vxc_grid_crop(vxc_grid grid, int axis, vxc_range kept) {
    grid.first[axis] += kept.first;
    grid.size[axis] = kept.count;
    return grid;
}

/* Joins every `step` voxels along an axis into one. The last may reach past the box. */
static inline vxc_grid vxc_grid_coarsen(vxc_grid grid, int axis, int step) {
    grid.first[axis] = (grid.first[axis] + (step - 1) / 2.0) / step;
    grid.size[axis] = VXC_DIVIDE_UP(grid.size[axis], step);
    grid.voxel[axis] *= step;
    return grid;
}

static inline size_t vxc_slice_voxels(const vxc_grid *grid) {
    return (size_t)grid->size[VXC_X] * (size_t)grid->size[VXC_Y];
}

static inline size_t vxc_volume_bytes(const vxc_grid *grid) {
    return vxc_slice_voxels(grid) * (size_t)grid->size[VXC_Z] * sizeof(float);
}

/* "mm" or "pixel". */
static inline const char *vxc_length_unit(const vxc_grid *grid) {
    return grid->in_pixels ? "pixel" : "mm";
}

static inline double vxc_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void vxc_cross(double to[3], const double a[3], const double b[3]) {
    for (int i = 0; i < 3; i++)
        to[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

/* Rodrigues' formula, about a unit vector. */
static inline void vxc_turn_about(double vector[3], const double axis[3], double angle) {
    double across[3], along = vxc_dot(axis, vector) * (1 - cos(angle));
    vxc_cross(across, axis, vector);
    for (int i = 0; i < 3; i++)
        vector[i] = vector[i] * cos(angle) + across[i] * sin(angle) + axis[i] * along;
}

/* By Cramer's rule, for a symmetric matrix. If that is singular, the result is not finite. */
static inline void vxc_solve_3(double x[3], double matrix[3][3], const double right[3]) {
    for (int i = 0; i < 3; i++) {
        double normal[3];
        vxc_cross(normal, matrix[(i + 1) % 3], matrix[(i + 2) % 3]);
        x[i] = vxc_dot(normal, right) / vxc_dot(normal, matrix[i]);
    }
}
