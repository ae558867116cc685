#include "store/sources.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

/* An INI file counts by its options alone. */
static char *digest(char text[32], const vxc_inputs *inputs, vxc_range views, const char *used) {
    uint64_t sum = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *path = inputs->paths[i], *name = vxc_base_name(path);
        int64_t view = (int64_t)i - views.first;
        view = view >= 0 && view < views.count ? view : -1;
        if (view < 0 ? vxc_ends_with(path, ".ini") : used[view] != '1')
            continue;
        const vxc_os_info info = vxc_os_stat(path);
        char facts[340];
        vxc_format(facts, sizeof facts, "%" PRId64 "/%s/%" PRId64 "/%" PRId64, view, name,
                   (int64_t)info.bytes, (int64_t)info.modified);
        sum += vxc_hash(0, facts, strlen(facts));
    }
    return vxc_format(text, 32, "%016" PRIx64, sum);
}

json_t *vxc_sources_describe(const vxc_inputs *inputs, vxc_range views) {
    char *used = calloc((size_t)views.count + 1, 1), text[32];
    for (int view = 0; used && view < views.count; view++)
        used[view] = *inputs->paths[views.first + view] ? '1' : '0';
    json_t *described =
        used ? json_pack("{s:s, s:s}", "views", used, "digest", digest(text, inputs, views, used))
             : NULL;
    free(used);
    return described;
}

bool vxc_sources_hold(const json_t *described, const vxc_inputs *inputs, vxc_range views) {
    const char *used = json_string_value(json_object_get(described, "views"));
    const char *before = json_string_value(json_object_get(described, "digest"));
    char text[32];
    return used && before && strlen(used) == (size_t)views.count &&
           strcmp(before, digest(text, inputs, views, used)) == 0;
}
