/* Boxes of a scan that has been calibrated as a whole. Each is made by a panel of its own. */
#pragma once

#include "job/pictures/panel.h"

#define VXC_LARGEST_SOLVE \
    8e6 /* voxels, of the volume that an iterative method's sections are from */

/* It borrows all of these. */
typedef struct vxc_boxes {
    const vxc_input *inputs;
    size_t count;
    const vxc_options *options;
    const vxc_report *record; /* what was measured for the whole */
    const vxc_panel *whole;
} vxc_boxes;

/* How coarsely a box is made. */
typedef struct vxc_coarseness {
    int step;    /* the volume's own voxels along the edge of one; views are binned to match */
    int stride;  /* of the views */
    bool by_fdk; /* whatever the method */
} vxc_coarseness;

/* The `bin` for voxels that many times as large. */
int vxc_coarse_bin(const vxc_problem *job, int step);

/* The longest stride that leaves enough views for a coarse picture. */
int vxc_coarse_stride(const vxc_problem *job);

/* The least step, from that one on, with which a method's solve takes seconds. */
int vxc_solving_step(const vxc_grid *box, int step);

/* States what the whole scan has for an option of plain numbers. */
void vxc_hold(vxc_options *options, const vxc_panel *whole, vxc_option_id id);

/* Puts into `record` what has been measured for an option, if anything has. */
void vxc_record_measured(vxc_report *record, const vxc_job *job, vxc_option_id id);

/* Opens, cuts and calibrates the panel of a box. It has to be freed even after a failure. */
vxc_status vxc_boxes_open(vxc_panel *panel, const vxc_boxes *of, const vxc_grid *box,
                          vxc_coarseness coarse, const vxc_run *run, vxc_report *report);

/* The same, and then reconstructs it. */
vxc_status vxc_boxes_fill(float *voxels, const vxc_boxes *of, const vxc_grid *box,
                          vxc_coarseness coarse, const vxc_run *run, vxc_report *report);

/* As vxc_locate, by a coarse FDK of the box. Only an error reaches the report. */
vxc_status vxc_boxes_locate(int point[3], const vxc_boxes *of, const vxc_grid *box,
                            const vxc_run *run, vxc_report *report);
