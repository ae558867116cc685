/* The GPU back ends. Each exists in every build, and says so if its code was left out. */
#pragma once

#include <stdio.h>

#include "device/gpu/device.h"

extern const vxc_vendor vxc_cuda, vxc_hip;

/* Every vendor's `open_joseph`. */
vxc_status vxc_gpu_open_joseph(const vxc_backend *backend, vxc_operator **op,
                               const vxc_projecting *job, vxc_report *report);

/* A back end for a nominal GPU, on which FDK can record its steps but not run them. */
extern const vxc_backend vxc_sketch_backend;

/* Writes what such an FDK has recorded as a Graphviz cluster, and forgets it. */
vxc_status vxc_sketch_draw(vxc_fdk *fdk, FILE *file, const char *name, const char *title,
                           vxc_report *report);
