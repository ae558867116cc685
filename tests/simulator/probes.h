/* The arguments of the kernels in probes.cuh. */
#pragma once

#include <stdint.h>

enum { PROBE_THREADS = 64 };

typedef struct probe_arguments {
    float *data;
    uint64_t texture;
    int careless; /* leaves out a barrier */
} probe_arguments;
