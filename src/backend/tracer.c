#include "backend/tracer.h"

#define LEAST_DISTANCE                                                        \
    8.0 /* in voxels, from the source to a volume that is well in front of it \
         */

void vxc_tracer_destroy(vxc_tracer *tracer) {
    if (tracer)
        tracer->operations->destroy(tracer);
}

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

/* Its tables, and a launch's views with the widest margins; see gpu/rays.c. */
uint64_t vxc_tracer_scratch_bytes(const vxc_geometry *geometry, const vxc_grid *grid) {
    enum { MARGINS = 2 * (2 * VXC_MOST_REACH + 1) };
    uint64_t views = (uint64_t)geometry->views;
    uint64_t view =
        (uint64_t)geometry->detector.columns * (uint64_t)(geometry->detector.rows + MARGINS);
    return VXC_CLAMP(VXC_TURNED_FLOATS, view, views * view) * sizeof(float) +
           views * sizeof(vxc_rays) + (uint64_t)grid->size[VXC_Y] * sizeof(vxc_range);
}

vxc_rays vxc_rays_of(const vxc_tracing *job, int view) {
    const vxc_geometry *geometry = job->geometry;
    vxc_pose pose = vxc_view_pose(geometry, view);
    double shrink = geometry->sod / geometry->sdd;
    vxc_rays rays = {.center = {(float)geometry->detector.center[VXC_COLUMN],
                                (float)geometry->detector.center[VXC_ROW]},
                     .spread = geometry->parallel ? 0 : 1};
    for (int axis = 0; axis < 3; axis++) {
        double voxel = job->grid->voxel[axis];
        double forward = (pose.principal[axis] - pose.source[axis]) * shrink;
        rays.origin[axis] =
            (float)((pose.source[axis] + forward - vxc_grid_position(job->grid, axis, 0)) / voxel);
        rays.forward[axis] =
            (float)(forward / voxel *
                    (geometry->parallel ? job->grid->voxel[VXC_X] / geometry->sod : 1));
        rays.right[axis] = (float)(pose.right[axis] * shrink / voxel);
        rays.up[axis] = (float)(pose.up[axis] * shrink / voxel);
    }
    /* A lean that only comes of rounding a text file's numbers is none. */
    if (hypotf(rays.up[VXC_X], rays.up[VXC_Y]) * (float)geometry->detector.rows < 1e-4F)
        rays.up[VXC_X] = rays.up[VXC_Y] = 0;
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

static double spacing_in_view(const vxc_tracing *job, const vxc_rays *rays) {
    const vxc_detector *detector = &job->geometry->detector;
    const float *right = rays->right, *forward = rays->forward;
    double least = INFINITY;
    if (rays->up[VXC_X] != 0 || rays->up[VXC_Y] != 0)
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

double vxc_least_row_spacing(const vxc_tracing *job) {
    double least = INFINITY;
    for (int view = 0; view < job->geometry->views && least > 0; view++) {
        const vxc_rays rays = vxc_rays_of(job, view);
        least = fmin(least, spacing_in_view(job, &rays));
    }
    return least;
}
