#include "core/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "os/system.h"
#include "os/thread.h"

struct vxc_pool {
    vxc_mutex turn; /* is held for the whole of a job */
    vxc_mutex lock;
    vxc_condition posted, finished;
    int helpers, named, busy; /* threads started; that have taken a number; at work */
    uint64_t generation;      /* counts the jobs posted */
    bool closing;

    vxc_task task;
    void *context;
    int64_t count;
    _Atomic int64_t next;
    _Atomic vxc_status status;

    vxc_thread threads[];
};

static void work(vxc_pool *pool, int worker) {
    while (pool->status == VXC_OK) {
        int64_t index = pool->next++;
        if (index >= pool->count)
            return;
        vxc_status status = pool->task(pool->context, index, worker), none = VXC_OK;
        if (status != VXC_OK)
            atomic_compare_exchange_strong(&pool->status, &none, status);
    }
}

static void *helper(void *argument) {
    vxc_pool *pool = argument;
    vxc_lock(&pool->lock);
    int worker = ++pool->named;
    for (uint64_t seen = 0;; seen++) {
        while (pool->generation == seen && !pool->closing)
            vxc_wait(&pool->posted, &pool->lock);
        if (pool->closing)
            break;
        vxc_unlock(&pool->lock);
        work(pool, worker);
        vxc_lock(&pool->lock);
        if (--pool->busy == 0)
            vxc_wake_one(&pool->finished);
    }
    vxc_unlock(&pool->lock);
    return NULL;
}

vxc_status vxc_pool_create(vxc_pool **result, int threads, vxc_report *report) {
    vxc_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(vxc_thread));
    if (!pool)
        return vxc_no_memory(report);
    *pool = (vxc_pool){.turn = VXC_MUTEX_INIT,
                       .lock = VXC_MUTEX_INIT,
                       .posted = VXC_CONDITION_INIT,
                       .finished = VXC_CONDITION_INIT};
    for (; pool->helpers < threads - 1; pool->helpers++)
        if (!vxc_thread_start(&pool->threads[pool->helpers], helper, pool)) {
            vxc_pool_destroy(pool);
            return vxc_fail(report, VXC_ERROR_MEMORY,
                            "cannot start %d threads; ask for fewer with `threads`", threads);
        }
    *result = pool;
    return VXC_OK;
}

void vxc_pool_destroy(vxc_pool *pool) {
    if (!pool)
        return;
    vxc_lock(&pool->lock);
    pool->closing = true;
    vxc_wake_all(&pool->posted);
    vxc_unlock(&pool->lock);
    for (int i = 0; i < pool->helpers; i++)
        vxc_thread_join(pool->threads[i]);
    vxc_condition_destroy(&pool->posted);
    vxc_condition_destroy(&pool->finished);
    vxc_mutex_destroy(&pool->lock);
    vxc_mutex_destroy(&pool->turn);
    free(pool);
}

int vxc_pool_size(const vxc_pool *pool) {
    return pool->helpers + 1;
}

vxc_status vxc_pool_run(vxc_pool *pool, int64_t count, vxc_task task, void *context) {
    if (count == 1)
        return task(context, 0, 0);
    vxc_lock(&pool->turn);
    vxc_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->next = 0;
    pool->status = VXC_OK;
    pool->busy = pool->helpers;
    pool->generation++;
    vxc_wake_all(&pool->posted);
    vxc_unlock(&pool->lock);

    work(pool, 0);

    vxc_lock(&pool->lock);
    while (pool->busy)
        vxc_wait(&pool->finished, &pool->lock);
    vxc_unlock(&pool->lock);
    vxc_status status = pool->status;
    vxc_unlock(&pool->turn);
    return status;
}

enum { PIECE = 2 << 20, PAGE = 4096 };

typedef struct {
    char *to;
    const char *from;
    size_t bytes;
} transfer;

static vxc_status copy_piece(void *context, int64_t index, int worker) {
    const transfer *job = context;
    size_t start = (size_t)index * VXC_LARGE_COPY;
    vxc_copy_past_cache(job->to + start, job->from + start,
                        VXC_MIN(VXC_LARGE_COPY, job->bytes - start));
    return VXC_OK;
}

static vxc_status touch_piece(void *context, int64_t index, int worker) {
    const transfer *job = context;
    size_t start = (size_t)index * PIECE, end = VXC_MIN(start + PIECE, job->bytes);
    for (size_t at = start; at < end; at += PAGE)
        job->to[at] = 0;
    return VXC_OK;
}

void vxc_pool_copy(vxc_pool *pool, void *to, const void *from, size_t bytes) {
    vxc_pool_run(pool, (int64_t)VXC_DIVIDE_UP(bytes, VXC_LARGE_COPY), copy_piece,
                 &(transfer){to, from, bytes});
}

void vxc_pool_touch(vxc_pool *pool, void *memory, size_t bytes) {
    vxc_pool_run(pool, (int64_t)VXC_DIVIDE_UP(bytes, PIECE), touch_piece,
                 &(transfer){memory, NULL, bytes});
}
