/* The calls that we make of hipFFT, declared from AMD's published interface, since neither
 * toolchain carries its header.
 *
 * UNTESTED: these have never been compiled against that header, or called in AMD's library. */
#pragma once

#include <stddef.h>

struct ihipStream_t;
typedef struct hipfftHandle_t *hipfftHandle;

enum { HIPFFT_ALLOC_FAILED = 2 };
enum {
    HIPFFT_C2C = 0x29,
    HIPFFT_R2C = 0x2a,
    HIPFFT_C2R = 0x2c,
    HIPFFT_Z2Z = 0x69,
    HIPFFT_D2Z = 0x6a,
    HIPFFT_Z2D = 0x6c
};

/* Each returns 0 for success. */
int hipfftCreate(hipfftHandle *plan);
int hipfftDestroy(hipfftHandle plan);
int hipfftSetAutoAllocation(hipfftHandle plan, int allocate);
int hipfftSetStream(hipfftHandle plan, struct ihipStream_t *stream);
int hipfftSetWorkArea(hipfftHandle plan, void *work);

/* Older releases export the 64-bit form too, but only to say that it is not implemented. */
int hipfftMakePlanMany(hipfftHandle plan, int rank, int *lengths, int *in_shape, int in_stride,
                       int in_distance, int *out_shape, int out_stride, int out_distance, int type,
                       int batch, size_t *work_bytes);

/* `sign` is that of the exponent: -1 forward, 1 back. */
int hipfftExecC2C(hipfftHandle plan, void *from, void *to, int sign);
int hipfftExecR2C(hipfftHandle plan, void *from, void *to);
int hipfftExecC2R(hipfftHandle plan, void *from, void *to);
int hipfftExecZ2Z(hipfftHandle plan, void *from, void *to, int sign);
int hipfftExecD2Z(hipfftHandle plan, void *from, void *to);
int hipfftExecZ2D(hipfftHandle plan, void *from, void *to);
