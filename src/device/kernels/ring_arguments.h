/* What the host gives the kernels of `rings sort`, and how they lay out their memory. */
#pragma once

#include "device/stripes/search.h"

enum {
    VXC_ABREAST = 32,        /* lines that are searched side by side, with their values in turn */
    VXC_SORTED_COLUMNS = 16, /* of a block that sorts, or that follows the levels, */
    VXC_SORTERS = 32,        /* and the threads for each of those columns */
    VXC_FOLLOWERS = 16,
    VXC_SORTING_BLOCKS = 128 /* whose entries stay in the second-level cache together */
};

typedef struct vxc_rings_shape {
    int views, rows, columns, widest;
} vxc_rings_shape;

typedef struct vxc_rings_arguments {
    float *values; /* of view 0's first row */
    int64_t step;  /* from view to view */
    float *spare;
    double axis[2]; /* its column in row 0, and its slope */
    vxc_rings_shape shape;
    int first_row, unused;
} vxc_rings_arguments;

/* Where each array starts, in floats. */
typedef struct vxc_rings_layout {
    size_t mean, steady, faulty, faults; /* [row][column] */
    size_t keys, found, taken;           /* [row][column][level]; a key is two floats */
    size_t entries;                      /* [sorting block][view][column], as keys */
    size_t lines, line_floats;           /* the latter for one search */
    size_t total;
} vxc_rings_layout;

VXC_PIXEL_FUNCTION vxc_rings_layout vxc_rings_layout_of(vxc_rings_shape shape) {
    size_t pixels = (size_t)shape.rows * (size_t)shape.columns, levels = pixels * VXC_MOST_LEVELS;
    size_t bundles = (size_t)shape.rows * (size_t)((shape.columns - 1) / VXC_SORTED_COLUMNS + 1);
    size_t blocks = bundles < VXC_SORTING_BLOCKS ? bundles : (size_t)VXC_SORTING_BLOCKS;
    vxc_rings_layout at;
    at.line_floats =
        3 * (size_t)shape.columns + vxc_search_spare_floats(shape.columns, shape.widest);
    at.lines = 0;
    at.keys = (size_t)shape.rows * VXC_MOST_LEVELS * at.line_floats;
    at.found = at.keys + 2 * levels;
    at.taken = at.found + levels;
    at.entries = at.taken + levels;
    at.mean = at.entries + 2 * blocks * (size_t)shape.views * VXC_SORTED_COLUMNS;
    at.steady = at.mean + pixels;
    at.faulty = at.steady + pixels;
    at.faults = at.faulty + pixels;
    at.total = at.faults + pixels;
    return at;
}
