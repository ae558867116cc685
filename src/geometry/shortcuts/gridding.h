/* Backprojection of parallel rays as a non-uniform FFT. J. D. O'Sullivan, "A fast sinc function
 * gridding algorithm for Fourier inversion in computer tomography", IEEE Trans. Med. Imaging 4(4),
 * 1985, with the window of A. H. Barnett, J. Magland and L. af Klinteberg, SIAM J. Sci. Comput.
 * 41(5), 2019.
 *
 * The part of a filtered row that the box falls on, joined by straight lines, is a Fourier series.
 * Each of its terms is a plane wave across the slice, and a view's terms lie on a spoke in the
 * plane of frequencies. They are spread onto a grid there, which one 2-D transform turns into the
 * slice. Since the rows are weighted and filtered as for any backprojection, so are all centres,
 * tilts, angles and voxels taken care of. */
#pragma once

#include "core/report.h"
#include "geometry/trajectory.h"

enum {
    VXC_WINDOW_CELLS = 4, /* that a term is spread over, along each axis */
    VXC_WINDOW_BITS = 10, /* of its place within a cell that choose the weights */
    VXC_SPOKE_BITS = 32   /* of fraction, in a place on the grid */
};

typedef struct vxc_gridding {
    int period;      /* columns of a filtered row in the series; 0 if backprojecting is quicker */
    int frequencies; /* its terms, from 0 on. Those past half the period are aliases */
    int cells[2];    /* of the grid, along x and y */
} vxc_gridding;

typedef struct vxc_spoke {
    int first;  /* the column that the period starts at */
    int middle; /* the one that the voxel (size / 2, size / 2) falls on, and the rest of its place
                 */
    double fraction;
    float turn[2];   /* exp(2 pi i fraction) */
    int64_t pace[2]; /* cells from one term to the next */
} vxc_spoke;

/* The voxels that are wanted are those of the box that are within `radius` of the axis. */
typedef struct vxc_gridding_job {
    const vxc_trajectory *views; /* as filtered, and upright */
    const vxc_grid *box;
    double radius;
    double voxels; /* in a slice, that are not masked */
    double pixel;  /* columns in a measured pixel */
} vxc_gridding_job;

vxc_gridding vxc_gridding_of(const vxc_gridding_job *job);

typedef struct vxc_gridding_tables {
    vxc_spoke *spokes;                  /* for each view */
    float *gains;                       /* for each frequency */
    float (*weights)[VXC_WINDOW_CELLS]; /* of the cell before a term's own, and those after it */
    float *tapers[2];                   /* for each voxel along x and y, what undoes the window */
} vxc_gridding_tables;

/* Free them, also after a failure. */
vxc_status vxc_gridding_tables_make(vxc_gridding_tables *tables, const vxc_gridding *gridding,
                                    const vxc_gridding_job *job, vxc_report *report);
void vxc_gridding_tables_free(vxc_gridding_tables *tables);
