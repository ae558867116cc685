/* Making a simulation's views and its true volume, in memory or in files. */
#include <stdlib.h>

#include "core/text.h"
#include "device/backends.h"
#include "job/metadata/scan_folder.h"
#include "job/run/record.h"
#include "job/simulate/simulation.h"
#include "os/system.h"

/* Each task makes one image: a view or a slice. */
typedef struct making {
    const vxc_simulation *simulation;
    vxc_type type;
    char *memory; /* where the images go; or NULL, and then one of the next two takes them */
    vxc_scan_folder *folder;
    vxc_sink *sink;

    int first;              /* the image of task 0 */
    const float *integrals; /* of the views from `first` on, if a projector has made them */

    const char *stage;
    vxc_status (*make)(struct making *job, int index, double *line, void *image);
    int count, width;
    size_t image_bytes;
    const vxc_run *run;
    vxc_report *report;
    _Atomic int done;
    _Atomic bool opaque, saturated; /* some pixel has no counts; has too many, even without noise */
} making;

static vxc_status make_view(making *job, int view, double *integrals, void *pixels) {
    const vxc_simulation *self = job->simulation;
    const vxc_detector *detector = &self->geometry.detector;
    vxc_pose pose = vxc_view_pose(&self->geometry, view);
    vxc_pixel_map map = vxc_orientation_map(vxc_resolve_orientation(self->options),
                                            self->stored_rows, self->stored_columns);
    bool opaque = false, saturated = false;
    for (int row = 0; row < detector->rows; row++) {
        size_t line = ((size_t)(view - job->first) * detector->rows + row) * detector->columns;
        for (int x = 0; job->integrals && x < detector->columns; x++)
            integrals[x] = job->integrals[line + x];
        if (!job->integrals)
            vxc_phantom_project(&self->phantom, detector, &pose, row, integrals);
        uint64_t number = ((uint64_t)view * detector->rows + row) * detector->columns;
        int64_t at = map.origin + row * map.row_step;
        for (int x = 0; x < detector->columns; x++, at += map.column_step, number++)
            if (job->type == VXC_UINT16) {
                uint16_t count = vxc_expose_count(&self->exposure, integrals[x], number);
                ((uint16_t *)pixels)[at] = count;
                opaque |= !count;
                saturated |= VXC_SIMULATED_WHITE * (1 - integrals[x]) > 4095;
            } else {
                ((float *)pixels)[at] = vxc_expose_integral(&self->exposure, integrals[x], number);
            }
    }
    job->opaque |= opaque;
    job->saturated |= saturated;
    if (!job->folder)
        return VXC_OK;
    return vxc_scan_folder_view(job->folder, view, pixels, self->stored_rows, self->stored_columns,
                                job->report);
}

static vxc_status make_slice(making *job, int z, double *line, void *image) {
    const vxc_grid *grid = &job->simulation->grid;
    const vxc_source *volume = job->simulation->volume;
    if (volume)
        VXC_TRY(vxc_source_read_floats(volume, z, image, job->report));
    for (size_t i = 0; volume && i < vxc_slice_voxels(grid); i++)
        if (!(fabsf(((const float *)image)[i]) < 1e20F))
            return vxc_refuse(
                job->report, "slice %d of %s holds the value %g; voxels must be finite, in 1/mm", z,
                job->simulation->options->at[OPT_VOLUME].path, ((const float *)image)[i]);
    for (int y = 0; !volume && y < grid->size[VXC_Y]; y++)
        vxc_phantom_sample(&job->simulation->phantom, grid, y, z, line,
                           (float *)image + (size_t)y * grid->size[VXC_X]);
    return job->sink ? job->sink->write(job->sink, z, image, job->report) : VXC_OK;
}

static vxc_status make_image(void *context, int64_t task, int worker) {
    making *job = context;
    int index = job->first + (int)task;
    double *line = malloc(((size_t)job->width + 2) * sizeof *line);
    void *own = job->memory ? NULL : malloc(job->image_bytes);
    void *image = job->memory ? job->memory + (size_t)index * job->image_bytes : own;
    vxc_status status =
        line && image ? job->make(job, index, line, image) : vxc_no_memory(job->report);
    free(own);
    free(line);
    int done = ++job->done;
    if (status == VXC_OK && worker == 0)
        status = vxc_tick(job->run, job->stage, done, job->count, job->report);
    return status;
}

static vxc_status make_truth(making *job) {
    double start = vxc_now();
    job->stage = "truth";
    job->make = make_slice;
    job->width = job->simulation->grid.size[VXC_X];
    job->count = job->simulation->grid.size[VXC_Z];
    job->image_bytes = vxc_slice_voxels(&job->simulation->grid) * sizeof(float);
    VXC_TRY(vxc_pool_run(job->simulation->pool, job->count, make_image, job));
    vxc_report_time(job->report, job->stage, vxc_now() - start);
    return vxc_tick(job->run, job->stage, job->count, job->count, job->report);
}

typedef struct {
    vxc_projecting job;
    const float *voxels;
    int most; /* views at a time */
    vxc_operator *op;
    float *integrals; /* on its device, if it has one */
} projecting;

static vxc_status load_voxels(projecting *self, vxc_report *report) {
    vxc_operator *op = self->op;
    const vxc_operator_methods *step = op->methods;
    size_t voxels = vxc_volume_bytes(self->job.grid) / sizeof(float);
    size_t floats = VXC_MAX(voxels, (size_t)self->most * vxc_view_floats(&self->job));
    step->begin(op, &(vxc_call){.report = report});
    self->integrals = op->works_on_host ? NULL : op->vectors->allocate(op, floats);
    if (self->integrals)
        op->vectors->upload(op, self->integrals, self->voxels, voxels);
    step->load(op, op->works_on_host ? self->voxels : self->integrals);
    return step->end(op, true);
}

static vxc_status name_device(const vxc_backend *backend, int device, vxc_report *report) {
    vxc_device_entry entries[VXC_MAX_DEVICES];
    int count = 0;
    VXC_TRY(backend->list(backend, entries, VXC_MAX_DEVICES, &count, report));
    vxc_report_text(report, "backend", backend->name, "derived");
    vxc_report_text(report, "device", entries[device < count ? device : 0].name, "derived");
    return VXC_OK;
}

static vxc_status open_projector(void *context, const vxc_backend *backend, vxc_report *report) {
    projecting *self = context;
    vxc_status status = backend->open_joseph(backend, &self->op, &self->job, report);
    if (status == VXC_OK)
        status = load_voxels(self, report);
    if (status == VXC_OK)
        status = name_device(backend, self->job.device, report);
    if (status != VXC_OK) {
        vxc_operator_destroy(self->op);
        self->op = NULL;
    }
    return status;
}

/* Views go through the projector a few at a time. Their number grows while that is quick, which
 * keeps a GPU busy and still lets a CPU be cancelled. */
static vxc_status expose_projected(making *job, const projecting *with, float *integrals) {
    vxc_operator *op = with->op;
    const vxc_operator_methods *step = op->methods;
    job->integrals = integrals;
    for (int most = 1; job->first < job->count;) {
        vxc_range views = {job->first, VXC_MIN(most, job->count - job->first)};
        double start = vxc_now();
        step->begin(op, &(vxc_call){.report = job->report});
        step->forward(op, (vxc_subset){.views = views,
                                       .pixels = with->integrals ? with->integrals : integrals});
        if (with->integrals)
            op->vectors->download(op, integrals, with->integrals,
                                  (size_t)views.count * vxc_view_floats(&with->job));
        VXC_TRY(step->end(op, true));
        if (vxc_now() - start < 0.15)
            most = VXC_MIN(2 * most, with->most);
        VXC_TRY(vxc_pool_run(job->simulation->pool, views.count, make_image, job));
        job->first += views.count;
    }
    return VXC_OK;
}

static vxc_status project_voxels(making *job) {
    const vxc_simulation *self = job->simulation;
    size_t view = (size_t)self->stored_rows * self->stored_columns * sizeof(float);
    size_t most = VXC_CLAMP((128 << 20) / view, 1, 64), volume = vxc_volume_bytes(&self->grid);
    vxc_pages memory = {0};
    if (volume + most * view > vxc_memory_available() ||
        !vxc_pages_take(&memory, volume + most * view))
        return vxc_fail(job->report, VXC_ERROR_MEMORY,
                        "projecting voxels needs %s of memory, which is more than is free; use a "
                        "smaller volume",
                        VXC_BYTES(volume + most * view));
    projecting with = {{&self->geometry, &self->grid, .device = self->device, .pool = self->pool},
                       memory.data,
                       (int)most};
    vxc_status status =
        make_truth(&(making){self, .memory = memory.data, .run = job->run, .report = job->report});
    double start = vxc_now();
    if (status == VXC_OK)
        status = vxc_backend_choose(self->backend, open_projector, &with, job->report);
    if (status == VXC_OK)
        status = expose_projected(job, &with, (float *)((char *)memory.data + volume));
    vxc_operator_destroy(with.op);
    vxc_pages_free(&memory);
    vxc_report_time(job->report, job->stage, vxc_now() - start);
    return status;
}

static vxc_status make_views(making *job) {
    const vxc_simulation *self = job->simulation;
    double start = vxc_now();
    job->stage = "project";
    job->make = make_view;
    job->width = self->geometry.detector.columns;
    job->count = self->geometry.views;
    job->image_bytes = (size_t)self->stored_rows * self->stored_columns * vxc_type_size(job->type);
    if (self->voxelised) {
        VXC_TRY(project_voxels(job));
    } else {
        VXC_TRY(name_device(vxc_backend_named("cpu"), 0, job->report));
        VXC_TRY(vxc_pool_run(self->pool, job->count, make_image, job));
        vxc_report_time(job->report, job->stage, vxc_now() - start);
    }
    if (job->opaque)
        vxc_warn(job->report, "opaque",
                 "some rays have no counts left, so the scan will not give the sample back; its "
                 "values, in 1/mm, times its thickness should stay under 8");
    if (job->saturated)
        vxc_warn(job->report, "saturated",
                 "the sample has negative values, which take some rays past 4095 counts; they are "
                 "clipped");
    VXC_TRY(vxc_check_strict(self->options, job->report));
    return vxc_tick(job->run, job->stage, job->count, job->count, job->report);
}

vxc_status vxc_simulation_project(vxc_simulation *simulation, const vxc_array *views,
                                  const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    int64_t shape[3], unused[3];
    vxc_simulation_shapes(simulation, shape, unused);
    VXC_TRY(vxc_array_check(views, "views", report));
    vxc_type type = views->type == VXC_UINT16 ? VXC_UINT16 : VXC_FLOAT32;
    VXC_TRY(vxc_array_require(views, "views", type, shape, report));
    return make_views(&(making){simulation, type, views->data, .run = run, .report = report});
}

vxc_status vxc_simulation_truth(vxc_simulation *simulation, const vxc_array *volume,
                                const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    int64_t unused[3], shape[3];
    vxc_simulation_shapes(simulation, unused, shape);
    VXC_TRY(vxc_array_require(volume, "volume", VXC_FLOAT32, shape, report));
    return make_truth(&(making){simulation, .memory = volume->data, .run = run, .report = report});
}

static vxc_status fill_folder(const vxc_simulation *self, vxc_scan_folder *folder,
                              vxc_options *options, const vxc_run *run, vxc_report *report) {
    const vxc_volume_header header = vxc_header_of(&self->grid, VXC_FLOAT32, NULL);
    VXC_TRY(
        make_views(&(making){self, VXC_UINT16, .folder = folder, .run = run, .report = report}));
    vxc_sink *sink = NULL;
    VXC_TRY(vxc_scan_folder_truth(folder, &sink, &header, report));
    vxc_status status = make_truth(&(making){self, .sink = sink, .run = run, .report = report});
    if (status == VXC_OK)
        status = sink->finish(sink, report);
    vxc_sink_destroy(sink);
    VXC_TRY(status);
    VXC_TRY(vxc_simulation_options(self, VXC_UINT16, options, report));
    return vxc_scan_folder_finish(folder, options, report);
}

vxc_status vxc_simulation_write(vxc_simulation *simulation, const char *path, const vxc_run *run,
                                vxc_report *report) {
    vxc_report_begin(report);
    const vxc_output output = {path ? path : "", vxc_integer(simulation->options, OPT_FORCE),
                               &simulation->inputs};
    int views = simulation->geometry.views;
    uint64_t bytes = (uint64_t)views * simulation->stored_rows * simulation->stored_columns * 2 +
                     vxc_volume_bytes(&simulation->grid);
    vxc_scan_folder folder;
    vxc_status status = vxc_scan_folder_create(&folder, &output, views, bytes, report);
    vxc_options *options = vxc_options_create();
    if (status == VXC_OK)
        status = options ? fill_folder(simulation, &folder, options, run, report)
                         : vxc_no_memory(report);
    vxc_options_destroy(options);
    vxc_temporary_discard(&folder.file);
    return status;
}
