/* The limits that control groups set, in both versions of their files. */
#include "os/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *vxc_kernel_field(char line[VXC_PATH_SIZE], const char *folder, const char *name,
                             const char *key) {
    bool named = name && snprintf(line, VXC_PATH_SIZE, "%s/%s", folder, name) < VXC_PATH_SIZE;
    FILE *file = named ? fopen(line, "re") : NULL;
    bool found = false;
    while (file && !found && fgets(line, VXC_PATH_SIZE, file))
        found = strncmp(line, key, strlen(key)) == 0;
    if (file)
        fclose(file);
    line[strcspn(line, "\n")] = '\0';
    return found ? line + strlen(key) + strspn(line + strlen(key), " \t:") : NULL;
}

static uint64_t read_number(const char *folder, const char *name, const char *key,
                            uint64_t absent) {
    char line[VXC_PATH_SIZE] = "";
    const char *value = vxc_kernel_field(line, folder, name, key);
    return value && *value >= '0' && *value <= '9' ? strtoull(value, NULL, 10) : absent;
}

/* Cached files give way, so do not count. Those on a tmpfs cannot, and do. */
static uint64_t room_in(const char *folder, bool legacy) {
    uint64_t limit =
        read_number(folder, legacy ? "memory.limit_in_bytes" : "memory.max", "", UINT64_MAX);
    uint64_t throttle = read_number(folder, "memory.high", "", UINT64_MAX);
    limit = VXC_MIN(limit, throttle);
    if (limit >= INT64_MAX / 2)
        return UINT64_MAX;
    uint64_t used = read_number(folder, "memory.stat", legacy ? "total_rss " : "anon ", 0) +
                    read_number(folder, "memory.stat", legacy ? "total_shmem " : "shmem ", 0);
    return limit - VXC_MIN(used, limit);
}

/* A quota is microseconds in each period. Without one, its place holds "max" or -1. */
static uint64_t processors_in(const char *folder, bool legacy) {
    char line[VXC_PATH_SIZE] = "", *rest = NULL;
    const char *text = vxc_kernel_field(line, folder, legacy ? "cpu.cfs_quota_us" : "cpu.max", "");
    int64_t quota = text ? strtoll(text, &rest, 10) : 0;
    if (quota <= 0)
        return UINT64_MAX;
    uint64_t period =
        legacy ? read_number(folder, "cpu.cfs_period_us", "", 0) : strtoull(rest, NULL, 10);
    return period ? VXC_DIVIDE_UP((uint64_t)quota, period) : UINT64_MAX;
}

static bool lists(char *controllers, const char *wanted) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

/* Every group up to the root limits all below it. */
static uint64_t tightest(const char *root, const char *controller,
                         uint64_t (*limit_in)(const char *folder, bool legacy)) {
    char line[VXC_PATH_SIZE], folder[VXC_PATH_SIZE];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    uint64_t least = UINT64_MAX;
    while (file && fgets(line, sizeof line, file)) { /* ID:CONTROLLERS:PATH */
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        bool legacy = group && *controllers;
        if (!group || (legacy && !lists(controllers, controller)))
            continue;
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, legacy ? controller : "");
        size_t top = strlen(folder);
        snprintf(folder + top, sizeof folder - top, "%s/", strsep(&group, "\n"));
        for (char *slash; (slash = strrchr(folder + top, '/'));) {
            *slash = '\0';
            uint64_t here = limit_in(folder, legacy);
            least = VXC_MIN(least, here);
        }
    }
    if (file)
        fclose(file);
    return least;
}

uint64_t vxc_cgroup_room(const char *root) {
    return tightest(root, "memory", room_in);
}

int vxc_cgroup_processors(const char *root) {
    uint64_t count = tightest(root, "cpu", processors_in);
    return (int)VXC_MIN(count, INT32_MAX);
}
