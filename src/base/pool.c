#include "base/pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/system.h"

struct vxc_pool {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    int helpers, named, busy; /* threads started; that have taken a number; at work */
    uint64_t generation;      /* counts the jobs posted */
    bool closing;

    vxc_task task;
    void *context;
    int64_t count;
    _Atomic int64_t next;
    _Atomic vxc_status status;

    pthread_t threads[];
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
    pthread_mutex_lock(&pool->lock);
    int worker = ++pool->named;
    for (uint64_t seen = 0;; seen++) {
        while (pool->generation == seen && !pool->closing)
            pthread_cond_wait(&pool->posted, &pool->lock);
        if (pool->closing)
            break;
        pthread_mutex_unlock(&pool->lock);
        work(pool, worker);
        pthread_mutex_lock(&pool->lock);
        if (--pool->busy == 0)
            pthread_cond_signal(&pool->finished);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

vxc_status vxc_pool_create(vxc_pool **result, int threads, vxc_report *report) {
    vxc_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(pthread_t));
    if (!pool)
        return vxc_no_memory(report);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->finished, NULL);
    for (; pool->helpers < threads - 1; pool->helpers++)
        if (pthread_create(&pool->threads[pool->helpers], NULL, helper, pool)) {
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
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->helpers; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->posted);
    pthread_cond_destroy(&pool->finished);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int vxc_pool_size(const vxc_pool *pool) {
    return pool->helpers + 1;
}

vxc_status vxc_pool_run(vxc_pool *pool, int64_t count, vxc_task task, void *context) {
    if (count == 1)
        return task(context, 0, 0);
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->next = 0;
    pool->status = VXC_OK;
    pool->busy = pool->helpers;
    pool->generation++;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);

    work(pool, 0);

    pthread_mutex_lock(&pool->lock);
    while (pool->busy)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return pool->status;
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
