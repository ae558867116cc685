/* Writing a simulated scan to a folder. */
#pragma once

#include "job/options/options.h"
#include "store/outputs.h"

/* A folder that holds a scan: view_0000.tif onward, truth.tif and scan.ini. */
typedef struct vxc_scan_folder {
    vxc_temporary file; /* to be discarded in the end, also after a failure */
    int views;
} vxc_scan_folder;

/* `bytes` is about how much will be written. */
vxc_status vxc_scan_folder_create(vxc_scan_folder *folder, const vxc_output *output, int views,
                                  uint64_t bytes, vxc_report *report);

/* Several threads may write views at once. */
vxc_status vxc_scan_folder_view(vxc_scan_folder *folder, int view, const uint16_t *pixels, int rows,
                                int columns, vxc_report *report);

/* The caller fills, finishes and destroys this sink before it finishes the folder. */
vxc_status vxc_scan_folder_truth(vxc_scan_folder *folder, vxc_sink **sink,
                                 const vxc_volume_header *header, vxc_report *report);

/* Writes scan.ini, with `projections` and what `options` states, and makes the folder appear.
 * A list of angles in the options goes to angles.txt. */
vxc_status vxc_scan_folder_finish(vxc_scan_folder *folder, const vxc_options *options,
                                  vxc_report *report);
