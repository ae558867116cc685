/* Views cannot tell some moves from a change of the whole sample's place, or of its angle. */
#pragma once

#include "geometry/motion.h"

/* Takes from `changes` what a move and a turn of the whole sample would give, so that the least
 * remains. For each freedom that is `centered` it also takes the mean, and gives that in `means`.
 */
void vxc_least_moves(vxc_move *changes, vxc_move *means, const vxc_trajectory *still,
                     const bool centered[VXC_FREEDOMS]);
