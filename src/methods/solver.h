/* What a solver of A x = b works with: an operator with no negative entry, and vector algebra. */
#pragma once

#include "operators/operator.h"

/* A row or a column that sums to less than this share of a typical one is weighted as if it did. */
#define VXC_LEAST_SUM 0.05

typedef enum { VXC_VOXELS, VXC_PIXELS } vxc_space;

typedef struct vxc_system {
    vxc_operator *A;
    float *x; /* holds a first guess */
    const float *b;
    int iterations;
    double tv_weight;

    /* The rest belongs to solver.c. */
    vxc_scalars *scalars;
    float *residuals; /* |b - A x| at the start and after each iteration */
    int done;         /* iterations that have been started */
    double since;
    vxc_status status;
} vxc_system;

typedef struct vxc_solver {
    /* Improves x. It makes a step with the rule VXC_RESIDUAL at the start and in each iteration. */
    void (*solve)(vxc_system *system);
    int volumes, sinograms; /* how many of each its vectors come to, beside x and b */

    /* Its defaults. The columns are counted after binning. */
    double (*iterations)(double columns);
    bool from_fdk;
    double tv_weight; /* 0 if it takes none */
} vxc_solver;

/* The floats that a solver takes, beside x and b. */
uint64_t vxc_solver_floats(const vxc_solver *solver, int iterations, uint64_t voxels,
                           uint64_t pixels);

/* Runs a solver within a call of the operator. `residuals` is on the host. */
vxc_status vxc_solve(const vxc_solver *solver, vxc_system system, float *residuals);

/* A solver takes its vectors, each of `count` volumes or sinograms, returns unless vxc_ready says
 * that they are there, and then iterates while vxc_next_iteration tells it to. */
float *vxc_vector(vxc_system *system, vxc_space space, size_t count);
bool vxc_ready(vxc_system *system);
bool vxc_next_iteration(vxc_system *system);

/* One step of device/algebra.h. */
void vxc_compute(const vxc_system *system, vxc_space space, vxc_step step);
#define VXC_ON_VOXELS(system, ...) vxc_compute(system, VXC_VOXELS, (vxc_step){.kind = __VA_ARGS__})
#define VXC_ON_PIXELS(system, ...) vxc_compute(system, VXC_PIXELS, (vxc_step){.kind = __VA_ARGS__})

/* sum(a a) / sum(|a| b), where a missing b is 1; or 1 if there is nothing to go by. */
double vxc_typical(const vxc_system *system, vxc_space space, const float *a, const float *b);

/* Gives the sums of A's columns and of its rows. It overwrites a spare vector of each kind. */
void vxc_sum_entries(const vxc_system *system, float *columns, float *rows, float *spare_voxels,
                     float *spare_pixels);
