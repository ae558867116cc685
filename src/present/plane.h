/* Images of floats, and the grey window that suits them. */
#pragma once

#include "core/report.h"
#include "geometry/trajectory.h"

/* A section of a volume, or another image. Pairs are across, then up. */
typedef struct vxc_plane {
    float *values; /* owned; the bottom row first, and NaN where nothing is known */
    int size[2];
    double pitch[2];  /* of the values, as lengths */
    const char *axes; /* a letter for each */

    /* Value i covers the voxel indices from first + i * step up to the next value's. */
    double first[2], step[2];
    char label[96];
} vxc_plane;

static inline size_t vxc_plane_count(const vxc_plane *plane) {
    return (size_t)plane->size[0] * (size_t)plane->size[1];
}

/* Takes the values of a plane that has its size, and makes them unknown. */
vxc_status vxc_plane_take(vxc_plane *plane, vxc_report *report);
void vxc_planes_free(vxc_plane *planes, int count);

/* Describes the middle section of a grid, with one value for step[axis] voxels, but takes no
 * values. `corner` is the index of the grid's first voxel in the box that it was cropped from. */
vxc_plane vxc_section_of(const vxc_grid *grid, const int corner[3], int normal, const int step[3]);

/* Fills a plane's row with the means of blocks of step[0] x step[1] values, from a strip of an
 * image that is `width` wide and `height` high. */
void vxc_plane_reduce(vxc_plane *plane, int row, const float *strip, int width, int height);

/* The values for black and white, which leave out rare extremes and the zeros of a mask. */
vxc_status vxc_planes_window(double window[2], const vxc_plane *planes, int count,
                             vxc_report *report);
