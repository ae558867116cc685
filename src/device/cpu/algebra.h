/* The solvers' steps on the CPU. */
#pragma once

#include "core/pool.h"
#include "device/algebra.h"

/* Does some parts of a step, and after the last one applies its rule. */
void vxc_cpu_compute(vxc_pool *pool, const vxc_step *step, vxc_range parts);
