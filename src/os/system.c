#include "os/system.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

double vxc_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void vxc_release_free_heap(void) {
    malloc_trim(0);
}

bool vxc_random_bytes(void *data, size_t bytes) {
    return getentropy(data, bytes) == 0;
}

int vxc_process_id(void) {
    return getpid();
}

bool vxc_process_lives(int id) {
    return id > 0 && (kill(id, 0) == 0 || errno == EPERM);
}

void vxc_machine_name(char *name, size_t size) {
    char line[VXC_PATH_SIZE] = "";
    const char *host = vxc_kernel_field(line, "/proc/sys/kernel", "hostname", "");
    snprintf(name, size, "%s", host && *host ? host : "localhost");
}

int vxc_processor_count(void) {
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    int count = known ? CPU_COUNT(&allowed) : (int)sysconf(_SC_NPROCESSORS_ONLN);
    int quota = vxc_cgroup_processors("");
    return VXC_MIN(count, quota);
}

void vxc_processor_name(char *name, size_t size) {
    char line[VXC_PATH_SIZE];
    const char *model = vxc_kernel_field(line, "/proc", "cpuinfo", "model name");
    snprintf(name, size, "%s", model ? model : "processor");
}

uint64_t vxc_memory_total(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t vxc_memory_available(void) {
    char line[VXC_PATH_SIZE];
    const char *kibibytes = vxc_kernel_field(line, "/proc", "meminfo", "MemAvailable");
    uint64_t machine = kibibytes ? strtoull(kibibytes, NULL, 10) * 1024 : vxc_memory_total();
    uint64_t group = vxc_cgroup_room("");
    return VXC_MIN(machine, group);
}

bool vxc_pages_take(vxc_pages *pages, size_t bytes) {
#ifdef __SANITIZE_ADDRESS__ /* it guards the ends of heap blocks, but not of mappings */
    void *data = NULL;
    if (posix_memalign(&data, 4096, bytes))
        return false;
    memset(data, 0, bytes);
#else
    void *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return false;
    madvise(data, bytes, MADV_HUGEPAGE);
#endif
    *pages = (vxc_pages){data, bytes};
    return true;
}

void vxc_pages_free(vxc_pages *pages) {
#ifdef __SANITIZE_ADDRESS__
    free(pages->data);
#else
    if (pages->data)
        munmap(pages->data, pages->bytes);
#endif
    *pages = (vxc_pages){0};
}

/* Stores that bypass the cache need not read their lines first. memcpy uses them only for sizes far
 * beyond one thread's share of a copy. */
void vxc_copy_past_cache(void *to, const void *from, size_t bytes) {
    size_t done = 0;
#ifdef __SSE2__
    enum { LINE = 64, AHEAD = 4096 };
    if (bytes >= VXC_LARGE_COPY) {
        done = -(uintptr_t)to % LINE;
        memcpy(to, from, done);
        for (; done + LINE <= bytes; done += LINE) {
            _mm_prefetch((const char *)from + VXC_MIN(done + AHEAD, bytes), _MM_HINT_T1);
            for (size_t at = done; at < done + LINE; at += sizeof(__m128i))
                _mm_stream_si128((__m128i *)((char *)to + at),
                                 _mm_loadu_si128((const __m128i *)((const char *)from + at)));
        }
        _mm_sfence();
    }
#endif
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
}
