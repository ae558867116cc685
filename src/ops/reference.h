/* Plain float64 versions of the array operations, for `--verify`. They share no code with the fast
 * ones. Arrays are contiguous, and complex numbers are pairs of doubles. */
#pragma once

#include "base/pool.h"

/* What each needs in order to use all threads, and to be cancelled through vxc_tick. */
typedef struct vxc_reference {
    vxc_pool *pool;
    const vxc_run *run;
    vxc_report *report;
} vxc_reference;

/* An unscaled complex transform, in place, along the middle axis of [outer][length][inner]. Any
 * length takes O(n log n). */
vxc_status vxc_reference_fft(const vxc_reference *with, double *data, int64_t outer, int64_t length,
                             int64_t inner, bool inverse);

/* Convolves the middle axis, in place, with a sampled Gaussian or its derivative, whose moments are
 * made as model/gaussian.h states. */
vxc_status vxc_reference_blur(const vxc_reference *with, double *data, int64_t outer,
                              int64_t length, int64_t inner, double sigma, int order, bool clamp);

/* `address` is an index of that option; the sizes are widths and heights. */
vxc_status vxc_reference_resample(const vxc_reference *with, const double *from,
                                  const int from_size[2], double *to, const int to_size[2],
                                  int colours, const double matrix[6], bool linear, int address);

/* In place, with a gamma of 1 and a beta of 0. */
vxc_status vxc_reference_batchnorm(const vxc_reference *with, double *data, int64_t count,
                                   int64_t positions, double epsilon);
