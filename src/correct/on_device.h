/* The stages on a GPU. Stored views are uploaded in batches, and their line integrals stay there.
 */
#pragma once

#include "correct/corrections.h"
#include "device/gpu/device.h"
#include "device/kernels/band_arguments.h"
#include "engine/held.h"

/* What a stage's `record` is given. One that works on sinograms has all views of the rows `want`,
 * in `to`, and corrects them in place. */
typedef struct vxc_stage_batch {
    const vxc_stage *stage;
    vxc_view_band band;
    vxc_gpu *gpu;
    void *stream;
    float *spare;
    int most_views;          /* that any batch has */
    vxc_command *transforms; /* forward and inverse, which are planned when first used */
} vxc_stage_batch;

/* Each of these issues one step on the batch's stream. */
void vxc_launch_band(const vxc_stage_batch *batch, const char *kernel, const vxc_view_band *band);
void vxc_launch_transform(const vxc_stage_batch *batch, const vxc_fft_shape *shape, float *to,
                          const float *from, vxc_extent work);

/* Whether there are stages, and all of them have kernels. */
bool vxc_device_can_correct(const vxc_corrections *corrections);

vxc_need vxc_device_corrections_need(const vxc_corrections *corrections, const vxc_source *views,
                                     const vxc_range runs[2], const vxc_tuning *tuning);

/* Of `from`, this uses the views, the flat field and the corrections. */
vxc_status vxc_correct_on_device(vxc_held **held, const vxc_correcting *from,
                                 const vxc_holding *wanted);
