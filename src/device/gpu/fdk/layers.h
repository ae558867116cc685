/* Filtered views as layers, which every voxel samples by itself. This serves any scan. */
#pragma once

#include "device/gpu/fdk.h"

/* With fewer pages of windows, trips through the volume would cost what merging gains. */
enum { VXC_LEAST_PAGES = 8 };

/* The values in a texel, and the tiers of threads in a block of the backprojector. */
static inline int vxc_gpu_channels(const vxc_gpu_fdk *self) {
    const vxc_layers *layers = &self->adjoint.layers;
    return 1 << (layers->mirror || layers->twin) << layers->paired;
}

static inline int vxc_gpu_tiers(const vxc_gpu_fdk *self) {
    return VXC_TIERS(self->adjoint.layers.halves, vxc_gpu_channels(self));
}

/* Whether shares are as good as linear across a block of the backprojector. */
static inline bool vxc_gpu_blends(const vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    return !vxc_climbs(&design->measured) || vxc_even_columns(design) >= VXC_COLUMNS - 1;
}

/* The levels that a block of the backprojector takes. */
static inline int vxc_gpu_block_levels(const vxc_gpu_fdk *self) {
    const vxc_layers *layers = &self->adjoint.layers;
    return VXC_THREAD_LEVELS(layers->halves, 1 + layers->paired) * vxc_gpu_tiers(self)
           << (layers->twin > 0);
}

/* Those steps of vxc_gpu_by_layers that decide on its memory. */
void vxc_choose_layers(vxc_gpu_fdk *self);
void vxc_plan_layers(vxc_gpu_fdk *self);
void vxc_place_layers(vxc_gpu_fdk *self, uintptr_t *host, uintptr_t *device);
