/* The back end that every machine has. */
#pragma once

#include "backend/backend.h"

extern const vxc_backend vxc_cpu_backend;

vxc_status vxc_cpu_tracer(const vxc_backend *backend, vxc_tracer **tracer, const vxc_tracing *job,
                          vxc_report *report);

vxc_status vxc_cpu_transpose(const vxc_backend *backend, const vxc_transposing *job,
                             const vxc_run *run, vxc_report *report);
