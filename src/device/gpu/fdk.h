/* FDK on a GPU: its layout, its buffers and its steps share this. */
#pragma once

#include "device/gpu/executor.h"
#include "device/kernels/arguments.h"
#include "device/passes.h"
#include "geometry/shortcuts/merging.h"

#define VXC_GPU_REMEDY "stop other programs that use it, or set a lower `gpu-memory`"

/* With fewer pages of windows, trips through the volume would cost what merging gains. */
enum { VXC_LEAST_PAGES = 8 };

/* What belongs to a subset from its upload until it has been packed. */
typedef struct vxc_gpu_subset {
    vxc_fdk *fdk;
    vxc_slot *host_slots, *slots;
    unsigned long long *host_bad, *bad;
    unsigned *peaks; /* straight after `bad`, so that one command clears both */
} vxc_gpu_subset;

typedef struct vxc_gpu_lane {
    float *images, *rows;
    vxc_command transform;
} vxc_gpu_lane;

typedef struct vxc_gpu_fdk {
    vxc_fdk fdk;
    vxc_gpu gpu;

    /* The layout. Its pointers are set when the buffers are placed. */
    vxc_rows rows;
    vxc_pack_arguments packing;
    vxc_backproject_arguments adjoint; /* over all the levels */
    vxc_merge_arguments merging;       /* but for its pass */
    vxc_redundancy redundancy;         /* the design's, with its table on the device */
    vxc_pairing pairing;
    vxc_passes passes;
    int pages; /* of windows; 0 without merging */
    int chunk_levels;
    bool sharing;      /* takes the kernels of device/kernels/sharing.cuh */
    bool any_geometry; /* needs the kernel that assumes nothing */
    size_t staging_bytes, image_bytes, rows_bytes; /* the last two for a lane */

    vxc_pages host;
    char *pixels;
    float *response;
    vxc_layer *host_layers; /* with the textures of the ring, and then of the pages */
    vxc_gpu_subset subsets[VXC_BUFFERS];
    vxc_gpu_lane lanes[VXC_MAX_LANES];
    void *gather, *prepare, *pad, *filter, *pack, *merge, *backproject, *deliver;

    vxc_executor *executor;
    int tag;
    vxc_commands list;
} vxc_gpu_fdk;

#define VXC_LAUNCH(self, lane, label, function, threads, block, arguments)                  \
    vxc_commands_launch(&(self)->list, lane, label, function, threads, block, &(arguments), \
                        sizeof(arguments))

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

/* Chooses the layers' form and the schedule, for a device with these facts. */
vxc_status vxc_gpu_lay_out(vxc_gpu_fdk *self, vxc_report *report);

/* Gives every buffer its place in two blocks, and records the blocks' sizes. */
void vxc_gpu_place(vxc_gpu_fdk *self, uintptr_t host, uintptr_t device, bool with_flats);

vxc_status vxc_gpu_fdk_allocate(vxc_fdk *fdk, const vxc_flat_field *flat_field, vxc_report *report);
void vxc_gpu_fdk_destroy(vxc_fdk *fdk);

void vxc_gpu_backproject(vxc_fdk *fdk, const vxc_subset *subset, int chunk);
void vxc_gpu_download(vxc_fdk *fdk, int chunk, vxc_slices slices[2]);
vxc_status vxc_gpu_transpose(vxc_fdk *fdk, vxc_subset subset);

extern const vxc_fdk_steps vxc_gpu_fdk_steps;
