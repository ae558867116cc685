#include "device/joseph.h"

/* In voxels, from the source to a volume that is well in front of it. */
#define LEAST_DISTANCE 8.0

static size_t padded(const vxc_grid *grid, int axis) {
    return (size_t)grid->size[axis] + 2 * (size_t)VXC_RAY_MARGIN;
}

size_t vxc_ray_volume_floats(const vxc_grid *grid) {
    return padded(grid, VXC_X) * padded(grid, VXC_Y) * padded(grid, VXC_Z);
}

vxc_status vxc_ray_volume_check(const vxc_grid *grid, vxc_report *report) {
    if (padded(grid, VXC_X) * padded(grid, VXC_Z) < 1 << 30)
        return VXC_OK;
    return vxc_refuse(report,
                      "a volume of %d voxels along x and %d along z cannot be projected; their "
                      "product must be under 2^30",
                      grid->size[VXC_X], grid->size[VXC_Z]);
}

vxc_ray_volume vxc_ray_volume_in(float *memory, const vxc_grid *grid) {
    size_t column = padded(grid, VXC_Z), row = column * padded(grid, VXC_X);
    vxc_ray_volume volume = {memory + VXC_RAY_MARGIN * (row + column + 1),
                             .strides = {(int)column, (int)row}};
    for (int axis = 0; axis < 3; axis++) {
        volume.size[axis] = grid->size[axis];
        volume.voxel[axis] = (float)grid->voxel[axis];
    }
    return volume;
}

/* Its tables, and a launch's views with the widest margins; see device/gpu/joseph.c. */
uint64_t vxc_joseph_scratch_bytes(const vxc_trajectory *geometry, const vxc_grid *grid) {
    enum { MARGINS = 2 * (2 * VXC_MOST_REACH + 1) };
    uint64_t views = (uint64_t)geometry->views;
    uint64_t view =
        (uint64_t)geometry->detector.columns * (uint64_t)(geometry->detector.rows + MARGINS);
    return VXC_CLAMP(VXC_TURNED_FLOATS, view, views * view) * sizeof(float) +
           views * sizeof(vxc_rays) + (uint64_t)grid->size[VXC_Y] * sizeof(vxc_range);
}

static void invert(vxc_rays *rays) {
    const float *const basis[] = {rays->right, rays->up, rays->forward};
    for (int i = 0; i < 3; i++) {
        const float *p = basis[(i + 1) % 3], *q = basis[(i + 2) % 3];
        double normal[3], volume = 0;
        for (int axis = 0; axis < 3; axis++) {
            int next = (axis + 1) % 3, last = (axis + 2) % 3;
            normal[axis] = (double)p[next] * q[last] - (double)p[last] * q[next];
            volume += normal[axis] * basis[i][axis];
        }
        for (int axis = 0; axis < 3; axis++)
            rays->duals[i][axis] = (float)(normal[axis] / volume);
    }
}

vxc_rays vxc_rays_of(const vxc_projecting *job, int view) {
    const vxc_trajectory *geometry = job->geometry;
    vxc_pose pose = vxc_view_pose(geometry, view);
    double shrink = vxc_at_axis(&geometry->circle, 1), central[3];
    const vxc_bend bend = vxc_bend_of(&pose);
    for (int axis = 0; axis < 3; axis++)
        pose.principal[axis] += bend.foot[0] * pose.right[axis] + bend.foot[1] * pose.up[axis];
    vxc_ray_to(central, &pose, pose.principal);
    vxc_rays rays = {.center = {(float)(geometry->detector.center[VXC_COLUMN] + bend.foot[0]),
                                (float)(geometry->detector.center[VXC_ROW] - bend.foot[1])},
                     .spread = pose.parallel ? 0 : 1};
    if (geometry->detector.sideways)
        rays.turn[1] =
            (float)(bend.turn * sqrt(vxc_dot(pose.up, pose.up) / vxc_dot(pose.right, pose.right)));
    else
        rays.turn[0] = (float)bend.turn;
    for (int axis = 0; axis < 3; axis++) {
        double voxel = job->grid->voxel[axis];
        double forward = central[axis] * shrink;
        double origin = pose.parallel ? pose.principal[axis] : pose.source[axis] + forward;
        rays.origin[axis] = (float)((origin - vxc_grid_position(job->grid, axis, 0)) / voxel);
        rays.forward[axis] =
            (float)(forward / voxel * (pose.parallel ? job->grid->voxel[VXC_X] : 1));
        rays.right[axis] = (float)(pose.right[axis] * shrink / voxel);
        rays.up[axis] = (float)(pose.up[axis] * shrink / voxel);
    }
    /* A lean that only comes of rounding a text file's numbers is none. */
    if (hypotf(rays.up[VXC_X], rays.up[VXC_Y]) * (float)geometry->detector.rows < 1e-4F)
        rays.up[VXC_X] = rays.up[VXC_Y] = 0;
    invert(&rays);
    for (int side = 0; side < 2; side++) { /* a column beyond each end allows for rounding */
        float column = side ? (float)geometry->detector.columns : -1;
        vxc_line_3d line = vxc_ray_line(&rays, column - rays.center[0], 0);
        rays.leads |= 1 << (fabsf(line.along[VXC_Y]) > fabsf(line.along[VXC_X]));
    }
    /* In a fan of over a right angle, the rays between may lead otherwise than both ends. */
    float width =
        (float)(geometry->detector.columns + 1) * hypotf(rays.right[VXC_X], rays.right[VXC_Y]);
    rays.leads |= rays.spread * width > hypotf(rays.forward[VXC_X], rays.forward[VXC_Y]) ? 3 : 0;
    return rays;
}

static double spacing_in_view(const vxc_projecting *job, const vxc_rays *rays) {
    const vxc_detector *detector = &job->geometry->detector;
    const float *right = rays->right, *forward = rays->forward;
    double least = INFINITY;
    if (rays->up[VXC_X] != 0 || rays->up[VXC_Y] != 0 || rays->turn[1] != 0)
        return 0;
    for (int corner = 0; corner < 4; corner++) {
        /* At worst a ray runs diagonally, and each axis has 0.707 of its way across the floor. */
        vxc_line_3d line = vxc_pixel_line(rays, corner & 1 ? detector->rows - 1 : 0,
                                          corner & 2 ? detector->columns - 1 : 0);
        double crossing = (double)right[0] * forward[1] - (double)right[1] * forward[0];
        if (fabsf(line.along[VXC_Z]) > 0.7 * fabs(crossing) / hypotf(right[0], right[1]))
            return 0;
        double x = (corner & 1 ? job->grid->size[VXC_X] : -1) - (double)rays->origin[0];
        double y = (corner & 2 ? job->grid->size[VXC_Y] : -1) - (double)rays->origin[1];
        double depth = 1 + rays->spread * (right[0] * y - right[1] * x) / crossing;
        bool far = rays->spread == 0 ||
                   depth * fabs(crossing) > LEAST_DISTANCE * hypotf(right[0], right[1]);
        least = fmin(least, depth > 0.05 && far ? depth * fabsf(rays->up[VXC_Z]) : 0);
    }
    return least;
}

double vxc_least_row_spacing(const vxc_projecting *job) {
    double least = INFINITY;
    for (int view = 0; view < job->geometry->views && least > 0; view++) {
        const vxc_rays rays = vxc_rays_of(job, view);
        least = fmin(least, spacing_in_view(job, &rays));
    }
    return least;
}

double vxc_views_abreast(const vxc_trajectory *geometry) {
    const double *heights = geometry->course.heights;
    double seen = vxc_at_axis(&geometry->circle,
                              geometry->detector.rows * vxc_view_pose(geometry, 0).up[VXC_Z]);
    return geometry->views * (vxc_climbs(geometry) ? fabs(seen) / (heights[1] - heights[0]) : 1);
}

vxc_range vxc_slices_crossed(const vxc_projecting *job, vxc_range views) {
    const vxc_detector *detector = &job->geometry->detector;
    const int *size = job->grid->size;
    if (!vxc_climbs(job->geometry) || detector->sideways)
        return (vxc_range){0, size[VXC_Z]};
    double low = INFINITY, high = -INFINITY;
    for (int view = views.first; view < views.first + views.count; view++) {
        const vxc_rays rays = vxc_rays_of(job, view);
        const float *right = rays.right, *forward = rays.forward, *origin = rays.origin;
        double farthest = hypot(fmax(origin[0] + 1, size[0] - (double)origin[0]),
                                fmax(origin[1] + 1, size[1] - (double)origin[1]));

        /* These are the ways along the floor, at right angles to the detector's rows. */
        double width = hypotf(right[0], right[1]);
        double onward = fabsf(right[0] * forward[1] - right[1] * forward[0]) / width;
        double leaning = fabsf(right[0] * rays.up[1] - right[1] * rays.up[0]) / width *
                         ((float)detector->rows + fabsf(rays.center[1]));
        double depths = (farthest + leaning) / fmax(onward - rays.spread * leaning, 1e-9);
        for (int corner = 0; corner < 4; corner++) {
            const vxc_line_3d line = vxc_pixel_line(&rays, corner & 1 ? detector->rows - 1 : 0,
                                                    corner & 2 ? detector->columns - 1 : 0);
            low = fmin(low, line.at[VXC_Z] - depths * fabsf(line.along[VXC_Z]));
            high = fmax(high, line.at[VXC_Z] + depths * fabsf(line.along[VXC_Z]));
        }
    }
    int first = (int)VXC_CLAMP(low - 1, 0, size[VXC_Z] - 1);
    return (vxc_range){first, (int)VXC_CLAMP(high + 2, first, size[VXC_Z] - 1) + 1 - first};
}
