/* The clock, large blocks of memory, and what the machine has. */
#pragma once

#include <time.h>

#include "base/common.h"

/* Seconds on a steady clock. */
double vxc_now(void);

/* For pthread_cond_timedwait, less than a second from now. */
struct timespec vxc_deadline(long nanoseconds);

/* The processors that this process may use. */
int vxc_processor_count(void);
void vxc_processor_name(char *name, size_t size);

/* Bytes of memory that the machine has, and that this process can take without swapping or
 * passing a limit. */
uint64_t vxc_memory_total(void);
uint64_t vxc_memory_available(void);

/* Zeroed, page-aligned memory, in huge pages where the system has them. Pages cost nothing until
 * they are touched. */
typedef struct vxc_pages {
    void *data;
    size_t bytes;
} vxc_pages;

bool vxc_pages_take(vxc_pages *pages, size_t bytes);
void vxc_pages_free(vxc_pages *pages);

/* A memcpy that, from this size on, leaves the copy out of the cache. */
enum { VXC_LARGE_COPY = 1 << 20 };
void vxc_copy_past_cache(void *to, const void *from, size_t bytes);
