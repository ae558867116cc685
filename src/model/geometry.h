/* Where the source, the detector and the voxels are. Lengths are in mm and angles in radians; the
 * frame is that of docs/geometry.md. */
#pragma once

#include "base/common.h"

enum { VXC_COLUMN, VXC_ROW };
enum { VXC_X, VXC_Y, VXC_Z };

typedef struct vxc_detector {
    int columns, rows;
    double pitch[2];
    double center[2]; /* the column and the row that the central ray meets */
    double tilt;
} vxc_detector;

/* Where a view's source and detector are, whatever the detector's pixels. */
typedef struct vxc_frame {
    double source[3];
    double principal[3];        /* the place of the detector's `center` */
    double across[3], along[3]; /* one mm in its plane, across the axis and along it */
} vxc_frame;

/* A scan is a circle, unless it has frames; then the distances and the detector are their means. */
typedef struct vxc_geometry {
    double sod, sdd;
    vxc_detector detector;
    int views;
    double *angles;
    double shift, lean; /* of the axis, as those options say */
    double height;      /* at which the central ray passes the axis */
    bool parallel;      /* the rays are; the distances then mean nothing, but are equal */
    bool full;          /* the angles go all the way round, as an orbit judges it */
    vxc_frame *frames;  /* for each view, or NULL */
} vxc_geometry;

/* One view, in the sample's frame. Parallel rays all run as the one from `source` to `principal`.
 */
typedef struct vxc_pose {
    double source[3];
    double principal[3];    /* the place of the detector's `center` */
    double right[3], up[3]; /* one pixel toward the next column, and toward the previous row */
    bool parallel;
} vxc_pose;

/* For p = (x, y, z, 1), the point's image lies u.p / w.p pixels right of the principal point and
 * v.p / w.p above it. w.p is its depth, as a fraction of the origin's. */
typedef struct vxc_projection {
    double u[4], v[4], w[4];
} vxc_projection;

/* A box of voxels. Along each axis, voxel i is at center + (first + i) * voxel. A crop changes only
 * `size` and `first`, so its voxels are placed by the same arithmetic as the whole box's. */
typedef struct vxc_grid {
    int size[3];
    double voxel[3], center[3], first[3];
    bool in_pixels; /* the pitch is unknown, so it stands in for the mm */
} vxc_grid;

static inline double vxc_grid_position(const vxc_grid *grid, int axis, double index) {
    return grid->center[axis] + (grid->first[axis] + index) * grid->voxel[axis];
}

static inline size_t vxc_slice_voxels(const vxc_grid *grid) {
    return (size_t)grid->size[VXC_X] * (size_t)grid->size[VXC_Y];
}

static inline size_t vxc_volume_bytes(const vxc_grid *grid) {
    return vxc_slice_voxels(grid) * (size_t)grid->size[VXC_Z] * sizeof(float);
}

static inline double vxc_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void vxc_cross(double to[3], const double a[3], const double b[3]) {
    for (int i = 0; i < 3; i++)
        to[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

/* Whether the source circles the origin, and the central ray always runs through it. */
static inline bool vxc_is_circular(const vxc_geometry *geometry) {
    return !geometry->frames && geometry->shift == 0 && geometry->lean == 0;
}

/* The column at which the axis crosses the central row. */
double vxc_axis_column(const vxc_geometry *geometry);

/* Whether the axis is over a tenth of the detector's width from its middle. */
bool vxc_is_lopsided(const vxc_geometry *geometry);

/* A lopsided full scan has an offset detector. Then this is 1 if its long side is toward growing
 * columns, and -1 if it is the other. For any other scan it is 0. */
int vxc_offset_side(const vxc_geometry *geometry);

vxc_pose vxc_view_pose(const vxc_geometry *geometry, int view);

/* Gives the detector's unit normal, away from the source, and returns its distance from the source.
 */
double vxc_pose_normal(double normal[3], const vxc_pose *pose);

vxc_projection vxc_projection_of(const vxc_pose *pose);

/* Averages bin x bin pixels from the top left corner; what is left over is dropped. */
vxc_detector vxc_detector_binned(const vxc_detector *detector, int bin);

/* Half the angle of the fan that the field of view fills. */
double vxc_half_fan(const vxc_geometry *geometry);

/* The radius of the cylinder that every view sees, or that an offset detector sweeps. */
double vxc_fov_radius(const vxc_geometry *geometry);
