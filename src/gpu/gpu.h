/* The GPU back ends. Each exists in every build, and says so if its code was left out. */
#pragma once

#include "backend/backend.h"

const vxc_backend *vxc_cuda_backend(void);
const vxc_backend *vxc_hip_backend(void);
