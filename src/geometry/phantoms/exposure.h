/* A simulated detector: 12-bit counts, with photon noise. */
#pragma once

#include "os/common.h"

enum { VXC_SIMULATED_WHITE = 4000 }; /* which leaves room for noise below 4095 */

typedef struct vxc_exposure {
    double noise; /* the deviation of a line integral in the open beam */
    uint64_t seed;
} vxc_exposure;

/* Noise depends on the seed and the pixel's number alone, so not on threads or order. */
uint16_t vxc_expose_count(const vxc_exposure *exposure, double integral, uint64_t pixel);
float vxc_expose_integral(const vxc_exposure *exposure, double integral, uint64_t pixel);
