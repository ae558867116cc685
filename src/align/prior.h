/* What is expected of any sample: no value is negative, and a slice has even areas with edges
 * between them. A slow drift leaves faint streaks in those areas and in the air. The views alone
 * barely tell it from a bent sample, and this does. */
#pragma once

#include "align/scene.h"

typedef struct vxc_prior {
    const vxc_scene *scene;
    const float *scale; /* 1 over the misfit of an error of 1 in each voxel */
    float edge;         /* a step of this size begins to count as an edge, and costs less */
} vxc_prior;

/* It weighs as little as the views do where few of them see, or they would flee from there. */
vxc_prior vxc_prior_of(const vxc_scene *scene, const float *scale);

/* Adds the gradient of its cost at the scene's voxels. */
vxc_status vxc_prior_pull(const vxc_prior *prior, float *gradient);

/* Adds the curvature along a direction, with the edges held where they are. */
vxc_status vxc_prior_bend(const vxc_prior *prior, double *curvature, const float *direction);
