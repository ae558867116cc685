#include "survey/coarse.h"

#include <math.h>
#include <stdlib.h>

enum { COARSE_SIDE = 192, LARGEST_BIN = 64, FEWEST_VIEWS = 256, VIEW_BYTES = 16 << 20 };

typedef struct {
    vxc_job job;
    int stride; /* of the views */
    vxc_source *corrected, *views;
    vxc_design design;
    vxc_engine *engine;
    float *voxels;
} coarse_pass;

/* Covers the box with fewer voxels, and returns by what factor their edges have grown. One more
 * layer all round finds what only just reaches into the box. */
static int coarsen_grid(vxc_grid *grid) {
    int longest = VXC_MAX(grid->size[VXC_X], VXC_MAX(grid->size[VXC_Y], grid->size[VXC_Z]));
    int factor = VXC_DIVIDE_UP(longest, COARSE_SIDE);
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
uint64_t vxc_coarse_bytes(const vxc_job *job, int threads) {
    const vxc_detector *detector = &job->geometry.detector;
    vxc_grid grid = job->grid;
    int factor = coarsen_grid(&grid);
    uint64_t view = (uint64_t)detector->rows * (uint64_t)detector->columns * sizeof(float);
    uint64_t views = VXC_CLAMP(VIEW_BYTES, 5 * view, 5 * view * VXC_MAX(threads, 64));
    return vxc_volume_bytes(&grid) + views +
           (uint64_t)threads * (view / (uint64_t)factor + (2 << 20));
}

/* Pixels grow to a coarse voxel at most, and no further than leaves the axis well inside them. */
static int coarse_bin(const vxc_job *job) {
    const vxc_geometry *geometry = &job->geometry;
    const vxc_detector *detector = &geometry->detector;
    double pixel = detector->pitch[VXC_COLUMN] * geometry->sod / geometry->sdd;
    double center = detector->center[VXC_COLUMN];
    double room = fmin(fmin(center, detector->columns - 1 - center) / 32, detector->rows);
    double most = fmin(fmin(job->grid.voxel[VXC_X] / pixel + 0.01, room), LARGEST_BIN);
    return VXC_MAX((int)most, job->bin);
}

static vxc_status coarsen(coarse_pass *pass, const vxc_coarse_survey *survey, vxc_report *report) {
    const vxc_geometry *all = &survey->job->geometry;
    vxc_geometry *geometry = &pass->job.geometry;
    pass->job = *survey->job;
    if (vxc_corrections_any(survey->from.corrections)) {
        geometry->detector = vxc_detector_binned(&all->detector, pass->job.bin);
        pass->job.pixel_type = VXC_FLOAT32;
        pass->job.bin = 1;
    }
    int factor = coarsen_grid(&pass->job.grid);
    if (factor > 1)
        pass->job.bin = coarse_bin(&pass->job);
    int enough = VXC_MAX(geometry->detector.columns / pass->job.bin, FEWEST_VIEWS);
    int stride = VXC_CLAMP(all->views / enough, 1, factor);
    geometry->views = VXC_DIVIDE_UP(all->views, stride);
    geometry->angles = calloc((size_t)geometry->views, sizeof *all->angles);
    geometry->frames = all->frames ? calloc((size_t)geometry->views, sizeof *all->frames) : NULL;
    if (!geometry->angles || (all->frames && !geometry->frames))
        return vxc_no_memory(report);
    for (ptrdiff_t view = 0; view < geometry->views; view++) {
        geometry->angles[view] = all->angles[view * stride];
        if (all->frames)
            geometry->frames[view] = all->frames[view * stride];
    }
    pass->stride = stride;
    return VXC_OK;
}

static vxc_status reconstruct(coarse_pass *pass, const vxc_coarse_survey *survey,
                              const vxc_run *run, vxc_report *report) {
    VXC_TRY(coarsen(pass, survey, report));
    VXC_TRY(vxc_design_make(&pass->design, &pass->job, report));
    const vxc_levels *levels = survey->from.levels;
    vxc_tuning tuning = *survey->tuning;
    tuning.threads = vxc_pool_size(survey->crew->workers);
    tuning.host_views = VIEW_BYTES;
    if (vxc_corrections_any(survey->from.corrections)) {
        VXC_TRY(vxc_corrected_open(&pass->corrected, &survey->from, pass->design.stored_rows, run,
                                   report));
        levels = &vxc_corrected_levels;
    }
    VXC_TRY(vxc_source_thin(&pass->views, pass->corrected ? pass->corrected : survey->from.views,
                            NULL, pass->stride, report));
    VXC_TRY(survey->backend->open(survey->backend, &pass->engine, &pass->design, &tuning, report));
    VXC_TRY(
        pass->engine->operations->allocate(pass->engine, levels, survey->crew->workers, report));
    pass->voxels = calloc(vxc_volume_bytes(&pass->job.grid), 1);
    if (!pass->voxels)
        return vxc_no_memory(report);
    vxc_sink sink = vxc_sink_in_memory(pass->voxels, vxc_slice_voxels(&pass->job.grid));
    return vxc_fdk_run(pass->engine, survey->crew, pass->views, &sink, run, report);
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

vxc_status vxc_coarse_reconstruct(vxc_coarse_volume *volume, const vxc_coarse_survey *survey,
                                  const char *stage, const vxc_run *run, vxc_report *report) {
    *volume = (vxc_coarse_volume){0};
    vxc_report *own = vxc_report_create(); /* since the pass's times are not the job's */
    if (!own)
        return vxc_no_memory(report);
    coarse_pass pass = {0};
    const vxc_run renamed = {sizeof renamed, forward_progress, &(renaming){run, stage}};
    vxc_status status = reconstruct(&pass, survey, &renamed, own);
    *volume = (vxc_coarse_volume){pass.job.grid, pass.voxels};
    if (status != VXC_OK)
        vxc_report_set_error(report, "%s", vxc_report_error(own));
    vxc_engine_destroy(pass.engine);
    vxc_design_free(&pass.design);
    vxc_source_destroy(pass.views);
    vxc_source_destroy(pass.corrected);
    free(pass.job.geometry.angles);
    free(pass.job.geometry.frames);
    vxc_report_destroy(own);
    return status;
}
