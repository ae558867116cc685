/* Registering two stacked scans, from trial reconstructions of the part that both see. */
#pragma once

#include "core/pool.h"
#include "engine/stacking.h"

/* A trial reconstruction, and what its scan sees in the frame of its grid. */
typedef struct vxc_relief {
    vxc_grid grid;
    vxc_scope scope;
    float *voxels;
    double (*centroids)[2]; /* of the matter in each slice */
    double reach;           /* the radius within which the matter lies */
} vxc_relief;

/* Takes the noise and the shading out of the voxels, and fills in the rest. */
vxc_status vxc_relief_prepare(vxc_relief *relief, vxc_report *report);
void vxc_relief_free(vxc_relief *relief);

/* Whether a point is far enough inside the scope for its value to be sound. */
static inline bool vxc_relief_holds(const vxc_relief *relief, double radius, double z) {
    const double *voxel = relief->grid.voxel;
    return radius < relief->scope.radius - 2 * voxel[VXC_X] &&
           vxc_scope_margin(&relief->scope, radius, z) > 0.6 * voxel[VXC_Z];
}

/* The value at a point, and its gradient. Returns false if that is off the grid. */
bool vxc_relief_at(const vxc_relief *relief, const double point[3], double *value,
                   double gradient[3]);

/* The unknowns of a place: the three of its shift, and then its turn. */
enum { VXC_TURN = 3, VXC_UNKNOWNS };

/* How well the second of two reliefs fits the first, if it stands at `place`. */
typedef struct vxc_seam {
    vxc_place place;
    double errors[VXC_UNKNOWNS]; /* standard errors, in mm and radians; 0 for what was held */
    double samples;              /* about so many of the voxels compared are independent */
    double misfit;               /* their mean squared difference */
    double agreement;            /* the correlation of the stronger features */
    double z_agreement;          /* that of their slopes along z */
    double z_beyond_noise;       /* the same, had they no noise */
    double z_steepness;          /* their size in a voxel, against that of the values */
    double z_evidence;           /* of those slopes, in standard deviations above chance */
    double z_information;        /* the inverse of the height's variance, were the rest known */
    bool settled;                /* the fit came to rest */
    bool turned;                 /* by more than a stage would be by itself */
    bool ambiguous;              /* another height fits as well */
} vxc_seam;

/* Whether the reliefs show the same things, and whether those also fix the height. */
bool vxc_seam_agrees(const vxc_seam *seam);
bool vxc_seam_has_height(const vxc_seam *seam);

/* Whether `a` fixes its height better than `b`, and whether it is about as good a fit as `b`. Of
 * two that fit alike, one that is not turned wins. */
bool vxc_seam_is_sharper(const vxc_seam *a, const vxc_seam *b);
bool vxc_seam_rivals(const vxc_seam *a, const vxc_seam *b);

/* Least squares by Newton's method, from `start`. `held` has a bit for each unknown to keep. */
vxc_seam vxc_overlap_fit(const vxc_relief *first, const vxc_relief *second, vxc_place start,
                         unsigned held);

/* Where a search looks. Equal heights hold the height, and a turn that is NAN is to be found. */
typedef struct vxc_overlap_range {
    double heights[2];
    double turn;
} vxc_overlap_range;

/* Finds the best fit among all places in range. The reliefs have the same voxels, and span their
 * scopes. Of turns that fit alike, it takes the least. */
vxc_status vxc_overlap_search(vxc_seam *seam, const vxc_relief *first, const vxc_relief *second,
                              vxc_overlap_range range, vxc_pool *pool, vxc_report *report);

/* The middle of the box of that size, along y and z, which holds the most slope along z within both
 * scopes. */
vxc_status vxc_overlap_focus(double middle[3], const vxc_relief *first, const vxc_scope *second,
                             const double size[3], vxc_report *report);
