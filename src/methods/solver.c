#include "methods/solver.h"

#include "os/system.h"

enum { SCALAR_FLOATS = sizeof(vxc_scalars) / sizeof(float), SHARES = 1000 /* of progress */ };

uint64_t vxc_solver_floats(const vxc_solver *solver, int subsets, const vxc_projecting *job) {
    uint64_t views = (uint64_t)job->geometry->views;
    return (uint64_t)solver->volumes * (vxc_volume_bytes(job->grid) / sizeof(float)) +
           ((uint64_t)solver->sinograms * views +
            (uint64_t)solver->subset_vectors * VXC_DIVIDE_UP(views, (uint64_t)subsets)) *
               vxc_view_floats(job);
}

uint64_t vxc_solver_small_floats(int iterations, const vxc_projecting *job) {
    return SCALAR_FLOATS + (uint64_t)iterations + 1 +
           2 * vxc_step_taps(job->geometry->detector.columns);
}

/* Gives a space's extents, with the fastest first, and returns their product. */
static size_t size_of(int size[3], const vxc_system *s, vxc_space space) {
    const vxc_trajectory *geometry = s->A->job.geometry;
    const int pixels[] = {geometry->detector.columns, geometry->detector.rows, geometry->views};
    memcpy(size, space == VXC_VOXELS ? s->A->job.grid->size : pixels, sizeof pixels);
    return (size_t)size[0] * (size_t)size[1] * (size_t)size[2];
}

static void compute(const vxc_system *s, vxc_step *step) {
    const double *voxel = s->A->job.grid->voxel;
    for (int axis = 0; axis < 3; axis++)
        step->slopes[axis] = (float)(fmin(fmin(voxel[0], voxel[1]), voxel[2]) / voxel[axis]);
    step->parts = vxc_step_parts(step);
    step->scalars = s->scalars;
    step->notes = step->notes ? step->notes : s->residuals;
    s->A->vectors->compute(s->A, step);
}

void vxc_compute(const vxc_system *s, vxc_space space, vxc_step step) {
    size_of(step.size, s, space);
    compute(s, &step);
}

void vxc_compute_views(const vxc_system *s, vxc_range views, vxc_step step) {
    size_of(step.size, s, VXC_PIXELS);
    step.size[2] = views.count;
    compute(s, &step);
}

void vxc_compute_wanted(const vxc_system *s, vxc_step step) {
    size_of(step.size, s, VXC_VOXELS);
    step.size[VXC_Z] = s->wanted.count;
    compute(s, &step);
}

double vxc_typical(const vxc_system *s, vxc_space space, const float *a, const float *b) {
    float value = 0;
    vxc_compute(s, space, (vxc_step){.kind = VXC_MAGNITUDES, .rule = VXC_RATIO, .a = a, .b = b});
    s->A->vectors->download(s->A, &value, s->residuals, 1);
    s->A->methods->submit(s->A, 0);
    return value > 0 ? value : 1;
}

void vxc_sum_entries(const vxc_system *s, float *columns, float *rows, float *spare_voxels,
                     float *spare_pixels) {
    VXC_ON_VOXELS(s, VXC_FILL, .u = spare_voxels, .k = {1});
    VXC_ON_PIXELS(s, VXC_FILL, .u = spare_pixels, .k = {1});
    vxc_forward(s->A, spare_voxels, rows);
    vxc_adjoint(s->A, spare_pixels, columns);
}

float *vxc_vector(vxc_system *s, vxc_space space, size_t count) {
    return s->A->vectors->allocate(s->A, count * size_of((int[3]){0}, s, space));
}

void vxc_carry(vxc_system *s, void *numbers, size_t bytes) {
    s->checkpoint->carried[s->checkpoint->count++] = (vxc_carried){numbers, bytes};
}

static float *carried(vxc_system *s, float *vector, size_t floats) {
    s->checkpoint->carried[s->checkpoint->count++] =
        (vxc_carried){vector, floats * sizeof(float), .is_vector = true};
    return vector;
}

float *vxc_carried_vector(vxc_system *s, vxc_space space, size_t count) {
    return carried(s, vxc_vector(s, space, count), count * size_of((int[3]){0}, s, space));
}

bool vxc_ready(vxc_system *s) {
    size_t floats = SCALAR_FLOATS + (size_t)s->iterations + 1;
    float *small = carried(s, s->A->vectors->allocate(s->A, floats), floats);
    s->status = s->A->methods->submit(s->A, 0);
    if (s->status != VXC_OK)
        return false;
    s->scalars = (vxc_scalars *)small;
    s->residuals = small + SCALAR_FLOATS;
    s->A->vectors->compute(s->A, &(vxc_step){.kind = VXC_FILL,
                                             .u = small,
                                             .size = {SCALAR_FLOATS, 1, 1},
                                             .parts = 1,
                                             .scalars = s->scalars});
    return true;
}

/* Changes fall by about the same factor in each iteration, so progress is their logarithm. */
void vxc_note_change(vxc_system *s, double change) {
    vxc_history *history = s->history;
    history->changes[s->done - 1] = (float)change;
    history->converged = change < s->tolerance;
    double share = (double)s->done / s->iterations, first = history->changes[0];
    if (s->tolerance > 0)
        share =
            history->converged ? 1 : fmax(share, log(first / change) / log(first / s->tolerance));
    s->shown = VXC_MAX(s->shown, (int)(SHARES * fmin(share, 1)));
    if (s->tells)
        vxc_report_number(s->A->call.report, "change", change, "measured");
}

static int64_t progress_made(const vxc_system *s) {
    return s->history->changes ? s->shown : s->done;
}

static int64_t progress_due(const vxc_system *s) {
    return s->history->changes ? SHARES : s->iterations;
}

static vxc_status show_progress(const vxc_system *s) {
    return vxc_tick(s->A->call.run, "iterate", progress_made(s), progress_due(s),
                    s->A->call.report);
}

static vxc_status begin_iterations(vxc_system *s) {
    VXC_TRY(s->A->methods->submit(s->A, 0));
    vxc_report_time(s->A->call.report, "weigh", vxc_now() - s->since);
    VXC_TRY(vxc_checkpoint_load(s->checkpoint, s->A, progress_due(s)));
    s->history->resumed += s->done;
    s->since = vxc_now();
    return VXC_OK;
}

/* A GPU is given each iteration while the one before still runs. */
static vxc_status end_iteration(vxc_system *s, bool is_last) {
    VXC_TRY(s->A->methods->submit(s->A, !is_last));
    VXC_TRY(show_progress(s));
    vxc_report_time(s->A->call.report, "iterate", vxc_now() - s->since);
    if (!is_last)
        VXC_TRY(vxc_checkpoint_renew(s->checkpoint, s->A, progress_made(s), progress_due(s)));
    s->since = vxc_now();
    return VXC_OK;
}

bool vxc_next_iteration(vxc_system *s) {
    bool is_last = s->done == s->iterations || s->history->converged;
    s->status = s->done ? end_iteration(s, is_last) : begin_iterations(s);
    s->history->count = s->done++;
    return s->status == VXC_OK && !is_last;
}

vxc_status vxc_solve(const vxc_solver *solver, vxc_system s) {
    vxc_history *history = s.history;
    s.since = vxc_now();
    history->converged = false;
    VXC_TRY(show_progress(&s));
    carried(&s, s.x, size_of((int[3]){0}, &s, VXC_VOXELS));
    vxc_carry(&s, &s.done, sizeof s.done);
    if (history->changes) {
        vxc_carry(&s, &s.shown, sizeof s.shown);
        vxc_carry(&s, history->residuals, ((size_t)s.iterations + 1) * sizeof(float));
        vxc_carry(&s, history->changes, (size_t)s.iterations * sizeof(float));
    }
    solver->solve(&s);
    VXC_TRY(s.status);
    if (!s.history->changes)
        s.A->vectors->download(s.A, s.history->residuals, s.residuals, (size_t)s.iterations + 1);
    return s.A->methods->submit(s.A, 0);
}
