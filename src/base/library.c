#include "base/library.h"

#include <dlfcn.h>

#include "base/text.h"

void *vxc_library_open(const char *name, const char *folder) {
    char path[VXC_PATH_SIZE];
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (library || !folder)
        return library;
    return dlopen(vxc_format(path, sizeof path, "%s/%s", folder, name), RTLD_NOW | RTLD_LOCAL);
}

const char *vxc_library_bind(void *library, const vxc_symbol *symbols, int count) {
    for (int i = 0; i < count; i++) {
        *symbols[i].address = dlsym(library, symbols[i].name);
        if (!*symbols[i].address)
            return symbols[i].name;
    }
    return NULL;
}
