/* In a scan that climbs, a slow drift up or down is nearly a sample that is stretched along z. Step
 * by step, what is known of it would only creep from turn to turn. So each step also stretches the
 * scene, and moves the views with it, by what the gradient along all of its length calls for. */
#pragma once

#include "align/scene.h"

typedef struct vxc_strain {
    const vxc_scene *scene;
    double *pulls, *before; /* the gradient by each slice's rise in mm, and that of the last step */
    double *rises;          /* downhill */
} vxc_strain;

/* Free `pulls`, also after a failure. */
vxc_status vxc_strain_make(vxc_strain *strain, const vxc_scene *scene);

/* Starts a step with the voxels' gradient, to which each view then adds that of its shift down. */
void vxc_strain_begin(vxc_strain *strain, const float *gradient);
void vxc_strain_pull(vxc_strain *strain, int view, double gradient);

/* Finds the rises, and adds how fast the misfit falls along them, now and before the last step.
 * `stiffness` is that of all the views' shifts down. */
void vxc_strain_solve(vxc_strain *strain, double stiffness, double *norm, double *overlap);

/* What the rises do to the voxels, which is added, and to a view's shift down. */
void vxc_strain_voxels(const vxc_strain *strain, float *direction);
double vxc_strain_shift(const vxc_strain *strain, int view);
