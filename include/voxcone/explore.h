/* Looking into a scan or a volume, a picture at a time. See docs/view.md. */
#ifndef VOXCONE_EXPLORE_H
#define VOXCONE_EXPLORE_H

#include <voxcone/stack.h>

/* A surveyed scan with one set of options, whose sections are reconstructed when they are asked
 * for; or a finished volume, whose sections are read. */
typedef struct vxc_explorer vxc_explorer;

/* Opens and surveys a scan or a stack, as vxc_scan_open_stack and vxc_scan_survey do, and reports
 * the same, and as `view-numbers` the stored number of each view that is used. Each input has only
 * a `path`. `strict` stops no picture, and is kept for the whole run.
 *
 * Views stay in memory once they have been read, if they fit half of what is free and `memory` is
 * not stated. `like` is NULL, or an explorer of the same inputs. The two then share those views,
 * and what `like` has measured is kept, unless it depends on an option that differs. Such values
 * have the origin "recorded". Either may be destroyed first. */
VXC_API vxc_status vxc_explorer_open(vxc_explorer **explorer, const vxc_input *inputs, size_t count,
                                     const vxc_options *options, const vxc_explorer *like,
                                     const vxc_run *run, vxc_report *report);

/* Opens a volume of any size: a file, or a folder of slices. Of `options`, which may be NULL, this
 * uses `voxel-size`, `memory`, `scratch` and those for raw files. It reports `size`, `voxel-size`
 * and `length-unit`. If the path has an ending that no scan has, such as .nrrd, it reports
 * `volume-format` too, even when it fails. */
VXC_API vxc_status vxc_explorer_open_volume(vxc_explorer **explorer, const char *path,
                                            const vxc_options *options, vxc_report *report);

VXC_API void vxc_explorer_destroy(vxc_explorer *explorer);

/* Gives the indices along x, y and z of a voxel whose sections show the sample. That is the middle
 * one, unless its sections miss most of it. Indices are those of `size`, whatever `roi` crops. */
VXC_API vxc_status vxc_explorer_locate(vxc_explorer *explorer, int32_t point[3], const vxc_run *run,
                                       vxc_report *report);

/* A rectangle in a plane of voxels. Pairs are for the plane's own two axes, in the order x, y, z.
 */
typedef struct vxc_section {
    int32_t normal; /* 0, 1 or 2, for a plane across x, y or z */
    int32_t index;  /* along that axis */
    int32_t first[2], count[2];
    int32_t step; /* voxels along the edge of a value */
} vxc_section;

/* Gives float32 values, [second axis][first axis], 4096 a side at most. Free them with
 * vxc_array_free. With a step of 1 they are those of a reconstruction with that `roi`, in 1/mm.
 * With a larger one, the views are binned and some are left out.
 *
 * An iterative method solves the whole box once, with larger voxels if it has over 8 million. The
 * report's `preview-step` tells how much larger the voxels behind the values are. */
VXC_API vxc_status vxc_explorer_section(vxc_explorer *explorer, const vxc_section *section,
                                        vxc_array *values, const vxc_run *run, vxc_report *report);

typedef enum vxc_image_kind {
    VXC_IMAGE_VIEW,    /* [row][column] of the view `index`, among those that are used */
    VXC_IMAGE_SINOGRAM /* [view][column] of the row `index` */
} vxc_image_kind;

/* Gives the stored pixels after `rotate` and `flip`; or if `corrected`, the line integrals after
 * `bin` and all corrections. `index` counts rows before `bin`. Past 2048 a side, only every
 * `preview-step`th value is taken. A stack shows its first scan. Free them with vxc_array_free. */
VXC_API vxc_status vxc_explorer_image(vxc_explorer *explorer, vxc_image_kind kind, int32_t index,
                                      int corrected, vxc_array *values, const vxc_run *run,
                                      vxc_report *report);

/* Sets in `options` the explorer's own, with what it has measured in place of `auto`. A scan that
 * is opened with those gives the volume that its sections are from. */
VXC_API vxc_status vxc_explorer_options(const vxc_explorer *explorer, vxc_options *options,
                                        vxc_report *report);

/* Reports as `command` the line for a shell that writes that volume to `output`. */
VXC_API vxc_status vxc_explorer_command(const vxc_explorer *explorer, const char *output,
                                        vxc_report *report);

#endif
