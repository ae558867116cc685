/* What we need of a vendor's driver, in our own words. No vendor type crosses this interface.
 *
 * Functions that return an int give 0, or a code for `explain`. All from `free_memory` on need a
 * device to have been entered. */
#pragma once

#include "device/backend.h"
#include "device/gpu/command.h"
#include "device/operations.h"

typedef struct vxc_gpu_facts {
    char name[128], architecture[32];
    uint64_t memory;
    int processors, engines;
    int texture_limits[2]; /* of width and height; 0 on a device without textures */
    bool warpgroups;       /* it runs device/kernels/warpgroup.cuh, and the build has that */
} vxc_gpu_facts;

/* The system lets no more memory be pinned, but the device is well. */
enum { VXC_PIN_REFUSED = -1 };

enum { VXC_PITCH_ALIGNMENT = 256, VXC_TEXTURE_ALIGNMENT = 512 };

/* An image in device memory. Texel i is at i + 0.5, or with wrap and mirror at that over the size.
 */
typedef struct vxc_texture {
    void *data;
    size_t pitch;
    int width, height, channels;
    bool halves, linear;
    vxc_address_mode address;
} vxc_texture;

typedef struct vxc_driver {
    const char *built;

    /* These load a library, once. They return NULL, or what is wrong. */
    const char *(*load)(void);
    const char *(*load_fft)(void);
    const bool *present; /* whether the machine has such a driver, once `load` has looked */
    const char *(*explain)(int code);
    bool (*is_out_of_memory)(int code);

    int (*count)(int *devices);
    int (*describe)(int device, vxc_gpu_facts *facts);

    /* Makes the device's primary context current on this thread, and then restores what was. */
    int (*enter)(int device, int *token);
    int (*leave)(int token);

    int (*free_memory)(size_t *bytes);
    int (*load_module)(void **module);
    int (*find_kernel)(void **function, void *module, const char *name);

    /* Lets a kernel have more shared memory than 48 KiB. Only a device with warpgroups needs it. */
    int (*allow_shared)(void *function, size_t bytes);

    int (*allocate)(void **memory, size_t bytes);
    int (*release)(void *memory);
    int (*pin)(void *memory, size_t bytes); /* or gives VXC_PIN_REFUSED */
    int (*unpin)(void *memory);
    int (*texture_create)(uint64_t *texture, const vxc_texture *image);
    int (*texture_destroy)(uint64_t texture);

    /* A plan comes without a work area; each command brings one. */
    int (*fft_create)(void **plan, int *type, size_t *work_bytes, const vxc_fft_shape *shape);
    int (*fft_destroy)(void *plan);

    int (*stream_create)(void **stream);
    int (*stream_destroy)(void *stream);
    int (*stream_wait)(void *stream, void *event);
    int (*stream_finish)(void *stream);
    int (*issue)(void *stream, const vxc_command *command);

    int (*event_create)(void **event, bool timed);
    int (*event_destroy)(void *event);
    int (*event_record)(void *event, void *stream);
    int (*event_finish)(void *event);
    int (*event_elapsed)(float *milliseconds, void *start, void *end);

    int (*capture_begin)(void *stream);
    int (*capture_end)(void **graph, void *stream);
    int (*graph_create)(void **graph);
    int (*graph_destroy)(void *graph);

    /* Adds a node for the command, or for `child` if that is not NULL. */
    int (*graph_add)(void **node, void *graph, void *const *before, int count,
                     const vxc_command *command, void *child);

    int (*instantiate)(void **instance, void *graph);
    int (*instance_destroy)(void *instance);
    int (*instance_launch)(void *instance, void *stream);

    /* A driver may refuse either. The second is for kernels and copies. */
    int (*instance_update)(void *instance, void *graph);
    int (*instance_update_node)(void *instance, void *node, const vxc_command *command);
} vxc_driver;

const vxc_driver *vxc_cuda_driver(void);
const vxc_driver *vxc_hip_driver(void);
