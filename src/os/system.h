/* The clock, large blocks of memory, what the machine has, and the system's encodings. */
#pragma once

#include "os/common.h"

/* Seconds on a steady clock. */
double vxc_now(void);

/* Gives the system back the memory that the heap has freed. */
void vxc_release_free_heap(void);

/* Up to 256 bytes that no other process or machine draws. */
bool vxc_random_bytes(void *data, size_t bytes);

int vxc_process_id(void);
bool vxc_process_lives(int id);
void vxc_machine_name(char *name, size_t size);

/* The processors that this process may use, as far as its quota of time keeps them busy. */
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

/* The memory that this process's control groups leave it; UINT64_MAX if they set no limit. `root`
 * is "" but in tests. */
uint64_t vxc_cgroup_room(const char *root);

/* Likewise the processors that their quotas amount to, rounded up; INT32_MAX without any. */
int vxc_cgroup_processors(const char *root);

/* Finds the line that starts with `key` in one of the kernel's tables. Returns its value, which
 * lies in `line`, or NULL. */
const char *vxc_kernel_field(char line[VXC_PATH_SIZE], const char *folder, const char *name,
                             const char *key);

/* Leaves out bytes that are no character in that encoding, which is "UTF-8" or "ISO-8859-1".
 * Returns a string to be freed, or NULL if memory is exhausted. */
char *vxc_to_utf8(const char *text, const char *encoding);
