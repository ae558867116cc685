#include "base/cgroup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef struct {
    const char *mount, *limits[2], *used; /* the last is a key of memory.stat */
} hierarchy;

static const hierarchy unified = {"", {"memory.max", "memory.high"}, "anon "};
static const hierarchy legacy = {"/memory", {"memory.limit_in_bytes"}, "total_rss "};

/* The number after `key` at the start of a line, or `absent`. */
static uint64_t read_number(const char *folder, const char *name, const char *key,
                            uint64_t absent) {
    char line[VXC_PATH_SIZE];
    FILE *file = name ? fopen(vxc_format(line, sizeof line, "%s/%s", folder, name), "re") : NULL;
    if (!file)
        return absent;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0) {
            char *end;
            uint64_t number = strtoull(line + strlen(key), &end, 10);
            absent = end == line + strlen(key) ? absent : number;
            break;
        }
    fclose(file);
    return absent;
}

/* Every group up to the root limits all below it. Cached files give way, so they are not counted.
 */
static uint64_t room_in(const char *root, const hierarchy *kind, const char *group) {
    char folder[VXC_PATH_SIZE];
    size_t top = strlen(vxc_format(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, kind->mount));
    vxc_format(folder + top, sizeof folder - top, "%s/", group);
    uint64_t room = UINT64_MAX;
    for (char *slash; (slash = strrchr(folder + top, '/'));) {
        *slash = '\0';
        uint64_t limit = read_number(folder, kind->limits[0], "", UINT64_MAX);
        uint64_t throttle = read_number(folder, kind->limits[1], "", UINT64_MAX);
        limit = VXC_MIN(limit, throttle);
        uint64_t used =
            limit < INT64_MAX / 2 ? read_number(folder, "memory.stat", kind->used, 0) : 0;
        room = VXC_MIN(room, limit - VXC_MIN(used, limit));
    }
    return room;
}

uint64_t vxc_cgroup_room(const char *root) {
    char line[VXC_PATH_SIZE];
    FILE *file = fopen(vxc_format(line, sizeof line, "%s/proc/self/cgroup", root), "re");
    uint64_t room = UINT64_MAX;
    while (file && fgets(line, sizeof line, file)) { /* ID:CONTROLLERS:PATH */
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (*controllers && !strstr(controllers, "memory"))
            continue;
        uint64_t here = room_in(root, *controllers ? &legacy : &unified, vxc_trim(group));
        room = VXC_MIN(room, here);
    }
    if (file)
        fclose(file);
    return room;
}
