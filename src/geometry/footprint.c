/* Which views, and which of their rows, a block of voxels needs. */
#include <math.h>

#include "geometry/trajectory.h"

enum { MARGIN = 2 }; /* rows past the detector's ends that interpolation may still reach from */

static void include_row(vxc_footprint *footprint, double row) {
    footprint->top = fmin(footprint->top, row);
    footprint->bottom = fmax(footprint->bottom, row);
}

/* On a plain circle all views see the block's cylinder alike. Its ends reach highest and lowest on
 * the side that is nearest to the source, or farthest. */
static void include_cylinder(vxc_footprint *footprint, const vxc_trajectory *trajectory,
                             const vxc_grid *block, double radius) {
    const vxc_detector *detector = &trajectory->detector;
    const vxc_circle *circle = &trajectory->circle;
    double nearing = radius / circle->sod;
    double sideways = vxc_at_detector(circle, radius) / sqrt(1 - nearing * nearing);
    for (int corner = 0; corner < 8; corner++) {
        double z = vxc_grid_position(block, VXC_Z, corner & 1 ? block->size[VXC_Z] - 1 : 0);
        double along = vxc_at_detector(circle, z) / (corner & 2 ? 1 + nearing : 1 - nearing);
        double across = corner & 4 ? sideways : -sideways;
        double up = along * cos(detector->tilt) - across * sin(detector->tilt);
        include_row(footprint, detector->center[VXC_ROW] - up / detector->pitch[VXC_ROW]);
    }
}

/* For any pose, from the corners of the block. One that is beside the source needs every row. */
static vxc_footprint footprint_in(int view, const vxc_trajectory *trajectory, const vxc_grid *block,
                                  double radius) {
    const vxc_pose pose = vxc_view_pose(trajectory, view);
    const vxc_projection seen = vxc_projection_of(&pose);
    vxc_footprint footprint = {.top = INFINITY, .bottom = -INFINITY};
    double widest = 0; /* the tangent of the fan angle, on a curved detector */
    for (int corner = 0; corner < 8; corner++) {
        double at[3];
        for (int axis = 0; axis < 3; axis++) {
            at[axis] =
                vxc_grid_position(block, axis, corner >> axis & 1 ? block->size[axis] - 1 : 0);
            at[axis] = axis == VXC_Z ? at[axis] : VXC_CLAMP(at[axis], -radius, radius);
        }
        double depth = vxc_dot(seen.w, at) + seen.w[3];
        if (!(depth > 1 - VXC_SOURCE_CLEARANCE))
            return (vxc_footprint){.top = -INFINITY, .bottom = INFINITY};
        include_row(&footprint, trajectory->detector.center[VXC_ROW] -
                                    (vxc_dot(seen.v, at) + seen.v[3]) / depth);
        double right = (vxc_dot(seen.u, at) + seen.u[3]) / depth - seen.bend.foot[VXC_COLUMN];
        widest = fmax(widest, fabs(right) * seen.bend.turn);
    }
    const vxc_footprint flat = footprint;
    double foot = trajectory->detector.center[VXC_ROW] - seen.bend.foot[VXC_ROW];
    for (int end = 0; widest > 0 && end < 2; end++)
        include_row(&footprint, foot + ((end ? flat.bottom : flat.top) - foot) / hypot(1, widest));
    return footprint;
}

/* A quick test, which spares a long helix the work on most of its views for each slab. It allows
 * for rays to go on for three times the source's distance from the axis. */
static bool is_far_off(int view, const vxc_trajectory *trajectory, const double heights[2],
                       double reach) {
    const vxc_pose *pose = &trajectory->poses[view];
    double from = pose->parallel ? pose->principal[VXC_Z] : pose->source[VXC_Z];
    reach += pose->parallel
                 ? 0
                 : 3 * vxc_at_axis(&trajectory->circle, fabs(pose->principal[VXC_Z] - from));
    return from - reach > heights[1] || from + reach < heights[0];
}

vxc_footprint vxc_footprint_of(const vxc_trajectory *trajectory, const vxc_grid *block,
                               double radius) {
    vxc_footprint all = {.views = {0, trajectory->views}, .top = INFINITY, .bottom = -INFINITY};
    if (trajectory->circular && trajectory->circle.shift == 0 && trajectory->circle.lean == 0) {
        include_cylinder(&all, trajectory, block, radius);
        return all;
    }
    vxc_footprint seeing = {.top = INFINITY, .bottom = -INFINITY};
    const vxc_detector *detector = &trajectory->detector;
    const double heights[] = {vxc_grid_position(block, VXC_Z, 0),
                              vxc_grid_position(block, VXC_Z, block->size[VXC_Z] - 1)};
    double reach = 3 * vxc_at_axis(&trajectory->circle,
                                   detector->columns * detector->pitch[VXC_COLUMN] +
                                       (detector->rows + fabs(detector->center[VXC_ROW])) *
                                           detector->pitch[VXC_ROW]);
    all.views.count = vxc_climbs(trajectory) ? 1 : all.views.count;
    for (int view = 0; view < trajectory->views; view++) {
        if (vxc_climbs(trajectory) && is_far_off(view, trajectory, heights, reach))
            continue;
        const vxc_footprint one = footprint_in(view, trajectory, block, radius);
        bool sees = one.bottom > -MARGIN && one.top < trajectory->detector.rows - 1 + MARGIN;
        include_row(sees ? &seeing : &all, one.top);
        include_row(sees ? &seeing : &all, one.bottom);
        if (sees) {
            seeing.views.first = seeing.views.count ? seeing.views.first : view;
            seeing.views.count = view + 1 - seeing.views.first;
        }
    }
    return seeing.views.count ? seeing : all;
}

/* Narrows `heights` to those at which the point (x, y) falls between the detector's first and last
 * rows. Each edge is a plane, so it bounds z from one side. */
static void keep_seen(double heights[2], const vxc_projection *seen, const vxc_detector *detector,
                      double x, double y) {
    const double point[] = {x, y, 0};
    double image[] = {
        (vxc_dot(seen->u, point) + seen->u[3]) / (vxc_dot(seen->w, point) + seen->w[3]), 0};
    vxc_unflatten(image, &seen->bend);
    for (int side = 0; side < 2; side++) {
        double end[] = {image[0], detector->center[VXC_ROW] - (side ? detector->rows - 0.5 : -0.5)};
        vxc_flatten(end, &seen->bend);
        double edge = end[1], plane[4];
        for (int i = 0; i < 4; i++)
            plane[i] = (side ? 1 : -1) * (seen->v[i] - edge * seen->w[i]);
        double z = -(plane[0] * x + plane[1] * y + plane[3]) / plane[2];
        heights[plane[2] < 0] = plane[2] < 0 ? fmin(heights[1], z) : fmax(heights[0], z);
    }
}

void vxc_heights_in_view(double heights[2], const vxc_trajectory *self, double radius) {
    enum { CORNERS = 32 };
    double rim[CORNERS][2];
    heights[0] = -INFINITY;
    heights[1] = INFINITY;
    for (int i = 0; i < CORNERS; i++) {
        rim[i][0] = radius * cos(2 * VXC_PI * i / CORNERS);
        rim[i][1] = radius * sin(2 * VXC_PI * i / CORNERS);
    }
    for (int view = 0; view < vxc_distinct_views(self); view++) {
        const vxc_pose pose = vxc_view_pose(self, view);
        const vxc_projection seen = vxc_projection_of(&pose);
        for (int i = 0; i < CORNERS; i++)
            keep_seen(heights, &seen, &self->detector, rim[i][0], rim[i][1]);
    }
}
