/* The limits that containers and batch systems set. */
#pragma once

#include "base/common.h"

/* The memory that this process's control groups leave it; UINT64_MAX if they set no limit. `root`
 * is "" but in tests. */
uint64_t vxc_cgroup_room(const char *root);
