/* What every picture of a scan needs. */
#pragma once

#include "api/scan.h"
#include "io/outputs.h"
#include "picture/sheet.h"

/* The index of the grid's first voxel, in the box that `roi` or `slices` crops. */
void vxc_scan_corner(const vxc_scan *scan, int corner[3]);

/* The unit of the scan's lengths: "mm" or "px". */
const char *vxc_scan_unit(const vxc_scan *scan);

/* Whether an option was `auto`, and the survey has given it a number. */
bool vxc_was_surveyed(const vxc_options *options, vxc_option_id id);

/* Draws a sheet into a PNG file, and reports its `window`. Without a sheet, this only checks that
 * the file can be written. */
vxc_status vxc_sheet_write(const vxc_output *output, const vxc_sheet *sheet, vxc_report *report);
