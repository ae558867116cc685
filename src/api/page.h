/* The `report` option: one HTML page about a run. */
#pragma once

#include "api/scan.h"
#include "picture/tap.h"

/* Without the option, the functions do nothing, and the tap stays NULL. */
typedef struct vxc_page {
    const vxc_scan *scan;
    const vxc_report *record; /* the plan's */
    const char *volume;       /* its path, or NULL if it is in memory */
    bool replaces;            /* the page of the plan's last run, even without `force` */
    vxc_tap *tap;             /* to be shown the run's slices, in 1/mm */
} vxc_page;

/* Fails if the page could not be written. */
vxc_status vxc_page_check(const vxc_page *page, vxc_report *report);

/* Checks that, and makes the tap. */
vxc_status vxc_page_begin(vxc_page *page, vxc_report *report);

/* Writes the page if `status` is VXC_OK, frees the tap, and passes the status on. `views` are the
 * run's, which `pool` reads. The warnings, values and times are those that the report has. */
vxc_status vxc_page_end(vxc_page *page, vxc_status status, const vxc_source *views, vxc_pool *pool,
                        vxc_report *report);
