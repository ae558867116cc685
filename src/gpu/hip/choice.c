/* Chooses the version of HIP to use, once for the process. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "gpu/hip/hip.h"

/* Newest first. */
static const struct {
    const char *major;
    const vxc_driver *(*open)(void);
} adapters[] = {
#ifdef VXC_HIP_6
    {"6", vxc_hip6_driver},
#endif
#ifdef VXC_HIP_5
    {"5", vxc_hip5_driver},
#endif
};

static const vxc_driver *chosen;
static const char *problem;

static const char *load_nothing(void) {
    return problem;
}

static bool never_present(void) {
    return false;
}

/* The runtime is slow to load, and can reach a card only through one of these: the second is WSL's.
 */
static bool has_kernel_driver(void) {
    return access("/dev/kfd", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

/* A library that is there but does not load says more than one that is missing. */
static void explain_failure(void) {
    static char text[400];
    const char *reason = dlerror();
    if (!*text || (reason && !strstr(reason, "No such file")))
        vxc_format(text, sizeof text,
                   "libamdhip64 cannot be opened (%s); install a version of ROCm that this build "
                   "has code for, or add its folder to LD_LIBRARY_PATH",
                   reason ? reason : "no reason is given");
    problem = text;
}

/* VOXCONE_HIP_VERSION names a major version, which is then loaded whatever the machine has. */
static void choose(void) {
    const char *wanted = getenv("VOXCONE_HIP_VERSION");
    bool named = wanted && *wanted;
    problem = named ? "VOXCONE_HIP_VERSION is not one of the versions in this build, which "
                      "has " VXC_HIP_BUILT
                    : "no AMD driver is loaded (there is no /dev/kfd)";
    if (!named && !has_kernel_driver())
        return;
    for (int i = 0; !chosen && i < VXC_COUNT(adapters); i++)
        if (!named || strcmp(wanted, adapters[i].major) == 0) {
            chosen = adapters[i].open();
            if (!chosen)
                explain_failure();
        }
}

const vxc_driver *vxc_hip_driver(void) {
    static const vxc_driver absent = {VXC_HIP_BUILT, .load = load_nothing,
                                      .present = never_present};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen ? chosen : &absent;
}
