/* The array operations on the CPU, with all of a pool's threads. */
#pragma once

#include "backend/backend.h"
#include "backend/operations.h"

/* `isa` is one that the processor has. */
typedef struct vxc_cpu {
    vxc_pool *pool;
    vxc_isa isa;
} vxc_cpu;

/* `to` may be `from`. The work buffer is aligned to 64 bytes. */
size_t vxc_cpu_blur_workspace(const vxc_cpu *cpu, const vxc_blur_job *job);
void vxc_cpu_blur(const vxc_cpu *cpu, const vxc_blur_job *job, const float *from, float *to,
                  void *workspace);

/* `to` lies apart from `from`. */
void vxc_cpu_resample(const vxc_cpu *cpu, const vxc_resample_job *job, const float *from,
                      float *to);

/* `to` may be `from`; `mean` and `variance` may be NULL. With no variance and no epsilon, the
 * result is beta. */
void vxc_cpu_batchnorm(const vxc_cpu *cpu, const vxc_batchnorm_job *job, const float *from,
                       float *to, float *mean, float *variance);
