/* What an explorer holds. See include/voxcone/explore.h. */
#pragma once

#include <voxcone/explore.h>

#include "job/keeper.h"
#include "job/pictures/boxes.h"

struct vxc_explorer {
    vxc_keeper *keeper;
    vxc_grid box; /* before any crop */

    vxc_source *volume; /* if it is of one; then all below is 0 */

    vxc_input *inputs; /* which own their paths */
    size_t count;
    vxc_options *options;         /* as given, with the keeper, and without `strict` */
    vxc_setting strict;           /* as given */
    vxc_report *found[OPT_COUNT]; /* what has been measured for each option, or NULL */
    vxc_report *record;           /* all of those */
    vxc_report *doubts;           /* the warnings that measuring them gave */
    vxc_panel whole;

    /* These are made when they are first needed. */
    vxc_panel corrected; /* has the stages' tables */
    float *solved;       /* by an iterative method */
};

static inline vxc_boxes vxc_boxes_of(const vxc_explorer *self) {
    return (vxc_boxes){self->inputs, self->count, self->options, self->record, &self->whole};
}

/* Fails if the explorer is of a volume. */
vxc_status vxc_require_scan(const vxc_explorer *self, vxc_report *report);

/* Reports `view-numbers`, of the scan whose views are shown. */
vxc_status vxc_report_view_numbers(const vxc_explorer *self, vxc_report *report);

/* Takes the memory of a picture. */
vxc_status vxc_picture_take(vxc_array *values, int width, int height, vxc_report *report);

/* Reads every so many values of a stack of images: `count` along each of x, y and z, from `first`.
 */
typedef struct vxc_sampling {
    int first[3], count[3], step[3];
} vxc_sampling;

vxc_status vxc_pick_values(float *values, const vxc_source *images, const vxc_sampling *which,
                           const vxc_run *run, vxc_report *report);
