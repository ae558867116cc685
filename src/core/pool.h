/* A pool of threads that share out numbered tasks. */
#pragma once

#include "core/report.h"

typedef struct vxc_pool vxc_pool;

/* `worker` is below the pool's size, and no two tasks run on one worker at once. */
typedef vxc_status (*vxc_task)(void *context, int64_t index, int worker);

/* The thread that calls vxc_pool_run counts as one of `threads`, and is worker 0. */
vxc_status vxc_pool_create(vxc_pool **pool, int threads, vxc_report *report);
void vxc_pool_destroy(vxc_pool *pool);
int vxc_pool_size(const vxc_pool *pool);

/* Runs tasks 0 to count - 1 and waits for them. After one has failed no more are started, and its
 * status is returned. Threads that call this take turns. Tasks may not call it. */
vxc_status vxc_pool_run(vxc_pool *pool, int64_t count, vxc_task task, void *context);

/* A large memcpy, on all threads. */
void vxc_pool_copy(vxc_pool *pool, void *to, const void *from, size_t bytes);

/* Makes the system back this memory with pages now. Its contents become undefined. */
void vxc_pool_touch(vxc_pool *pool, void *memory, size_t bytes);
