/* The host's ends of an engine's banks: views going in, and slices coming out. */
#pragma once

#include "backend/backend.h"

/* Reads the rows that a design needs of one view, into its place in a bank. */
vxc_status vxc_read_view(void *pixels, const vxc_design *design, const vxc_source *source, int view,
                         vxc_report *report);

typedef struct vxc_delivery {
    const vxc_design *design;
    vxc_sink *sink;
    vxc_pool *pool;
    const char *stage; /* of the progress */
    const vxc_run *run;
    int written; /* slices so far */
} vxc_delivery;

/* Gives a part's pieces to the sink, and meanwhile lets the caller cancel. */
vxc_status vxc_deliver(vxc_delivery *delivery, const vxc_piece pieces[2], vxc_report *report);
