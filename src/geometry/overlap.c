/* The overlap of an offset detector. */
#include "geometry/design.h"

/* A pixel's ray, as d, n and h of vxc_overlap. Each is a linear form in (1, column, row), and n is
 * positive toward the long side. */
typedef struct {
    double d[3], n[3], h[3];
    double radius; /* of the source's circle */
} ray_forms;

static double at(const double form[3], double column, double row) {
    return form[0] + column * form[1] + row * form[2];
}

static ray_forms rays_of(const vxc_trajectory *geometry, int view, int side) {
    const double *center = geometry->detector.center;
    vxc_pose pose = vxc_view_pose(geometry, view);
    double steps[3][3], inward[3];
    for (int axis = 0; axis < 3; axis++) {
        steps[0][axis] = pose.principal[axis] - (pose.parallel ? 0 : pose.source[axis]) -
                         center[VXC_COLUMN] * pose.right[axis] + center[VXC_ROW] * pose.up[axis];
        steps[1][axis] = pose.right[axis];
        steps[2][axis] = -pose.up[axis];
        inward[axis] = -pose.source[axis];
    }
    /* A parallel ray's height counts from its view's own, so that all turns of a helix are alike.
     */
    if (pose.parallel && vxc_climbs(geometry))
        steps[0][VXC_Z] -= pose.principal[VXC_Z];
    ray_forms rays = {.radius = hypot(inward[0], inward[1])};
    double x = inward[0] / rays.radius, y = inward[1] / rays.radius;
    for (int i = 0; i < 3; i++) {
        rays.d[i] = pose.parallel ? i == 0 : x * steps[i][0] + y * steps[i][1];
        rays.n[i] = side * (y * steps[i][0] - x * steps[i][1]);
        rays.h[i] = steps[i][2];
    }
    return rays;
}

/* The column at which a row's rays have n = ratio * d. */
static double column_of(const ray_forms *rays, double ratio, double row) {
    return (ratio * at(rays->d, 0, row) - at(rays->n, 0, row)) / (rays->n[1] - ratio * rays->d[1]);
}

/* Moves a column and a row from a curved detector to its plane, or back. */
static void move_pixel(double pixel[2], const vxc_trajectory *geometry, int view, bool flatten) {
    if (!geometry->detector.curved)
        return;
    const vxc_pose pose = vxc_view_pose(geometry, view);
    const vxc_bend bend = vxc_bend_of(&pose);
    const double *center = geometry->detector.center;
    double point[] = {pixel[VXC_COLUMN] - center[VXC_COLUMN], center[VXC_ROW] - pixel[VXC_ROW]};
    (flatten ? vxc_flatten : vxc_unflatten)(point, &bend);
    pixel[VXC_COLUMN] = center[VXC_COLUMN] + point[0];
    pixel[VXC_ROW] = center[VXC_ROW] - point[1];
}

/* The overlap ends at the centres of the short side's last pixels. If the detector moves from view
 * to view, it ends within those of every view, or two views' weights would not sum to 1. */
vxc_overlap vxc_overlap_of(const vxc_trajectory *geometry) {
    const vxc_detector *detector = &geometry->detector;
    vxc_overlap overlap = {vxc_offset_side(geometry), .narrowest = INFINITY};
    if (!overlap.side)
        return (vxc_overlap){0};
    const double rows[] = {-0.5, detector->rows - 0.5};
    double edge = overlap.side > 0 ? 0 : detector->columns - 1, fov = vxc_fov_radius(geometry);
    double heights[2] = {0}, least[] = {INFINITY, INFINITY}, margin = 0;
    for (int view = 0; view < vxc_distinct_views(geometry); view++) {
        ray_forms rays = rays_of(geometry, view, overlap.side);
        double rim = geometry->circle.parallel ? fov : tan(asin(fmin(fov / rays.radius, 1)));
        double reach[2], height[2];
        for (int end = 0; end < 2; end++) {
            double corner[] = {edge, rows[end]};
            move_pixel(corner, geometry, view, true);
            double row = corner[VXC_ROW], d = at(rays.d, corner[VXC_COLUMN], row);
            reach[end] = -at(rays.n, corner[VXC_COLUMN], row) / d;
            height[end] = at(rays.h, corner[VXC_COLUMN], row) / d;
            heights[end] = view ? heights[end] : height[end];
            double far[] = {column_of(&rays, -rim, row), row};
            move_pixel(far, geometry, view, false);
            margin = fmax(margin, fabs(edge - far[VXC_COLUMN]));
            overlap.narrowest =
                fmin(overlap.narrowest, overlap.side * (column_of(&rays, 0, row) - edge));
        }
        double slope = (reach[1] - reach[0]) / (height[1] - height[0]);
        for (int end = 0; end < 2; end++)
            least[end] = fmin(least[end], reach[0] + slope * (heights[end] - height[0]));
    }
    overlap.slope = (least[1] - least[0]) / (heights[1] - heights[0]);
    overlap.base = least[0] - overlap.slope * heights[0];
    /* Only a detector that is turned far from the axis comes near this limit. */
    overlap.margins[overlap.side < 0] = (int)ceil(fmin(margin, 4.0 * detector->columns) - 1e-6);
    return overlap;
}

void vxc_overlap_weigh(vxc_weights *weights, const vxc_overlap *overlap,
                       const vxc_trajectory *geometry, int view) {
    ray_forms rays = rays_of(geometry, view, overlap->side);
    double half[3];
    for (int i = 0; i < 3; i++)
        half[i] = overlap->base * rays.d[i] + overlap->slope * rays.h[i];
    double column = fabs(half[1] + rays.n[1]);
    for (int i = 0; i < 3; i++) {
        weights->inside[i] = (float)((half[i] + rays.n[i]) / column);
        weights->overlap[i] = (float)(2 * half[i] / column);
    }
}
