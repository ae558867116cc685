/* FDK in plain double precision, written from docs/geometry.md. It shares no code with the library:
 * it convolves directly, and places every voxel with a sine and a cosine. */
#pragma once

#include <stdbool.h>

typedef struct reference_scan {
    int views, rows, columns;
    double sod, sdd;
    double pitch[2];
    double center, center_row, tilt;
    double start, arc; /* view i is at start + i * arc / views, in degrees */
    const char *filter;
    double cutoff;
    int size[3];
    double voxel[3], offset[3];
    bool mask;
    bool parallel; /* then the distances mean nothing */
} reference_scan;

/* Takes line integrals [view][row][column], and returns a volume [z][y][x] to be freed. With
 * `rectify`, it resamples the views as `precision fast` is documented to. */
double *reference_fdk(const reference_scan *scan, const double *integrals, bool rectify);
