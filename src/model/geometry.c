#include "model/geometry.h"

#include <math.h>

static vxc_frame view_frame(const vxc_geometry *geometry, int view) {
    if (geometry->frames)
        return geometry->frames[view];
    double s = sin(geometry->angles[view]), c = cos(geometry->angles[view]);
    double rise = sin(geometry->lean), run = cos(geometry->lean);
    const double back[] = {run * s, -run * c, rise}; /* toward the source */
    vxc_frame frame = {.across = {c, s, 0}, .along = {-rise * s, rise * c, run}};
    for (int axis = 0; axis < 3; axis++) {
        double aside = geometry->shift * frame.across[axis];
        frame.source[axis] = geometry->sod * back[axis] - aside;
        frame.principal[axis] = (geometry->sod - geometry->sdd) * back[axis] - aside;
    }
    return frame;
}

double vxc_axis_column(const vxc_geometry *geometry) {
    const vxc_detector *detector = &geometry->detector;
    return detector->center[VXC_COLUMN] +
           geometry->shift * geometry->sdd / geometry->sod / detector->pitch[VXC_COLUMN];
}

static double past_middle(const vxc_geometry *geometry) {
    return vxc_axis_column(geometry) - (geometry->detector.columns - 1) / 2.0;
}

bool vxc_is_lopsided(const vxc_geometry *geometry) {
    return fabs(past_middle(geometry)) > 0.1 * geometry->detector.columns + 1e-6;
}

int vxc_offset_side(const vxc_geometry *geometry) {
    if (!geometry->full || !vxc_is_lopsided(geometry))
        return 0;
    return past_middle(geometry) < 0 ? 1 : -1;
}

vxc_pose vxc_view_pose(const vxc_geometry *geometry, int view) {
    const vxc_detector *detector = &geometry->detector;
    vxc_frame frame = view_frame(geometry, view);
    double lean = sin(detector->tilt), level = cos(detector->tilt);
    vxc_pose pose = {.parallel = geometry->parallel};
    for (int axis = 0; axis < 3; axis++) {
        pose.source[axis] = frame.source[axis];
        pose.principal[axis] = frame.principal[axis];
        pose.right[axis] =
            detector->pitch[VXC_COLUMN] * (level * frame.across[axis] + lean * frame.along[axis]);
        pose.up[axis] =
            detector->pitch[VXC_ROW] * (level * frame.along[axis] - lean * frame.across[axis]);
    }
    return pose;
}

double vxc_pose_normal(double normal[3], const vxc_pose *pose) {
    vxc_cross(normal, pose->up, pose->right);
    double distance = vxc_dot(normal, pose->principal) - vxc_dot(normal, pose->source);
    double scale = copysign(1 / sqrt(vxc_dot(normal, normal)), distance);
    for (int axis = 0; axis < 3; axis++)
        normal[axis] *= scale;
    return distance * scale;
}

/* The row that counts pixels of `step` from the principal point. `other` is the other step. */
static void count_pixels(double row[4], const vxc_pose *pose, const double step[3],
                         const double other[3], const double normal[3], double distance) {
    double dual[3];
    vxc_cross(dual, other, normal);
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
    vxc_projection result = {.w[3] = 1};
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

double vxc_half_fan(const vxc_geometry *geometry) {
    return geometry->parallel ? 0 : asin(fmin(vxc_fov_radius(geometry) / geometry->sod, 1));
}

/* Seen from above, that is the least distance from the axis to a ray at the detector's side; of
 * an offset detector, at its long side. */
double vxc_fov_radius(const vxc_geometry *geometry) {
    const vxc_detector *detector = &geometry->detector;
    double radius = INFINITY;
    int offset = vxc_offset_side(geometry);
    for (int view = 0; view < (geometry->frames ? geometry->views : 1); view++) {
        vxc_frame frame = view_frame(geometry, view);
        for (int side = offset > 0; side <= (offset >= 0); side++) {
            double edge = (side * detector->columns - 0.5 - detector->center[VXC_COLUMN]) *
                          detector->pitch[VXC_COLUMN];
            double x = frame.principal[0] + edge * frame.across[0] - frame.source[0];
            double y = frame.principal[1] + edge * frame.across[1] - frame.source[1];
            double miss = (frame.source[0] * y - frame.source[1] * x) / hypot(x, y);
            if (geometry->parallel)
                miss = edge - geometry->shift;
            radius = fmin(radius, side ? miss : -miss);
        }
    }
    return fmax(radius, 0);
}
