/* A sector's mesh: the places at which its views are summed, in place of every column of voxels.
 *
 * Views that are close in angle hardly change along their rays. So their sum is sampled finely
 * across the sector's rays, and coarsely along them, and each voxel blends the four nodes around
 * it. This is one level of hierarchical backprojection: S. Basu and Y. Bresler, "O(N^2 log N)
 * filtered backprojection reconstruction algorithm for tomography", IEEE Trans. Image Process.
 * 9(10), 2000. The blend blurs each view a little along its rows, so it is sharpened beforehand.
 * That gives edges their width back only on columns that are half a pixel apart. */
#pragma once

#include "geometry/trajectory.h"

enum { VXC_TILE = 64 }; /* the most voxels along x and y that are backprojected together */

typedef struct vxc_mesh {
    /* These take (x, y, 1) to a multiple of (ray, level, 1), and back. Nodes are at whole numbers.
     */
    double to[3][3], from[3][3];
    double along[2]; /* from one level to the next, in mm, at the axis */
    vxc_range rays;  /* beyond which no view sees anything */
    int deepest;     /* the most levels that a tile crosses; 0 if there is no mesh */
} vxc_mesh;

typedef struct vxc_meshing {
    const double *voxel;
    double radius; /* that the voxels reach */
    double pixel;  /* columns in a measured pixel */
} vxc_meshing;

/* All matrices are upright. This is the most columns by which a view's image of a point moves, as
 * that goes 1 mm along the sector's ray through the axis. */
double vxc_mesh_drift(const vxc_projection *sector, const vxc_projection *view);

/* The work for each view and each column of voxels, by a mesh whose views have at most that drift,
 * or without one. Summing one view there is 1. The first is infinite if no mesh will do. */
double vxc_work_by_mesh(const vxc_meshing *job, const vxc_projection *sector, int views,
                        double drift);
double vxc_work_without_mesh(int views);

/* The sector's `index` sets where the nodes fall, so that no voxel is on a node in all. The caller
 * fills in `rays`. */
vxc_mesh vxc_mesh_of(const vxc_meshing *job, const vxc_projection *sector, double drift, int index);

static inline double vxc_mesh_ray(const vxc_mesh *mesh, double x, double y) {
    const double point[] = {x, y, 1};
    return vxc_dot(mesh->to[0], point) / vxc_dot(mesh->to[2], point);
}

/* The variance by which a view is to be sharpened, in its columns squared. */
double vxc_mesh_blur(const vxc_mesh *mesh, const vxc_projection *view);
