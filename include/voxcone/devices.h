/* The back ends, and the devices that each can use on this machine. */
#ifndef VOXCONE_DEVICES_H
#define VOXCONE_DEVICES_H

#include <voxcone/core.h>

typedef struct vxc_device_info {
    const char *name;
    const char *architecture; /* such as "avx2" or "sm_90" */
    uint64_t memory;          /* bytes */
    int32_t processors;       /* CPU threads, or GPU multiprocessors */
    int32_t engines;          /* asynchronous copy engines */
} vxc_device_info;

typedef struct vxc_backend_info {
    const char *name;    /* as the `backend` option takes it */
    const char *built;   /* what this build holds code for; "" if it was left out */
    const char *problem; /* why it has no devices; "" if it has some */
    int32_t devices;
    const char *note; /* what to know before relying on it; "" if nothing */
    int32_t broken;   /* 1 if this machine has its driver, but that cannot be used */
} vxc_backend_info;

typedef struct vxc_devices vxc_devices;

/* Looks for devices, which starts their drivers. */
VXC_API vxc_status vxc_devices_list(vxc_devices **devices, vxc_report *report);
VXC_API void vxc_devices_destroy(vxc_devices *devices);

/* Each returns NULL past the last entry. The results live as long as the list. */
VXC_API const vxc_backend_info *vxc_devices_backend(const vxc_devices *devices, size_t backend);
VXC_API const vxc_device_info *vxc_devices_device(const vxc_devices *devices, size_t backend,
                                                  size_t device);

/* Reconstructs a small phantom on that device with `fast`, `exact` and each executor, and projects
 * it. Fails with VXC_ERROR_DEVICE, and says what was wrong, unless every result is right. */
VXC_API vxc_status vxc_devices_check(const vxc_devices *devices, size_t backend, size_t device,
                                     vxc_report *report);

#endif
