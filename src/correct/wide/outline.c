#include "correct/wide/outline.h"

#include "core/vectorised.h"

static double cross_from_above(const double a[2], const double b[2]) {
    return a[VXC_X] * b[VXC_Y] - a[VXC_Y] * b[VXC_X];
}

vxc_row_rays vxc_row_rays_of(const vxc_pose *pose, const vxc_detector *detector, double row,
                             const double center[2]) {
    double up = detector->center[VXC_ROW] - row, at[3], ray[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = pose->principal[axis] + up * pose->up[axis];
    vxc_ray_to(ray, pose, at);
    const double *from = pose->parallel ? at : pose->source, *right = pose->right;
    const double aside[] = {center[VXC_X] - from[VXC_X], center[VXC_Y] - from[VXC_Y]};
    double length = hypot(ray[VXC_X], ray[VXC_Y]), spread = pose->parallel ? 0 : 1 / length;
    return (vxc_row_rays){
        .miss = {cross_from_above(ray, aside) / length,
                 cross_from_above(right, pose->parallel ? ray : aside) / length},
        .run = {1, 2 * spread * (ray[VXC_X] * right[VXC_X] + ray[VXC_Y] * right[VXC_Y]) / length,
                pow(spread * hypot(right[VXC_X], right[VXC_Y]), 2)},
        .principal = detector->center[VXC_COLUMN],
        .bend = vxc_bend_of(pose)};
}

VXC_VECTORISED static void find_chords(float *chords, const vxc_row_rays *rays, double radius,
                                       double first, double step, int count) {
    for (int i = 0; i < count; i++)
        chords[i] = (float)(first - rays->principal) + (float)i * (float)step;
    const float foot = (float)rays->bend.foot[VXC_COLUMN], turn = (float)rays->bend.turn;
    for (int i = 0; turn != 0 && i < count; i++)
        chords[i] = foot + tanf((chords[i] - foot) * turn) / turn;
    const float miss[] = {(float)rays->miss[0], (float)rays->miss[1]};
    const float run[] = {(float)rays->run[1], (float)rays->run[2]};
    const float square = (float)(radius * radius);
    for (int i = 0; i < count; i++) {
        float t = chords[i], far = miss[0] + t * miss[1];
        float half = square - far * far / (1 + t * (run[0] + t * run[1]));
        chords[i] = 2 * sqrtf(VXC_MAX(half, 0));
    }
}

void vxc_chords(float *chords, const vxc_row_rays *rays, double radius, double first, double step,
                int count) {
    find_chords(chords, rays, radius, first, step, count);
}

/* The two rays that touch the cylinder are the roots of a t^2 + 2 b t + c. */
void vxc_columns_lacking(double lacking[2], const vxc_trajectory *geometry, double reach) {
    const vxc_detector *detector = &geometry->detector;
    lacking[0] = lacking[1] = 0;
    for (int i = 0; i < 2 * vxc_distinct_views(geometry); i++) {
        const vxc_pose pose = vxc_view_pose(geometry, i / 2);
        const vxc_row_rays rays =
            vxc_row_rays_of(&pose, detector, i % 2 * (detector->rows - 1), (double[]){0, 0});
        double a = rays.miss[1] * rays.miss[1] - reach * reach * rays.run[2];
        double b = rays.miss[0] * rays.miss[1] - reach * reach * rays.run[1] / 2;
        double c = rays.miss[0] * rays.miss[0] - reach * reach * rays.run[0];
        for (int side = 0; side < 2; side++) {
            double point[] = {((side ? 1 : -1) * sqrt(b * b - a * c) - b) / a, 0};
            vxc_unflatten(point, &rays.bend);
            double column = rays.principal + point[0];
            double past = side ? column - (detector->columns - 0.5) : -0.5 - column;
            lacking[side] = fmax(lacking[side], a > 0 ? past : INFINITY);
        }
    }
    if (vxc_offset_side(geometry))
        lacking[vxc_offset_side(geometry) < 0] = 0;
}
