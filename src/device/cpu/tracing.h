/* The CPU's two ways to trace rays. No result depends on the number of threads. */
#pragma once

#include "device/cpu/routines.h"
#include "device/joseph.h"

typedef struct vxc_tracing {
    const vxc_projecting *job;
    const vxc_routines *routines;
    vxc_ray_volume volume;
    vxc_fan *fans; /* has vxc_fans_floats of room, if the rays go in fans */
    bool skewed;   /* those are not upright */
} vxc_tracing;

/* Each makes subset = A volume, or with `adjoint`, volume += A' subset. Fans leave out the rays
 * that lead along z, and give 0 for them. */
void vxc_trace_fans(const vxc_tracing *tracing, vxc_subset subset, bool adjoint);

/* Any detector with straight columns gives the right result, but only some gain. */
bool vxc_skewed_fans_suit(const vxc_projecting *job);

/* For any geometry. It takes only the rays that lead along that axis or a later one. */
void vxc_trace_rays(const vxc_tracing *tracing, vxc_subset subset, bool adjoint, int least_lead);
