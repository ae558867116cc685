/* Stacked scans: several scans of one sample, at different heights, as one volume. */
#ifndef VOXCONE_STACK_H
#define VOXCONE_STACK_H

#include <voxcone/reconstruct.h>

/* One scan of a stack. */
typedef struct vxc_input {
    const char *path;           /* as for vxc_scan_open; or NULL, and then */
    const vxc_array *views;     /* as for vxc_scan_wrap */
    const vxc_options *options; /* for this scan alone, over those of all; may be NULL */
} vxc_input;

/* Opens up to 32 scans as one, which is then surveyed, planned and run like any other. `heights`
 * places them, and is `auto` unless it is stated. Options of the volume are taken from the first.
 * Its plans take no other views, and have no adjoint. One input is as vxc_scan_open or
 * vxc_scan_wrap would have it. */
VXC_API vxc_status vxc_scan_open_stack(vxc_scan **scan, const vxc_input *inputs, size_t count,
                                       const vxc_options *options, vxc_report *report);

/* As vxc_preview_sheet for a stack; or with `name` and `values` NULL, as vxc_preview_sections. */
VXC_API vxc_status vxc_preview_stack(const vxc_input *inputs, size_t count,
                                     const vxc_options *options, const char *name,
                                     const char *values, const char *path, const vxc_run *run,
                                     vxc_report *report);

#endif
