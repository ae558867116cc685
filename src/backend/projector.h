/* Forward projection of a volume of voxels, on any back end. */
#pragma once

#include "backend/ray.h"
#include "base/pool.h"
#include "model/geometry.h"

/* All that this points to must outlive the projector. */
typedef struct vxc_projection_job {
    const vxc_geometry *geometry;
    const vxc_grid *grid;
    const float *voxels;
    int most_views; /* in one call */
    int device;
    vxc_pool *pool;
} vxc_projection_job;

/* An implementation starts its own struct with this one. */
typedef struct vxc_projector {
    vxc_projection_job job;

    /* Fills host memory with the line integrals of these views. */
    vxc_status (*project)(struct vxc_projector *projector, vxc_range views, float *integrals,
                          vxc_report *report);
    void (*destroy)(struct vxc_projector *projector);
} vxc_projector;

void vxc_projector_destroy(vxc_projector *projector);

vxc_ray_volume vxc_ray_volume_of(const vxc_projection_job *job);
vxc_rays vxc_rays_of(const vxc_projection_job *job, int view);
