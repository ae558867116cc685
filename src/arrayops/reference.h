/* Plain float64 versions of the array operations, for `--verify`. They share no code with the fast
 * ones. Arrays are contiguous, and complex numbers are pairs of doubles. */
#pragma once

#include "core/pool.h"
#include "device/operations.h"

/* A reference at work, on all threads and cancelled through vxc_tick, and what it expects. */
typedef struct vxc_reference {
    vxc_pool *pool;
    const vxc_run *run;
    vxc_report *report;
    double *numbers; /* starts as the input, with room for the output; in pairs for an FFT */
    double limit;    /* of an output's relative error */
    double least;    /* the norm below which errors count as absolute */
} vxc_reference;

/* An unscaled complex transform, in place, along the middle axis of [outer][length][inner]. Any
 * length takes O(n log n). */
vxc_status vxc_reference_fft(const vxc_reference *with, int64_t outer, int64_t length,
                             int64_t inner, bool inverse);

/* Convolves the middle axis, in place, with a sampled Gaussian or its derivative, whose moments are
 * made as geometry/gaussian.h states. */
vxc_status vxc_reference_blur(const vxc_reference *with, int64_t outer, int64_t length,
                              int64_t inner, double sigma, int order, bool clamp);

/* `from` is a copy of the input. These take only sizes and settings from their jobs. */
vxc_status vxc_reference_resample(const vxc_reference *with, const double *from,
                                  const vxc_resample_job *job, const double matrix[6]);
vxc_status vxc_reference_batchnorm(const vxc_reference *with, const vxc_batchnorm_job *job);
