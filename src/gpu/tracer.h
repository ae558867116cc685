/* Forward projection and its adjoint on a GPU: its buffers and its steps share this. */
#pragma once

#include "base/system.h"
#include "gpu/executor.h"
#include "kernels/ray_arguments.h"

enum { VXC_TRACER_BLOCKS = 16 };

/* A download that has yet to leave its bank. */
typedef struct vxc_delivery {
    float *host;
    size_t floats;
    int64_t submission;
} vxc_delivery;

typedef struct vxc_gpu_tracing {
    vxc_tracer tracer;
    vxc_gpu gpu;
    vxc_executor *executor;
    vxc_commands list;
    int64_t submitted;
    bool ordered;
    void *stream, *border; /* the caller's, and an event to order it with ours */
    void *blocks[VXC_TRACER_BLOCKS];
    int taken;
    void *step, *conclude; /* kernels */

    /* Pinned when first needed. Transfers take turns at the two. */
    vxc_pages banks;
    bool pinned;
    int bank;
    vxc_delivery deliveries[VXC_BANKS];

    vxc_extent voxels; /* the tracer's own, with their margins */
    const int *spans;
    vxc_project_arguments arguments; /* for view 0; `reach` is 0 if the adjoint has to scatter */
    int most_views;                  /* in a launch */
    void *load, *store, *project, *turn, *adjoint;
} vxc_gpu_tracing;

/* Chooses the kernels, and takes and fills what they need. The device has been entered. */
void vxc_gpu_rays_prepare(vxc_gpu_tracing *self);

void vxc_gpu_rays_load(vxc_tracer *tracer, const float *volume);
void vxc_gpu_rays_store(vxc_tracer *tracer, float *volume);
void vxc_gpu_rays_forward(vxc_tracer *tracer, vxc_range views, float *integrals);
void vxc_gpu_rays_adjoint(vxc_tracer *tracer, vxc_range views, const float *integrals);
