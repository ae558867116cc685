/* Large arrays of the host, each in memory or in a scratch file that is shown as memory. */
#pragma once

#include "core/report.h"
#include "os/system.h"

enum { VXC_SHELF_PLACES = 24 };

/* It starts as zeros, but for its first three members, which may change between arrays. */
typedef struct vxc_shelf {
    bool files;
    const char *folder;             /* or NULL for the system's */
    const struct vxc_shelf *beside; /* another that rests when this one does, or NULL */
    vxc_pages arrays[VXC_SHELF_PLACES];
    bool filed[VXC_SHELF_PLACES];
    int taken;
} vxc_shelf;

/* Gives zeros that last until the shelf is cleared. */
vxc_status vxc_shelf_take(float **array, vxc_shelf *shelf, size_t floats, vxc_report *report);

/* What has been touched of a file counts as the process's memory until this is called. Any thread
 * may call it, even while others use the arrays. */
void vxc_shelf_rest(const vxc_shelf *shelf);

void vxc_shelf_clear(vxc_shelf *shelf);
