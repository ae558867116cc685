/* What a solver of A x = b works with: an operator with no negative entry, and vector algebra. */
#pragma once

#include "methods/checkpoint.h"
#include "methods/traits.h"
#include "operators/operator.h"

/* A row or a column that sums to less than this share of a typical one is weighted as if it did. */
#define VXC_LEAST_SUM 0.05

typedef enum { VXC_VOXELS, VXC_PIXELS } vxc_space;

/* How the iterations went. The arrays are on the host, with room for one more than the most. */
typedef struct vxc_history {
    float *residuals; /* |b - A x| at the start and after each iteration */
    float *changes;   /* how far each has moved x, as a share; only a solver that stops tells */
    int count;
    int resumed; /* iterations that checkpoints gave, summed over the solves that share this */
    bool converged;
} vxc_history;

typedef struct vxc_system {
    vxc_operator *A;
    float *x; /* holds a first guess */
    const float *b;
    const float *beyond; /* what has been taken off b, for matter outside x; or NULL */
    int subsets;         /* b and A have their views one subset after the other */
    const vxc_traits *traits;
    vxc_range wanted; /* the slices of x that will be kept, by which convergence is judged */
    bool partial;     /* x is a part of the volume, so A and b are not typical of the scan */
    int iterations;
    double weight, tolerance;
    vxc_history *history;
    vxc_checkpoint *checkpoint;
    bool tells; /* the report is to have the latest change, for the caller's progress */

    /* The rest belongs to solver.c. */
    vxc_scalars *scalars;
    float *residuals; /* the history's, where the operator computes */
    int done;         /* iterations that have been started */
    int shown;
    double since;
    vxc_status status;
} vxc_system;

typedef struct vxc_solver {
    /* Improves x. It makes a step with the rule VXC_RESIDUAL at the start and in each iteration,
     * unless it has a tolerance: then it writes the history's residuals, and notes each change. */
    void (*solve)(vxc_system *system);
    int volumes, sinograms, subset_vectors; /* how many of each it takes, beside x and b */
    bool whole;    /* where it stops depends on sums over all of x, so slabs would show seams */
    bool weighs;   /* it leaves out a ray whose line integral is VXC_NO_RAY */
    double finest; /* the thinnest slice, in rows, that it fills in when it starts from zero */
    int (*subsets)(double views); /* for so many that see a voxel; NULL for one */

    /* Its defaults. The columns are counted after binning. */
    double (*iterations)(double columns);
    bool from_fdk;
    const char *weight; /* the option that scales its prior, if it has one */
    double tolerance;   /* the change at which it stops; 0 if it never does */
} vxc_solver;

/* View v is in subset v % subsets. This gives the place of a subset, once they are sorted so. */
static inline vxc_range vxc_subset_views(int views, int subsets, int subset) {
    return (vxc_range){subset * (views / subsets) + VXC_MIN(subset, views % subsets),
                       views / subsets + (subset < views % subsets)};
}

/* The floats that a solver takes, beside x and b: in all, and at most in small vectors. */
uint64_t vxc_solver_floats(const vxc_solver *solver, int subsets, const vxc_projecting *job);
uint64_t vxc_solver_small_floats(int iterations, const vxc_projecting *job);

/* Runs a solver within a call of the operator. */
vxc_status vxc_solve(const vxc_solver *solver, vxc_system system);

/* A solver takes its vectors, each of `count` volumes or sinograms, returns unless vxc_ready says
 * that they are there, and then iterates while vxc_next_iteration tells it to. */
float *vxc_vector(vxc_system *system, vxc_space space, size_t count);
bool vxc_ready(vxc_system *system);
bool vxc_next_iteration(vxc_system *system);

/* Beside x, these are all that one iteration may leave to the next: such vectors, and numbers on
 * the host. The first vxc_next_iteration of a resumed run sets them to what they were. */
float *vxc_carried_vector(vxc_system *system, vxc_space space, size_t count);
void vxc_carry(vxc_system *system, void *numbers, size_t bytes);

/* Says how far this iteration has moved x. It is the last, if that is within the tolerance. */
void vxc_note_change(vxc_system *system, double change);

/* One step of device/algebra.h. */
void vxc_compute(const vxc_system *system, vxc_space space, vxc_step step);
#define VXC_ON_VOXELS(system, ...) vxc_compute(system, VXC_VOXELS, (vxc_step){.kind = __VA_ARGS__})
#define VXC_ON_PIXELS(system, ...) vxc_compute(system, VXC_PIXELS, (vxc_step){.kind = __VA_ARGS__})

/* The same on some views. The step's vectors start at the first of those. */
void vxc_compute_views(const vxc_system *system, vxc_range views, vxc_step step);
#define VXC_ON_VIEWS(system, views, ...) \
    vxc_compute_views(system, views, (vxc_step){.kind = __VA_ARGS__})

/* Likewise on the wanted slices, for a step that looks at no neighbours. */
void vxc_compute_wanted(const vxc_system *system, vxc_step step);

static inline size_t vxc_pixels_before(const vxc_system *system, vxc_range views) {
    return (size_t)views.first * vxc_view_floats(&system->A->job);
}

/* sum(a a) / sum(|a| b), where a missing b is 1; or 1 if there is nothing to go by. */
double vxc_typical(const vxc_system *system, vxc_space space, const float *a, const float *b);

/* Gives the sums of A's columns and of its rows. It overwrites a spare vector of each kind. */
void vxc_sum_entries(const vxc_system *system, float *columns, float *rows, float *spare_voxels,
                     float *spare_pixels);
