/* `auto` for the numbers of the bench: the central row, and those that change the poses. */
#pragma once

#include "job/resolve/resolve.h"

/* In the order of VXC_BENCH_ROW and the others. The centre and the tilt come last. */
enum { VXC_BENCH_OPTIONS = 5 };
extern const vxc_option_id vxc_bench_options[VXC_BENCH_OPTIONS + 2];

/* What it takes to make a scan's poses again, once a number that they depend on is measured. */
typedef struct vxc_recipe {
    bool needed, measures_arc;
    vxc_trajectory stored; /* only the numbers of views, columns and rows */
    vxc_table listed;      /* `angles`, as they were read */
    const int *chosen;     /* the stored views that the options keep, */
    int count, stride;     /* of which a variant has only every such one */
} vxc_recipe;

/* The first of them that is `auto`, or OPT_COUNT. */
vxc_option_id vxc_bench_auto(const vxc_options *options);

/* Gives each `auto` its start, or refuses one that can have none. `geometry` has its extents. */
vxc_status vxc_bench_start(vxc_options *options, const vxc_trajectory *geometry,
                           vxc_report *report);

/* Makes a scan's poses anew from these options, just as opening it with them would, and forgets
 * what was derived from the old ones. Free the result, also after a failure. */
vxc_status vxc_poses_remake(vxc_trajectory *poses, vxc_options *options, const vxc_recipe *recipe,
                            vxc_report *report);
