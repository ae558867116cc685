/* A step d between neighbours costs as log(1 + d^2 / edge^2), which is Lorentz's function. */
#include "align/prior.h"

#include <stdlib.h>

#include "align/misfit.h"
#include "core/vectorised.h"

/* What a voxel below 0 costs, and a small step, against the same error in the views. */
#define NEGATIVE 1.0F
#define UNEVEN 0.2F
#define EDGE 0.05 /* of the sample's usual value */

vxc_prior vxc_prior_of(const vxc_scene *scene, const float *scale) {
    size_t count = vxc_scene_voxels(scene);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabsf(scene->voxels[i]);
    double edge = EDGE * vxc_inner(scene->voxels, scene->voxels, count) / sum;
    return (vxc_prior){scene, scale, edge > 0 ? (float)edge : 1};
}

typedef struct {
    const vxc_prior *prior;
    const float *along;
    float *gradient;    /* to add to; or NULL */
    double *curvatures; /* of each slice */
} slice_work;

/* Multiplies a slice of `along` by the cost's matrix of second derivatives. Rows are taken to run
 * on into each other, since their ends are all but empty. */
VXC_VECTORISED static void apply(float *restrict to, float *restrict weights,
                                 const vxc_prior *prior, size_t first, const float *along) {
    const float *voxels = prior->scene->voxels + first, *scale = prior->scale + first;
    const vxc_grid *grid = &prior->scene->domain.job.grid;
    size_t count = vxc_slice_voxels(grid), row = (size_t)grid->size[VXC_X];
    float uneven = UNEVEN, per_edge = 1 / prior->edge;
    for (size_t i = 0; i < count; i++) {
        weights[i] = scale[i] > 0 ? 1 / scale[i] : 0;
        to[i] = along[i] * weights[i] * (voxels[i] < 0 ? NEGATIVE : 0);
    }
    for (size_t i = 0; i + row < count; i++) {
        float x = (voxels[i + 1] - voxels[i]) * per_edge,
              y = (voxels[i + row] - voxels[i]) * per_edge;
        weights[i] *= uneven / (1 + x * x + y * y);
        to[i] += weights[i] * (2 * along[i] - along[i + 1] - along[i + row]);
    }
    for (size_t i = 0; i + row < count; i++)
        to[i + 1] += weights[i] * (along[i + 1] - along[i]);
    for (size_t i = 0; i + row < count; i++)
        to[i + row] += weights[i] * (along[i + row] - along[i]);
}

/* A shorter sample would cost less, and in a helix it fits almost as well. So the part of a slice's
 * gradient that would move it along z is taken out. */
static void keep_height(float *gradient, float *spare, const vxc_scene *scene, int64_t z) {
    size_t count = vxc_slice_voxels(&scene->domain.job.grid);
    if (!z || z + 1 == scene->domain.job.grid.size[VXC_Z])
        return;
    const float *slice = scene->voxels + (size_t)z * count;
    memcpy(spare, slice + count, count * sizeof *spare);
    vxc_add_scaled(spare, -1, slice - count, count);
    double square = vxc_inner(spare, spare, count);
    if (square > 0)
        vxc_add_scaled(gradient, -vxc_inner(gradient, spare, count) / square, spare, count);
}

static vxc_status work_on_slice(void *context, int64_t z, int worker) {
    const slice_work *self = context;
    const vxc_scene *scene = self->prior->scene;
    size_t count = vxc_slice_voxels(&scene->domain.job.grid), first = (size_t)z * count;
    float *product = malloc(2 * count * sizeof *product);
    if (!product)
        return vxc_no_memory(scene->staging->report);
    apply(product, product + count, self->prior, first, self->along + first);
    if (self->gradient) {
        keep_height(product, product + count, scene, z);
        vxc_add_scaled(self->gradient + first, 1, product, count);
    } else {
        self->curvatures[z] = vxc_inner(product, self->along + first, count);
    }
    free(product);
    return VXC_OK;
}

vxc_status vxc_prior_pull(const vxc_prior *self, float *gradient) {
    const vxc_scene *scene = self->scene;
    return vxc_pool_run(scene->staging->pool, scene->domain.job.grid.size[VXC_Z], work_on_slice,
                        &(slice_work){self, scene->voxels, gradient});
}

vxc_status vxc_prior_bend(const vxc_prior *self, double *curvature, const float *direction) {
    const vxc_staging *staging = self->scene->staging;
    int slices = self->scene->domain.job.grid.size[VXC_Z];
    slice_work work = {self, direction, .curvatures = calloc((size_t)slices, sizeof(double))};
    if (!work.curvatures)
        return vxc_no_memory(staging->report);
    vxc_status status = vxc_pool_run(staging->pool, slices, work_on_slice, &work);
    for (int z = 0; z < slices; z++)
        *curvature += work.curvatures[z];
    free(work.curvatures);
    return status;
}
