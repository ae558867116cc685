/* FDK in plain double precision, for any pose of each view, written from docs/geometry.md. It
 * shares no code with the library: it convolves directly, and follows each voxel's ray to the
 * detector. test_reference.c holds it to analytic phantoms. */
#pragma once

#include <stdbool.h>

typedef struct vec3 {
    double x, y, z;
} vec3;

/* Where one view's source and detector are, in mm. */
typedef struct reference_pose {
    vec3 source;      /* for a parallel beam, the direction of the rays instead */
    vec3 middle;      /* of the detector */
    vec3 column, row; /* the steps to the next pixels */
} reference_pose;

typedef struct reference_scan {
    int views, rows, columns;
    double sod, sdd;
    double pitch[2];
    double center, center_row, tilt;
    double shift, lean; /* of the axis */
    double start, arc;  /* view i is at start + i * arc / views, in degrees */
    const char *filter;
    double cutoff;
    int size[3];
    double voxel[3], offset[3];
    bool mask;
    bool parallel; /* then the distances mean nothing */

    /* One for each view, in the order of their angles, or NULL for the circle above. Beside poses,
     * `arc` says only which way the scan turns and whether all the way round, and the other numbers
     * of the circle serve only the mask and the resampling. */
    const reference_pose *poses;
} reference_scan;

reference_pose reference_pose_of(const reference_scan *scan, int view);

/* The place of a pixel's centre. */
vec3 reference_pixel(const reference_scan *scan, const reference_pose *pose, double row,
                     double column);

/* Takes line integrals [view][row][column], and returns a volume [z][y][x] to be freed. With
 * `rectify`, it resamples the views as `precision fast` is documented to. An offset detector must
 * be on a circle whose axis neither leans nor is shifted. */
double *reference_fdk(const reference_scan *scan, const double *integrals, bool rectify);
