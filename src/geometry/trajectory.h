/* A trajectory says where the source and the detector are in each view. Lengths are in mm and
 * angles in radians, in the frame of docs/geometry.md, which is fixed to the sample. */
#pragma once

#include <math.h>

#include "geometry/grid.h"

/* Voxels are always masked this close to the source's circle, where their weight has no bound. */
#define VXC_SOURCE_CLEARANCE 0.95

enum { VXC_COLUMN, VXC_ROW };

/* How the pixels lie in the detector's plane, in every view. A curved detector is that plane, bent
 * about the line through the source along its columns. It stays in place where it is nearest to the
 * source, at its foot. */
typedef struct vxc_detector {
    int columns, rows;
    double pitch[2];
    double center[2]; /* the column and the row of the principal point */
    double tilt;
    bool curved;
    bool sideways; /* it is bent about its rows instead, which only Joseph's projector takes */
} vxc_detector;

/* One view. */
typedef struct vxc_pose {
    bool parallel;
    bool curved;         /* is set by vxc_view_pose */
    double source[3];    /* of a parallel beam, the unit vector that points back along its rays */
    double principal[3]; /* the place of the detector's `center` */
    double right[3], up[3]; /* steps toward the next column, and toward the previous row */
} vxc_pose;

/* A source and a detector that go round the z axis together. */
typedef struct vxc_circle {
    bool parallel;
    double sod, sdd;    /* from the source to the axis and to the detector; infinite if parallel */
    double shift, lean; /* of the axis, as `axis-shift` and `axis-lean` say */
    double height;      /* at which the central ray passes the axis */
} vxc_circle;

/* A scan that keeps to about one height goes round a circle. So, for want of a better way to
 * reconstruct it, does one that wanders. The others climb. */
typedef enum { VXC_CIRCLE, VXC_HELIX, VXC_STACK } vxc_course_kind;

typedef struct vxc_course {
    vxc_course_kind kind;
    double heights[2]; /* the least and the greatest at which a central ray passes the axis */

    /* The rest is for one that climbs. A view's angle is start + sense * progress, but for whole
     * turns. Progress grows upward from 0; circle k of a stack has it from 2 pi k on. */
    double *progress;
    double start, sense;
    double turns; /* of the last view's progress */
} vxc_course;

/* It does not change once a constructor has made it. A copy borrows the arrays, and may be given
 * another detector. */
typedef struct vxc_trajectory {
    int views;
    vxc_pose *poses; /* with steps of 1 mm, before the detector's pitch and tilt */
    double *angles;  /* of the sources about z */
    vxc_detector detector;
    vxc_circle circle; /* the nearest one, which sets scales such as the default voxel size */
    bool circular; /* the poses are that circle's own, so one view tells how all see a cylinder */
    bool shaken;   /* they were so, before each view was moved a little */
    bool full;     /* the angles go all the way round */
    vxc_course course;
} vxc_trajectory;

void vxc_trajectory_free(vxc_trajectory *trajectory);

/* A copy with only these views. Its circle and its course are still those of all. */
static inline vxc_trajectory vxc_trajectory_part(vxc_trajectory all, vxc_range views) {
    all.views = views.count;
    all.poses += views.first;
    all.angles += views.first;
    all.course.progress = all.course.progress ? all.course.progress + views.first : NULL;
    return all;
}

/* Whether all views look at the same part of the sample, from one circle. */
static inline bool vxc_keeps_to_circle(const vxc_trajectory *trajectory) {
    return trajectory->circular || trajectory->shaken;
}

static inline bool vxc_climbs(const vxc_trajectory *trajectory) {
    return trajectory->course.kind != VXC_CIRCLE;
}

/* The views in a turn, or in a scan that does not climb, all of them. */
static inline int vxc_views_a_turn(const vxc_trajectory *trajectory) {
    return (int)(trajectory->views / VXC_MAX(trajectory->course.turns, 1));
}

/* The most that a coarse look at the scan may bin its rows by. */
static inline int vxc_coarsest_bin(const vxc_trajectory *trajectory) {
    return trajectory->detector.rows / (vxc_climbs(trajectory) ? 12 : 1);
}

/* A view's pose, with steps of one pixel. */
vxc_pose vxc_view_pose(const vxc_trajectory *trajectory, int view);

/* The views that differ other than by a turn about z: the first so many. */
static inline int vxc_distinct_views(const vxc_trajectory *trajectory) {
    return trajectory->circular ? 1 : trajectory->views;
}

/* The direction of the ray that arrives at a point. For a cone, its length is the distance. */
static inline void vxc_ray_to(double ray[3], const vxc_pose *pose, const double point[3]) {
    for (int axis = 0; axis < 3; axis++)
        ray[axis] = (pose->parallel ? 0 : point[axis]) - pose->source[axis];
}

/* Gives the detector's unit normal, away from the source, and returns a cone's distance from the
 * source to the detector's plane. */
double vxc_pose_normal(double normal[3], const vxc_pose *pose);

/* The place of the point that is so many steps right of the principal point, and above it. */
void vxc_pixel_place(double place[3], const vxc_pose *pose, double right, double up);

/* The height at which the ray to the principal point passes the axis, and the tangent of its slope.
 */
double vxc_axis_height(const vxc_pose *pose, double *slope);

/* How a curved detector departs from its plane: by `turn` radians for each step from the foot,
 * which is so many steps right of the principal point and above it. A flat one has all 0. */
typedef struct vxc_bend {
    double foot[2], turn;
} vxc_bend;

vxc_bend vxc_bend_of(const vxc_pose *pose);

/* Moves a point, in steps from the principal point, along its ray: from the detector to the plane,
 * or back. */
void vxc_flatten(double point[2], const vxc_bend *bend);
void vxc_unflatten(double point[2], const vxc_bend *bend);

/* A projection matrix. For p = (x, y, z, 1), the point's image lies u.p / w.p steps right of the
 * principal point and v.p / w.p above it, in the detector's plane. w.p is its depth, as a fraction
 * of the origin's. */
typedef struct vxc_projection {
    double u[4], v[4], w[4];
    vxc_bend bend;
} vxc_projection;

vxc_projection vxc_projection_of(const vxc_pose *pose);

/* A length on the detector as it is seen at the axis, and the reverse. */
static inline double vxc_at_axis(const vxc_circle *circle, double length) {
    return circle->parallel ? length : length * circle->sod / circle->sdd;
}

static inline double vxc_at_detector(const vxc_circle *circle, double length) {
    return circle->parallel ? length : length * circle->sdd / circle->sod;
}

/* Averages bin x bin pixels from the top left corner; what is left over is dropped. */
vxc_detector vxc_detector_binned(const vxc_detector *detector, int bin);

/* Columns from the principal point to the image of the axis. */
static inline double vxc_axis_offset(const vxc_trajectory *trajectory) {
    return vxc_at_detector(&trajectory->circle, trajectory->circle.shift) /
           trajectory->detector.pitch[VXC_COLUMN];
}

/* The column at which the axis crosses the central row. */
static inline double vxc_axis_column(const vxc_trajectory *trajectory) {
    return trajectory->detector.center[VXC_COLUMN] + vxc_axis_offset(trajectory);
}

/* Whether the axis is over a tenth of the detector's width from its middle. */
bool vxc_is_lopsided(const vxc_trajectory *trajectory);

/* A lopsided full scan has an offset detector. Then this is 1 if its long side is toward growing
 * columns, and -1 if it is the other. For any other scan it is 0. */
int vxc_offset_side(const vxc_trajectory *trajectory);

/* The radius of the cylinder that every view sees, or that an offset detector sweeps. */
double vxc_fov_radius(const vxc_trajectory *trajectory);

/* A flat sample that lies across the axis. All is 0 if none is known. */
typedef struct vxc_plate {
    double middle, thickness; /* along z */
    double radius;            /* out to which every view sees it, from face to face */
} vxc_plate;

vxc_plate vxc_plate_of(const vxc_trajectory *trajectory, double middle, double thickness);

/* The farthest from the axis that any ray is between those heights. It may be infinite. */
double vxc_farthest_ray(const vxc_trajectory *trajectory, const double heights[2]);

/* An axis leans this far by design, and then the sample is expected to be wider than the view. */
static inline bool vxc_is_laminography(const vxc_trajectory *trajectory) {
    return fabs(trajectory->circle.lean) > 19.9 * VXC_DEGREE;
}

/* What a block of voxels needs of a scan. */
typedef struct vxc_footprint {
    vxc_range views;    /* from the first that sees the block to the last; never empty */
    double top, bottom; /* the rows that it falls on in those, which may lie off the detector */
} vxc_footprint;

/* For those of the block's voxels that are within `radius` of the axis. */
vxc_footprint vxc_footprint_of(const vxc_trajectory *trajectory, const vxc_grid *block,
                               double radius);

/* The heights between which every view sees all that is within `radius` of the axis. */
void vxc_heights_in_view(double heights[2], const vxc_trajectory *trajectory, double radius);
