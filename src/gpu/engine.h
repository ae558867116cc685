/* The pipeline on a GPU: its layout, its buffers and its steps share this. */
#pragma once

#include "base/system.h"
#include "gpu/executor.h"
#include "kernels/arguments.h"
#include "plan/merging.h"
#include "plan/sweeps.h"

#define VXC_GPU_REMEDY "stop other programs that use it, or set a lower `gpu-memory`"

/* With fewer pages of windows, trips through the volume would cost what merging gains. */
enum { VXC_LEAST_PAGES = 8 };

/* What belongs to a round from its upload until it has been packed. */
typedef struct vxc_gpu_round {
    vxc_engine *engine;
    vxc_slot *host_slots, *slots;
    unsigned long long *host_bad, *bad;
    unsigned *peaks; /* straight after `bad`, so that one command clears both */
} vxc_gpu_round;

typedef struct vxc_gpu_lane {
    float *images, *rows;
    void *plan, *work;
} vxc_gpu_lane;

typedef struct vxc_gpu_engine {
    vxc_engine engine;
    vxc_gpu gpu;

    /* The layout. Its pointers are set when the buffers are placed. */
    vxc_preparation preparation;
    vxc_rows rows;
    vxc_pack_arguments packing;
    vxc_backproject_arguments sweep; /* over all the levels */
    vxc_merge_arguments merging;     /* but for its pass */
    vxc_pairing pairing;
    vxc_sweeps sweeps;
    int pages; /* of windows; 0 without merging */
    int part_levels;
    bool any_geometry; /* needs the kernel that assumes nothing */
    size_t bank_bytes, image_bytes, rows_bytes, work_bytes; /* the last three for a lane */

    vxc_pages host;
    char *device, *work;
    char *pixels;
    float *response;
    vxc_layer *host_layers; /* with the textures of the ring, and then of the pages */
    vxc_gpu_round rounds[VXC_BANKS];
    vxc_gpu_lane lanes[VXC_MAX_LANES];
    int plan_type;
    bool pinned; /* `host` is */
    void *gather, *prepare, *pad, *filter, *pack, *merge, *backproject, *deliver;

    vxc_executor *executor;
    vxc_commands list;
    int tag;
} vxc_gpu_engine;

#define VXC_LAUNCH(self, lane, label, function, threads, block, arguments)                  \
    vxc_commands_launch(&(self)->list, lane, label, function, threads, block, &(arguments), \
                        sizeof(arguments))

/* Chooses the layers' form, and with it the kernels, for a device with these facts. */
void vxc_gpu_choose_layers(vxc_gpu_engine *self);

/* The values in a texel, and the tiers of threads in a block of the backprojector. */
static inline int vxc_gpu_channels(const vxc_gpu_engine *self) {
    return 1 << self->sweep.layers.mirror << self->sweep.layers.paired;
}

static inline int vxc_gpu_tiers(const vxc_gpu_engine *self) {
    return VXC_TIERS(self->sweep.layers.halves, vxc_gpu_channels(self));
}

/* The levels that a block of the backprojector takes. */
int vxc_gpu_block_levels(const vxc_gpu_engine *self);

/* Does that, and chooses the schedule. */
vxc_status vxc_gpu_lay_out(vxc_gpu_engine *self, vxc_report *report);

/* Gives every buffer its place in two blocks, and records the blocks' sizes. */
void vxc_gpu_place(vxc_gpu_engine *self, uintptr_t host, uintptr_t device, bool with_levels);

vxc_status vxc_gpu_engine_allocate(vxc_engine *engine, const vxc_levels *levels, vxc_pool *pool,
                                   vxc_report *report);
void vxc_gpu_engine_destroy(vxc_engine *engine);

void vxc_gpu_backproject(vxc_engine *engine, int round, int part);
void vxc_gpu_download(vxc_engine *engine, int part, vxc_piece pieces[2]);

extern const vxc_engine_operations vxc_gpu_operations;
