#include "io/hdf5_lock.h"

#include <pthread.h>

#include "base/text.h"

#ifdef VXC_HAS_HDF5
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static H5E_auto2_t host_handler;
static void *host_context;

void vxc_hdf5_lock(void) {
    pthread_mutex_lock(&lock);
    H5Eget_auto2(H5E_DEFAULT, &host_handler, &host_context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void vxc_hdf5_unlock(void) {
    /* Errors left on a thread's stack would keep the library from closing at exit. */
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, host_handler, host_context);
    pthread_mutex_unlock(&lock);
}

static herr_t keep_deepest(unsigned depth, const H5E_error2_t *error, void *cause) {
    if (depth == 0 && error->desc)
        *(const char **)cause = error->desc;
    return 0;
}

char *vxc_hdf5_cause(char *text, size_t size) {
    const char *cause = "no cause is given";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_deepest, &cause);
    return vxc_format(text, size, "%s", cause);
}
#endif

vxc_status vxc_hdf5_missing(const char *path, vxc_report *report) {
    return vxc_refuse(report,
                      "%s is an HDF5 file, but Voxcone was built without HDF5; install that "
                      "library (libhdf5-dev on Debian), and build again",
                      path);
}
