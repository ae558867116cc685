/* Sectors: neighbouring views that are interpolated along z as one.
 *
 * As the source turns by dt, the image of a point at (u, v) rises by u v dt / sdd, whatever the
 * point's depth. Cone-parallel rebinning rests on the same fact (M. Grass, T. Koehler and R.
 * Proksa, Phys. Med. Biol. 45(2), 2000). So each column of a view can be stretched, once, until all
 * views of a sector show every voxel at one height. A column of voxels then sums whole detector
 * columns, as in two dimensions, and reads its heights from the sum. */
#pragma once

#include "geometry/orbit.h"
#include "geometry/redundancy.h"
#include "geometry/shortcuts/mesh.h"
#include "geometry/shortcuts/slant.h"

enum { VXC_SECTOR_GROUP = 32 }; /* the most views of a sector that are summed at a time */

typedef struct vxc_sector {
    vxc_projection mean; /* of its views, stood upright */
    vxc_mesh mesh;
} vxc_sector;

typedef struct vxc_sectors {
    int *of; /* each view's place in the list, or -1 if it is alone. NULL if all are */
    vxc_sector *list;
    int count, members; /* sectors, and views in them */

    /* Rows by which stretching may move a pixel, or read from beside it. It is 0 if all views agree
     * as they are, as those of a parallel beam do. */
    int reach;
    int margin; /* columns by which standing a view upright may move one past the detector's side */
    int deepest, widest; /* the most levels and rays in any mesh */
} vxc_sectors;

/* The sector that a view is in, or NULL. */
static inline const vxc_sector *vxc_sector_with(const vxc_sectors *sectors, int view) {
    return sectors->count && sectors->of[view] >= 0 ? &sectors->list[sectors->of[view]] : NULL;
}

/* A voxel's value comes from this many more rows on each side, if they are stretched. */
enum { VXC_STRETCHING_ROWS = 2 };

/* What a sector shows at the height h, a view shows at scale * h + shift. */
typedef struct vxc_stretching {
    double scale, shift;
} vxc_stretching;

/* For an upright view's column that is so many steps right of the principal point. */
vxc_stretching vxc_stretching_of(const vxc_sector *sector, const vxc_projection *view,
                                 double right);

typedef struct vxc_sectoring {
    const vxc_trajectory *views;
    bool slanted;               /* they must first be stood upright */
    const vxc_meshing *meshing; /* or NULL for no meshes */
    const vxc_orbit *orbit;
    const vxc_climbing *climb;
    double radius; /* of the field of view */
    double slip;   /* the most rows by which a voxel in it may be read off its height */
    bool may_stretch;
} vxc_sectoring;

/* They do not depend on the box's slices, and on a circle not on the order of the views. Free them,
 * also after a failure. */
vxc_status vxc_sectors_make(vxc_sectors *sectors, const vxc_sectoring *job, vxc_report *report);
void vxc_sectors_free(vxc_sectors *sectors);
