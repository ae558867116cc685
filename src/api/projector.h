/* What lies behind a vxc_projector. */
#pragma once

#include <voxcone/projector.h>

#include "api/scan.h"

struct vxc_projector {
    vxc_scan *scan;        /* whose views are never read */
    vxc_geometry geometry; /* of the views as they are stored; it borrows from the scan's */
    vxc_frame *frames;
    vxc_pool *pool;
    vxc_tracer *tracer;
    vxc_memory memory; /* where it works */
    int device;
    char name[128];
    int chunk;                 /* views that are moved at a time */
    float *volume, *chunks[2]; /* on a GPU, for host arrays; taken when first needed */
};

/* Makes the scan and the geometry. */
vxc_status vxc_projector_place(vxc_projector *projector, const vxc_options *options,
                               vxc_report *report);

/* The one device that `devices` names. `user` says in a refusal what cannot have several. */
vxc_status vxc_lone_device(int *device, vxc_device_entry *entry, const vxc_scan *scan,
                           const vxc_backend *backend, const char *user, vxc_report *report);
