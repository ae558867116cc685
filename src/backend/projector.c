#include "backend/projector.h"

void vxc_projector_destroy(vxc_projector *projector) {
    if (projector)
        projector->destroy(projector);
}

vxc_ray_volume vxc_ray_volume_of(const vxc_projection_job *job) {
    vxc_ray_volume volume = {job->voxels};
    for (int axis = 0; axis < 3; axis++) {
        volume.size[axis] = job->grid->size[axis];
        volume.voxel[axis] = (float)job->grid->voxel[axis];
    }
    return volume;
}

vxc_rays vxc_rays_of(const vxc_projection_job *job, int view) {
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
    return rays;
}
