/* What a prior is scaled by. It comes from a sample of the whole scan, so that slabs which are
 * solved apart all have the same. */
#pragma once

#include "data/source.h"
#include "device/backend.h"

typedef struct vxc_traits {
    /* A line integral b has the variance noise * exp(growth * (b - level)). */
    double noise, growth, level;
    double voxel; /* a typical value, were each ray's integral spread over all of its chord */
    double chord; /* a typical ray's way through the field of view */
    double views; /* that see a voxel */
    double views_a_turn;
    double rays; /* of one view, that cross a voxel */
} vxc_traits;

/* Line integrals, as vxc_read_integrals takes them. */
typedef struct vxc_line_integrals {
    const vxc_source *source;
    const vxc_flat_field *flat_field;
    int bin;
    vxc_range rows;
    const int *made_up; /* as in vxc_problem; those columns have no noise to measure */
} vxc_line_integrals;

/* Sets the last three, which need no pixels. The geometry is that after binning. */
void vxc_traits_count(vxc_traits *traits, const vxc_trajectory *geometry, const vxc_grid *grid);

/* Sets the rest. It holds an image for each thread, and VXC_TRAITS_BYTES. */
enum { VXC_TRAITS_BYTES = 3 << 20 };
vxc_status vxc_traits_measure(vxc_traits *traits, const vxc_trajectory *geometry,
                              vxc_line_integrals from, vxc_pool *pool, vxc_report *report);
