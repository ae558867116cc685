/* What a view's pixels are multiplied by before they are filtered. GPU kernels include this too. */
#pragma once

/* A pixel's ray runs along (1, a, b) in the detector's frame, with a = (column - foot[0]) *
 * pitch[0] and b = (foot[1] - row) * pitch[1]. It counts for inward . (1, a, b) / |(1, a, b)|, and
 * its fan angle has the tangent onward . (1, a, b) / inward . (1, a, b). Parallel rays have a pitch
 * of 0. */
typedef struct vxc_weights {
    float foot[2], pitch[2];
    float inward[3], onward[3];
    float from_start, to_end; /* of a short scan's arc, in radians */

    /* For an offset detector, in columns, as linear forms in (1, column, row): how far a pixel is
     * from the overlap's outer end, and how wide the overlap is there. */
    float inside[3], overlap[3];
} vxc_weights;
