/* What the host gives the kernels of the Fourier method; see geometry/shortcuts/gridding.h. */
#pragma once

#include "device/kernels/arguments.h"

enum {
    VXC_MOST_PAIRS = 32,    /* of slices in a band; a thread of a warp has each */
    VXC_TURN_TERMS = 32,    /* that a block puts in their places */
    VXC_GRID_TILE = 4,      /* a thread has a square of so many cells, */
    VXC_GRID_REACH = 7,     /* which the terms in a square of this many fall on */
    VXC_GRID_TILES = 4,     /* in a block */
    VXC_GRID_PLACES = 1024, /* in a cell, that have weights of their own */
    VXC_GRID_BITS = 32      /* of fraction, in a place on the grid */
};

/* As a vxc_spoke, for one slot of the schedule. */
typedef struct vxc_period {
    int first, middle;
    float fraction;
} vxc_period;

/* Spokes are listed by the direction of their pace, from 0 to pi. */
typedef struct __attribute__((aligned(16))) vxc_sorted_spoke {
    int64_t pace[2];
    float inverse[2]; /* terms for each cell */
    float angle;
    int slot;
} vxc_sorted_spoke;

/* Two neighbouring slices are the two parts of one complex slice. */
typedef struct vxc_spectra {
    float *terms; /* complex, [band][slot][term][pair], from the most negative frequency on */
    int slots, frequencies;
    int pairs, bands;
} vxc_spectra;

typedef struct vxc_periods_arguments {
    vxc_rows rows;
    vxc_spectra spectra;
    const vxc_slot *slots;
    const vxc_period *periods;
    const float *gains; /* for each frequency */
    float *lines;       /* complex, [view][band][pair][place in the period] */
    int period, slices;
    float lowest;    /* slice's height, in voxels */
    float principal; /* row */
} vxc_periods_arguments;

typedef struct vxc_grid_arguments {
    vxc_spectra spectra;
    const vxc_sorted_spoke *spokes;
    const float *weights; /* of a tile's cells, for each place within its reach */
    const float *tapers[2];
    const int *spans;
    float *grid; /* complex, [pair][y][x] */
    float *volume;
    int cells[2], size[3];
    int band;
    float radius; /* in cells, beyond which there is no term */
    int unused;
} vxc_grid_arguments;
