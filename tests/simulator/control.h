/* A stand-in for NVIDIA's driver and cuFFT, which runs the kernels on the host. It is found through
 * LD_LIBRARY_PATH, so the code under test is the code that ships.
 *
 * Work is put off until something waits for it, and then runs in a seeded random order that keeps
 * only to the stated edges. Misuse, and whatever is still held at exit, is printed on stderr after
 * "simulator:". */
#pragma once

#include <stdint.h>

/* Zeros give a healthy device. Each starts as the environment variable of its name, such as
 * VOXCONE_SIM_FAIL_CALL. To take a library away, see hide.c. */
typedef struct sim_settings {
    int64_t seed;
    int64_t fail_call; /* counted from 1. A call that frees something does so all the same */
    int64_t drop_edge; /* counted from 1, over waits for events and the edges given with nodes */
    int64_t refuse_updates;
    int64_t driver_version; /* as in CUDA_VERSION */
    int64_t no_device;
    int64_t architecture; /* such as 90. There are no kernels for those below 50 */
    int64_t memory;       /* bytes */
    int64_t no_textures;
    int64_t no_filtering; /* linear textures silently give the nearest texel */
    int64_t no_pinning;   /* the CUresult with which pinning is refused */
    int64_t trace;        /* each call is printed on stderr, after "driver:" */
} sim_settings;

typedef struct sim_counts {
    int64_t live; /* resources, pushed contexts and open captures. The rest count since configure */
    int64_t calls, edges;
    int64_t allocations; /* calls that take a resource other than a graph, or plan a transform */
    int64_t instantiations, updates, refusals;
    int64_t misuses;
    const char *failed; /* the call that `fail_call` has hit, or NULL */
} sim_counts;

/* What the driver says of a call that was made to fail. cuFFT gives CUFFT_INTERNAL_ERROR. */
#define SIM_FAILURE "uncorrectable ECC error encountered"

#ifdef __cplusplus
extern "C" {
#endif

void sim_configure(const sim_settings *settings);
void sim_count(sim_counts *counts);

#ifdef __cplusplus
}
#endif
