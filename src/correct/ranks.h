/* Sorting each column of a sinogram over the views, and putting it back. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct vxc_ranks {
    float
        *values; /* [view][column], or [rank][column] while sorted; lines are `step` floats apart */
    size_t step, views, columns;
    float *spare; /* aligned to 8 bytes; it keeps the order */
} vxc_ranks;

size_t vxc_ranks_spare_floats(size_t views, size_t columns);

/* Subtracts `offsets` from the columns, and sorts them. Equal values keep the order of the views.
 */
void vxc_ranks_sort(const vxc_ranks *ranks, const float *offsets);

/* Moves each value to the view that its rank came from. */
void vxc_ranks_restore(const vxc_ranks *ranks);
