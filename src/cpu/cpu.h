/* The back end that every machine has. */
#pragma once

#include "backend/backend.h"

extern const vxc_backend vxc_cpu_backend;

vxc_status vxc_cpu_projector(const vxc_backend *backend, vxc_projector **projector,
                             const vxc_projection_job *job, vxc_report *report);
