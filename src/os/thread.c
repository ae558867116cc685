#include "os/thread.h"

#include <time.h>

static struct timespec time_of(double seconds) {
    return (struct timespec){.tv_sec = (time_t)seconds,
                             .tv_nsec = (long)(1e9 * (seconds - (double)(time_t)seconds))};
}

bool vxc_wait_until(vxc_condition *condition, vxc_mutex *mutex, double until) {
    const struct timespec deadline = time_of(until);
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

void vxc_sleep(double seconds) {
    const struct timespec pause = time_of(seconds);
    nanosleep(&pause, NULL);
}
