#include "geometry/trajectory.h"

#include <math.h>
#include <stdlib.h>

void vxc_trajectory_free(vxc_trajectory *trajectory) {
    free(trajectory->poses);
    free(trajectory->angles);
    free(trajectory->course.progress);
    *trajectory = (vxc_trajectory){0};
}

static double past_middle(const vxc_trajectory *trajectory) {
    return vxc_axis_column(trajectory) - (trajectory->detector.columns - 1) / 2.0;
}

bool vxc_is_lopsided(const vxc_trajectory *trajectory) {
    return fabs(past_middle(trajectory)) > 0.1 * trajectory->detector.columns + 1e-6;
}

int vxc_offset_side(const vxc_trajectory *trajectory) {
    if (!trajectory->full || !vxc_is_lopsided(trajectory))
        return 0;
    return past_middle(trajectory) < 0 ? 1 : -1;
}

vxc_pose vxc_view_pose(const vxc_trajectory *trajectory, int view) {
    const vxc_detector *detector = &trajectory->detector;
    const vxc_pose *mm = &trajectory->poses[view];
    double lean = sin(detector->tilt), level = cos(detector->tilt);
    vxc_pose pose = *mm;
    pose.curved = detector->curved;
    for (int axis = 0; axis < 3; axis++) {
        pose.right[axis] =
            detector->pitch[VXC_COLUMN] * (level * mm->right[axis] + lean * mm->up[axis]);
        pose.up[axis] = detector->pitch[VXC_ROW] * (level * mm->up[axis] - lean * mm->right[axis]);
    }
    return pose;
}

double vxc_pose_normal(double normal[3], const vxc_pose *pose) {
    vxc_cross(normal, pose->up, pose->right);
    double distance =
        (pose->parallel ? 0 : vxc_dot(normal, pose->principal)) - vxc_dot(normal, pose->source);
    double scale = copysign(1 / sqrt(vxc_dot(normal, normal)), distance);
    for (int axis = 0; axis < 3; axis++)
        normal[axis] *= scale;
    return distance * scale;
}

vxc_bend vxc_bend_of(const vxc_pose *pose) {
    if (!pose->curved)
        return (vxc_bend){0};
    double normal[3], distance = vxc_pose_normal(normal, pose), aside[3];
    for (int axis = 0; axis < 3; axis++)
        aside[axis] = pose->source[axis] - pose->principal[axis];
    double p = vxc_dot(pose->right, pose->right), q = vxc_dot(pose->up, pose->up);
    return (vxc_bend){{vxc_dot(aside, pose->right) / p, vxc_dot(aside, pose->up) / q},
                      sqrt(p) / distance};
}

void vxc_flatten(double point[2], const vxc_bend *bend) {
    if (bend->turn == 0)
        return;
    double fan = (point[0] - bend->foot[0]) * bend->turn;
    point[0] = bend->foot[0] + tan(fan) / bend->turn;
    point[1] = bend->foot[1] + (point[1] - bend->foot[1]) / cos(fan);
}

void vxc_unflatten(double point[2], const vxc_bend *bend) {
    if (bend->turn == 0)
        return;
    double fan = atan((point[0] - bend->foot[0]) * bend->turn);
    point[0] = bend->foot[0] + fan / bend->turn;
    point[1] = bend->foot[1] + (point[1] - bend->foot[1]) * cos(fan);
}

void vxc_pixel_place(double place[3], const vxc_pose *pose, double right, double up) {
    const vxc_bend bend = vxc_bend_of(pose);
    double point[] = {right, up}, nearer = cos((right - bend.foot[0]) * bend.turn);
    vxc_flatten(point, &bend);
    for (int axis = 0; axis < 3; axis++) {
        place[axis] =
            pose->principal[axis] + point[0] * pose->right[axis] + point[1] * pose->up[axis];
        place[axis] -= (1 - nearer) * (place[axis] - pose->source[axis]);
    }
}

double vxc_axis_height(const vxc_pose *pose, double *slope) {
    double ray[3];
    vxc_ray_to(ray, pose, pose->principal);
    const double *on_ray = pose->parallel ? pose->principal : pose->source;
    double run = hypot(ray[VXC_X], ray[VXC_Y]);
    *slope = ray[VXC_Z] / run;
    return on_ray[VXC_Z] - *slope * (on_ray[VXC_X] * ray[VXC_X] + on_ray[VXC_Y] * ray[VXC_Y]) / run;
}

/* The row that counts pixels of `step` from the principal point. `other` is the other step. */
static void count_pixels(double row[4], const vxc_pose *pose, const double step[3],
                         const double other[3], const double normal[3], double distance) {
    double dual[3];
    vxc_cross(dual, other, pose->parallel ? pose->source : normal);
    if (pose->parallel) {
        for (int axis = 0; axis < 3; axis++)
            row[axis] = dual[axis] / vxc_dot(dual, step);
        row[3] = -vxc_dot(row, pose->principal);
        return;
    }
    double scale = -1 / (vxc_dot(dual, step) * vxc_dot(normal, pose->source));
    double foot = vxc_dot(dual, pose->source) - vxc_dot(dual, pose->principal);
    for (int axis = 0; axis < 3; axis++)
        row[axis] = (distance * dual[axis] + foot * normal[axis]) * scale;
    row[3] = -vxc_dot(row, pose->source);
}

vxc_projection vxc_projection_of(const vxc_pose *pose) {
    double normal[3], distance = vxc_pose_normal(normal, pose);
    vxc_projection result = {.w[3] = 1, .bend = vxc_bend_of(pose)};
    count_pixels(result.u, pose, pose->right, pose->up, normal, distance);
    count_pixels(result.v, pose, pose->up, pose->right, normal, distance);
    for (int axis = 0; axis < 3 && !pose->parallel; axis++)
        result.w[axis] = -normal[axis] / vxc_dot(normal, pose->source);
    return result;
}

vxc_detector vxc_detector_binned(const vxc_detector *detector, int bin) {
    vxc_detector result = *detector;
    result.columns /= bin;
    result.rows /= bin;
    for (int axis = 0; axis < 2; axis++) {
        result.pitch[axis] *= bin;
        result.center[axis] = (result.center[axis] - (bin - 1) / 2.0) / bin;
    }
    return result;
}

/* That is the least distance from the axis to the plane of rays at the detector's side, at the
 * height of the central ray; of an offset detector, at its long side. */
double vxc_fov_radius(const vxc_trajectory *trajectory) {
    const vxc_detector *detector = &trajectory->detector;
    double radius = INFINITY;
    int offset = vxc_offset_side(trajectory);
    for (int view = 0; view < vxc_distinct_views(trajectory); view++) {
        vxc_pose level = trajectory->poses[view];
        const vxc_pose *mm = &level;
        level.curved = detector->curved;
        for (int side = offset > 0; side <= (offset >= 0); side++) {
            double edge = (side * detector->columns - 0.5 - detector->center[VXC_COLUMN]) *
                          detector->pitch[VXC_COLUMN];
            double end[3], ray[3], normal[3];
            vxc_pixel_place(end, mm, edge, 0);
            vxc_ray_to(ray, mm, end);
            const double *on_ray = mm->parallel ? end : mm->source;
            vxc_cross(normal, ray, mm->up);
            double above = on_ray[VXC_Z] - vxc_axis_height(mm, &(double){0});
            double miss = (on_ray[0] * normal[0] + on_ray[1] * normal[1] + above * normal[2]) /
                          hypot(normal[0], normal[1]);
            radius = fmin(radius, side ? miss : -miss);
        }
    }
    return fmax(radius, 0);
}

/* How far from the axis, at a height, points stay on the inner side of the plane of rays through
 * two points of the detector. The first is to the left, as seen from the inside. */
static double room(const vxc_pose *pose, const double from[3], const double to[3], double height) {
    double ray[3], edge[3], inward[3];
    vxc_ray_to(ray, pose, from);
    for (int axis = 0; axis < 3; axis++)
        edge[axis] = to[axis] - from[axis];
    vxc_cross(inward, ray, edge);
    return (inward[VXC_Z] * height - vxc_dot(inward, from)) / hypot(inward[VXC_X], inward[VXC_Y]);
}

/* The detector's corners are taken clockwise, from the top left. A curved one sees no less than its
 * plane does between the same sides. */
vxc_plate vxc_plate_of(const vxc_trajectory *self, double middle, double thickness) {
    const vxc_detector *detector = &self->detector;
    int short_side = vxc_offset_side(self) ? 2 + vxc_offset_side(self) : -1;
    double radius = vxc_fov_radius(self);
    for (int view = 0; view < vxc_distinct_views(self); view++) {
        const vxc_pose pose = vxc_view_pose(self, view);
        const vxc_bend bend = vxc_bend_of(&pose);
        double corners[4][3];
        for (int i = 0; i < 4; i++) {
            double a[] = {
                (i == 1 || i == 2) * detector->columns - 0.5 - detector->center[VXC_COLUMN], 0};
            double b = detector->center[VXC_ROW] + 0.5 - (i >= 2) * detector->rows;
            vxc_flatten(a, &bend);
            for (int axis = 0; axis < 3; axis++)
                corners[i][axis] =
                    pose.principal[axis] + a[0] * pose.right[axis] + b * pose.up[axis];
        }
        for (int i = 0; i < 4; i++)
            for (int face = -1; face <= 1 && i != short_side; face += 2)
                radius = fmin(radius, room(&pose, corners[i], corners[(i + 1) % 4],
                                           middle + face * thickness / 2));
    }
    return (vxc_plate){middle, thickness, fmax(radius, 0)};
}

double vxc_farthest_ray(const vxc_trajectory *self, const double heights[2]) {
    const vxc_detector *detector = &self->detector;
    const double columns[] = {0, detector->center[VXC_COLUMN], detector->columns - 1};
    double farthest = 0;
    for (int view = 0; view < vxc_distinct_views(self); view++) {
        const vxc_pose pose = vxc_view_pose(self, view);
        for (int i = 0; i < 2 * VXC_COUNT(columns); i++) {
            double at[3], along[3];
            vxc_pixel_place(at, &pose, columns[i / 2] - detector->center[VXC_COLUMN],
                            detector->center[VXC_ROW] - i % 2 * (detector->rows - 1));
            vxc_ray_to(along, &pose, at);
            if (!(along[VXC_Z] * self->circle.lean < 0)) /* so some ray is level */
                return INFINITY;
            for (int face = 0; face < 2; face++) {
                double t = (heights[face] - at[VXC_Z]) / along[VXC_Z];
                farthest = fmax(farthest, hypot(at[0] + t * along[0], at[1] + t * along[1]));
            }
        }
    }
    return farthest;
}
