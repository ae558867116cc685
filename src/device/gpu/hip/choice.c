/* Chooses the version of HIP to use, once for the process. */
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "device/gpu/hip/hip.h"
#include "os/files.h"
#include "os/library.h"
#include "os/thread.h"

enum { OLDEST_SOUGHT = 4, NEWEST_SOUGHT = 12 };

/* Newest first. */
static const struct {
    const char *major;
    const vxc_driver *(*open)(void);
} adapters[] = {
#ifdef VXC_HIP_7
    {"7", vxc_hip7_driver},
#endif
#ifdef VXC_HIP_6
    {"6", vxc_hip6_driver},
#endif
#ifdef VXC_HIP_5
    {"5", vxc_hip5_driver},
#endif
};

static const vxc_driver *chosen;
static const char *problem;
static bool installed; /* a runtime is, for which there is no adapter */

static const char *load_nothing(void) {
    return problem;
}

/* The runtime is slow to load, and can reach a card only through one of these: the second is WSL's.
 */
static bool has_kernel_driver(void) {
    return vxc_os_allows("/dev/kfd", 0) || vxc_os_allows("/dev/dxg", 0);
}

/* A library that is there but does not load says more than one that is missing. */
static void explain_failure(void) {
    static char text[400];
    const char *reason = vxc_library_error();
    if (!*text || (reason && !strstr(reason, "No such file")))
        vxc_format(text, sizeof text,
                   "libamdhip64 cannot be opened (%s); install a version of ROCm that this build "
                   "has code for, or add its folder to LD_LIBRARY_PATH",
                   reason ? reason : "no reason is given");
    problem = text;
}

/* Structs differ between major versions, so a runtime without an adapter is named and not called.
 */
static void explain_other_version(void) {
    static char text[400];
    for (int major = NEWEST_SOUGHT; !installed && major >= OLDEST_SOUGHT; major--) {
        char name[32], built[16];
        vxc_format(name, sizeof name, "libamdhip64.so.%d", major);
        installed = !strstr(VXC_HIP_BUILT, vxc_format(built, sizeof built, "HIP %d ", major)) &&
                    vxc_library_open(name, "/opt/rocm/lib");
        if (installed)
            problem = vxc_format(
                text, sizeof text,
                "ROCm %d was found (%s), but is not used, since this build has code only for %s; "
                "install one of those beside it, or use a build for it",
                major, name, VXC_HIP_BUILT);
    }
}

/* VOXCONE_HIP_VERSION names a major version, which is then loaded whatever the machine has. */
static void choose(void) {
    const char *wanted = getenv("VOXCONE_HIP_VERSION");
    bool named = wanted && *wanted;
    const char *unknown = "VOXCONE_HIP_VERSION is not one of the versions in this build, which "
                          "has " VXC_HIP_BUILT;
    problem = named ? unknown : "no AMD driver is loaded (there is no /dev/kfd)";
    if (!named && !has_kernel_driver())
        return;
    for (int i = 0; !chosen && i < VXC_COUNT(adapters); i++)
        if (!named || strcmp(wanted, adapters[i].major) == 0) {
            chosen = adapters[i].open();
            if (!chosen)
                explain_failure();
        }
    if (!chosen && (!named || problem == unknown))
        explain_other_version();
}

const vxc_driver *vxc_hip_driver(void) {
    static const vxc_driver absent = {VXC_HIP_BUILT, .load = load_nothing, .present = &installed};
    static vxc_once once = VXC_ONCE_INIT;
    vxc_call_once(&once, choose);
    return chosen ? chosen : &absent;
}
