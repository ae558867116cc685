/* One plane of a preview. Each is a scan of its own, cut down before it is surveyed, and then
 * planned and run like any other, so that every option acts as it does in a whole run. */
#pragma once

#include "api/scan.h"
#include "picture/plane.h"

/* Opens a scan that has views, for floats in 1/mm and with no files on the side. `map`, which may
 * be NULL, receives the line of its `value-map`. Destroy the scan even on failure. */
vxc_status vxc_panel_open(vxc_scan **scan, vxc_line *map, const char *input,
                          const vxc_options *options, vxc_report *report);

/* Crops the volume to its middle slice. */
vxc_status vxc_panel_slice(vxc_scan *scan, vxc_report *report);

/* Makes the volume this grid, and keeps only every `stride`th view. No `auto` may be left that
 * would change the geometry. */
vxc_status vxc_panel_thin(vxc_scan *scan, const vxc_grid *grid, int stride, vxc_report *report);

/* Gives it a copy of a surveyed scan's levels, so that flats and darks are not read again. */
vxc_status vxc_panel_share_levels(vxc_scan *scan, const vxc_scan *surveyed, vxc_report *report);

/* Reconstructs a volume that is one voxel thick into a plane of that size, which has no values. */
vxc_status vxc_panel_run(vxc_plane *plane, vxc_scan *scan, const vxc_run *run, vxc_report *report);
