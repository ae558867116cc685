#include "geometry/phantoms/exposure.h"

#include <math.h>

/* The finaliser of SplitMix64. */
static uint64_t scramble(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* The variance of a photon count is the count itself; its shape is taken to be normal. */
static double transmission(const vxc_exposure *exposure, double integral, uint64_t pixel) {
    double mean = exp(-integral);
    if (exposure->noise == 0)
        return mean;
    uint64_t bits = scramble(scramble(exposure->seed + 1) + pixel * 0x9e3779b97f4a7c15U);
    double radius = sqrt(-2 * log(((double)(bits >> 32) + 0.5) * 0x1p-32));
    double normal = radius * cos((double)(uint32_t)bits * 0x1p-31 * VXC_PI);
    return mean + exposure->noise * sqrt(mean) * normal;
}

uint16_t vxc_expose_count(const vxc_exposure *exposure, double integral, uint64_t pixel) {
    double count = VXC_SIMULATED_WHITE * transmission(exposure, integral, pixel) + 0.5;
    return (uint16_t)VXC_CLAMP(count, 0, 4095);
}

float vxc_expose_integral(const vxc_exposure *exposure, double integral, uint64_t pixel) {
    if (exposure->noise == 0)
        return (float)integral;
    return (float)-log(fmax(transmission(exposure, integral, pixel), 0.5 / VXC_SIMULATED_WHITE));
}
