/* A coarse volume that stands for the sample, and its pictures. Those are on an upright detector
 * that has not moved, and is large enough for a view's move to be applied afterwards. */
#pragma once

#include "align/reduced.h"
#include "geometry/motion.h"
#include "methods/domain.h"

/* What holds at every level. */
typedef struct vxc_staging {
    const vxc_trajectory *still;
    vxc_plate plate;
    int edges; /* that the sample reaches */
    const vxc_backend *backend;
    vxc_pool *pool;
    vxc_report *report;
} vxc_staging;

typedef struct vxc_scene {
    const vxc_staging *staging;
    vxc_detector detector;
    vxc_domain domain;
    vxc_range *spans;
    float *voxels;
} vxc_scene;

/* Lays a scene out, with no voxels, for views that move by up to `reach` stored pixels. */
vxc_status vxc_scene_for(vxc_scene *scene, const vxc_staging *staging, const vxc_reduced *level,
                         const double reach[2]);

/* Gives it the contents of a coarser one, or with NULL none. Free it, also after a failure. */
vxc_status vxc_scene_fill(vxc_scene *scene, const vxc_scene *coarser);
void vxc_scene_free(vxc_scene *scene);

static inline size_t vxc_scene_voxels(const vxc_scene *scene) {
    return vxc_volume_bytes(&scene->domain.job.grid) / sizeof(float);
}

/* Where `cover` is under `least` at the top or the bottom, this repeats the nearest voxel that has
 * more. Otherwise a sample that goes on would seem to end where the views do. */
void vxc_scene_continue(const vxc_scene *scene, const float *cover, float least);

/* Some views, each at its angle plus the turn of its move, plus `nudge`. */
typedef struct vxc_outlook {
    const int *views;
    int count;
    const vxc_move *moves; /* of all the scan's views */
    double nudge;
} vxc_outlook;

/* Projects voxels on the scene's grid into a picture for each view; or the adjoint. */
vxc_status vxc_scene_apply(const vxc_scene *scene, vxc_outlook outlook, bool adjoint, float *voxels,
                           float *pictures);
