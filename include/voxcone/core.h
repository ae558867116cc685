/* Types that every part of the interface uses.
 *
 * The library never prints, exits or aborts, though those that it calls may abort or crash when
 * memory is exhausted. A call that can fail returns a vxc_status and takes a
 * vxc_report last, which receives the message and may be NULL. Destroy functions accept NULL.
 * A handle serves one thread at a time; different handles are independent. */
#ifndef VOXCONE_CORE_H
#define VOXCONE_CORE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define VXC_API extern "C" __attribute__((visibility("default")))
#else
#define VXC_API __attribute__((visibility("default")))
#endif

#define VXC_VERSION "0.2.0"

typedef enum vxc_status {
    VXC_OK = 0,
    VXC_ERROR_INPUT = 1,   /* bad options, arguments or input files */
    VXC_ERROR_MEMORY = 2,  /* the host or the device has too little */
    VXC_ERROR_OUTPUT = 3,  /* the output cannot be written */
    VXC_ERROR_DEVICE = 4,  /* a back end is missing or has failed */
    VXC_ERROR_WARNING = 5, /* there was a warning, and `strict` is set */
    VXC_CANCELLED = 6,     /* the progress callback asked to stop */
    VXC_ERROR_DATA = 7     /* the projections do not show what was to be measured */
} vxc_status;

typedef struct vxc_report vxc_report;
typedef struct vxc_options vxc_options;

/* Called on the calling thread as work advances. Return nonzero to cancel. */
typedef int (*vxc_progress)(void *user, const char *stage, int64_t done, int64_t total);

/* How to carry out a long call; NULL means the defaults. Start from VXC_RUN_INIT, so that a
 * program stays valid when later versions add members. */
typedef struct vxc_run {
    size_t size; /* sizeof(vxc_run) */
    vxc_progress progress;
    void *user;

    /* For arrays on a device. A stream is a CUstream, cudaStream_t or hipStream_t, and NULL is
     * none: CUDA's default streams have the handles cudaStreamLegacy and cudaStreamPerThread. */
    void *stream;

    /* For the array operations. */
    void *workspace; /* aligned to 256 bytes, or on the host as by malloc */
    size_t workspace_bytes;
} vxc_run;

#define VXC_RUN_INIT \
    { sizeof(vxc_run), NULL, NULL, NULL, NULL, 0 }

/* The version of the library in use, which may be later than VXC_VERSION. */
VXC_API const char *vxc_version(void);

#endif
