/* What a back end provides: its devices, and the operators on them. */
#pragma once

#include <voxcone/devices.h>

#include "device/fdk.h"
#include "device/joseph.h"

/* A batch of transforms, as every FFT library is asked for it. Data are contiguous, and nothing is
 * scaled. */
typedef struct vxc_fft_shape {
    int rank;
    int64_t lengths[3]; /* the last is the fastest; of the real side, if there is one */
    int64_t batch;
    bool doubles;
    bool real;    /* real to half spectrum, or back if `inverse` */
    bool inverse; /* a GPU's complex plan runs either way, whatever this says */
} vxc_fft_shape;

typedef struct vxc_device_entry {
    vxc_device_info info;
    char name[128], architecture[32];
} vxc_device_entry;

typedef struct vxc_backend {
    const char *name;         /* as in the `backend` option */
    const char *built, *note; /* as in vxc_backend_info; the second may be NULL */
    vxc_memory memory;        /* in which it computes */

    /* Whether this machine has the hardware's driver, usable or not. NULL for the CPU. */
    bool (*present)(const struct vxc_backend *backend);

    /* Fills up to `capacity` entries, but for their pointers. Fails if there is no device. */
    vxc_status (*list)(const struct vxc_backend *backend, vxc_device_entry *entries, int capacity,
                       int *count, vxc_report *report);

    /* The bytes that are free on a device. NULL for the CPU. */
    vxc_status (*room)(const struct vxc_backend *backend, int device, uint64_t *bytes,
                       vxc_report *report);

    /* Each may give something to destroy even if it fails. The first decides how the design will be
     * run and what that needs, but takes no large buffer. */
    vxc_status (*open_fdk)(const struct vxc_backend *backend, vxc_fdk **fdk,
                           const vxc_design *design, const vxc_tuning *tuning, vxc_report *report);
    vxc_status (*open_joseph)(const struct vxc_backend *backend, vxc_operator **op,
                              const vxc_projecting *job, vxc_report *report);
} vxc_backend;
