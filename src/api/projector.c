/* The public projector: a tracer, and the way of the caller's arrays to it and back. */
#include "api/projector.h"

#include <stdlib.h>

#include "api/backends.h"

enum { CHUNK_FLOATS = 8 << 20, CHUNK_GRAIN = 8 /* views */ };

void vxc_projector_destroy(vxc_projector *self) {
    if (!self)
        return;
    vxc_tracer_destroy(self->tracer);
    vxc_pool_destroy(self->pool);
    free(self->frames);
    vxc_scan_destroy(self->scan);
    free(self);
}

static vxc_status try_backend(void *context, const vxc_backend *backend, vxc_report *report) {
    vxc_projector *self = context;
    const vxc_scan *scan = self->scan;
    vxc_device_entry entry;
    VXC_TRY(vxc_lone_device(&self->device, &entry, scan, backend, "a projector", report));
    const vxc_tracing job = {&self->geometry,
                             &scan->job.grid,
                             scan->design.spans,
                             self->device,
                             (int)scan->tuning.executor,
                             self->pool};
    vxc_status status = backend->open_tracer(backend, &self->tracer, &job, report);
    if (status != VXC_OK) {
        vxc_tracer_destroy(self->tracer);
        self->tracer = NULL;
        return status;
    }
    for (int index = 0; index < VXC_BACKEND_COUNT; index++)
        if (vxc_backend_at(index) == backend)
            self->memory = (vxc_memory)index;
    vxc_format(self->name, sizeof self->name, "%s", entry.name);
    return VXC_OK;
}

static vxc_status make(vxc_projector *self, const vxc_options *options, vxc_report *report) {
    VXC_TRY(vxc_projector_place(self, options, report));
    const vxc_scan *scan = self->scan;
    VXC_TRY(vxc_pool_create(&self->pool, scan->tuning.threads, report));
    VXC_TRY(vxc_backend_choose(vxc_integer(scan->options, OPT_BACKEND), try_backend, self, report));
    vxc_report_text(report, "device", self->name, "derived");
    vxc_report_number(report, vxc_name(OPT_DEVICES), self->device, "derived");
    size_t fit = CHUNK_FLOATS / vxc_tracing_pixels(&self->tracer->job);
    fit -= fit > CHUNK_GRAIN ? fit % CHUNK_GRAIN : 0;
    self->chunk = (int)VXC_CLAMP(fit, 1, (size_t)self->geometry.views);
    return vxc_check_strict(scan->options, report);
}

vxc_status vxc_projector_create(vxc_projector **projector, const vxc_options *options,
                                vxc_report *report) {
    vxc_report_begin(report);
    *projector = calloc(1, sizeof **projector);
    vxc_status status = *projector ? make(*projector, options, report) : vxc_no_memory(report);
    if (status != VXC_OK) {
        vxc_projector_destroy(*projector);
        *projector = NULL;
    }
    return status;
}

void vxc_projector_shapes(const vxc_projector *self, int64_t views[3], int64_t volume[3]) {
    views[0] = self->geometry.views;
    views[1] = self->geometry.detector.rows;
    views[2] = self->geometry.detector.columns;
    vxc_scan_volume_shape(self->scan, volume);
}

static vxc_status check_array(const vxc_projector *self, const vxc_array *array, const char *what,
                              const int64_t shape[3], vxc_report *report) {
    VXC_TRY(vxc_array_check_shape(array, what, report));
    if (array->memory && (array->memory != self->memory || array->device != self->device))
        return vxc_refuse(report,
                          "%s: the array is on another device than the projector; choose that one "
                          "with `backend` and `devices`",
                          what);
    vxc_array as_host = *array;
    as_host.memory = VXC_MEMORY_HOST;
    VXC_TRY(vxc_array_require(&as_host, what, VXC_FLOAT32, shape, report));
    if ((uintptr_t)array->data % sizeof(float))
        return vxc_refuse(report, "%s: the data must be aligned to 4 bytes", what);
    return VXC_OK;
}

/* One call. An array that is not where the tracer works is staged. */
typedef struct {
    vxc_projector *self;
    float *volume, *views;
    bool volume_staged, views_staged;
    const vxc_run *run;
    vxc_report *report;
    int chunks;
} call;

static vxc_range views_of(const call *job, int chunk) {
    int first = chunk * job->self->chunk;
    return (vxc_range){first, VXC_MIN(job->self->chunk, job->self->geometry.views - first)};
}

static size_t floats_of(const call *job, int views) {
    return (size_t)views * vxc_tracing_pixels(&job->self->tracer->job);
}

static float *callers(const call *job, int chunk) {
    return job->views + floats_of(job, views_of(job, chunk).first);
}

static float *tracers(const call *job, int chunk) {
    return job->views_staged ? job->self->chunks[chunk % 2] : callers(job, chunk);
}

static size_t voxels_of(const call *job) {
    return vxc_volume_bytes(job->self->tracer->job.grid) / sizeof(float);
}

/* A chunk is moved in the same submission as its neighbour is traced, so the two overlap. */
static vxc_status project(const call *job) {
    vxc_tracer *tracer = job->self->tracer;
    const vxc_tracer_operations *step = tracer->operations;
    if (job->volume_staged)
        step->put(tracer, job->self->volume, job->volume, voxels_of(job));
    step->load(tracer, job->volume_staged ? job->self->volume : job->volume);
    for (int i = 0; i <= job->chunks; i++) {
        if (i < job->chunks)
            step->forward(tracer, views_of(job, i), tracers(job, i));
        if (i && job->views_staged)
            step->get(tracer, callers(job, i - 1), tracers(job, i - 1),
                      floats_of(job, views_of(job, i - 1).count));
        VXC_TRY(vxc_tick(job->run, "project", i, job->chunks, job->report));
    }
    return VXC_OK;
}

static vxc_status spread(const call *job) {
    vxc_tracer *tracer = job->self->tracer;
    const vxc_tracer_operations *step = tracer->operations;
    step->load(tracer, NULL);
    for (int i = 0; i <= job->chunks; i++) {
        if (i)
            step->adjoint(tracer, views_of(job, i - 1), tracers(job, i - 1));
        if (i < job->chunks && job->views_staged)
            step->put(tracer, tracers(job, i), callers(job, i),
                      floats_of(job, views_of(job, i).count));
        VXC_TRY(vxc_tick(job->run, "backproject", i, job->chunks, job->report));
    }
    step->store(tracer, job->volume_staged ? job->self->volume : job->volume);
    if (job->volume_staged)
        step->get(tracer, job->volume, job->self->volume, voxels_of(job));
    return VXC_OK;
}

static bool provide(vxc_tracer *tracer, float **memory, size_t floats) {
    *memory = *memory ? *memory : tracer->operations->take(tracer, floats);
    return *memory;
}

static vxc_status apply(vxc_status (*way)(const call *), vxc_projector *self,
                        const vxc_array *volume, const vxc_array *views, const vxc_run *run,
                        vxc_report *report) {
    vxc_report_begin(report);
    int64_t shapes[2][3];
    vxc_projector_shapes(self, shapes[0], shapes[1]);
    VXC_TRY(check_array(self, views, "views", shapes[0], report));
    VXC_TRY(check_array(self, volume, "volume", shapes[1], report));
    const call job = {self,
                      volume->data,
                      views->data,
                      volume->memory != self->memory,
                      views->memory != self->memory,
                      run,
                      report,
                      VXC_DIVIDE_UP(self->geometry.views, self->chunk)};
    vxc_tracer *tracer = self->tracer;
    void *stream = VXC_RUN_MEMBER(run, stream);
    vxc_status status =
        tracer->operations->begin(tracer, volume->memory || views->memory ? &stream : NULL, report);
    bool ready =
        status == VXC_OK && (!job.volume_staged || provide(tracer, &self->volume, voxels_of(&job)));
    for (int i = 0; job.views_staged && i < VXC_MIN(job.chunks, 2); i++)
        ready = ready && provide(tracer, &self->chunks[i], floats_of(&job, self->chunk));
    if (ready)
        status = way(&job);
    vxc_status ended = tracer->operations->end(tracer, !stream || job.volume_staged ||
                                                           job.views_staged || status != VXC_OK);
    return ended == VXC_OK ? status : ended;
}

vxc_status vxc_projector_forward(vxc_projector *projector, const vxc_array *volume,
                                 const vxc_array *views, const vxc_run *run, vxc_report *report) {
    return apply(project, projector, volume, views, run, report);
}

vxc_status vxc_projector_adjoint(vxc_projector *projector, const vxc_array *views,
                                 const vxc_array *volume, const vxc_run *run, vxc_report *report) {
    return apply(spread, projector, volume, views, run, report);
}
