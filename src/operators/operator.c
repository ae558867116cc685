#include "operators/operator.h"

enum { SUBSET_GRAIN = 8 }; /* views */

void vxc_forward_some(vxc_operator *op, const float *x, vxc_subset y) {
    op->methods->load(op, x);
    op->methods->forward(op, y);
}

void vxc_adjoint_some(vxc_operator *op, vxc_subset y, float *x) {
    op->methods->load(op, NULL);
    op->methods->adjoint(op, y);
    op->methods->store(op, 0, (vxc_slices[2]){{.voxels = x}});
}

void vxc_forward(vxc_operator *op, const float *x, float *y) {
    vxc_forward_some(op, x, (vxc_subset){.views = {0, op->job.geometry->views}, .pixels = y});
}

void vxc_adjoint(vxc_operator *op, const float *y, float *x) {
    vxc_adjoint_some(op, (vxc_subset){.views = {0, op->job.geometry->views}, .pixels = (float *)y},
                     x);
}

/* A caller's arrays. One that is on the host is staged, if the operator works on a device. */
typedef struct {
    float *volume, *views;
    bool volume_staged, views_staged;
    size_t voxels;
    int each, subsets; /* views in a subset, and the number of subsets */
} operands;

static float *callers_pixels(const vxc_operator *op, const operands *of, int index) {
    return of->views + (size_t)index * (size_t)of->each * vxc_view_floats(&op->job);
}

static vxc_subset subset_at(const vxc_operator *op, const operands *of, int index) {
    int first = index * of->each;
    return (vxc_subset){.index = index,
                        .views = {first, VXC_MIN(of->each, op->job.geometry->views - first)},
                        .pixels = of->views_staged ? op->staged_views[index % VXC_BUFFERS]
                                                   : callers_pixels(op, of, index)};
}

/* A subset is moved in the same submission as its neighbour is projected, so the two overlap. */
static vxc_status project(vxc_operator *op, const operands *of) {
    if (of->volume_staged)
        op->vectors->upload(op, op->staged_block, of->volume, of->voxels);
    op->methods->load(op, of->volume_staged ? op->staged_block : of->volume);
    for (int i = 0; i <= of->subsets; i++) {
        if (i < of->subsets)
            op->methods->forward(op, subset_at(op, of, i));
        if (i && of->views_staged) {
            const vxc_subset done = subset_at(op, of, i - 1);
            op->vectors->download(op, callers_pixels(op, of, i - 1), done.pixels,
                                  (size_t)done.views.count * vxc_view_floats(&op->job));
        }
        VXC_TRY(vxc_tick(op->call.run, "project", i, of->subsets, op->call.report));
    }
    return VXC_OK;
}

static vxc_status backproject(vxc_operator *op, const operands *of) {
    op->methods->load(op, NULL);
    for (int i = 0; i <= of->subsets; i++) {
        if (i)
            op->methods->adjoint(op, subset_at(op, of, i - 1));
        if (i < of->subsets && of->views_staged) {
            const vxc_subset next = subset_at(op, of, i);
            op->vectors->upload(op, next.pixels, callers_pixels(op, of, i),
                                (size_t)next.views.count * vxc_view_floats(&op->job));
        }
        VXC_TRY(vxc_tick(op->call.run, "backproject", i, of->subsets, op->call.report));
    }
    op->methods->store(
        op, 0, (vxc_slices[2]){{.voxels = of->volume_staged ? op->staged_block : of->volume}});
    if (of->volume_staged)
        op->vectors->download(op, of->volume, op->staged_block, of->voxels);
    return VXC_OK;
}

static bool provide(vxc_operator *op, float **vector, size_t floats) {
    *vector = *vector ? *vector : op->vectors->allocate(op, floats);
    return *vector;
}

vxc_status vxc_apply(vxc_operator *op, bool adjoint, const vxc_array *volume,
                     const vxc_array *views, const vxc_run *run, vxc_report *report) {
    size_t pixels = vxc_view_floats(&op->job), fit = VXC_STAGING_FLOATS / pixels;
    fit -= fit > SUBSET_GRAIN ? fit % SUBSET_GRAIN : 0;
    int each = (int)VXC_CLAMP(fit, 1, (size_t)op->job.geometry->views);
    const operands of = {.volume = volume->data,
                         .views = views->data,
                         .volume_staged = !op->works_on_host && volume->memory == VXC_MEMORY_HOST,
                         .views_staged = !op->works_on_host && views->memory == VXC_MEMORY_HOST,
                         .voxels = vxc_volume_bytes(op->job.grid) / sizeof(float),
                         .each = each,
                         .subsets = VXC_DIVIDE_UP(op->job.geometry->views, each)};
    void *stream = VXC_RUN_MEMBER(run, stream);
    vxc_status status = op->methods->begin(
        op, &(vxc_call){.run = run,
                        .report = report,
                        .stream = volume->memory || views->memory ? &stream : NULL});
    bool ready =
        status == VXC_OK && (!of.volume_staged || provide(op, &op->staged_block, of.voxels));
    for (int i = 0; of.views_staged && i < VXC_MIN(of.subsets, VXC_BUFFERS); i++)
        ready = ready && provide(op, &op->staged_views[i], (size_t)each * pixels);
    if (ready)
        status = adjoint ? backproject(op, &of) : project(op, &of);
    vxc_status ended =
        op->methods->end(op, !stream || of.volume_staged || of.views_staged || status != VXC_OK);
    return ended == VXC_OK ? status : ended;
}
