/* The back end that every machine has. */
#pragma once

#include "device/backend.h"

extern const vxc_backend vxc_cpu_backend;

/* Its `open_fdk` and `open_joseph`, and FDK's `transpose`. */
vxc_status vxc_cpu_open_fdk(const vxc_backend *backend, vxc_fdk **fdk, const vxc_design *design,
                            const vxc_tuning *tuning, vxc_report *report);
vxc_status vxc_cpu_open_joseph(const vxc_backend *backend, vxc_operator **op,
                               const vxc_projecting *job, vxc_report *report);
vxc_status vxc_cpu_transpose(vxc_fdk *fdk, vxc_subset subset);
