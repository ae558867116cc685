/* The back ends of this build, and the choice among them. */
#pragma once

#include "device/backend.h"

enum { VXC_BACKEND_COUNT = 3 };

/* In the order in which they are listed, and in which GPUs are tried. */
const vxc_backend *vxc_backend_at(int index);

/* Each gives NULL if there is none, as for the name `auto`. */
const vxc_backend *vxc_backend_named(const char *name);
const vxc_backend *vxc_backend_for(vxc_memory memory);

/* Something to set up on a back end. If it fails, it must leave nothing behind. */
typedef vxc_status (*vxc_attempt)(void *context, const vxc_backend *backend, vxc_report *report);

/* Makes the attempt on the `named` back end. With NULL it tries the GPUs and then the CPU, and says
 * why it passed a GPU over. */
vxc_status vxc_backend_choose(const vxc_backend *named, vxc_attempt attempt, void *context,
                              vxc_report *report);
