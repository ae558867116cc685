#include "model/vectors.h"

#include <math.h>

static double length(const double v[3]) {
    return sqrt(vxc_dot(v, v));
}

static vxc_pose pose_of(const vxc_vectors *view) {
    vxc_pose pose = {0};
    for (int axis = 0; axis < 3; axis++) {
        pose.source[axis] = view->source[axis];
        pose.principal[axis] = view->middle[axis];
        pose.right[axis] = view->column[axis];
        pose.up[axis] = -view->row[axis];
    }
    return pose;
}

static const char *fault_of(const vxc_vectors *view) {
    const double *numbers = (const double *)view;
    for (size_t i = 0; i < sizeof *view / sizeof *numbers; i++)
        if (!(fabs(numbers[i]) <= 1e9))
            return "a number is past 1e9";
    double p = length(view->column), q = length(view->row), normal[3];
    if (fmin(p, q) < 1e-9 || p > 100 * q || q > 100 * p)
        return "a pixel has no size, or is over 100 times as long as it is wide";
    if (fabs(vxc_dot(view->column, view->row)) > 0.02 * p * q)
        return "the rows are not at right angles to the columns";
    vxc_pose pose = pose_of(view);
    double distance = vxc_pose_normal(normal, &pose),
           radius = hypot(pose.source[0], pose.source[1]);
    if (radius < 1e-9 || distance < 1e-9)
        return "the source lies on the z axis, or in the detector's plane";
    if (-(normal[0] * pose.source[0] + normal[1] * pose.source[1]) < 0.7 * radius ||
        -vxc_dot(normal, pose.source) < 0.1 * radius)
        return "the detector does not face the z axis, within 45 degrees, from beyond the origin's "
               "side of the source";
    return NULL;
}

vxc_status vxc_vectors_check(const vxc_vectors *vectors, int views, const char *name,
                             vxc_report *report) {
    for (int view = 0; view < views; view++) {
        const char *fault = fault_of(&vectors[view]);
        if (fault)
            return vxc_refuse(
                report,
                "%s, view %d: %s; give the source, the detector's middle, and the steps "
                "to the next column and row, in mm, with z along the rotation axis",
                name, view, fault);
    }
    return VXC_OK;
}

/* In a stored image of 3 x 3 pixels, a step of 1 is to the next column and one of 3 to the next
 * row. */
static vxc_vectors oriented(const vxc_vectors *view, vxc_orientation orientation) {
    vxc_pixel_map map = vxc_orientation_map(orientation, 3, 3);
    vxc_vectors result = *view;
    for (int axis = 0; axis < 3; axis++) {
        const double steps[] = {-view->row[axis],   0, -view->column[axis], 0,
                                view->column[axis], 0, view->row[axis]};
        result.column[axis] = steps[3 + map.column_step];
        result.row[axis] = steps[3 + map.row_step];
    }
    return result;
}

vxc_orientation vxc_vectors_orient(vxc_vectors *vectors, int views) {
    vxc_orientation best = {0};
    double most = -INFINITY;
    for (int choice = 0; choice < 8; choice++) {
        vxc_orientation orientation = {choice % 4, choice < 4 ? VXC_FLIP_NONE : VXC_FLIP_COLUMNS};
        double score = 0;
        for (int i = 0; i < views; i++) {
            vxc_vectors view = oriented(&vectors[i], orientation);
            const double onward[] = {-view.source[1], view.source[0], 0};
            score += vxc_dot(view.column, onward) / length(view.column) / length(onward) -
                     view.row[VXC_Z] / length(view.row);
        }
        best = score > most ? orientation : best;
        most = fmax(most, score);
    }
    for (int i = 0; i < views; i++)
        vectors[i] = oriented(&vectors[i], best);
    return best;
}

/* Adds one view's share to the means. Its central ray is taken to be the one that meets the axis,
 * at right angles to the axis's image. */
static void add_view(vxc_geometry *mean, const vxc_vectors *view, double share) {
    vxc_pose pose = pose_of(view);
    vxc_projection seen = vxc_projection_of(&pose);
    double normal[3], upward[3], distance = vxc_pose_normal(normal, &pose);
    for (int axis = 0; axis < 3; axis++)
        upward[axis] = (axis == VXC_Z) - normal[VXC_Z] * normal[axis];
    double height = vxc_dot(pose.source, upward) / upward[VXC_Z];
    const double ray[] = {-pose.source[0], -pose.source[1], height - pose.source[2]};
    double w = seen.w[2] * height + seen.w[3], p = length(pose.right), q = length(pose.up);
    vxc_detector *detector = &mean->detector;
    mean->height += share * height;
    mean->sod += share * length(ray);
    mean->sdd += share * length(ray) * distance / vxc_dot(ray, normal);
    detector->center[VXC_COLUMN] += share * (seen.u[2] * height + seen.u[3]) / w;
    detector->center[VXC_ROW] -= share * (seen.v[2] * height + seen.v[3]) / w;
    detector->pitch[VXC_COLUMN] += share * p;
    detector->pitch[VXC_ROW] += share * q;
    detector->tilt += share * atan2(pose.right[VXC_Z] / p, pose.up[VXC_Z] / q);
}

/* Takes rounding out of a mean, so that a plain scan needs no rectifying. */
static double snapped(double value, double step, double reach) {
    double nearest = round(value / step) * step;
    return fabs(value - nearest) < reach ? nearest + 0 : value;
}

void vxc_vectors_fit(vxc_geometry *geometry, const vxc_vectors *vectors) {
    vxc_detector *detector = &geometry->detector;
    *detector = (vxc_detector){detector->columns, detector->rows};
    geometry->sod = geometry->sdd = geometry->height = 0;
    for (int view = 0; view < geometry->views; view++)
        add_view(geometry, &vectors[view], 1.0 / geometry->views);
    double right = snapped(detector->center[VXC_COLUMN], 0.5, 1e-3);
    double down = snapped(detector->center[VXC_ROW], 0.5, 1e-3);
    detector->center[VXC_COLUMN] = (detector->columns - 1) / 2.0 + right;
    detector->center[VXC_ROW] = (detector->rows - 1) / 2.0 + down;
    detector->tilt = snapped(detector->tilt, 10, 1e-3 / VXC_MAX(detector->columns, detector->rows));
    geometry->height = snapped(geometry->height, 1e12, 1e-3 * detector->pitch[VXC_ROW]);

    double lean = sin(detector->tilt), level = cos(detector->tilt);
    for (int i = 0; i < geometry->views; i++) {
        const vxc_vectors *view = &vectors[i];
        vxc_frame *frame = &geometry->frames[i];
        geometry->angles[i] = atan2(view->source[0], -view->source[1]);
        for (int axis = 0; axis < 3; axis++) {
            double a = view->column[axis] / detector->pitch[VXC_COLUMN];
            double b = -view->row[axis] / detector->pitch[VXC_ROW];
            frame->source[axis] = view->source[axis];
            frame->principal[axis] =
                view->middle[axis] + right * view->column[axis] + down * view->row[axis];
            frame->across[axis] = level * a - lean * b;
            frame->along[axis] = lean * a + level * b;
        }
    }
}
