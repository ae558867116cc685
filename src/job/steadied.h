/* A job's scan as if nothing had moved, which is what the axis and the bench are measured on. */
#pragma once

#include "align/steady.h"
#include "job/settings.h"

typedef struct vxc_steadied {
    const vxc_design *design; /* still, but at the views' true angles */
    vxc_reader reader;

    /* What those two point to, unless the scan is still as it is. */
    vxc_design own;
    vxc_trajectory geometry;
    vxc_source *views;
} vxc_steadied;

/* With no `moves`, the views are taken as they are. Close it, also after a failure. */
vxc_status vxc_steadied_open(vxc_steadied *scan, const vxc_settings *settings,
                             const vxc_move *moves, const vxc_reader *reader);
void vxc_steadied_close(vxc_steadied *scan);
