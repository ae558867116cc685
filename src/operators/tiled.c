#include "operators/tiled.h"

#include <stdlib.h>

#include "device/cpu/algebra.h"
#include "device/cpu/fan.h"

enum {
    STREAMS = 12,     /* the most places in vectors that a step reads or writes at once */
    SLACK = 128 << 10 /* bytes that the system may bring in around each */
};

typedef struct {
    vxc_operator op;
    vxc_tiling tiling;
    const float *loaded;
    vxc_subset spread;
    vxc_pages window;
} tiled;

/* A tile's own projector, for the views and rows that see it. */
typedef struct {
    tiled *all;
    vxc_grid grid;
    vxc_trajectory geometry;
    vxc_operator *op;
    float *voxels;  /* the tile's place in the caller's volume */
    float *pixels;  /* that of its first row and view in the caller's views */
    float *passing; /* likewise for the views in the window */
    bool adjoint;
} tile;

static vxc_grid tile_grid(const vxc_tiling *tiling, const vxc_grid *grid, int first) {
    return vxc_grid_crop(*grid, VXC_Z,
                         (vxc_range){first, VXC_MIN(tiling->slices, grid->size[VXC_Z] - first)});
}

static size_t window_floats(const vxc_tiling *tiling, const vxc_projecting *job) {
    return (size_t)tiling->views * vxc_view_floats(job);
}

/* A step has the window's room, but needs that of one part. */
static uint64_t step_floats(const vxc_projecting *job) {
    uint64_t most = VXC_MAX(vxc_volume_bytes(job->grid) / sizeof(float),
                            (uint64_t)job->geometry->views * vxc_view_floats(job));
    return STREAMS * (VXC_MAX(most / VXC_MOST_PARTS, VXC_PART_ELEMENTS) + SLACK / sizeof(float));
}

uint64_t vxc_tile_host_bytes(const vxc_tiling *tiling, const vxc_projecting *job, bool filed) {
    const vxc_grid grid = tile_grid(tiling, job->grid, 0);
    uint64_t own = vxc_ray_volume_floats(&grid), touched = vxc_volume_bytes(&grid) / sizeof(float);
    vxc_projecting passing = *job;
    passing.most_views = tiling->views;
    if (tiling->backend->memory == VXC_MEMORY_HOST)
        own += vxc_fans_floats(&passing);
    else
        own = VXC_BUFFERS *
              VXC_MIN(VXC_MAX(own, (uint64_t)job->geometry->views * vxc_view_floats(job)),
                      VXC_STAGING_FLOATS);
    touched = VXC_MAX(VXC_MAX(touched, window_floats(tiling, job)) + SLACK, step_floats(job));
    return (own + window_floats(tiling, job) + (filed ? touched : 0)) * sizeof(float);
}

uint64_t vxc_tile_device_bytes(const vxc_tiling *tiling, const vxc_projecting *job) {
    const vxc_grid grid = tile_grid(tiling, job->grid, 0);
    if (tiling->backend->memory == VXC_MEMORY_HOST)
        return 0;
    vxc_trajectory passing = *job->geometry;
    passing.views = tiling->views;
    return (vxc_ray_volume_floats(&grid) + window_floats(tiling, job)) * sizeof(float) +
           vxc_volume_bytes(&grid) + vxc_joseph_scratch_bytes(&passing, &grid) +
           (uint64_t)job->geometry->views * sizeof(vxc_rays);
}

/* Between the window and the caller's views. */
static vxc_status pass_view(void *context, int64_t index, int worker) {
    const tile *self = context;
    size_t count = vxc_view_floats(&self->op->job);
    float *own = (float *)self->all->window.data + (size_t)index * count;
    float *callers = self->passing + (size_t)index * vxc_view_floats(&self->all->op.job);
    if (self->adjoint)
        memcpy(own, callers, count * sizeof *own);
    for (size_t i = 0; !self->adjoint && i < count; i++)
        callers[i] += own[i];
    return VXC_OK;
}

static void pass_views(tile *self, vxc_range views) {
    self->passing = self->pixels + (size_t)views.first * vxc_view_floats(&self->all->op.job);
    vxc_pool_run(self->op->job.pool, views.count, pass_view, self);
    vxc_shelf_rest(self->all->tiling.shelf);
}

static vxc_status apply(tile *self) {
    vxc_operator *op = self->op;
    const vxc_operator_methods *does = op->methods;
    size_t voxels = vxc_volume_bytes(&self->grid) / sizeof(float), each = vxc_view_floats(&op->job);
    int most = op->job.most_views, all = self->geometry.views;
    float *window = self->all->window.data;
    bool staged = !op->works_on_host;
    float *block = staged ? op->vectors->allocate(op, voxels) : self->voxels;
    float *pixels = staged ? op->vectors->allocate(op, (size_t)most * each) : window;
    VXC_TRY(does->submit(op, 0));
    if (staged && !self->adjoint)
        op->vectors->upload(op, block, self->voxels, voxels);
    does->load(op, self->adjoint ? NULL : block);
    vxc_shelf_rest(self->all->tiling.shelf);
    for (int first = 0; first < all; first += most) {
        const vxc_subset some = {.views = {first, VXC_MIN(most, all - first)}, .pixels = pixels};
        if (self->adjoint)
            pass_views(self, some.views);
        if (staged && self->adjoint)
            op->vectors->upload(op, pixels, window, (size_t)some.views.count * each);
        (self->adjoint ? does->adjoint : does->forward)(op, some);
        if (staged && !self->adjoint)
            op->vectors->download(op, window, pixels, (size_t)some.views.count * each);
        VXC_TRY(does->submit(op, 0));
        if (!self->adjoint)
            pass_views(self, some.views);
    }
    if (self->adjoint)
        does->store(op, 0, (vxc_slices[2]){{.voxels = block}});
    if (staged && self->adjoint)
        op->vectors->download(op, self->voxels, block, voxels);
    return VXC_OK;
}

/* A ray touches the voxels that are within one of it. */
static void aim(tile *self, vxc_subset subset) {
    const vxc_projecting *job = &self->all->op.job;
    vxc_grid reach = self->grid;
    for (int axis = 0; axis < 3; axis++)
        reach = vxc_grid_crop(reach, axis, (vxc_range){-1, reach.size[axis] + 2});
    const vxc_trajectory some = vxc_trajectory_part(*job->geometry, subset.views);
    double radius = self->all->tiling.radius + hypot(reach.voxel[VXC_X], reach.voxel[VXC_Y]);
    vxc_footprint seen = vxc_footprint_of(&some, &reach, radius);
    if (!(radius < some.circle.sod))
        seen = (vxc_footprint){{0, some.views}, -INFINITY, INFINITY};
    int rows = some.detector.rows, first = (int)VXC_CLAMP(seen.top - 1, 0, rows - 1);
    self->geometry = vxc_trajectory_part(some, seen.views);
    self->geometry.detector.rows = (int)VXC_CLAMP(seen.bottom + 2, first, rows - 1) + 1 - first;
    self->geometry.detector.center[VXC_ROW] -= first;
    self->pixels = (float *)subset.pixels + (size_t)seen.views.first * vxc_view_floats(job) +
                   (size_t)first * (size_t)some.detector.columns;
}

static vxc_status do_tile(tiled *all, int first, float *volume, vxc_subset subset, bool adjoint) {
    const vxc_backend *backend = all->tiling.backend;
    vxc_projecting job = all->op.job;
    tile self = {.all = all,
                 .grid = tile_grid(&all->tiling, job.grid, first),
                 .voxels = volume + (size_t)first * vxc_slice_voxels(job.grid),
                 .adjoint = adjoint};
    aim(&self, subset);
    job.most_views = VXC_MIN(all->tiling.views, self.geometry.views);
    job.grid = &self.grid;
    job.geometry = &self.geometry;
    vxc_status status = backend->open_joseph(backend, &self.op, &job, all->op.call.report);
    if (status == VXC_OK) {
        status = self.op->methods->begin(self.op, &all->op.call);
        if (status == VXC_OK)
            status = apply(&self);
        vxc_status ended = self.op->methods->end(self.op, true);
        status = status == VXC_OK ? ended : status;
    }
    vxc_operator_destroy(self.op);
    vxc_shelf_rest(all->tiling.shelf);
    return status;
}

static void do_tiles(tiled *self, float *volume, vxc_subset subset, bool adjoint) {
    vxc_operator *op = &self->op;
    for (int first = 0; op->status == VXC_OK && first < op->job.grid->size[VXC_Z];
         first += self->tiling.slices)
        op->status = do_tile(self, first, volume, subset, adjoint);
}

static void compute(vxc_operator *op, const vxc_step *step) {
    const vxc_tiling *tiling = &((tiled *)op)->tiling;
    size_t part = vxc_step_lines(step) * (size_t)step->size[0] / (size_t)step->parts + 1;
    size_t room = VXC_MAX(window_floats(tiling, &op->job),
                          (size_t)tiling->slices * vxc_slice_voxels(op->job.grid));
    size_t fit = room / STREAMS - VXC_MIN(room / STREAMS, SLACK / sizeof(float));
    int most = tiling->shelf->files ? (int)VXC_CLAMP(fit / part, 1, VXC_MOST_PARTS) : step->parts;
    for (int first = 0; op->status == VXC_OK && first < step->parts; first += most) {
        vxc_cpu_compute(op->job.pool, step, (vxc_range){first, VXC_MIN(most, step->parts - first)});
        vxc_shelf_rest(tiling->shelf);
    }
}

static void load(vxc_operator *op, const float *voxels) {
    ((tiled *)op)->loaded = voxels;
}

static void forward(vxc_operator *op, vxc_subset subset) {
    const vxc_detector *detector = &op->job.geometry->detector;
    vxc_step clear = {.kind = VXC_FILL,
                      .u = subset.pixels,
                      .size = {detector->columns, detector->rows, subset.views.count}};
    clear.parts = vxc_step_parts(&clear);
    compute(op, &clear);
    do_tiles((tiled *)op, (float *)((tiled *)op)->loaded, subset, false);
}

static void adjoint(vxc_operator *op, vxc_subset subset) {
    ((tiled *)op)->spread = subset;
}

static void store(vxc_operator *op, int chunk, vxc_slices slices[2]) {
    do_tiles((tiled *)op, slices->voxels, ((tiled *)op)->spread, true);
}

static float *allocate(vxc_operator *op, size_t floats) {
    float *vector = NULL;
    if (op->status == VXC_OK)
        op->status = vxc_shelf_take(&vector, ((tiled *)op)->tiling.shelf, floats, op->call.report);
    return vector;
}

static void copy(vxc_operator *op, float *to, const float *from, size_t floats) {
    if (op->status == VXC_OK)
        memcpy(to, from, floats * sizeof(float));
    vxc_shelf_rest(((tiled *)op)->tiling.shelf);
}

static vxc_status begin(vxc_operator *op, const vxc_call *call) {
    op->call = *call;
    return op->status = VXC_OK;
}

static vxc_status end(vxc_operator *op, bool wait) {
    return op->status;
}

static vxc_status submit(vxc_operator *op, int lag) {
    return op->status;
}

static void destroy(vxc_operator *op) {
    vxc_pages_free(&((tiled *)op)->window);
    free(op);
}

static const vxc_operator_methods methods = {.destroy = destroy,
                                             .begin = begin,
                                             .end = end,
                                             .load = load,
                                             .forward = forward,
                                             .adjoint = adjoint,
                                             .store = store,
                                             .submit = submit};
static const vxc_vector_methods vectors = {
    .allocate = allocate, .upload = copy, .download = copy, .compute = compute};

vxc_status vxc_open_tiled(vxc_operator **op, const vxc_tiling *tiling, const vxc_projecting *job,
                          vxc_report *report) {
    tiled *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = (tiled){{.methods = &methods, .vectors = &vectors, .job = *job, .works_on_host = true},
                    *tiling};
    *op = &self->op;
    return vxc_pages_take(&self->window, window_floats(tiling, job) * sizeof(float))
               ? VXC_OK
               : vxc_no_memory(report);
}
