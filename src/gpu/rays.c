/* A tracer's steps, recorded as commands. */
#include <stdlib.h>

#include "gpu/tracer.h"

/* A launch takes a few hundredths of a second on a fast card, so no display's watchdog ends it. */
#define LAUNCH_SAMPLES 5e10
enum {
    MOST_LAUNCH_VIEWS = 32768,
    MOST_Y = 65535 - 2 * VXC_RAY_MARGIN, /* which is a grid's z */
    LEAST_GATHER_SLICES = 48, /* in a thinner volume, most of its threads would be idle */
    BLOCK_VIEWS = 8
};

static size_t turned_floats(const vxc_project_arguments *of, int views) {
    return (size_t)views * (size_t)of->columns * (size_t)(of->rows + 2 * of->margin);
}

/* Copies a table to the device, and waits for that. */
static void *sent(vxc_gpu_tracing *self, const void *table, size_t bytes) {
    void *copy = self->tracer.operations->take(&self->tracer, bytes / sizeof(float));
    void *stream = vxc_executor_stream(self->executor);
    vxc_gpu_move(&self->gpu, stream, VXC_UPLOAD, copy, table, bytes);
    int code = self->gpu.driver->stream_finish(stream); /* even after a failure */
    if (self->gpu.status == VXC_OK)
        vxc_gpu_check(&self->gpu, "stream_finish", code);
    return copy;
}

void vxc_gpu_rays_prepare(vxc_gpu_tracing *self) {
    const vxc_tracing *job = &self->tracer.job;
    const vxc_detector *detector = &job->geometry->detector;
    const int *size = job->grid->size;
    vxc_gpu *gpu = &self->gpu;
    vxc_project_arguments *arguments = &self->arguments;
    int views = job->geometry->views;
    if (size[VXC_Y] > MOST_Y && gpu->status == VXC_OK)
        gpu->status = vxc_fail(gpu->report, VXC_ERROR_DEVICE,
                               "%s: a GPU projects at most %d voxels along y, not %d; use "
                               "`backend cpu`",
                               gpu->vendor->backend.name, MOST_Y, size[VXC_Y]);
    *arguments = (vxc_project_arguments){.columns = detector->columns, .rows = detector->rows};
    double spacing = size[VXC_Z] >= LEAST_GATHER_SLICES ? vxc_least_row_spacing(job) : 0;
    if (spacing > 1.0 / VXC_MOST_REACH) {
        arguments->reach = (int)fmax(ceil(1 / spacing - 0.499), 1);
        arguments->margin = 2 * arguments->reach + 1;
        arguments->per_row = 1.F / (float)(arguments->rows + arguments->margin);
    }
    double samples = (double)vxc_tracing_pixels(job) * VXC_MAX(size[VXC_X], size[VXC_Y]);
    double most = fmin(LAUNCH_SAMPLES / samples,
                       (double)VXC_TURNED_FLOATS / (double)turned_floats(arguments, 1));
    self->most_views = (int)VXC_CLAMP(most, 1, VXC_MIN(views, MOST_LAUNCH_VIEWS));
    self->most_views -= self->most_views > BLOCK_VIEWS && self->most_views < views
                            ? self->most_views % BLOCK_VIEWS
                            : 0;

    self->load = vxc_gpu_kernel(gpu, "load_volume");
    self->store = vxc_gpu_kernel(gpu, "store_volume");
    self->project = vxc_gpu_kernel(gpu, arguments->reach ? "project_upright" : "project");
    self->turn = vxc_gpu_kernel(gpu, "turn_views");
    self->adjoint = vxc_gpu_kernel(gpu, arguments->reach > 1 ? "gather_far"
                                        : arguments->reach   ? "gather_near"
                                                             : "scatter");
    size_t floats = vxc_ray_volume_floats(job->grid);
    float *memory = self->tracer.operations->take(&self->tracer, floats);
    vxc_rays *rays = memory ? malloc((size_t)views * sizeof *rays) : NULL;
    if (!rays) {
        gpu->status = memory ? vxc_no_memory(gpu->report) : gpu->status;
        return;
    }
    self->voxels = (vxc_extent){memory, floats * sizeof(float)};
    arguments->volume = vxc_ray_volume_in(memory, job->grid);
    for (int view = 0; view < views; view++)
        rays[view] = vxc_rays_of(job, view);
    arguments->rays = sent(self, rays, (size_t)views * sizeof *rays);
    free(rays);
    if (job->spans)
        self->spans = sent(self, job->spans, (size_t)size[VXC_Y] * sizeof *job->spans);
}

static vxc_command *launch(vxc_gpu_tracing *self, const char *label, void *kernel,
                           const int64_t blocks[3], const int block[3], const void *arguments,
                           size_t bytes) {
    const int64_t threads[] = {blocks[0] * block[0], blocks[1] * block[1], blocks[2] * block[2]};
    return vxc_commands_launch(&self->list, 0, label, kernel, threads, block, arguments, bytes);
}

static const int turn_block[] = {VXC_TURN_WIDTH, VXC_TURN_RUNS, 1};

static vxc_command *turn_volume(vxc_gpu_tracing *self, const char *label, void *kernel,
                                const float *volume, int margins) {
    const vxc_turn_volume_arguments arguments = {self->arguments.volume, (float *)volume,
                                                 self->spans};
    const int *size = arguments.turned.size;
    const int64_t blocks[] = {VXC_DIVIDE_UP(size[VXC_X] + margins, VXC_TURN_WIDTH),
                              VXC_DIVIDE_UP(size[VXC_Z] + margins, VXC_TURN_RUNS * VXC_TURN_RUN),
                              size[VXC_Y] + margins};
    return launch(self, label, kernel, blocks, turn_block, &arguments, sizeof arguments);
}

void vxc_gpu_rays_load(vxc_tracer *tracer, const float *volume) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    if (!volume) {
        vxc_commands_move(&self->list, VXC_CLEAR, 0, "clear", (void *)self->voxels.start, NULL,
                          self->voxels.bytes);
        return;
    }
    vxc_command *command = turn_volume(self, "load", self->load, volume, 2 * VXC_RAY_MARGIN);
    command->reads[0] = (vxc_extent){volume, vxc_volume_bytes(tracer->job.grid)};
    command->writes[0] = self->voxels;
}

void vxc_gpu_rays_store(vxc_tracer *tracer, float *volume) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    vxc_command *command = turn_volume(self, "store", self->store, volume, 0);
    command->reads[0] = self->voxels;
    command->writes[0] = (vxc_extent){volume, vxc_volume_bytes(tracer->job.grid)};
}

/* For the views of one launch, `done` after the first. */
static vxc_project_arguments arguments_for(const vxc_gpu_tracing *self, vxc_range views,
                                           const float *integrals, int done) {
    vxc_project_arguments arguments = self->arguments;
    arguments.rays += views.first + done;
    arguments.integrals = (float *)integrals + (size_t)done * vxc_tracing_pixels(&self->tracer.job);
    arguments.views = VXC_MIN(self->most_views, views.count - done);
    return arguments;
}

static vxc_extent pixels_of(const vxc_project_arguments *of) {
    return (vxc_extent){of->integrals,
                        (size_t)of->views * (size_t)of->rows * (size_t)of->columns * sizeof(float)};
}

static vxc_command *launch_rays(vxc_gpu_tracing *self, const char *label, void *kernel,
                                const vxc_project_arguments *arguments) {
    int lanes = VXC_UPRIGHT_LANES, each = arguments->reach ? VXC_UPRIGHT_ROWS : 1;
    while (!arguments->reach && lanes / 2 >= arguments->rows)
        lanes /= 2;
    const int block[] = {lanes, VXC_RAY_THREADS / BLOCK_VIEWS / lanes, BLOCK_VIEWS};
    const int64_t blocks[] = {VXC_DIVIDE_UP(arguments->columns, block[1]),
                              VXC_DIVIDE_UP(arguments->views, block[2]),
                              VXC_DIVIDE_UP(arguments->rows, lanes * each)};
    return launch(self, label, kernel, blocks, block, arguments, sizeof *arguments);
}

void vxc_gpu_rays_forward(vxc_tracer *tracer, vxc_range views, float *integrals) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    for (int done = 0; self->gpu.status == VXC_OK && done < views.count; done += self->most_views) {
        const vxc_project_arguments arguments = arguments_for(self, views, integrals, done);
        vxc_command *command = launch_rays(self, "project", self->project, &arguments);
        command->reads[0] = self->voxels;
        command->writes[0] = pixels_of(&arguments);
    }
}

static void gather(vxc_gpu_tracing *self, vxc_project_arguments arguments) {
    const vxc_extent turned = {arguments.turned,
                               turned_floats(&arguments, arguments.views) * sizeof(float)};
    const int64_t squares[] = {VXC_DIVIDE_UP(arguments.rows + 2 * arguments.margin, VXC_TURN_WIDTH),
                               VXC_DIVIDE_UP(arguments.columns, VXC_TURN_RUNS * VXC_TURN_RUN),
                               arguments.views};
    vxc_command *command =
        launch(self, "turn", self->turn, squares, turn_block, &arguments, sizeof arguments);
    command->reads[0] = pixels_of(&arguments);
    command->writes[0] = turned;
    const int *size = arguments.volume.size;
    for (arguments.lead = 0; arguments.lead < 2; arguments.lead++) {
        const int64_t blocks[] = {
            VXC_DIVIDE_UP(size[1 - arguments.lead], VXC_GATHER_ACROSS),
            VXC_DIVIDE_UP(size[arguments.lead], VXC_GATHER_PLANES),
            VXC_DIVIDE_UP(size[VXC_Z], VXC_UPRIGHT_LANES * VXC_GATHER_LEVELS)};
        command = launch(self, "gather", self->adjoint, blocks,
                         (const int[]){VXC_UPRIGHT_LANES, VXC_GATHER_PLANES, 1}, &arguments,
                         sizeof arguments);
        command->reads[0] = turned;
        command->writes[0] = self->voxels;
    }
}

void vxc_gpu_rays_adjoint(vxc_tracer *tracer, vxc_range views, const float *integrals) {
    vxc_gpu_tracing *self = (vxc_gpu_tracing *)tracer;
    if (self->arguments.reach && !self->arguments.turned)
        self->arguments.turned =
            tracer->operations->take(tracer, turned_floats(&self->arguments, self->most_views));
    for (int done = 0; self->gpu.status == VXC_OK && done < views.count; done += self->most_views) {
        const vxc_project_arguments arguments = arguments_for(self, views, integrals, done);
        if (arguments.reach) {
            gather(self, arguments);
        } else {
            vxc_command *command = launch_rays(self, "scatter", self->adjoint, &arguments);
            command->reads[0] = pixels_of(&arguments);
            command->writes[0] = self->voxels;
        }
    }
}
