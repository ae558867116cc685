#include "recon/solvers.h"

#include "base/system.h"

/* A row or a column that sums to less than this share of a typical one is weighted as if it did. */
#define LEAST_SUM 0.05

/* For tv. The first trades the dual steps against the primal ones, and the second is the gradient's
 * share of the operator beside A's. Neither changes the solution. The third is what a weight of 1
 * takes off an edge, as a share of a typical unknown. */
#define TV_BALANCE 0.1
#define TV_SHARE 0.2
#define TV_STRENGTH 0.5

enum { MOST_VECTORS = 3 };

typedef struct {
    vxc_operator *a;
    float *x;
    const float *b;
    float *unknowns[MOST_VECTORS], *data[MOST_VECTORS]; /* what they hold is up to the method */
    vxc_scalars *scalars;
    float *notes;
    double tv_weight;
    float field_step, field_limit;
} problem;

static uint64_t count_of(const int size[3]) {
    return (uint64_t)size[0] * (uint64_t)size[1] * (uint64_t)size[2];
}

static void compute_on(const problem *p, const int size[3], vxc_step step) {
    const double *spacing = p->a->spacing;
    for (int axis = 0; axis < 3; axis++) {
        step.size[axis] = size[axis];
        step.slopes[axis] = (float)(fmin(fmin(spacing[0], spacing[1]), spacing[2]) / spacing[axis]);
    }
    step.parts = (int)VXC_MIN(VXC_DIVIDE_UP(count_of(size), VXC_PART_ELEMENTS), VXC_MOST_PARTS);
    step.scalars = p->scalars;
    step.notes = p->notes;
    p->a->compute(p->a, &step);
}

#define ON_UNKNOWNS(p, ...) compute_on(p, (p)->a->sizes[VXC_UNKNOWNS], (vxc_step){__VA_ARGS__})
#define ON_DATA(p, ...) compute_on(p, (p)->a->sizes[VXC_DATA], (vxc_step){__VA_ARGS__})

/* sum(a a) / sum(|a| b), or 1 if there is nothing to go by. */
static double typical(const problem *p, int space, const float *a, const float *b) {
    float value = 0;
    compute_on(p, p->a->sizes[space], (vxc_step){VXC_MAGNITUDES, VXC_RATIO, .a = a, .b = b});
    p->a->read(p->a, &value, p->notes, 1);
    return value > 0 ? value : 1;
}

/* Leaves A's column sums in unknowns[1] and its row sums in data[1], and gives typical ones. */
static void sum_entries(const problem *p, double sums[2]) {
    ON_UNKNOWNS(p, VXC_FILL, .u = p->unknowns[0], .k = {1});
    ON_DATA(p, VXC_FILL, .u = p->data[0], .k = {1});
    p->a->forward(p->a, p->unknowns[0], p->data[1]);
    p->a->adjoint(p->a, p->data[0], p->unknowns[1]);
    sums[VXC_UNKNOWNS] = typical(p, VXC_UNKNOWNS, p->unknowns[1], NULL);
    sums[VXC_DATA] = typical(p, VXC_DATA, p->data[1], NULL);
}

/* Notes the residual, and leaves it in data[0], times any weights. */
static void misfit(const problem *p, const float *weights) {
    p->a->forward(p->a, p->x, p->data[0]);
    ON_DATA(p, VXC_MISFIT, VXC_RESIDUAL, .u = p->data[0], .a = p->b, .b = weights);
}

/* x += C A' R (b - A x), where C and R divide by the sums of the columns and the rows. */
static void start_sirt(problem *p) {
    double sums[2];
    sum_entries(p, sums);
    ON_UNKNOWNS(p, VXC_INVERT, .u = p->unknowns[1],
                .k = {1, (float)(LEAST_SUM * sums[VXC_UNKNOWNS])});
    ON_DATA(p, VXC_INVERT, .u = p->data[1], .k = {1, (float)(LEAST_SUM * sums[VXC_DATA])});
    misfit(p, p->data[1]);
}

static void iterate_sirt(const problem *p) {
    p->a->adjoint(p->a, p->data[0], p->unknowns[0]);
    ON_UNKNOWNS(p, VXC_ADD, .u = p->x, .a = p->unknowns[0], .b = p->unknowns[1]);
    misfit(p, p->data[1]);
}

/* Conjugate gradients on A' A x = A' b. Each step is the best along its direction, even when
 * rounding has spoilt the directions, so the residual cannot rise. */
static void start_cgls(problem *p) {
    ON_UNKNOWNS(p, VXC_FILL, .u = p->unknowns[1]);
    misfit(p, NULL);
}

static void iterate_cgls(const problem *p) {
    float *slope = p->unknowns[0], *direction = p->unknowns[1];
    float *residual = p->data[0], *change = p->data[1];
    p->a->adjoint(p->a, residual, slope);
    ON_UNKNOWNS(p, VXC_PRODUCTS, VXC_BETA, .a = slope);
    ON_UNKNOWNS(p, VXC_REDIRECT, .u = direction, .a = slope);
    p->a->forward(p->a, direction, change);
    ON_DATA(p, VXC_PRODUCTS, VXC_ALPHA, .a = change, .b = residual);
    ON_UNKNOWNS(p, VXC_ADVANCE, .u = p->x, .a = direction, .k = {1});
    ON_DATA(p, VXC_ADVANCE, VXC_RESIDUAL, .u = residual, .a = change, .k = {-1});
}

/* The least (A x - b)' R (A x - b) / 2 + lambda |grad x| with x >= 0, by Chambolle and Pock's
 * primal-dual method with diagonal steps. The data's dual variable carries the last A x with it, so
 * x itself is projected, not its extrapolation, and the residual is the true one. */
static void update_duals(const problem *p) {
    ON_UNKNOWNS(p, VXC_GRADIENT, .u = p->unknowns[2], .a = p->unknowns[0],
                .k = {p->field_step, p->field_limit});
    p->a->forward(p->a, p->x, p->data[0]);
    ON_DATA(p, VXC_DUAL, VXC_RESIDUAL, .u = p->data[0], .v = p->data[2], .a = p->b, .b = p->data[1],
            .k = {(float)TV_BALANCE});
}

static void start_tv(problem *p) {
    double sums[2];
    sum_entries(p, sums);
    double column = sums[VXC_UNKNOWNS], level = typical(p, VXC_DATA, p->b, p->data[1]);
    double terms = sums[VXC_DATA] / p->a->spacing[0]; /* in a row */
    p->field_limit = (float)(TV_STRENGTH * p->tv_weight * level * column / terms);
    p->field_step = (float)(TV_BALANCE * TV_SHARE * column / 12); /* 2 entries a row, 6 a column */
    ON_UNKNOWNS(p, VXC_INVERT, .u = p->unknowns[1],
                .k = {(float)(1 / TV_BALANCE), 0, (float)(TV_SHARE * column)});
    ON_DATA(p, VXC_INVERT, .u = p->data[1], .k = {1, (float)(LEAST_SUM * sums[VXC_DATA])});
    ON_DATA(p, VXC_FILL, .u = p->data[2]);
    ON_UNKNOWNS(p, VXC_FILL, .u = p->unknowns[0]);
    for (uint64_t axis = 0; axis < 3; axis++)
        ON_UNKNOWNS(p, VXC_FILL, .u = p->unknowns[2] + axis * count_of(p->a->sizes[VXC_UNKNOWNS]));
    update_duals(p);
}

static void iterate_tv(const problem *p) {
    p->a->adjoint(p->a, p->data[0], p->unknowns[0]);
    ON_UNKNOWNS(p, VXC_DIVERGENCE, .u = p->x, .v = p->unknowns[0], .a = p->unknowns[1],
                .b = p->unknowns[2]);
    update_duals(p);
}

static const struct {
    void (*start)(problem *p);
    void (*iterate)(const problem *p);
    uint64_t unknowns[MOST_VECTORS], data[MOST_VECTORS]; /* each vector's length, in those */
} methods[] = {[VXC_SIRT] = {start_sirt, iterate_sirt, {1, 1}, {1, 1}},
               [VXC_CGLS] = {start_cgls, iterate_cgls, {1, 1}, {1, 1}},
               [VXC_TV] = {start_tv, iterate_tv, {1, 1, 3}, {1, 1, 1}}};

enum { SCALAR_FLOATS = sizeof(vxc_scalars) / sizeof(float) };

uint64_t vxc_solver_floats(const vxc_solver *solver, uint64_t unknowns, uint64_t data) {
    uint64_t floats = SCALAR_FLOATS + (uint64_t)solver->iterations + 1;
    for (int i = 0; i < MOST_VECTORS; i++)
        floats +=
            methods[solver->method].unknowns[i] * unknowns + methods[solver->method].data[i] * data;
    return floats;
}

static vxc_status take_vectors(problem *p, const vxc_solver *solver) {
    vxc_operator *a = p->a;
    for (int i = 0; i < MOST_VECTORS && methods[solver->method].data[i]; i++) {
        p->unknowns[i] =
            a->take(a, methods[solver->method].unknowns[i] * count_of(a->sizes[VXC_UNKNOWNS]));
        p->data[i] = a->take(a, methods[solver->method].data[i] * count_of(a->sizes[VXC_DATA]));
    }
    float *small = a->take(a, SCALAR_FLOATS + (size_t)solver->iterations + 1);
    VXC_TRY(a->submit(a, 0));
    p->scalars = (vxc_scalars *)small;
    p->notes = small + SCALAR_FLOATS;
    compute_on(p, (const int[]){SCALAR_FLOATS, 1, 1}, (vxc_step){VXC_FILL, .u = small});
    return VXC_OK;
}

vxc_status vxc_solve(const vxc_solver *solver, vxc_operator *a, float *x, const float *b,
                     float *residuals, const vxc_run *run, vxc_report *report) {
    problem p = {a, x, b, .tv_weight = solver->tv_weight};
    double start = vxc_now();
    VXC_TRY(vxc_tick(run, "iterate", 0, solver->iterations, report));
    VXC_TRY(take_vectors(&p, solver));
    methods[solver->method].start(&p);
    VXC_TRY(a->submit(a, 0));
    vxc_report_time(report, "weigh", vxc_now() - start);
    start = vxc_now();
    for (int done = 1; done <= solver->iterations; done++) {
        methods[solver->method].iterate(&p);
        VXC_TRY(a->submit(a, done < solver->iterations));
        VXC_TRY(vxc_tick(run, "iterate", done, solver->iterations, report));
    }
    vxc_report_time(report, "iterate", vxc_now() - start);
    return a->read(a, residuals, p.notes, (size_t)solver->iterations + 1);
}
