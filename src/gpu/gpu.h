/* The GPU back ends. Each exists in every build, and says so if its code was left out. */
#pragma once

#include <stdio.h>

#include "backend/backend.h"

const vxc_backend *vxc_cuda_backend(void);
const vxc_backend *vxc_hip_backend(void);

vxc_status vxc_gpu_tracer(const vxc_backend *backend, vxc_tracer **tracer, const vxc_tracing *job,
                          vxc_report *report);

vxc_status vxc_gpu_transpose(const vxc_backend *backend, const vxc_transposing *job,
                             const vxc_run *run, vxc_report *report);

/* An engine for a nominal GPU, which can record steps but not run them. Destroy it even if this
 * fails. */
vxc_status vxc_sketch_open(vxc_engine **engine, const vxc_design *design, const vxc_tuning *tuning,
                           vxc_report *report);

/* Writes what it has recorded as a Graphviz cluster, and forgets it. */
vxc_status vxc_sketch_draw(vxc_engine *engine, FILE *file, const char *name, const char *title,
                           vxc_report *report);
