#include "os/library.h"

#include <dlfcn.h>
#include <stdio.h>

void *vxc_library_open(const char *name, const char *folder) {
    char path[VXC_PATH_SIZE];
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (library || !folder)
        return library;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

const char *vxc_library_bind(void *library, const vxc_symbol *symbols, int count) {
    for (int i = 0; i < count; i++) {
        *symbols[i].address = dlsym(library, symbols[i].name);
        if (!*symbols[i].address)
            return symbols[i].name;
    }
    return NULL;
}

void *vxc_library_symbol(void *library, const char *name) {
    return dlsym(library, name);
}

const char *vxc_library_error(void) {
    return dlerror();
}
