/* Views as they would be had they not moved, for measurements that take a still scan. */
#pragma once

#include "calibrate/strips.h"
#include "geometry/motion.h"

/* Gives float32 line integrals of the reader's views, with their shifts and rolls undone. All that
 * it is given must outlive it. */
vxc_status vxc_steady_open(vxc_source **source, const vxc_reader *reader,
                           const vxc_detector *detector, const vxc_move *moves);
