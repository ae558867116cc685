/* Threads, locks and condition variables. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef pthread_t vxc_thread;
typedef pthread_mutex_t vxc_mutex;
typedef pthread_cond_t vxc_condition;
typedef pthread_once_t vxc_once;

/* Each initialises a static or any other object of its type. */
#define VXC_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define VXC_CONDITION_INIT PTHREAD_COND_INITIALIZER
#define VXC_ONCE_INIT PTHREAD_ONCE_INIT

/* Returns false if the system refuses another thread. */
static inline bool vxc_thread_start(vxc_thread *thread, void *(*work)(void *), void *argument) {
    return pthread_create(thread, NULL, work, argument) == 0;
}

#define vxc_thread_join(thread) pthread_join(thread, NULL)
#define vxc_call_once pthread_once

#define vxc_mutex_init(mutex) pthread_mutex_init(mutex, NULL)
#define vxc_mutex_destroy pthread_mutex_destroy
#define vxc_lock pthread_mutex_lock
#define vxc_unlock pthread_mutex_unlock

#define vxc_condition_destroy pthread_cond_destroy
#define vxc_wait pthread_cond_wait
#define vxc_wake_one pthread_cond_signal
#define vxc_wake_all pthread_cond_broadcast

/* Like vxc_wait, but returns false once the time `until`, by vxc_now(), has come. */
bool vxc_wait_until(vxc_condition *condition, vxc_mutex *mutex, double until);

void vxc_sleep(double seconds);
