/* With this in LD_AUDIT, the loader finds no library whose path holds VOXCONE_SIM_HIDE. Leaving a
 * stand-in off LD_LIBRARY_PATH would not do, since the real one may be installed. */
#include <link.h>
#include <stdlib.h>
#include <string.h>

__attribute__((visibility("default"))) unsigned la_version(unsigned version) {
    return version;
}

__attribute__((visibility("default"))) char *la_objsearch(const char *name, uintptr_t *cookie,
                                                          unsigned flag) {
    const char *hidden = getenv("VOXCONE_SIM_HIDE");
    return hidden && strstr(name, hidden) ? NULL : (char *)name;
}
