/* The way into the HDF5 library, which is optional and serves one thread at a time. */
#pragma once

#include "base/report.h"

#ifdef VXC_HAS_HDF5
#include <hdf5.h>

/* Every call of the library goes between these two, which do not nest. Meanwhile it prints no
 * errors; a host program's own handler is put back afterwards. */
void vxc_hdf5_lock(void);
void vxc_hdf5_unlock(void);

/* The deepest cause of the failure of the last call. Needs the lock. */
char *vxc_hdf5_cause(char *text, size_t size);
#endif

/* What a build without the library says of such a file. */
vxc_status vxc_hdf5_missing(const char *path, vxc_report *report);
