/* Cutting a volume's slices into slabs, and sharing them out. */
#pragma once

#include "os/common.h"

/* Slice k is the image of slice `fold` - k in the source's plane. */
enum { VXC_NO_FOLD = -1 };

/* Share `part` of `parts`, from 0. With a fold, a slice goes with its image, if that leaves no part
 * idle. So a share is empty only if there are more parts than slices, and then with any fold. */
vxc_slab vxc_share(int slices, int fold, int part, int parts);

/* Covers the wanted slices, or with `wanted` NULL all, by slabs of at most `thickness`. Slabs with
 * a fold go from the source's plane outward, and others upward. `slabs` has room for `slices`.
 * Returns their number. */
int vxc_cut_slabs(vxc_slab *slabs, const bool *wanted, int slices, int fold, int thickness);
