#include "geometry/vectors.h"

#include <math.h>

#define MOST_LEAN (77 * VXC_DEGREE) /* which leaves room for wobble at 75 */

static double length(const double v[3]) {
    return sqrt(vxc_dot(v, v));
}

static vxc_pose pose_of(const vxc_vectors *view, bool parallel) {
    vxc_pose pose = {.parallel = parallel};
    for (int axis = 0; axis < 3; axis++) {
        pose.source[axis] = view->source[axis];
        pose.principal[axis] = view->middle[axis];
        pose.right[axis] = view->column[axis];
        pose.up[axis] = -view->row[axis];
    }
    return pose;
}

/* Rays may point either way along their lines. They are taken to point so that the columns need no
 * flip, whether the rows run down or up. */
void vxc_vectors_square(vxc_vectors *vectors, int views) {
    double sign = vectors->row[VXC_Z] > fabs(vectors->column[VXC_Z]) ? -1 : 1;
    for (vxc_vectors *view = vectors; view < vectors + views; view++) {
        double *back = view->source, facing[3];
        vxc_cross(facing, view->row, view->column);
        double scale = copysign(1 / fmax(length(back), 1e-30), sign * vxc_dot(facing, back));
        for (int axis = 0; axis < 3; axis++)
            back[axis] *= scale;
        const double along[] = {vxc_dot(view->column, back), vxc_dot(view->row, back),
                                (view->middle[0] * back[0] + view->middle[1] * back[1]) /
                                    fmax(back[0] * back[0] + back[1] * back[1], 1e-30)};
        for (int axis = 0; axis < 3; axis++) {
            view->column[axis] -= along[0] * back[axis];
            view->row[axis] -= along[1] * back[axis];
            view->middle[axis] -= along[2] * back[axis];
        }
    }
}

static const char *fault_of(const vxc_vectors *view, bool parallel) {
    const double *numbers = (const double *)view;
    for (size_t i = 0; i < sizeof *view / sizeof *numbers; i++)
        if (!(fabs(numbers[i]) <= 1e9))
            return "a number is past 1e9";
    if (parallel && hypot(view->source[0], view->source[1]) < cos(MOST_LEAN))
        return "the ray has no direction, or is over 75 degrees from level";
    double p = length(view->column), q = length(view->row), normal[3];
    if (fmin(p, q) < 1e-9 || p > 100 * q || q > 100 * p)
        return "a pixel has no size, or is over 100 times as long as it is wide";
    if (fabs(vxc_dot(view->column, view->row)) > 0.02 * p * q)
        return "the rows are not at right angles to the columns";
    if (parallel)
        return NULL;
    vxc_pose pose = pose_of(view, false);
    double distance = vxc_pose_normal(normal, &pose),
           radius = hypot(pose.source[0], pose.source[1]);
    if (radius < 1e-9 || distance < 1e-9)
        return "the source lies on the z axis, or in the detector's plane";
    double level = hypot(normal[0], normal[1]);
    if (level < cos(MOST_LEAN) ||
        -(normal[0] * pose.source[0] + normal[1] * pose.source[1]) < 0.7 * radius * level ||
        -vxc_dot(normal, pose.source) < 0.1 * radius)
        return "the detector does not face the z axis, within 45 degrees sideways and 75 up or "
               "down, from beyond the origin's side of the source";
    return NULL;
}

vxc_status vxc_vectors_check(const vxc_vectors *vectors, int views, bool parallel, const char *name,
                             vxc_report *report) {
    for (int view = 0; view < views; view++) {
        const char *fault = fault_of(&vectors[view], parallel);
        if (fault)
            return vxc_refuse(report,
                              "%s, view %d: %s; give the %s, the detector's middle, and the steps "
                              "to the next column and row, in mm, with z along the rotation axis",
                              name, view, fault, parallel ? "ray's direction" : "source");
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

/* Adds one view's share to the means. Its central ray is taken to be one that meets the axis: in a
 * cone, at right angles to the axis's image, and in a parallel beam, in the middle row. */
static void add_view(vxc_trajectory *mean, const vxc_vectors *view, double share) {
    vxc_pose pose = pose_of(view, mean->circle.parallel);
    vxc_projection seen = vxc_projection_of(&pose);
    double normal[3], upward[3], distance = vxc_pose_normal(normal, &pose);
    for (int axis = 0; axis < 3; axis++)
        upward[axis] = (axis == VXC_Z) - normal[VXC_Z] * normal[axis];
    double height =
        pose.parallel ? -seen.v[3] / seen.v[2] : vxc_dot(pose.source, upward) / upward[VXC_Z];
    double ray[3];
    vxc_ray_to(ray, &pose, (const double[]){0, 0, height});
    double w = seen.w[2] * height + seen.w[3], p = length(pose.right), q = length(pose.up);
    vxc_detector *detector = &mean->detector;
    mean->circle.height += share * height;
    mean->circle.lean -= share * asin(ray[VXC_Z] / length(ray));
    mean->circle.sod += share * length(ray);
    mean->circle.sdd += share * length(ray) * distance / vxc_dot(ray, normal);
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

/* The principal point is where the outline's detector has its centre. */
static vxc_pose place(const vxc_trajectory *outline, const void *vectors, int index,
                      double *angle) {
    const vxc_vectors *view = (const vxc_vectors *)vectors + index;
    const vxc_detector *detector = &outline->detector;
    double right = detector->center[VXC_COLUMN] - (detector->columns - 1) / 2.0;
    double down = detector->center[VXC_ROW] - (detector->rows - 1) / 2.0;
    double lean = sin(detector->tilt), level = cos(detector->tilt);
    vxc_pose pose = pose_of(view, outline->circle.parallel);
    for (int axis = 0; axis < 3; axis++) {
        double a = view->column[axis] / detector->pitch[VXC_COLUMN];
        double b = -view->row[axis] / detector->pitch[VXC_ROW];
        pose.principal[axis] =
            view->middle[axis] + right * view->column[axis] + down * view->row[axis];
        pose.right[axis] = level * a - lean * b;
        pose.up[axis] = lean * a + level * b;
    }
    *angle = atan2(view->source[0], -view->source[1]);
    return pose;
}

vxc_status vxc_trajectory_vectors(vxc_trajectory *trajectory, const vxc_vectors *vectors, int views,
                                  bool parallel, int columns, int rows, vxc_report *report) {
    vxc_trajectory mean = {.views = views,
                           .detector = {.columns = columns, .rows = rows},
                           .circle.parallel = parallel};
    for (int view = 0; view < views; view++)
        add_view(&mean, &vectors[view], 1.0 / views);
    vxc_detector *detector = &mean.detector;
    double *center = detector->center;
    center[VXC_COLUMN] = (columns - 1) / 2.0 + snapped(center[VXC_COLUMN], 0.5, 1e-3);
    center[VXC_ROW] = (rows - 1) / 2.0 + snapped(center[VXC_ROW], 0.5, 1e-3);
    detector->tilt = snapped(detector->tilt, 10, 1e-3 / VXC_MAX(columns, rows));
    mean.circle.height = snapped(mean.circle.height, 1e12, 1e-3 * detector->pitch[VXC_ROW]);
    mean.circle.lean = snapped(mean.circle.lean, 10, 1e-3 / VXC_MAX(columns, rows));
    if (parallel)
        mean.circle.sod = mean.circle.sdd = INFINITY;
    return vxc_trajectory_make(trajectory, mean, place, vectors, report);
}
