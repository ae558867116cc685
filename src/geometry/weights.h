/* What a view is multiplied by, before it is filtered and after. GPU kernels include this too. */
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

    int curved;  /* then all of the above is for a pixel's place in the plane, and a is its tangent
                  */
    int hilbert; /* the view is for the Hilbert filter; see geometry/redundancy.h */
} vxc_weights;

/* The source's way is tabled in this many stretches a turn. A place on it counts those. */
enum { VXC_STRETCHES = 128 };

/* At each end of the heights that a view sees, its claim fades over this share of them. */
#define VXC_TAPER 0.2F

/* At a stretch's start, and the change to its end. The gain fades at the ends of the way. */
typedef struct __attribute__((aligned(16))) vxc_stretch {
    float height, rise, gain, growth;
} vxc_stretch;

typedef struct vxc_redundancy {
    const vxc_stretch *stretches; /* NULL for a circle */
    int count;
    float radius; /* of the source's way; 0 for a parallel beam */
    float sense;  /* as in vxc_course */

    /* At a distance d, a view sees from edges[0] . (1, d) above the source to edges[1] . (1, d).
     * The distance is the depth, or for a curved detector the length, as seen from above. For a
     * parallel beam it counts from the axis. */
    float edges[2][2];
    int curved;
    int opposite; /* rays from the other side share too, as they do unless the detector is offset */
    int unused;
} vxc_redundancy;

typedef struct vxc_vantage {
    float place, sine, cosine; /* of the source's angle there */
} vxc_vantage;

/* A filtered view counts by its share at the first vantage. After the Hilbert filter, it counts by
 * how much less that is at the second. */
typedef struct vxc_leg {
    vxc_vantage vantages[2];
    int hilbert;
} vxc_leg;
