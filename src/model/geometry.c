#include "model/geometry.h"

#include <math.h>

vxc_pose vxc_pose_at(const vxc_geometry *geometry, double angle) {
    const vxc_detector *detector = &geometry->detector;
    double s = sin(angle), c = cos(angle), beyond = geometry->sdd - geometry->sod;
    double lean = sin(detector->tilt), level = cos(detector->tilt);
    double p = detector->pitch[VXC_COLUMN], q = detector->pitch[VXC_ROW];
    return (vxc_pose){.source = {geometry->sod * s, -geometry->sod * c, 0},
                      .principal = {-beyond * s, beyond * c, 0},
                      .right = {p * level * c, p * level * s, p * lean},
                      .up = {-q * lean * c, -q * lean * s, q * level}};
}

/* The row that measures a point's distance from `origin` along `direction`, times `scale`. */
static void measure(double row[4], const double direction[3], const double origin[3],
                    double scale) {
    for (int axis = 0; axis < 3; axis++)
        row[axis] = direction[axis] * scale;
    row[3] = -vxc_dot(row, origin);
}

vxc_projection vxc_projection_of(const vxc_pose *pose) {
    double ray[3];
    for (int axis = 0; axis < 3; axis++)
        ray[axis] = pose->principal[axis] - pose->source[axis];
    double per_depth = -1 / vxc_dot(ray, pose->source);
    double magnification = vxc_dot(ray, ray) * per_depth;
    vxc_projection result;
    measure(result.u, pose->right, pose->source, magnification / vxc_dot(pose->right, pose->right));
    measure(result.v, pose->up, pose->source, magnification / vxc_dot(pose->up, pose->up));
    measure(result.w, ray, pose->source, per_depth);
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
    const vxc_detector *detector = &geometry->detector;
    double center = detector->center[VXC_COLUMN];
    double pixels = fmin(center + 0.5, detector->columns - 0.5 - center);
    return atan(fmax(pixels, 0) * detector->pitch[VXC_COLUMN] / geometry->sdd);
}

double vxc_fov_radius(const vxc_geometry *geometry) {
    return geometry->sod * sin(vxc_half_fan(geometry));
}
