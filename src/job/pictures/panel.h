/* One plane of a preview. Each is a job of its own, cut down before it is calibrated, and then
 * planned and run like any other, so that every option acts as it does in a whole run. */
#pragma once

#include "job/stack/stack.h"

/* It has to be freed even after a failure. */
typedef struct vxc_panel {
    vxc_dataset *dataset;
    vxc_calibration *calibration;
    vxc_job job; /* of those two */
} vxc_panel;

/* Opens a scan that has views, for floats in 1/mm and with no files on the side. `map`, which may
 * be NULL, receives the line of its `value-map`. The numbers of `record`, which may be too, stand
 * in for `auto`. */
vxc_status vxc_panel_open(vxc_panel *panel, vxc_line *map, const vxc_input *inputs, size_t count,
                          const vxc_options *options, const vxc_report *record, vxc_report *report);
void vxc_panel_free(vxc_panel *panel);

/* Cuts the job down to this box, from every `stride`th view. No `auto` may be left that
 * would change the geometry. Without a box, it is the volume's middle slice, and any may be. */
vxc_status vxc_panel_cut(vxc_panel *panel, const vxc_grid *box, int stride, vxc_report *report);

/* `like` is a calibrated panel whose flat field serves, so that the flats are not read again; or
 * NULL. */
vxc_status vxc_panel_calibrate(vxc_panel *panel, const vxc_panel *like, bool skips_stages,
                               const vxc_run *run, vxc_report *report);

/* Reconstructs the volume, which is expected to have `count` voxels. */
vxc_status vxc_panel_run(float *voxels, size_t count, const vxc_panel *panel, const vxc_run *run,
                         vxc_report *report);
