/* The back ends of this build, and the choice among them. */
#pragma once

#include "backend/backend.h"

/* In the order of the `backend` option, after `auto`. */
enum { VXC_BACKEND_CPU, VXC_BACKEND_CUDA, VXC_BACKEND_HIP, VXC_BACKEND_COUNT };

const vxc_backend *vxc_backend_at(int index);

/* Something to set up on a back end. If it fails, it must leave nothing behind. */
typedef vxc_status (*vxc_attempt)(void *context, const vxc_backend *backend, vxc_report *report);

/* Makes the attempt on the back end that `choice` names, as an index of the `backend` option. For
 * `auto` it tries the GPUs and then the CPU, and says why it passed a GPU over. */
vxc_status vxc_backend_choose(int choice, vxc_attempt attempt, void *context, vxc_report *report);
