/* Finding the pixels that no constant can mend. */
#pragma once

#include "correct/stage.h"

/* Puts NaN for each of them into the stripes that have been found in these views. */
vxc_status vxc_mark_broken(float *stripes, const vxc_source *views, vxc_pool *pool,
                           vxc_report *report);
