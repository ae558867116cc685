/* Making the prior image of a sample with metal. */
#pragma once

#include "correct/estimate.h"
#include "correct/metal/prior.h"

enum { VXC_METAL_THRESHOLD, VXC_METAL_IN_PIXELS }; /* the stage's parameters */

/* The most that it takes, beside a view for each thread. */
uint64_t vxc_metal_survey_bytes(const vxc_metal_frame *frame);

/* Fills the stage's table. If the stage is `auto`, this also finds its threshold, or turns it off.
 */
vxc_status vxc_survey_metal(vxc_stage *stage, const vxc_estimating *with);
