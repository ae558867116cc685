/* FDK on a GPU: its layout, its buffers and its steps share this. */
#pragma once

#include "device/gpu/executor.h"
#include "device/kernels/sector_arguments.h"
#include "device/kernels/spectra_arguments.h"
#include "device/passes.h"
#include "geometry/shortcuts/merging.h"

/* What belongs to a subset from its upload until it has been packed. */
typedef struct vxc_gpu_subset {
    vxc_fdk *fdk;
    vxc_slot *host_slots, *slots;
    unsigned long long *host_bad, *bad;
    unsigned *peaks; /* straight after `bad`, so that one command clears both */
} vxc_gpu_subset;

typedef struct vxc_gpu_lane {
    float *images, *rows;
    float *spare; /* the summation's */
    vxc_command transform, spare_transform;
} vxc_gpu_lane;

/* A batch that has been filtered, and its share of its subset's tables. */
typedef struct vxc_gpu_batch {
    vxc_rows rows;
    vxc_extent slots, peaks;
    int first, lane; /* the former among the subset's slots */
} vxc_gpu_batch;

typedef struct vxc_gpu_fdk vxc_gpu_fdk;

/* A way from filtered views to voxels. These are called in their order here. */
typedef struct vxc_gpu_summation {
    const char *name;

    /* Sets the form of the kept views, and `spare_bytes` for one view. */
    void (*choose)(vxc_gpu_fdk *self);

    /* Sets the passes, the ring and the band, for the schedule, whose order it may change. */
    void (*plan)(vxc_gpu_fdk *self);
    void (*place)(vxc_gpu_fdk *self, uintptr_t *host, uintptr_t *device);
    void (*allocate)(vxc_gpu_fdk *self);
    void (*keep)(vxc_gpu_fdk *self, const vxc_gpu_batch *batch);
    void (*add)(vxc_gpu_fdk *self, vxc_ring_pass pass);
    void (*release)(vxc_gpu_fdk *self); /* may be NULL */
    bool needs_all_views;               /* before it can make any voxel */
} vxc_gpu_summation;

extern const vxc_gpu_summation vxc_gpu_by_layers, vxc_gpu_by_sectors, vxc_gpu_by_spectra;

/* Whether a design should take these. The answers do not depend on the slab. */
bool vxc_gpu_suits_sectors(vxc_gpu_fdk *self);
bool vxc_gpu_suits_spectra(const vxc_gpu_fdk *self);

typedef struct vxc_gpu_sectors {
    vxc_join_arguments joining;
    vxc_sector_arguments summing;
    vxc_member *host_members;
    int *starts; /* as in vxc_passes */
    void *unpack, *straighten, *stretch;
} vxc_gpu_sectors;

typedef struct vxc_gpu_spectra {
    vxc_periods_arguments taking;
    vxc_grid_arguments gridding;
    vxc_command transform; /* of the grid */
    void *take, *keep, *gather, *crop;
} vxc_gpu_spectra;

struct vxc_gpu_fdk {
    vxc_fdk fdk;
    vxc_gpu gpu;
    const vxc_gpu_summation *summation;
    vxc_gpu_sectors sectors;
    vxc_gpu_spectra spectra;

    /* The layout. Its pointers are set when the buffers are placed. */
    vxc_rows rows;
    vxc_pack_arguments packing;
    vxc_backproject_arguments adjoint; /* over all the levels */
    vxc_merge_arguments merging;       /* but for its pass */
    vxc_redundancy redundancy;         /* the design's, with its table on the device */
    vxc_pairing pairing;
    vxc_passes passes;
    int pages; /* of windows; 0 without merging */
    int band;  /* levels that are added together */
    int chunk_levels;
    bool sharing;      /* takes the kernels of device/kernels/sharing.cuh */
    bool any_geometry; /* needs the kernel that assumes nothing */
    size_t staging_bytes;
    size_t image_bytes, rows_bytes, spare_bytes; /* of a lane */
    uint64_t work_bytes; /* the most that the summation's transforms may take */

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
};

#define VXC_LAUNCH(self, lane, label, function, threads, block, arguments)                  \
    vxc_commands_launch(&(self)->list, lane, label, function, threads, block, &(arguments), \
                        sizeof(arguments))

/* The same for a step of `keep`, which may read all that its batch has, and use the lane's spare.
 */
#define VXC_KEEP(self, batch, ...) \
    vxc_gpu_claim(self, batch, VXC_LAUNCH(self, 1 + (batch)->lane, __VA_ARGS__))
void vxc_gpu_claim(const vxc_gpu_fdk *self, const vxc_gpu_batch *batch, vxc_command *command);

extern const int vxc_pixel_block[3];

/* Records a planned transform, in place. */
void vxc_gpu_transform(vxc_gpu_fdk *self, int lane, const vxc_command *plan, vxc_extent data,
                       bool inverse);

/* The place of a grid's voxel 0, in voxels from the axis. */
static inline double vxc_in_voxels(const vxc_grid *grid, int axis) {
    return grid->center[axis] / grid->voxel[axis] + grid->first[axis];
}

/* The device's bytes that are left for views, beside the least ring and `taken`. */
uint64_t vxc_gpu_spare(const vxc_gpu_fdk *self, uint64_t taken);

/* Lets the ring hold so many layers for the end, as far as the spare bytes go. */
void vxc_gpu_size_ring(vxc_gpu_fdk *self, int held, uint64_t spare);

/* Gives the next place in a block, or NULL for no bytes. */
void *vxc_gpu_take(uintptr_t *next, size_t bytes);

/* Uploads a table, or with `from` NULL clears it. A pinned one must last until `allocate` ends. */
void vxc_gpu_send(vxc_gpu_fdk *self, const void *to, const void *from, size_t bytes);

/* Plans a transform with a work area of its own. */
void vxc_gpu_plan_transform(vxc_gpu_fdk *self, vxc_command *transform, const vxc_fft_shape *shape);

/* The slices of some levels, above the source's plane or below it. */
vxc_extent vxc_gpu_voxels(const vxc_gpu_fdk *self, vxc_range levels, bool below);

/* Chooses the summation and the schedule, for a device with these facts. */
vxc_status vxc_gpu_lay_out(vxc_gpu_fdk *self, vxc_report *report);

/* Gives every buffer its place in two blocks, and records the blocks' sizes. */
void vxc_gpu_place(vxc_gpu_fdk *self, uintptr_t host, uintptr_t device, bool with_flats);

vxc_status vxc_gpu_fdk_allocate(vxc_fdk *fdk, const vxc_flat_field *flat_field, vxc_report *report);
void vxc_gpu_fdk_destroy(vxc_fdk *fdk);

void vxc_gpu_backproject(vxc_fdk *fdk, const vxc_subset *subset, int chunk);
void vxc_gpu_download(vxc_fdk *fdk, int chunk, vxc_slices slices[2]);
vxc_status vxc_gpu_transpose(vxc_fdk *fdk, vxc_subset subset);

extern const vxc_fdk_steps vxc_gpu_fdk_steps;
