/* The CPU's three ways to trace rays. No result depends on the number of threads. */
#pragma once

#include "device/cpu/routines.h"
#include "device/joseph.h"

typedef struct vxc_tracing {
    const vxc_projecting *job;
    const vxc_routines *routines;
    vxc_ray_volume volume;
    vxc_fan *fans; /* has vxc_fans_floats of room, if the rays go in fans */
    bool bands;    /* or else in those */
} vxc_tracing;

/* Each makes subset = A volume, or with `adjoint`, volume += A' subset. The first is for an upright
 * detector. */
void vxc_trace_fans(const vxc_tracing *tracing, vxc_subset subset, bool adjoint);

/* Any geometry with straight columns gives the right result, but only some suit. */
bool vxc_bands_suit(const vxc_projecting *job);
void vxc_trace_bands(const vxc_tracing *tracing, vxc_subset subset, bool adjoint);

/* For any geometry. It takes only the rays that lead along that axis or a later one. */
void vxc_trace_rays(const vxc_tracing *tracing, vxc_subset subset, bool adjoint, int least_lead);

/* What bands and single rays share: a way to trace some columns of one view, within some slices
 * across each ray's leading axis. Those may reach past the volume. */
typedef struct vxc_column_pass {
    const vxc_tracing *of;
    vxc_subset subset;
    bool adjoint;
    int leads[2]; /* the first and the last axis whose rays are taken */
    void (*trace)(const struct vxc_column_pass *pass, int view, vxc_range columns,
                  vxc_range slices);
} vxc_column_pass;

void vxc_run_column_pass(vxc_column_pass pass);
