/* A batch of transforms, as every FFT library is asked for it. */
#pragma once

#include "base/common.h"

/* Data are contiguous, and nothing is scaled. */
typedef struct vxc_fft_shape {
    int rank;
    int64_t lengths[3]; /* the last is the fastest; of the real side, if there is one */
    int64_t batch;
    bool doubles;
    bool real;    /* real to half spectrum, or back if `inverse` */
    bool inverse; /* a GPU's complex plan runs either way, whatever this says */
} vxc_fft_shape;
