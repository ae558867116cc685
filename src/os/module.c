/* Finding the project's own modules, beside the program or the library. */
#include "os/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *vxc_module_open(const char *name) {
    static const char *const places[] = {".", VXC_BIN_TO_LIB};
    char own[VXC_PATH_SIZE], path[2 * VXC_PATH_SIZE];
    struct link_map *holder;
    bool known = dladdr1(places, &(Dl_info){0}, (void **)&holder, RTLD_DL_LINKMAP) &&
                 realpath(*holder->l_name ? holder->l_name : "/proc/self/exe", own);
    for (int i = 0; known && i < VXC_COUNT(places); i++) {
        snprintf(path, sizeof path, "%.*s/%s/%s", (int)(strrchr(own, '/') - own), own, places[i],
                 name);
        if (access(path, F_OK) == 0)
            return vxc_library_open(path, NULL);
    }
    return vxc_library_open(name, NULL);
}
