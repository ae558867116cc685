#include "job/stack/joint.h"

#include <math.h>
#include <stdlib.h>

#include "correct/trial.h"
#include "device/backends.h"
#include "job/stack/members.h"

/* Sizes in voxels. They depend on no cap, so that every run of a stack finds the same places. */
enum { COARSE_WIDTH = 96, COARSE_HEIGHT = 160, FINE_HEIGHT = 40, LEAST_DEPTH = 32, BORDER = 2 };
enum { MOST_VOXELS = 1 << 21, ZOOM = 4, FEWEST_VIEWS = 256, RING_BYTES = 5 << 20 };

#define NEGLIGIBLE 0.05 /* voxels */

void vxc_joint_voxel(double voxel[3], const vxc_job *member) {
    const vxc_trajectory *geometry = &member->settings->design.measured;
    for (int axis = 0; axis < 3; axis++)
        voxel[axis] = vxc_at_axis(&geometry->circle, geometry->detector.pitch[axis == VXC_Z]);
}

static vxc_job member_of(vxc_sharing *sharing, const vxc_joint *self, int which) {
    return vxc_member_job(sharing, self->stack, self->members[which]);
}

static vxc_scope own_scope(const vxc_job *member, vxc_place place) {
    return vxc_scope_of(&member->settings->design.measured, place);
}

static vxc_grid grid_of(const double voxel[3], const double middle[3], const double extent[3]) {
    vxc_grid grid = {0};
    for (int axis = 0; axis < 3; axis++) {
        grid.size[axis] = (int)VXC_CLAMP(ceil(extent[axis] / voxel[axis] - 1e-6), 1, VXC_MAX_SIDE);
        grid.voxel[axis] = voxel[axis];
        grid.center[axis] = middle[axis];
        grid.first[axis] = -(grid.size[axis] - 1) / 2.0;
    }
    return grid;
}

/* Shows all the trials as one stage, of about five for each member. */
static int note_progress(void *user, const char *stage, int64_t done, int64_t total) {
    const vxc_joint *self = user;
    int64_t all = 500 * (int64_t)self->stack->dataset->scans;
    done = 100 * (int64_t)self->trials + 100 * done / VXC_MAX(total, 1);
    return vxc_tick(self->run, stage, VXC_MIN(done, all - 1), all, NULL) != VXC_OK;
}

/* Pixels are binned as far as the voxels allow, and the filter takes out the rest of what they
 * could not hold. */
static vxc_status reconstruct(vxc_relief *relief, vxc_joint *self, int which, vxc_grid grid,
                              vxc_place place) {
    vxc_sharing sharing;
    const vxc_job member = member_of(&sharing, self, which);
    const vxc_calibration *calibration = member.calibration;
    *relief = (vxc_relief){.grid = grid, .scope = own_scope(&member, place)};
    double pixel[3];
    vxc_joint_voxel(pixel, &member);
    double across = grid.voxel[VXC_X] / pixel[VXC_X], along = grid.voxel[VXC_Z] / pixel[VXC_Z];
    const vxc_trajectory *measured = &member.settings->design.measured;
    double axis = vxc_axis_column(measured),
           room = fmin(axis, measured->detector.columns - 1 - axis) / 8;
    int bin = (int)fmax(fmin(fmin(across, along) + 0.01, fmin(room, measured->detector.rows)), 1);
    double views = fmax(fmin(measured->detector.columns / across, 3 * FEWEST_VIEWS), FEWEST_VIEWS);
    vxc_problem problem = member.settings->problem;
    problem.grid = grid;
    problem.mask = problem.exact = problem.may_merge = false;
    problem.window = 0;
    problem.cutoff = fmin(1.2 * bin / across, 1);
    sharing.beside += vxc_joint_bytes(&member, 0) - vxc_trial_bytes(&member.settings->problem, 0);
    const vxc_trial trial = {.job = &problem,
                             .from = vxc_correcting_of(calibration->frames, calibration,
                                                       self->threads.readers,
                                                       vxc_trial_budget(&member)),
                             .backend = vxc_backend_for(VXC_MEMORY_HOST),
                             .tuning = &member.settings->tuning,
                             .threads = &self->threads,
                             .bin = bin,
                             .stride = VXC_MAX((int)(measured->views / views), 1)};
    vxc_trial_volume volume = {0};
    vxc_status status = vxc_place_scan(&problem.geometry, &problem.grid,
                                       &member.settings->problem.geometry, place, self->report);
    if (status == VXC_OK)
        status =
            vxc_trial_reconstruct(&volume, &trial, "register",
                                  &(vxc_run){sizeof(vxc_run), note_progress, self}, self->report);
    vxc_trajectory_free(&problem.geometry);
    self->trials++;
    relief->voxels = volume.voxels;
    return status == VXC_OK ? vxc_relief_prepare(relief, self->report) : status;
}

/* All members have the same coarse voxels: whole pixels of the one that needs the largest. */
static vxc_grid coarse_grid(const vxc_job *stack, const vxc_job *member) {
    double voxel[3] = {0};
    for (int i = 0; i < stack->dataset->scans; i++) {
        const vxc_job each = vxc_member_job(&(vxc_sharing){0}, stack, i);
        const vxc_scope scope = own_scope(&each, (vxc_place){0});
        double pixel[3];
        vxc_joint_voxel(pixel, &each);
        const double least[] = {2 * scope.radius / COARSE_WIDTH,
                                vxc_scope_height(&scope) / COARSE_HEIGHT};
        for (int axis = 0; axis < 3; axis++)
            voxel[axis] =
                fmax(voxel[axis],
                     pixel[axis] * fmax(ceil(least[axis == VXC_Z] / pixel[axis] - 0.02), 1));
    }
    const vxc_scope scope = own_scope(member, (vxc_place){0});
    double width = 2 * (scope.radius + BORDER * voxel[VXC_X]);
    return grid_of(voxel, (double[]){0, 0, vxc_scope_middle(&scope)},
                   (double[]){width, width, vxc_scope_height(&scope)});
}

vxc_status vxc_joint_choose(vxc_joint *self, int first, int second) {
    const int wanted[] = {first, second};
    if (self->members[1] == first && self->reliefs[1].voxels) {
        vxc_relief_free(&self->reliefs[0]);
        self->reliefs[0] = self->reliefs[1];
        self->reliefs[1] = (vxc_relief){0};
        self->members[0] = first;
    }
    for (int which = 0; which < 2; which++) {
        if (self->members[which] == wanted[which] && self->reliefs[which].voxels)
            continue;
        vxc_relief_free(&self->reliefs[which]);
        self->members[which] = wanted[which];
        const vxc_job member = member_of(&(vxc_sharing){0}, self, which);
        VXC_TRY(reconstruct(&self->reliefs[which], self, which, coarse_grid(self->stack, &member),
                            (vxc_place){0}));
        self->reaches[wanted[which]] = self->reliefs[which].reach;
    }
    return VXC_OK;
}

void vxc_joint_free(vxc_joint *self) {
    vxc_relief_free(&self->reliefs[0]);
    vxc_relief_free(&self->reliefs[1]);
    vxc_threads_destroy(&self->threads);
}

vxc_status vxc_joint_search(vxc_seam *seam, vxc_joint *self, vxc_overlap_range range) {
    return vxc_overlap_search(seam, &self->reliefs[0], &self->reliefs[1], range,
                              self->threads.workers, self->report);
}

/* A box as wide as the view, so that it shows a turn, where the overlap has the most to tell. */
static vxc_status fine_grid(vxc_grid *grid, const vxc_joint *self, const vxc_scope *second,
                            const double voxel[3]) {
    const vxc_scope *first = &self->reliefs[0].scope;
    double low = fmax(first->ends[0], second->ends[0]),
           high = fmin(first->ends[1], second->ends[1]);
    double columns = ceil(2 * first->radius / voxel[VXC_X]) + 2 * BORDER;
    double slices =
        fmin(fmin((high - low) / voxel[VXC_Z], FINE_HEIGHT), MOST_VOXELS / columns / LEAST_DEPTH);
    double rows = fmin(floor(MOST_VOXELS / columns / fmax(ceil(slices), 1)), columns);
    const double extent[] = {columns * voxel[VXC_X], rows * voxel[VXC_Y], slices * voxel[VXC_Z]};
    double middle[3] = {0};
    VXC_TRY(vxc_overlap_focus(middle, &self->reliefs[0], second, extent, self->report));
    middle[VXC_Y] = rows < columns ? middle[VXC_Y] : 0;
    middle[VXC_Z] = VXC_CLAMP(middle[VXC_Z], low + extent[VXC_Z] / 2, high - extent[VXC_Z] / 2);
    *grid = grid_of(voxel, middle, extent);
    return VXC_OK;
}

/* A turn that is not told from none is fitted away first, since a shift may then stand in for it.
 */
static void drop_doubtful(vxc_seam *seam, vxc_place base, const vxc_relief reliefs[2],
                          unsigned held, const double pixel[3]) {
    vxc_place whole = vxc_place_within(seam->place, base);
    double least = NEGLIGIBLE * pixel[VXC_X] / reliefs[0].scope.radius;
    double error = seam->errors[VXC_TURN]; /* a wide one can hide a turn that is far off */
    if (held >> VXC_TURN & 1 ||
        fabs(whole.turn) > fmax((error < VXC_DEGREE ? 1.5 : 3) * error, least))
        return;
    held |= 1U << VXC_TURN;
    vxc_place start = seam->place;
    start.turn = -base.turn;
    *seam = vxc_overlap_fit(&reliefs[0], &reliefs[1], start, held);
}

static bool tells(const vxc_seam *seam, unsigned held) {
    return held >> VXC_Z & 1 ? vxc_seam_agrees(seam) : vxc_seam_has_height(seam);
}

/* Both scans are reconstructed on one grid, as the seam has it, so what is left to fit is small.
 * A level that tells less than the one before changes nothing. */
static vxc_status refine_at(vxc_seam *seam, vxc_joint *self, const double voxel[3],
                            const double pixel[3], unsigned held) {
    const vxc_job second = member_of(&(vxc_sharing){0}, self, 1);
    const vxc_scope scope = own_scope(&second, seam->place);
    vxc_relief reliefs[2] = {0};
    vxc_grid grid;
    vxc_status status = fine_grid(&grid, self, &scope, voxel);
    for (int which = 0; status == VXC_OK && which < 2; which++)
        status =
            reconstruct(&reliefs[which], self, which, grid, which ? seam->place : (vxc_place){0});
    if (status == VXC_OK) {
        vxc_seam finer = vxc_overlap_fit(&reliefs[0], &reliefs[1], (vxc_place){0}, held);
        drop_doubtful(&finer, seam->place, reliefs, held, pixel);
        finer.place = vxc_place_within(finer.place, seam->place);
        finer.ambiguous = seam->ambiguous;
        if (tells(&finer, held) && finer.errors[VXC_Z] <= 2 * seam->errors[VXC_Z])
            *seam = finer;
    }
    vxc_relief_free(&reliefs[0]);
    vxc_relief_free(&reliefs[1]);
    return status;
}

vxc_status vxc_joint_refine(vxc_seam *seam, vxc_joint *self, unsigned held) {
    const vxc_job first = member_of(&(vxc_sharing){0}, self, 0);
    double pixel[3], voxel[3];
    vxc_joint_voxel(pixel, &first);
    memcpy(voxel, self->reliefs[0].grid.voxel, sizeof voxel);
    drop_doubtful(seam, (vxc_place){0}, self->reliefs, held, pixel);
    do {
        for (int axis = 0; axis < 3; axis++)
            voxel[axis] = pixel[axis] * ceil(voxel[axis] / pixel[axis] / ZOOM - 0.3 / ZOOM);
        for (int axis = 0; axis < 3; axis++)
            voxel[axis] = fmax(voxel[axis], pixel[axis]);
        VXC_TRY(refine_at(seam, self, voxel, pixel, held));
    } while (voxel[VXC_X] > pixel[VXC_X] || voxel[VXC_Z] > pixel[VXC_Z]);
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        if (fabs(seam->place.shift[axis]) < fmax(2 * seam->errors[axis], NEGLIGIBLE * pixel[axis]))
            seam->place.shift[axis] = 0;
    return VXC_OK;
}

/* Two coarse reliefs, two fine ones, and one to blur into. */
uint64_t vxc_joint_bytes(const vxc_job *member, int threads) {
    const vxc_detector *detector = &member->settings->design.measured.detector;
    uint64_t side = 2 * (uint64_t)detector->columns + 8, across = VXC_MIN(side, COARSE_WIDTH + 8);
    uint64_t coarse = across * across * (uint64_t)VXC_MIN(detector->rows, COARSE_HEIGHT + 4);
    uint64_t fine =
        VXC_MIN(side * side * (uint64_t)VXC_MIN(detector->rows, FINE_HEIGHT), MOST_VOXELS);
    return (2 * coarse + 2 * fine + VXC_MAX(coarse, fine)) * sizeof(float) + RING_BYTES +
           vxc_trial_bytes(&member->settings->problem, threads);
}
