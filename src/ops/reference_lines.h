/* How the references share out their lines among threads. */
#pragma once

#include "ops/reference.h"

/* Where one of the lines along the middle axis of [outer][length][inner] starts. */
static inline int64_t vxc_line_start(int64_t line, int64_t length, int64_t inner) {
    return line / inner * length * inner + line % inner;
}

/* Visits every line, and asks now and then whether to go on. `cost` is roughly the operations that
 * one line takes. A single line is given to worker 0. */
vxc_status vxc_each_line(const vxc_reference *with, int64_t lines, int64_t cost,
                         void (*visit)(void *context, int64_t line, int worker), void *context);
