/* Model-based reconstruction: the x >= 0 with the least sum((A x - b)^2 / r) / 2 + lambda |grad x|,
 * where r is each ray's variance, as a share of a typical one.
 *
 * The views come in ordered subsets. Each takes a step in its dual variable y, which tends to
 * (A x - b) / r, and then x takes one. A. Chambolle, M. J. Ehrhardt, P. Richtarik and C.-B.
 * Schoenlieb, "Stochastic primal-dual hybrid gradient algorithm with arbitrary sampling and imaging
 * applications", SIAM J. Optim. 28(4), 2018.
 *
 * The dual step is a ramp filter, which nearly inverts A A', so that coarse and fine detail settle
 * together. It is level where the subset's views no longer overlap in frequency. The prior's dual z
 * takes one step in between. P. Chen, J. Huang and X. Zhang, "A primal-dual fixed point algorithm
 * for minimization of the sum of three convex separable functions", Fixed Point Theory Appl., 2016.
 */
#include <stdlib.h>

#include "methods/solver.h"

/* These set the solution. The first two are the prior's strength. */
#define BY_NOISE 0.9   /* in deviations of the backprojected noise */
#define BY_EDGES 0.12  /* against what voxels cannot show of edges, alike in all views */
#define GRAIN 0.3      /* that error in one ray, as a share of a typical voxel's integral */
#define LONE_SLICE 1.4 /* times BY_NOISE, where there are no neighbours along z to even it out */

/* These set only how soon it is reached. */
#define STEP 0.12   /* of x, over the curvature that the data give one voxel */
#define TRUSTED 1.5 /* rays of a greater variance take shorter steps */

enum { LEAST_SUBSETS = 4, MOST_SUBSETS = 12, SUBSET_VIEWS = 30, POWER_STEPS = 4 };
enum { NOTES = 2 + 2 * MOST_SUBSETS }; /* two for the move of x, and for each subset's misfit */

typedef struct {
    vxc_system *s;
    float *g, *d, *z; /* A' y, a change of that, and the prior's dual */
    float *before;    /* the wanted slices, as the last iteration left it */
    float *y;
    float *q, *scales, *change; /* of one subset */
    float *taps, *notes;
    float *host_taps;
    double *cosines;
} vectors;

/* Sends the taps of the filter whose gain is 1 / (1 / (step * ramp) + damping). */
static void set_filter(const vectors *v, double step, double damping) {
    const vxc_system *s = v->s;
    const vxc_trajectory *geometry = s->A->job.geometry;
    const vxc_grid *grid = s->A->job.grid;
    int n = geometry->detector.columns;
    double pixel = vxc_at_axis(&geometry->circle, geometry->detector.pitch[VXC_COLUMN]);
    double across = grid->size[VXC_X] * grid->voxel[VXC_X] / pixel;
    double views = fmin(s->traits->views, s->traits->views_a_turn) / s->subsets;
    double lowest = 1 / (VXC_PI * across), highest = lowest * fmax(views / 2, 1);
    double *gains = v->cosines + 2 * (size_t)n;
    for (int k = 0; k <= n; k++) {
        v->cosines[k] = v->cosines[k ? 2 * n - k : 0] = cos(VXC_PI * k / n);
        double ramp = VXC_CLAMP(k / (2.0 * n), lowest, highest) / highest;
        gains[k] = (k % n ? 2 : 1) / (1 / (step * ramp) + damping) / (2 * n);
    }
    for (int away = 0; away < n; away++) {
        double sum = 0;
        for (int k = 0, at = 0; k <= n; k++, at += at + away < 2 * n ? away : away - 2 * n)
            sum += gains[k] * v->cosines[at];
        v->host_taps[n - 1 - away] = v->host_taps[n - 1 + away] = (float)sum;
    }
    s->A->vectors->upload(s->A, v->taps, v->host_taps, vxc_step_taps(n));
}

/* d = A' change, where change = scales (taps * q) is also added to the subset's y. */
static void spread(const vectors *v, vxc_range views) {
    vxc_system *s = v->s;
    VXC_ON_VIEWS(s, views, VXC_FILTER, .u = v->change, .v = v->y + vxc_pixels_before(s, views),
                 .a = v->q, .b = v->scales, .c = v->taps);
    vxc_adjoint_some(s->A, (vxc_subset){.views = views, .pixels = v->change}, v->d);
}

static void fetch_notes(const vectors *v, float notes[NOTES], int count) {
    v->s->A->vectors->download(v->s->A, notes, v->notes, (size_t)count);
    v->s->status = v->s->A->methods->submit(v->s->A, 0);
}

/* The norm of A' ramp A for the largest subset, by the power method. `unit` is about its inverse.
 */
static double filtered_norm(const vectors *v, double unit) {
    vxc_system *s = v->s;
    const vxc_range views = vxc_subset_views(s->A->job.geometry->views, s->subsets, 0);
    set_filter(v, unit, 0);
    VXC_ON_PIXELS(s, VXC_FILL, .u = v->y);
    VXC_ON_VIEWS(s, views, VXC_FILL, .u = v->scales, .k = {1});
    VXC_ON_VOXELS(s, VXC_SCRAMBLE, .u = v->d, .k = {-0.47F});
    for (int i = 0; i < POWER_STEPS; i++) {
        vxc_forward_some(s->A, v->d, (vxc_subset){.views = views, .pixels = v->q});
        spread(v, views);
        if (i >= POWER_STEPS - 2)
            VXC_ON_VOXELS(s, VXC_PRODUCTS, .rule = VXC_ROOTS, .a = v->d, .b = v->d,
                          .notes = v->notes + (i == POWER_STEPS - 1 ? 2 : 0));
    }
    float notes[NOTES] = {0};
    fetch_notes(v, notes, 4);
    return (notes[0] > 0 && notes[2] > 0 ? notes[2] / notes[0] : 1) / unit;
}

/* Subsets that follow each other lie far apart in angle. */
static int stride_among(int subsets) {
    for (int stride = (int)(0.39 * subsets + 0.5);; stride++) {
        int a = subsets, b = stride;
        for (int rest; b; a = b, b = rest)
            rest = a % b;
        if (a == 1)
            return stride;
    }
}

static void visit_subsets(const vectors *v, vxc_step weigh, float tau, float lambda) {
    vxc_system *s = v->s;
    for (int i = 0, stride = stride_among(s->subsets); i < s->subsets; i++) {
        const vxc_range views =
            vxc_subset_views(s->A->job.geometry->views, s->subsets, i * stride % s->subsets);
        size_t before = vxc_pixels_before(s, views);
        vxc_forward_some(s->A, s->x, (vxc_subset){.views = views, .pixels = v->q});
        weigh.a = s->b + before;
        weigh.b = v->y + before;
        weigh.c = s->beyond ? s->beyond + before : NULL;
        weigh.notes = v->notes + 2 + 2 * (size_t)i;
        vxc_compute_views(s, views, weigh);
        spread(v, views);
        VXC_ON_VOXELS(s, VXC_DESCEND, .u = s->x, .v = v->d, .w = v->g, .b = v->z,
                      .k = {tau, (float)s->subsets});
        VXC_ON_VOXELS(s, VXC_GRADIENT, .u = v->z, .a = v->d, .k = {1 / (12 * tau), lambda});
        VXC_ON_VOXELS(s, VXC_SETTLE, .u = s->x, .b = v->z, .k = {tau});
    }
}

static void follow(const vectors *v, int rule) {
    const vxc_system *s = v->s;
    const float *wanted = s->x + (size_t)s->wanted.first * vxc_slice_voxels(s->A->job.grid);
    vxc_compute_wanted(
        s, (vxc_step){VXC_FOLLOW, rule, .u = v->before, .a = wanted, .notes = v->notes});
}

/* Each subset's misfit is as it was when its turn came. Returns how far x has moved, as a share. */
static double take_stock(const vectors *v) {
    vxc_system *s = v->s;
    float notes[NOTES] = {0};
    follow(v, VXC_ROOTS);
    fetch_notes(v, notes, 2 + 2 * s->subsets);
    double misfit = 0;
    for (int i = 0; i < s->subsets; i++)
        misfit += pow(notes[2 + 2 * i], 2);
    if (s->done == 1)
        s->history->residuals[0] = notes[2] * sqrtf((float)s->subsets);
    s->history->residuals[s->done] = (float)sqrt(misfit);
    return notes[0] > 0 ? notes[0] / fmaxf(notes[1], notes[0]) : 0;
}

static void iterate(const vectors *v) {
    vxc_system *s = v->s;
    const vxc_traits *scan = s->traits;
    const vxc_grid *grid = s->A->job.grid;
    double side = grid->voxel[VXC_X], curvature = scan->views * scan->rays * side * side;
    double grain = scan->voxel * side, variance = scan->noise + pow(GRAIN * grain, 2);
    double by_noise = BY_NOISE * (grid->size[VXC_Z] == 1 ? LONE_SLICE : 1);
    double lambda = s->weight * hypot(by_noise * sqrt(scan->noise * curvature),
                                      BY_EDGES * scan->voxel * curvature);
    double tau = STEP / curvature;
    double norm = filtered_norm(v, 1 / (scan->rays * side * side * grid->size[VXC_X]));
    struct {
        double sigma; /* at first the largest that is sure to be stable */
        double least; /* change, since that was set */
    } pace = {1 / (norm * tau * s->subsets), INFINITY};
    vxc_carry(s, &pace, sizeof pace);
    const vxc_step weigh = {
        .kind = VXC_WEIGH,
        .rule = VXC_ROOTS,
        .u = v->q,
        .v = v->scales,
        .k = {(float)scan->growth,
              (float)(log(fmax(scan->noise / variance, 1e-30)) - scan->growth * scan->level),
              (float)(1 - scan->noise / variance), (float)TRUSTED}};
    VXC_ON_PIXELS(s, VXC_FILL, .u = v->y);
    VXC_ON_VOXELS(s, VXC_FILL, .u = v->g);
    for (size_t axis = 0; axis < 3; axis++)
        VXC_ON_VOXELS(s, VXC_FILL, .u = v->z + axis * (vxc_volume_bytes(grid) / sizeof(float)));
    VXC_ON_VOXELS(s, VXC_SETTLE, .u = s->x, .b = v->z);
    VXC_ON_VOXELS(s, VXC_FILL, .u = v->before);
    follow(v, VXC_NO_RULE);
    for (double filtered = 0; vxc_next_iteration(s);) {
        if (filtered != pace.sigma)
            set_filter(v, filtered = pace.sigma, TRUSTED);
        visit_subsets(v, weigh, (float)tau, (float)lambda);
        double change = take_stock(v);
        vxc_note_change(s, change);
        if (change > 1.5 * pace.least) { /* the norm was too low, as it can be near the source */
            pace.sigma /= 2;
            pace.least = INFINITY;
        }
        pace.least = fmin(pace.least, change);
    }
}

static void solve(vxc_system *s) {
    const vxc_trajectory *geometry = s->A->job.geometry;
    size_t columns = (size_t)geometry->detector.columns, taps = vxc_step_taps((int)columns);
    size_t some = vxc_view_floats(&s->A->job) * (size_t)VXC_DIVIDE_UP(geometry->views, s->subsets);
    vectors v = {s,
                 .g = vxc_carried_vector(s, VXC_VOXELS, 1),
                 .d = vxc_vector(s, VXC_VOXELS, 1),
                 .z = vxc_carried_vector(s, VXC_VOXELS, 3),
                 .before = vxc_carried_vector(s, VXC_VOXELS, 1),
                 .y = vxc_carried_vector(s, VXC_PIXELS, 1)};
    v.q = s->A->vectors->allocate(s->A, 3 * some + taps + NOTES);
    if (!vxc_ready(s))
        return;
    v.scales = v.q + some;
    v.change = v.scales + some;
    v.taps = v.change + some;
    v.notes = v.taps + taps;
    v.host_taps = calloc(taps, sizeof *v.host_taps);
    v.cosines = malloc((3 * columns + 1) * sizeof *v.cosines);
    if (v.host_taps && v.cosines)
        iterate(&v);
    else
        s->status = vxc_no_memory(s->A->call.report);
    free(v.host_taps);
    free(v.cosines);
}

static int subsets(double views) {
    return (int)VXC_CLAMP(views / SUBSET_VIEWS, LEAST_SUBSETS, MOST_SUBSETS);
}

static double iterations(double columns) {
    return 100;
}

const vxc_solver vxc_mbir = {.solve = solve,
                             .volumes = 6,
                             .sinograms = 1,
                             .subset_vectors = 3,
                             .weighs = true,
                             .finest = 0.2,
                             .subsets = subsets,
                             .iterations = iterations,
                             .from_fdk = true,
                             .weight = "mbir-weight",
                             .tolerance = 0.004};
