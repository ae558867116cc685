/* Scans of a phantom made of ellipsoids, whose projections are known exactly, or of a volume. */
#ifndef VOXCONE_SIMULATE_H
#define VOXCONE_SIMULATE_H

#include <voxcone/array.h>

typedef struct vxc_simulation vxc_simulation;

/* Takes the options marked VXC_FOR_SIMULATE, all of which have defaults; `options` may be NULL. */
VXC_API vxc_status vxc_simulation_create(vxc_simulation **simulation, const vxc_options *options,
                                         vxc_report *report);
VXC_API void vxc_simulation_destroy(vxc_simulation *simulation);

/* The shapes of the views, [view][row][column], and of the volume, [z][y][x]. */
VXC_API void vxc_simulation_shapes(const vxc_simulation *simulation, int64_t views[3],
                                   int64_t volume[3]);

/* Fills a contiguous array: uint16 with 12-bit counts, or float32 with line integrals. */
VXC_API vxc_status vxc_simulation_project(vxc_simulation *simulation, const vxc_array *views,
                                          const vxc_run *run, vxc_report *report);

/* Fills a contiguous float32 array with the phantom's mean over each voxel, in 1/mm, or with the
 * volume that was given. */
VXC_API vxc_status vxc_simulation_truth(vxc_simulation *simulation, const vxc_array *volume,
                                        const vxc_run *run, vxc_report *report);

/* Sets in `options` all that is needed to reconstruct projected views of that type. */
VXC_API vxc_status vxc_simulation_options(const vxc_simulation *simulation, vxc_type type,
                                          vxc_options *options, vxc_report *report);

/* Writes view_0000.tif onward, truth.tif and scan.ini into a folder. */
VXC_API vxc_status vxc_simulation_write(vxc_simulation *simulation, const char *folder,
                                        const vxc_run *run, vxc_report *report);

#endif
