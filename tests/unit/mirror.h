/* Copies of host arrays in the memory where a target computes. */
#pragma once

#include "operations.h"

/* `view` is `host` in that memory; on the CPU it is `host` itself. */
typedef struct mirror {
    vxc_array host, view;
    struct vxc_gpu *gpu;
    void *stream; /* closing waits for it; NULL on the CPU */
} mirror;

/* Takes a contiguous array. Closing brings its contents back. */
mirror mirror_open(const target *on, const vxc_array *host);
void mirror_close(mirror *copy);
