/* Reconstruction while the scan is being acquired. See docs/live.md. */
#ifndef VOXCONE_LIVE_H
#define VOXCONE_LIVE_H

#include <voxcone/array.h>

/* A volume in memory, to which threads of its own add views as they are pushed. */
typedef struct vxc_live vxc_live;

/* `options` state `views`, `columns`, `rows` and the geometry, with `center`; they are copied.
 * Those that need the whole scan first are refused, and so is a volume that does not fit the caps
 * on memory. `pixels` is the type of the views. */
VXC_API vxc_status vxc_live_create(vxc_live **live, vxc_type pixels, const vxc_options *options,
                                   const vxc_run *run, vxc_report *report);

/* The same for a volume that is to be written to `output`; with NULL this is vxc_live_create.
 *
 * A helix or a stack of circles then streams: only the slices that are in view must fit the caps.
 * The push that completes a slab writes it, and reports `finished-slices`. If that fails, the view
 * still counts, and the next call tries again. A view that comes so early that its slices have no
 * room is refused, and so are vxc_live_read and vxc_live_finish. The output appears with
 * vxc_live_write, whose own `output` is the same or NULL; until then, destroying leaves nothing. */
VXC_API vxc_status vxc_live_create_for(vxc_live **live, vxc_type pixels, const char *output,
                                       const vxc_options *options, const vxc_run *run,
                                       vxc_report *report);
VXC_API void vxc_live_destroy(vxc_live *live);

/* The volume's shape as the array [z][y][x]. */
VXC_API void vxc_live_volume_shape(const vxc_live *live, int64_t shape[3]);

/* Copies view `index`, counted from 0, which is an array [row][column]. Views may come in any
 * order. This waits only if the machine is behind. A view that is refused, such as a repeat, or
 * whose wait is cancelled, changes nothing. */
VXC_API vxc_status vxc_live_push(vxc_live *live, int64_t index, const vxc_array *view,
                                 const vxc_run *run, vxc_report *report);

/* Returns how many views have yet to be pushed, and lists the first `capacity` of them. */
VXC_API int64_t vxc_live_missing(const vxc_live *live, int64_t *indices, int64_t capacity);

/* Fills a contiguous float32 array with the volume so far, in 1/mm, whatever `value-map` and
 * `output-type` are. It is the sum over all views that have been pushed, times views / pushed, so
 * that values are near their final size from the start. Before the first view it is zeros. */
VXC_API vxc_status vxc_live_read(vxc_live *live, const vxc_array *volume, const vxc_run *run,
                                 vxc_report *report);

/* These give the whole volume, as vxc_plan_execute and vxc_plan_write do. While views are missing
 * they fail with VXC_ERROR_DATA, and name them. They may be called again, also after a failure.
 * The report's `last-view-delay` is the seconds from the last push until the volume was whole in
 * the back end's memory. */
VXC_API vxc_status vxc_live_finish(vxc_live *live, const vxc_array *volume, const vxc_run *run,
                                   vxc_report *report);
VXC_API vxc_status vxc_live_write(vxc_live *live, const char *output, const vxc_run *run,
                                  vxc_report *report);

/* Reconstructs `expect-views` images while they are written into a folder, refreshes a picture of
 * the volume, and writes that to `output`: a scan that climbs as its slabs are finished, and any
 * other at the end. `input` is as for vxc_scan_open, but not a stack of images in one file.
 * After `quiet-time` this fails with VXC_ERROR_DATA, and names the missing views. */
VXC_API vxc_status vxc_watch(const char *input, const char *output, const vxc_options *options,
                             const vxc_run *run, vxc_report *report);

#endif
