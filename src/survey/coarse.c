#include "survey/range.h"

#include <math.h>
#include <stdlib.h>

enum { COARSE_SIDE = 192, LARGEST_BIN = 64, FEWEST_VIEWS = 256 };
#define MARGIN 0.15 /* of the span, at each end */

/* Every `stride`th view of another source. */
typedef struct {
    vxc_source source;
    const vxc_source *all;
    int stride;
} sparse_source;

typedef struct {
    vxc_job job;
    sparse_source views;
    vxc_design design;
    vxc_engine *engine;
    float *voxels;
} coarse_pass;

static vxc_status read_sparse(const vxc_source *source, int view, vxc_range rows, void *pixels,
                              vxc_report *report) {
    const sparse_source *self = (const sparse_source *)source;
    return self->all->read(self->all, view * self->stride, rows, pixels, report);
}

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

static vxc_status coarsen(coarse_pass *pass, const vxc_range_survey *survey, vxc_report *report) {
    const vxc_geometry *all = &survey->job->geometry;
    vxc_geometry *geometry = &pass->job.geometry;
    pass->job = *survey->job;
    int factor = coarsen_grid(&pass->job.grid);
    if (factor > 1)
        pass->job.bin = coarse_bin(&pass->job);
    int enough = VXC_MAX(all->detector.columns / pass->job.bin, FEWEST_VIEWS);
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
    const vxc_source *views = survey->views;
    pass->views = (sparse_source){
        {geometry->views, views->rows, views->columns, views->stored, read_sparse}, views, stride};
    return VXC_OK;
}

static vxc_status reconstruct(coarse_pass *pass, const vxc_range_survey *survey, const vxc_run *run,
                              vxc_report *report) {
    VXC_TRY(coarsen(pass, survey, report));
    VXC_TRY(vxc_design_make(&pass->design, &pass->job, report));
    VXC_TRY(survey->backend->open(survey->backend, &pass->engine, &pass->design, survey->tuning,
                                  report));
    VXC_TRY(pass->engine->operations->allocate(pass->engine, survey->levels, survey->crew->workers,
                                               report));
    pass->voxels = calloc(vxc_volume_bytes(&pass->job.grid), 1);
    if (!pass->voxels)
        return vxc_no_memory(report);
    vxc_sink sink = vxc_sink_in_memory(pass->voxels, vxc_slice_voxels(&pass->job.grid));
    return vxc_fdk_run(pass->engine, survey->crew, &pass->views.source, &sink, run, report);
}

static void find_ends(double range[2], const float *voxels, size_t count) {
    float least = voxels[0], most = voxels[0];
    for (size_t i = 1; i < count; i++) {
        least = VXC_MIN(voxels[i], least);
        most = VXC_MAX(voxels[i], most);
    }
    double span = most > least ? (double)most - least : 1;
    range[0] = least - MARGIN * span;
    range[1] = most + MARGIN * span;
}

/* Shows the coarse pass as one stage of its own. */
static int forward_progress(void *user, const char *stage, int64_t done, int64_t total) {
    return vxc_tick(user, "range", done, total, NULL) != VXC_OK;
}

vxc_status vxc_measure_range(double range[2], const vxc_range_survey *survey, const vxc_run *run,
                             vxc_report *report) {
    vxc_report *own = vxc_report_create(); /* since the pass's times are not the job's */
    if (!own)
        return vxc_no_memory(report);
    coarse_pass pass = {0};
    const vxc_run renamed = {sizeof renamed, forward_progress, (void *)run};
    vxc_status status = reconstruct(&pass, survey, &renamed, own);
    if (status == VXC_OK)
        find_ends(range, pass.voxels, vxc_volume_bytes(&pass.job.grid) / sizeof(float));
    else
        vxc_report_set_error(report, "%s", vxc_report_error(own));
    vxc_engine_destroy(pass.engine);
    vxc_design_free(&pass.design);
    free(pass.voxels);
    free(pass.job.geometry.angles);
    free(pass.job.geometry.frames);
    vxc_report_destroy(own);
    return status;
}
