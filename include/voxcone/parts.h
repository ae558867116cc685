/* For a program whose processes make one volume together, as voxcone-mpi's do. Separate jobs need
 * only the option `part`. */
#ifndef VOXCONE_PARTS_H
#define VOXCONE_PARTS_H

#include <voxcone/reconstruct.h>

/* Turns all that the survey found into bytes, so that other processes need not survey. `size`
 * gives the room at `bytes`, and receives their number; with `bytes` NULL, only that is done. */
VXC_API vxc_status vxc_scan_export_survey(const vxc_scan *scan, void *bytes, size_t *size,
                                          vxc_report *report);

/* Makes those the survey of a scan with the same input and options, which has none yet. They are
 * not a file format: only the same version on the same kind of processor takes them. */
VXC_API vxc_status vxc_scan_import_survey(vxc_scan *scan, const void *bytes, size_t size,
                                          vxc_report *report);

/* One of the processes that make a volume together. Indices count from 0. */
typedef struct vxc_part {
    int32_t index, count;
    int32_t local_index, local_count; /* among those on this machine */
    int32_t threads;                  /* the most that `threads auto` takes; 0 for every core */
} vxc_part;

/* Sets `part`, and gives the scan's later plans their share of this machine: of the GPUs, within
 * `devices` if that is stated, and of the memory for which no cap is stated. */
VXC_API vxc_status vxc_scan_take_part(vxc_scan *scan, const vxc_part *part, vxc_report *report);

/* Takes the output, as vxc_plan_write does at its start, and holds it until that ends. Parts that
 * all do this before any of them writes cannot come too late for their output. */
VXC_API vxc_status vxc_plan_claim(vxc_plan *plan, const char *output, vxc_report *report);

/* Removes the slabs that earlier runs have left toward an output, but never the output. */
VXC_API vxc_status vxc_output_discard(const char *output, vxc_report *report);

#endif
