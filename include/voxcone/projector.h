/* Forward projection and its exact adjoint, for methods of one's own. */
#ifndef VOXCONE_PROJECTOR_H
#define VOXCONE_PROJECTOR_H

#include <voxcone/array.h>

typedef struct vxc_projector vxc_projector;

/* Takes the options of a reconstruction from memory that place the views and the volume, with
 * `columns`, `rows`, and `views` or `angles`. Unless they are stated, `mask` is `none` and
 * `precision` is `exact`. The options are copied, and the report receives them resolved. */
VXC_API vxc_status vxc_projector_create(vxc_projector **projector, const vxc_options *options,
                                        vxc_report *report);
VXC_API void vxc_projector_destroy(vxc_projector *projector);

/* The shapes of the views, [view][row][column], and of the volume, [z][y][x]. */
VXC_API void vxc_projector_shapes(const vxc_projector *projector, int64_t views[3],
                                  int64_t volume[3]);

/* The first gives a volume's line integrals, and the second applies its adjoint. Arrays are
 * contiguous float32, on the host or on the projector's device. If both are on the device and `run`
 * has a stream, the work is only queued, in that stream's order. */
VXC_API vxc_status vxc_projector_forward(vxc_projector *projector, const vxc_array *volume,
                                         const vxc_array *views, const vxc_run *run,
                                         vxc_report *report);
VXC_API vxc_status vxc_projector_adjoint(vxc_projector *projector, const vxc_array *views,
                                         const vxc_array *volume, const vxc_run *run,
                                         vxc_report *report);

#endif
