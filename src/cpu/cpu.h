/* The back end that every machine has. */
#pragma once

#include "backend/backend.h"

extern const vxc_backend vxc_cpu_backend;
