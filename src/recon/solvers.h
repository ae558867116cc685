/* Iterative solvers of A x = b, for any linear operator with no negative entry. */
#pragma once

#include "backend/algebra.h"
#include "base/report.h"

/* In the order of the option. */
typedef enum { VXC_FDK, VXC_SIRT, VXC_CGLS, VXC_TV } vxc_method;

enum { VXC_UNKNOWNS, VXC_DATA };

/* An operator, and the place where its vectors lie. Work may be put off until `submit` or `read`,
 * and a failure shows there. An implementation starts its own struct with this one. */
typedef struct vxc_operator vxc_operator;
struct vxc_operator {
    int sizes[2][3];   /* of the unknowns and the data, with the fastest axis first */
    double spacing[3]; /* of the unknowns, in the unit of the entries */

    void (*forward)(vxc_operator *self, const float *unknowns, float *data);
    void (*adjoint)(vxc_operator *self, const float *data, float *unknowns);
    void (*compute)(vxc_operator *self, const vxc_step *step);

    /* Memory that lasts as long as the operator, or NULL. */
    float *(*take)(vxc_operator *self, size_t floats);

    /* Waits until all but `lag` submissions, 0 or 1, are over. */
    vxc_status (*submit)(vxc_operator *self, int lag);
    vxc_status (*read)(vxc_operator *self, float *host, const float *from, size_t floats);
};

typedef struct vxc_solver {
    vxc_method method;
    int iterations;
    double tv_weight;
} vxc_solver;

/* The floats that a solver takes, beside x and b. */
uint64_t vxc_solver_floats(const vxc_solver *solver, uint64_t unknowns, uint64_t data);

/* Improves x. `residuals`, on the host, receives |b - A x| at the start and after each iteration.
 */
vxc_status vxc_solve(const vxc_solver *solver, vxc_operator *a, float *x, const float *b,
                     float *residuals, const vxc_run *run, vxc_report *report);
