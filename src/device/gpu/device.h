/* One GPU in use, with a status that sticks: after a call has failed, no more are made. */
#pragma once

#include "device/gpu/driver.h"
#include "os/system.h"

#define VXC_GPU_REMEDY "stop other programs that use it, or set a lower `gpu-memory`"

/* A back end that runs on a driver. */
typedef struct vxc_vendor {
    vxc_backend backend;
    const vxc_driver *(*driver)(void); /* NULL if it was left out of the build */
    vxc_executor_kind executor;        /* what `auto` means */
    void **modules;                    /* for each device; loaded once, and kept */
} vxc_vendor;

/* A lane may have two transforms, each with a work area. */
enum { VXC_MOST_OWNED = 4 * VXC_MAX_LANES + VXC_MOST_VECTORS };

typedef struct vxc_gpu {
    const vxc_vendor *vendor;
    const vxc_driver *driver;
    int index;
    vxc_gpu_facts facts;
    bool entered;
    size_t unpinned; /* bytes of its host buffers that could not be pinned */
    int token;
    vxc_status status;
    vxc_report *report;
    struct {
        int (*destroy)(void *handle);
        void *handle;
    } owned[VXC_MOST_OWNED];
    int owned_count;
} vxc_gpu;

/* Calls a function of the driver, unless one has failed. Yields whether all is well. */
#define VXC_GPU(gpu, function, ...) \
    ((gpu)->status == VXC_OK && vxc_gpu_check(gpu, #function, (gpu)->driver->function(__VA_ARGS__)))

bool vxc_gpu_check(vxc_gpu *gpu, const char *call, int code);

/* Loads the driver and counts its devices. Having none is a failure. */
vxc_status vxc_gpu_count(int *count, const vxc_vendor *vendor, vxc_report *report);

/* Looks at a device, which takes nothing that must be freed. */
vxc_status vxc_gpu_open(vxc_gpu *gpu, const vxc_vendor *vendor, int index, vxc_report *report);

/* Every use of the device lies between these. Entering starts with a clean status, and leaving,
 * which follows even a failure, returns it. */
void vxc_gpu_enter(vxc_gpu *gpu, vxc_report *report);
vxc_status vxc_gpu_leave(vxc_gpu *gpu);

void *vxc_gpu_kernel(vxc_gpu *gpu, const char *name);

/* Each of these gives something that lasts until vxc_gpu_close, or NULL. `remedy` ends the message
 * that says how much device memory is needed and free. A plan comes as a transform's command, which
 * has the size of its work area. Pages stay pageable if the system will not pin them, and are the
 * caller's to free after closing. */
void *vxc_gpu_allocate(vxc_gpu *gpu, size_t bytes, const char *remedy);
void *vxc_gpu_stream(vxc_gpu *gpu);
void *vxc_gpu_event(vxc_gpu *gpu, bool timed);
void vxc_gpu_plan_fft(vxc_gpu *gpu, vxc_command *transform, const vxc_fft_shape *shape);
void *vxc_gpu_pin(vxc_gpu *gpu, vxc_pages *pages, size_t bytes, vxc_pool *pool);

/* Enters a device that has something to free, unless it is entered. */
void vxc_gpu_reenter(vxc_gpu *gpu);

/* Does that, frees what the device owns, and leaves. */
vxc_status vxc_gpu_close(vxc_gpu *gpu);

/* Issues one kernel, whose grid covers `threads`. */
void vxc_gpu_launch(vxc_gpu *gpu, void *stream, void *kernel, const int64_t threads[3],
                    const int block[3], const void *arguments, size_t bytes);

/* Waits for a stream, even after a failure. */
void vxc_gpu_finish(vxc_gpu *gpu, void *stream);

/* Issues one copy, or with `from` NULL a clear. */
void vxc_gpu_move(vxc_gpu *gpu, void *stream, vxc_command_kind kind, void *to, const void *from,
                  size_t bytes);
