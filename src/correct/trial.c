#include "correct/trial.h"

#include <math.h>
#include <stdlib.h>

#include "geometry/constructors.h"

enum { LARGEST_BIN = 64, FEWEST_VIEWS = 256, VIEW_BYTES = 16 << 20 };

typedef struct {
    vxc_problem job;
    int stride; /* of the views */
    vxc_source *corrected, *widened, *views;
    vxc_design design;
    float *voxels;
} coarse_pass;

/* Covers the box with fewer voxels, and returns by what factor their edges have grown. One more
 * layer all round finds what only just reaches into the box. */
static int coarsen_grid(vxc_grid *grid, const vxc_trajectory *geometry) {
    int height = grid->size[VXC_Z];
    if (vxc_climbs(geometry)) /* whose box may be so long that its slices would shrink to nothing */
        height = (int)cbrt((double)vxc_slice_voxels(grid) * height);
    int longest = VXC_MAX(grid->size[VXC_X], VXC_MAX(grid->size[VXC_Y], height));
    int factor = VXC_DIVIDE_UP(longest, VXC_TRIAL_SIDE);
    for (int axis = 0; axis < 3; axis++) {
        int size = VXC_DIVIDE_UP(grid->size[axis], factor) + (factor > 1 ? 2 : 0);
        grid->center[axis] = vxc_grid_position(grid, axis, (grid->size[axis] - 1) / 2.0);
        grid->voxel[axis] *= factor;
        grid->size[axis] = size;
        grid->first[axis] = -(size - 1) / 2.0;
    }
    return factor;
}

/* A thread's tile and band come to about two mebibytes, and its image is no larger than a coarse
 * view. At least two stored views are held. */
uint64_t vxc_trial_bytes(const vxc_problem *job, int threads) {
    const vxc_detector *detector = &job->geometry.detector;
    vxc_grid grid = job->grid;
    int factor = coarsen_grid(&grid, &job->geometry);
    uint64_t view = (uint64_t)detector->rows * (uint64_t)detector->columns * sizeof(float);
    uint64_t views = VXC_CLAMP(VIEW_BYTES, 5 * view, 5 * view * VXC_MAX(threads, 64));
    return vxc_volume_bytes(&grid) + views +
           (uint64_t)threads * (view / (uint64_t)factor + (2 << 20));
}

/* Pixels grow to a coarse voxel at most, and no further than leaves the axis well inside them. */
static int coarse_bin(const vxc_problem *job) {
    const vxc_trajectory *geometry = &job->geometry;
    const vxc_detector *detector = &geometry->detector;
    double pixel = vxc_at_axis(&geometry->circle, detector->pitch[VXC_COLUMN]);
    double center = detector->center[VXC_COLUMN];
    double room =
        fmin(fmin(center, detector->columns - 1 - center) / 32, vxc_coarsest_bin(geometry));
    double most = fmin(fmin(job->grid.voxel[VXC_X] / pixel + 0.01, room), LARGEST_BIN);
    return VXC_MAX((int)most, job->bin);
}

static vxc_status coarsen(coarse_pass *pass, const vxc_trial *trial, vxc_report *report) {
    const vxc_trajectory *all = &trial->job->geometry;
    vxc_trajectory *geometry = &pass->job.geometry;
    pass->job = vxc_corrects(trial->from.corrections)
                    ? vxc_corrected_problem(trial->job, trial->from.corrections)
                    : *trial->job;
    int factor = trial->bin ? 1 : coarsen_grid(&pass->job.grid, all);
    pass->job.bin = factor > 1 ? coarse_bin(&pass->job) : pass->job.bin * VXC_MAX(trial->bin, 1);
    int enough = VXC_MAX(geometry->detector.columns / pass->job.bin, FEWEST_VIEWS);
    int stride =
        trial->stride ? trial->stride : VXC_CLAMP(vxc_views_a_turn(all) / enough, 1, factor);
    const vxc_trajectory dense = *geometry;
    pass->stride = stride;
    return vxc_trajectory_thin(geometry, &dense, stride, report);
}

static vxc_status reconstruct(coarse_pass *pass, const vxc_trial *trial, const vxc_run *run,
                              vxc_report *report) {
    VXC_TRY(coarsen(pass, trial, report));
    VXC_TRY(vxc_design_make(&pass->design, &pass->job, report));
    vxc_work work = {.design = pass->design,
                     .flat_field = trial->from.flat_field,
                     .backend = trial->backend,
                     .tuning = {.threads = vxc_pool_size(trial->threads->workers),
                                .isa = trial->tuning->isa,
                                .host_views = VIEW_BYTES},
                     .workers = 1,
                     .threads = trial->threads,
                     .host_budget = UINT64_MAX,
                     .device_budget = UINT64_MAX};
    const vxc_source *views = trial->from.views;
    const vxc_widening *widening = &trial->from.corrections->widening;
    if (vxc_corrects(trial->from.corrections)) {
        VXC_TRY(vxc_corrected_open(&pass->corrected, &trial->from, pass->design.stored_rows, run,
                                   report));
        work.flat_field = &vxc_no_flat_field;
        views = pass->corrected;
    }
    if (vxc_widens(widening)) {
        VXC_TRY(vxc_widened_open(&pass->widened, views, widening, report));
        views = pass->widened;
    }
    VXC_TRY(vxc_source_thin(&pass->views, views, pass->stride, report));
    pass->voxels = calloc(vxc_volume_bytes(&pass->job.grid), 1);
    if (!pass->voxels)
        return vxc_no_memory(report);
    return vxc_reconstruct_once(work, pass->views, pass->voxels, run, report);
}

typedef struct {
    const vxc_run *run;
    const char *stage;
} renaming;

/* Shows the coarse pass as one stage of its own. */
static int forward_progress(void *user, const char *stage, int64_t done, int64_t total) {
    const renaming *to = user;
    return vxc_tick(to->run, to->stage, done, total, NULL) != VXC_OK;
}

vxc_status vxc_trial_reconstruct(vxc_trial_volume *volume, const vxc_trial *trial,
                                 const char *stage, const vxc_run *run, vxc_report *report) {
    *volume = (vxc_trial_volume){0};
    vxc_report *own = vxc_report_create(); /* since the pass's times are not the job's */
    if (!own)
        return vxc_no_memory(report);
    coarse_pass pass = {0};
    const vxc_run renamed = {sizeof renamed, forward_progress, &(renaming){run, stage}};
    vxc_status status = reconstruct(&pass, trial, &renamed, own);
    *volume = (vxc_trial_volume){pass.job.grid, pass.voxels};
    if (status != VXC_OK)
        vxc_report_set_error(report, "%s", vxc_report_error(own));
    vxc_design_free(&pass.design);
    vxc_source_destroy(pass.views);
    vxc_source_destroy(pass.widened);
    vxc_source_destroy(pass.corrected);
    vxc_trajectory_free(&pass.job.geometry);
    vxc_report_destroy(own);
    return status;
}
