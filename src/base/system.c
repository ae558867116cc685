#include "base/system.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/cgroup.h"
#include "base/text.h"

double vxc_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct timespec vxc_deadline(long nanoseconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += nanoseconds;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    return until;
}

int vxc_processor_count(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* Finds "key: value" in one of the kernel's tables, and leaves `value` alone if it is not there. */
static void read_field(const char *path, const char *key, char *value, size_t size) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0 && strchr(line, ':')) {
            vxc_format(value, size, "%s", vxc_trim(strchr(line, ':') + 1));
            break;
        }
    fclose(file);
}

void vxc_processor_name(char *name, size_t size) {
    vxc_format(name, size, "processor");
    read_field("/proc/cpuinfo", "model name", name, size);
}

uint64_t vxc_memory_total(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t vxc_memory_available(void) {
    char kibibytes[64] = "";
    read_field("/proc/meminfo", "MemAvailable", kibibytes, sizeof kibibytes);
    uint64_t machine = *kibibytes ? strtoull(kibibytes, NULL, 10) * 1024 : vxc_memory_total();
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
