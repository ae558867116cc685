/* Threads that read rounds of views into an engine's banks, ahead of their use. */
#pragma once

#include <pthread.h>

#include "backend/backend.h"
#include "base/source.h"

typedef struct vxc_feeder {
    const vxc_engine *engine;
    const vxc_source *source;
    vxc_pool *pool;
    vxc_report *report;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int filled, released; /* counts of rounds */
    vxc_status status;
    _Atomic bool stopping;
} vxc_feeder;

/* The feeder has the pool to itself until it is stopped, which it must be if this succeeds. */
vxc_status vxc_feeder_start(vxc_feeder *feeder, const vxc_engine *engine, const vxc_source *source,
                            vxc_pool *pool, vxc_report *report);
void vxc_feeder_stop(vxc_feeder *feeder);

/* Waits until a round is in its bank, and meanwhile lets the caller cancel. */
vxc_status vxc_feeder_wait(vxc_feeder *feeder, int round, const vxc_run *run);

/* Says that this many rounds have left their banks. */
void vxc_feeder_release(vxc_feeder *feeder, int rounds);
