/* Two views must say the same of each plane through both their sources (Aichert and others,
 * "Epipolar consistency in transmission imaging", 2015). Those planes are the pair's pencil. */
#pragma once

#include "calibrate/planes.h"

/* The numbers of a bench, in the units of their options. */
enum {
    VXC_BENCH_ROW,
    VXC_BENCH_LEAN,
    VXC_BENCH_SDD,
    VXC_BENCH_ARC,
    VXC_BENCH_FEED,
    VXC_BENCH_CENTER,
    VXC_BENCH_TILT,
    VXC_BENCH_NUMBERS
};

enum { VXC_MOST_PENCILS = 2048, VXC_MOST_PLANES = 160000 };

/* Sums over planes, of the difference r between the two views and of its derivatives J. */
typedef struct vxc_misfit {
    double cost, energy;             /* r r, and the squares of what the views say */
    double score[VXC_BENCH_NUMBERS]; /* J r */
    double normal[VXC_BENCH_NUMBERS][VXC_BENCH_NUMBERS]; /* J J; a pencil has the lower half */
} vxc_misfit;

typedef struct vxc_pencil {
    int views[2];
    vxc_range planes;
    vxc_misfit misfit;
} vxc_pencil;

typedef struct vxc_pencils {
    vxc_planes_seen seen;
    const vxc_trajectory *geometry;
    double shares[VXC_PLANE_VIEWS]; /* each view's angle, over `arc` */
    vxc_pool *pool;

    int count, planes;
    vxc_pencil at[VXC_MOST_PENCILS];

    /* A plane is held by a point of its first view, so that it stays there as the bench changes. */
    float points[VXC_MOST_PLANES][3];
} vxc_pencils;

vxc_detector vxc_bench_detector(const vxc_trajectory *geometry, const double *bench);

/* Chooses planes that both views see whole, of pairs that are at most so many degrees apart. */
void vxc_pencils_choose(vxc_pencils *pencils, const double *bench, double apart);

/* Drops the planes that would not be whole on another bench. */
void vxc_pencils_prune(vxc_pencils *pencils, const double *bench);

/* Finds each pencil's misfit, and their sum. Derivatives are for each of `units` that is not 0, in
 * that unit; `units` may be NULL. */
vxc_misfit vxc_pencils_compare(vxc_pencils *pencils, const double *bench, const double *units);
