/* Fitting the numbers of a bench to the views. docs/bench-geometry.md gives the method. */
#pragma once

#include "calibrate/pencils.h"

typedef enum {
    VXC_DETERMINED,
    VXC_TOO_WEAK,    /* it changes the views too little */
    VXC_ENTANGLED,   /* its partner can undo what it does */
    VXC_NO_MOTION,   /* views that are all alike agree on any bench */
    VXC_NO_PLANES,   /* too few planes hold the whole width of the sample in two views */
    VXC_NO_AGREEMENT /* no numbers make the views agree */
} vxc_bench_verdict;

typedef struct vxc_bench_number {
    bool wanted;
    double start, value, error; /* the error is one standard error of the value */
    vxc_bench_verdict verdict;
    int partner;
} vxc_bench_number;

/* Fits those that are wanted, from their starts. `geometry` is a circle or a helix whose angles
 * were made with the start of the arc. The result does not depend on the pool's size. */
vxc_status vxc_fit_bench(vxc_bench_number numbers[VXC_BENCH_NUMBERS],
                         const vxc_trajectory *geometry, const vxc_reader *reader);

/* The most memory that this holds, beside the images being read. */
static inline uint64_t vxc_bench_bytes(const vxc_source *views, int threads) {
    return vxc_planes_bytes(views, threads) + sizeof(vxc_pencils);
}
