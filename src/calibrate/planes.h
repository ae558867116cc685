/* What a view says of each plane through its source: the slope, across the plane, of the sample's
 * integral over it (Grangeat's relation). A plane is known by the line in which it meets the
 * detector.
 *
 * Points are (x, y, 1), right of and above the detector's middle, in reduced pixels over `radius`.
 * A line l holds the points with l.p = 0. */
#pragma once

#include "calibrate/strips.h"

enum { VXC_PLANE_VIEWS = 96, VXC_LINES_AT_ONCE = 16 };

#define VXC_FINEST_BLUR 1.25 /* in reduced pixels */

typedef struct vxc_planes_seen {
    int views, numbers[VXC_PLANE_VIEWS];
    int size[2], bin[2]; /* of the reduced views, along VXC_COLUMN and VXC_ROW */
    double radius;       /* half their diagonal */
    float *pixels;       /* [row][column][VXC_PLANE_VIEWS], less the level of air */
    float *noise;        /* likewise, their variances up to a factor */
    float *cuts;         /* [border pixel][VXC_PLANE_VIEWS]: 1 where the sample runs off the view */

    double blur, step; /* the tables' deviation and their step across lines, in reduced pixels */
    int angles, offsets;
    float (*slopes)[2]; /* [view][angle][offset]: the slope and its variance */
    uint8_t *whole;     /* likewise: the line holds all of the sample that is in its plane */
} vxc_planes_seen;

/* Reads and reduces the views that `views` and `numbers` name. Free them, also after a failure. */
vxc_status vxc_planes_read(vxc_planes_seen *planes, const vxc_reader *reader);
void vxc_planes_release(vxc_planes_seen *planes);

/* The most memory that they hold. */
uint64_t vxc_planes_bytes(const vxc_source *views, int threads);

/* Makes the tables. Their weights depend a little on the detector and its distance. */
vxc_status vxc_planes_tabulate(vxc_planes_seen *planes, const vxc_detector *detector, double sdd,
                               double blur, const vxc_reader *reader);

/* Whether the tables of far views differ by more than those of neighbours. */
bool vxc_planes_change(const vxc_planes_seen *planes);

/* The matrix that takes (x, y, z, 1) to a point of the view. */
void vxc_planes_camera(double camera[3][4], const vxc_planes_seen *planes,
                       const vxc_detector *detector, const vxc_pose *pose);

bool vxc_plane_is_whole(const vxc_planes_seen *planes, int view, const double line[3]);

/* The slope toward the line's positive side and its variance, which is known only up to a factor,
 * and the gradients of both with respect to the line. */
enum { VXC_SLOPE, VXC_VARIANCE };

typedef struct vxc_slope {
    double value[2], gradient[2][3];
} vxc_slope;

/* Takes up to VXC_LINES_AT_ONCE lines, so as to wait for memory only once. */
void vxc_plane_slopes(vxc_slope *slopes, const vxc_planes_seen *planes, int view,
                      const double (*lines)[3], int count);
