/* Reconstruction: open a scan, make a plan, run it. Coordinates are in docs/geometry.md. */
#ifndef VOXCONE_RECONSTRUCT_H
#define VOXCONE_RECONSTRUCT_H

#include <voxcone/array.h>

/* Views, with their geometry and the volume that is wanted. */
typedef struct vxc_scan vxc_scan;

/* A scan made ready for one back end: its tables, buffers and threads. */
typedef struct vxc_plan vxc_plan;

/* Opens a scan.ini, a scanner's file, a folder, a pattern or a stack, reading headers only.
 * `options` may be NULL, and is copied. The report receives every resolved option. If there is
 * metadata but no images, this warns and succeeds, and planning fails. */
VXC_API vxc_status vxc_scan_open(vxc_scan **scan, const char *input, const vxc_options *options,
                                 vxc_report *report);

/* The same for views in memory, [view][row][column], whose data must outlive the scan. Views
 * on a device choose `backend` and `devices`, and other values of those are refused.
 *
 * Views, flats, darks and volumes may each be on the host or on a device. A call that uses one on a
 * device first waits for the work on `run->stream`, or on the default stream without one, and is
 * over when it returns. So it blocks the host, and cannot be captured into a graph. Pixels come to
 * the host only for what is measured there: the survey, corrections and `report`. */
VXC_API vxc_status vxc_scan_wrap(vxc_scan **scan, const vxc_array *views,
                                 const vxc_options *options, vxc_report *report);

VXC_API void vxc_scan_destroy(vxc_scan *scan);

/* The volume's slices, rows and columns: its shape as the array [z][y][x]. */
VXC_API void vxc_scan_volume_shape(const vxc_scan *scan, int64_t shape[3]);

/* Reports the back end and the memory that a plan would use, without making one. */
VXC_API vxc_status vxc_scan_describe(const vxc_scan *scan, vxc_report *report);

/* Writes the scan's options as an INI file that reconstructs to the same volume. A list of angles
 * or vectors goes to a text file beside it. Files that exist are replaced only with `force`. */
VXC_API vxc_status vxc_scan_write_ini(const vxc_scan *scan, const char *path, vxc_report *report);

/* Fails, before anything long is done, as writing the volume there would: for the output's ending,
 * rights or room, or for a cap on memory that is too small. It changes no file. With `resume` or
 * `part`, the scan takes what is `auto` from the run that began the output. */
VXC_API vxc_status vxc_scan_check_output(vxc_scan *scan, const char *output, vxc_report *report);

/* Fills `identity`, an empty report, with text values that tell this scan's volume from others: the
 * options that change voxels, and digests of the input files as they are now. `resume` compares the
 * same. Views, flats and darks must be in files. */
VXC_API vxc_status vxc_scan_identify(const vxc_scan *scan, vxc_report *identity,
                                     vxc_report *report);

/* Has every later run of the scan draw its volume's three middle sections, of up to 384 values a
 * side, into a PNG file, which is replaced. Slices that a run does not make are hatched. Call this
 * before the output is checked or a plan is made. */
VXC_API vxc_status vxc_scan_draw_sections(vxc_scan *scan, const char *path, vxc_report *report);

/* Reads flats and darks, checks a sample of the views, and measures all that is `auto`; the report
 * receives the values. A second call only reports them. A measured `center` can show the detector
 * to be offset, which widens the volume, so take the volume's shape after this. */
VXC_API vxc_status vxc_scan_survey(vxc_scan *scan, const vxc_run *run, vxc_report *report);

/* Surveys the scan, and reads a few rows of every view. The report then has all the warnings about
 * the views that a reconstruction would give, but for bad pixels. */
VXC_API vxc_status vxc_scan_inspect(vxc_scan *scan, const vxc_run *run, vxc_report *report);

/* Measures the centre and the tilt, also where they are stated, and checks the angles. The report
 * receives `center`, `tilt`, `center-confidence`, `tilt-confidence` (0 to 1) and `direction-check`,
 * and a warning for whatever the projections contradict. The scan's geometry is not changed, and
 * no other thread may use the scan meanwhile. Fails if the centre cannot be found. */
VXC_API vxc_status vxc_scan_calibrate(vxc_scan *scan, const vxc_run *run, vxc_report *report);

/* The same, and then writes the options as vxc_scan_write_ini does, with all that was found stated.
 */
VXC_API vxc_status vxc_scan_calibrate_to_ini(vxc_scan *scan, const char *path, const vxc_run *run,
                                             vxc_report *report);

/* Surveys the scan, chooses the back end and takes its memory. The scan must outlive the plan. Once
 * it has been surveyed, several threads may make and run plans of it at once. */
VXC_API vxc_status vxc_plan_create(vxc_plan **plan, vxc_scan *scan, const vxc_run *run,
                                   vxc_report *report);
VXC_API void vxc_plan_destroy(vxc_plan *plan);

/* Reconstructs into `volume`, a contiguous array of `output-type`, with the values that a file
 * would hold: by default float32, in 1/mm. `views` is NULL for the scan's own, or another scan's of
 * the same shape and type. After a failure the volume's contents mean nothing. One plan gives the
 * same bits for the same views every time. Arrays on a device must be on the plan's, where a volume
 * must be float32; `gpu-memory` does not count them. */
VXC_API vxc_status vxc_plan_execute(vxc_plan *plan, const vxc_array *views, const vxc_array *volume,
                                    const vxc_run *run, vxc_report *report);

/* Fills `views` with the adjoint of the plan's linear map, applied to `volume`: the gradient of
 * a reconstruction. Both are contiguous float32, shaped as for vxc_plan_execute, and must not
 * overlap. The plan must be of FDK with `input-kind attenuation` and `precision exact`, and without
 * corrections, `use-views`, `skip-views`, `value-map` or `output-type`. On a GPU the last bits vary
 * from call to call. */
VXC_API vxc_status vxc_plan_adjoint(vxc_plan *plan, const vxc_array *volume, const vxc_array *views,
                                    const vxc_run *run, vxc_report *report);

/* Reconstructs the scan into a file or folder, which appears only when it is whole. Finished slabs
 * outlast a failure, for `resume`. With `part`, the report's `missing-slices` is 0 once the output
 * has appeared. */
VXC_API vxc_status vxc_plan_write(vxc_plan *plan, const char *output, const vxc_run *run,
                                  vxc_report *report);

#endif
