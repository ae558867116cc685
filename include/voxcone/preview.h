/* Quick pictures, as PNG files with voxel indices, a scale bar and one grey window.
 *
 * `input` and `options` are as for vxc_scan_open. A file that exists is replaced only with `force`.
 * The report receives `window`: the values of black and white. */
#ifndef VOXCONE_PREVIEW_H
#define VOXCONE_PREVIEW_H

#include <voxcone/array.h>

/* Reconstructs and draws three sections, and nothing else of the volume. They are the middle ones,
 * unless those miss most of the sample. A large scan is made coarser: the report's `preview-step`,
 * `preview-bin` and `preview-views` give the voxels along the edge of a picture's value, the
 * binning, and the views used. */
VXC_API vxc_status vxc_preview_sections(const char *input, const vxc_options *options,
                                        const char *path, const vxc_run *run, vxc_report *report);

/* Draws such a slice, at full resolution, for each of up to 100 values of the option
 * `name`. `values` is FIRST:LAST:STEP, which includes LAST, or a list. That is parted by commas, or
 * by semicolons if it has any. */
VXC_API vxc_status vxc_preview_sheet(const char *input, const vxc_options *options,
                                     const char *name, const char *values, const char *path,
                                     const vxc_run *run, vxc_report *report);

/* Draws the three middle sections of a contiguous float32 volume, [z][y][x]. Of `options`, which
 * may be NULL, this uses `voxel-size` and `force`. */
VXC_API vxc_status vxc_preview_volume(const vxc_array *volume, const vxc_options *options,
                                      const char *path, vxc_report *report);

#endif
