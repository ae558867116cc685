/* Phantoms made of ellipsoids, whose line integrals have a closed form. */
#pragma once

#include "geometry/trajectory.h"

/* In the order of a phantom file's columns. Where ellipsoids overlap, their values add. */
typedef struct vxc_ellipsoid {
    double value; /* 1/mm */
    double center[3], radii[3];
    double degrees; /* about z, from x toward y */
} vxc_ellipsoid;

typedef struct vxc_phantom {
    vxc_ellipsoid *parts;
    int count;
} vxc_phantom;

enum { VXC_SHEPP_LOGAN_PARTS = 10 };

/* The 3D Shepp-Logan head with Toft's contrast, inside a cylinder of this radius and half height.
 * Its attenuation falls with its size, so that it always lets a fifth of the beam through. */
void vxc_shepp_logan(vxc_ellipsoid parts[VXC_SHEPP_LOGAN_PARTS], double radius, double half_height);

/* The line integrals to the centres of one row of pixels. */
void vxc_phantom_project(const vxc_phantom *phantom, const vxc_detector *detector,
                         const vxc_pose *pose, int row, double *integrals);

/* The means over one row of voxels: exact along x, and from 4 x 4 lines across. `scratch` holds two
 * more numbers than the row. */
void vxc_phantom_sample(const vxc_phantom *phantom, const vxc_grid *grid, int y, int z,
                        double *scratch, float *voxels);
