/* Joseph's projector on a GPU: its steps and its transfers, recorded as commands. */
#include <stdlib.h>

#include "device/gpu/executor.h"
#include "device/gpu/gpu.h"
#include "device/kernels/arguments.h"

/* A launch takes a few hundredths of a second on a fast card, so no display's watchdog ends it. */
#define LAUNCH_SAMPLES 5e10
#define LEAST_BUSY 0.8 /* of the rows of `project_upright`'s blocks, or `project` is quicker */
enum {
    MOST_LAUNCH_VIEWS = 32768,
    MOST_Y = 65535 - 2 * VXC_RAY_MARGIN, /* which is a grid's z */
    LEAST_GATHER_SLICES = 48, /* in a thinner volume, most of its threads would be idle */
    BLOCK_VIEWS = 8,
    STEPS_TAG = VXC_BUFFERS
};

/* A download that has yet to leave its staging buffer. */
typedef struct {
    float *host;
    size_t floats;
    int64_t submission;
} download;

typedef struct {
    vxc_operator op;
    vxc_gpu gpu;
    vxc_executor *executor;
    vxc_commands list;
    int64_t submitted;
    void *border;                           /* an event that orders the caller's stream with ours */
    void *steps[VXC_STEP_KINDS], *conclude; /* kernels; the former found when first needed */

    /* Pinned when first needed. Transfers take turns at the two. */
    vxc_pages staging;
    int buffer;
    download downloads[VXC_BUFFERS];

    vxc_extent voxels; /* the projector's own, with their margins */
    const int *spans;
    vxc_project_arguments arguments; /* for view 0; `reach` is 0 if the adjoint is oblique */
    int most_views;                  /* in a launch */
    int thread_rows;                 /* of the kernel that projects */
    void *load, *store, *project, *turn, *adjoint;
} gpu_joseph;

static float *take(vxc_operator *op, size_t floats) {
    vxc_gpu *gpu = &((gpu_joseph *)op)->gpu;
    if (gpu->owned_count >= VXC_MOST_OWNED - 1 && gpu->status == VXC_OK) /* one is for staging */
        gpu->status = vxc_no_memory(gpu->report);
    return vxc_gpu_allocate(gpu, floats * sizeof(float), "use a smaller volume, or the CPU");
}

static size_t turned_floats(const vxc_project_arguments *of, int views) {
    return (size_t)views * (size_t)of->columns * (size_t)(of->rows + 2 * of->margin);
}

/* Copies a table to the device, and waits for that. */
static void *sent(gpu_joseph *self, const void *table, size_t bytes) {
    void *copy = take(&self->op, bytes / sizeof(float));
    void *stream = vxc_executor_stream(self->executor);
    vxc_gpu_move(&self->gpu, stream, VXC_UPLOAD, copy, table, bytes);
    vxc_gpu_finish(&self->gpu, stream);
    return copy;
}

static void prepare(gpu_joseph *self) {
    const vxc_projecting *job = &self->op.job;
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
    *arguments = (vxc_project_arguments){
        .columns = detector->columns, .rows = detector->rows, .margin = VXC_OBLIQUE_ROWS - 1};
    double spacing = size[VXC_Z] >= LEAST_GATHER_SLICES ? vxc_least_row_spacing(job) : 0;
    if (spacing > 1.0 / VXC_MOST_REACH) {
        arguments->reach = (int)fmax(ceil(1 / spacing - 0.499), 1);
        arguments->margin = 2 * arguments->reach + 1;
        arguments->per_row = 1.F / (float)(arguments->rows + arguments->margin);
    }
    double samples = (double)vxc_view_floats(job) * VXC_MAX(size[VXC_X], size[VXC_Y]);
    double most = fmin(LAUNCH_SAMPLES / samples,
                       (double)VXC_TURNED_FLOATS / (double)turned_floats(arguments, 1));
    most = fmin(most, fmax(vxc_views_abreast(job->geometry), 64));
    most = job->most_views ? fmin(most, job->most_views) : most;
    self->most_views = (int)VXC_CLAMP(most, 1, VXC_MIN(views, MOST_LAUNCH_VIEWS));
    self->most_views -= self->most_views > BLOCK_VIEWS && self->most_views < views
                            ? self->most_views % BLOCK_VIEWS
                            : 0;

    self->load = vxc_gpu_kernel(gpu, "load_volume");
    self->store = vxc_gpu_kernel(gpu, "store_volume");
    const int block_rows = VXC_UPRIGHT_LANES * VXC_UPRIGHT_ROWS;
    const int covered = block_rows * VXC_DIVIDE_UP(detector->rows, block_rows);
    bool upright = arguments->reach && detector->rows >= LEAST_BUSY * covered;
    self->thread_rows = upright ? VXC_UPRIGHT_ROWS : 1;
    self->project = vxc_gpu_kernel(gpu, upright ? "project_upright" : "project");
    self->turn = vxc_gpu_kernel(gpu, "turn_views");
    static const char *const adjoints[2][3] = {
        {"gather_oblique", "gather_near", "gather_far"},
        {"gather_oblique", "gather_near_curved", "gather_far_curved"}};
    self->adjoint = vxc_gpu_kernel(gpu, adjoints[detector->curved][VXC_MIN(arguments->reach, 2)]);
    size_t floats = vxc_ray_volume_floats(job->grid);
    float *memory = take(&self->op, floats);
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

static vxc_command *launch(gpu_joseph *self, const char *label, void *kernel,
                           const int64_t blocks[3], const int block[3], const void *arguments,
                           size_t bytes) {
    const int64_t threads[] = {blocks[0] * block[0], blocks[1] * block[1], blocks[2] * block[2]};
    return vxc_commands_launch(&self->list, 0, label, kernel, threads, block, arguments, bytes);
}

static const int turn_block[] = {VXC_TURN_WIDTH, VXC_TURN_RUNS, 1};

/* A warp lies along the axis `across`, which is x or z. */
static vxc_command *turn_volume(gpu_joseph *self, const char *label, void *kernel,
                                const float *volume, int margins, int across) {
    const vxc_turn_volume_arguments arguments = {self->arguments.volume, (float *)volume,
                                                 self->spans};
    const int *size = arguments.turned.size;
    const int64_t blocks[] = {
        VXC_DIVIDE_UP(size[across] + margins, VXC_TURN_WIDTH),
        VXC_DIVIDE_UP(size[VXC_Z - across] + margins, VXC_TURN_RUNS * VXC_TURN_RUN),
        size[VXC_Y] + margins};
    return launch(self, label, kernel, blocks, turn_block, &arguments, sizeof arguments);
}

static void load(vxc_operator *op, const float *volume) {
    gpu_joseph *self = (gpu_joseph *)op;
    if (!volume) {
        vxc_commands_move(&self->list, VXC_CLEAR, 0, "clear", (void *)self->voxels.start, NULL,
                          self->voxels.bytes);
        return;
    }
    vxc_command *command = turn_volume(self, "load", self->load, volume, 2 * VXC_RAY_MARGIN, VXC_Z);
    command->reads[0] = (vxc_extent){volume, vxc_volume_bytes(op->job.grid)};
    command->writes[0] = self->voxels;
}

static void store(vxc_operator *op, int chunk, vxc_slices slices[2]) {
    gpu_joseph *self = (gpu_joseph *)op;
    vxc_command *command = turn_volume(self, "store", self->store, slices->voxels, 0, VXC_X);
    command->reads[0] = self->voxels;
    command->writes[0] = (vxc_extent){slices->voxels, vxc_volume_bytes(op->job.grid)};
}

/* For the views of one launch, `done` after the first. */
static vxc_project_arguments arguments_for(const gpu_joseph *self, vxc_subset subset, int done) {
    vxc_project_arguments arguments = self->arguments;
    arguments.rays += subset.views.first + done;
    arguments.integrals = (float *)subset.pixels + (size_t)done * vxc_view_floats(&self->op.job);
    arguments.views = VXC_MIN(self->most_views, subset.views.count - done);
    return arguments;
}

static vxc_extent pixels_of(const vxc_project_arguments *of) {
    return (vxc_extent){of->integrals,
                        (size_t)of->views * (size_t)of->rows * (size_t)of->columns * sizeof(float)};
}

static void forward(vxc_operator *op, vxc_subset subset) {
    gpu_joseph *self = (gpu_joseph *)op;
    /* With one row to a thread, a shallower block strays over fewer lines of voxels. */
    int lanes = self->thread_rows > 1 ? VXC_UPRIGHT_LANES : VXC_UPRIGHT_LANES / 2;
    while (lanes / 2 >= self->arguments.rows)
        lanes /= 2;
    const int block[] = {lanes, VXC_RAY_THREADS / BLOCK_VIEWS / lanes, BLOCK_VIEWS};
    for (int done = 0; self->gpu.status == VXC_OK && done < subset.views.count;
         done += self->most_views) {
        const vxc_project_arguments arguments = arguments_for(self, subset, done);
        const int64_t blocks[] = {VXC_DIVIDE_UP(arguments.columns, block[1]),
                                  VXC_DIVIDE_UP(arguments.views, block[2]),
                                  VXC_DIVIDE_UP(arguments.rows, lanes * self->thread_rows)};
        vxc_command *command =
            launch(self, "project", self->project, blocks, block, &arguments, sizeof arguments);
        command->reads[0] = self->voxels;
        command->writes[0] = pixels_of(&arguments);
    }
}

/* A block of half the depth wastes fewer threads past the top, but each takes a quarter longer. */
static int upright_lanes(int slices) {
    int best = VXC_UPRIGHT_LANES;
    double least = INFINITY, slowness = 1;
    for (int lanes = VXC_UPRIGHT_LANES; lanes >= VXC_UPRIGHT_LANES / 4; lanes /= 2) {
        int blocks = VXC_DIVIDE_UP(slices, lanes * VXC_GATHER_LEVELS);
        double time = slowness * lanes * blocks;
        best = time < least ? lanes : best;
        least = fmin(least, time);
        slowness *= 1.28;
    }
    return best;
}

static void gather_upright(gpu_joseph *self, vxc_project_arguments arguments, int slices,
                           vxc_extent turned) {
    const int *size = arguments.volume.size, lanes = upright_lanes(slices);
    const int block[] = {lanes, VXC_GATHER_THREADS / lanes, 1};
    for (arguments.lead = 0; arguments.lead < 2; arguments.lead++) {
        const int64_t blocks[] = {VXC_DIVIDE_UP(size[1 - arguments.lead], VXC_GATHER_ACROSS),
                                  VXC_DIVIDE_UP(size[arguments.lead], block[1]),
                                  VXC_DIVIDE_UP(slices, lanes * VXC_GATHER_LEVELS)};
        vxc_command *command =
            launch(self, "gather", self->adjoint, blocks, block, &arguments, sizeof arguments);
        command->reads[0] = turned;
        command->writes[0] = self->voxels;
    }
}

/* A thread has two voxels each way. Shallow blocks waste few, and are as quick as deep ones. */
static void gather_oblique(gpu_joseph *self, vxc_project_arguments arguments, int slices,
                           vxc_extent turned) {
    const int *size = arguments.volume.size, lanes = slices > 4 ? 4 : slices > 2 ? 2 : 1;
    const int block[] = {lanes, 4, VXC_GATHER_THREADS / 4 / lanes};
    const int64_t blocks[] = {VXC_DIVIDE_UP(slices, 2 * block[0]),
                              VXC_DIVIDE_UP(size[VXC_X], 2 * block[1]),
                              VXC_DIVIDE_UP(size[VXC_Y], 2 * block[2])};
    vxc_command *command =
        launch(self, "gather", self->adjoint, blocks, block, &arguments, sizeof arguments);
    command->reads[0] = turned;
    command->writes[0] = self->voxels;
}

static void gather(gpu_joseph *self, vxc_project_arguments arguments) {
    const vxc_range views = {(int)(arguments.rays - self->arguments.rays), arguments.views};
    const vxc_range slices = vxc_slices_crossed(&self->op.job, views);
    arguments.first_slice = slices.first;
    const vxc_extent turned = {arguments.turned,
                               turned_floats(&arguments, arguments.views) * sizeof(float)};
    const int64_t squares[] = {VXC_DIVIDE_UP(arguments.rows + 2 * arguments.margin, VXC_TURN_WIDTH),
                               VXC_DIVIDE_UP(arguments.columns, VXC_TURN_RUNS * VXC_TURN_RUN),
                               arguments.views};
    vxc_command *command =
        launch(self, "turn", self->turn, squares, turn_block, &arguments, sizeof arguments);
    command->reads[0] = pixels_of(&arguments);
    command->writes[0] = turned;
    (arguments.reach ? gather_upright : gather_oblique)(self, arguments, slices.count, turned);
}

static void adjoint(vxc_operator *op, vxc_subset subset) {
    gpu_joseph *self = (gpu_joseph *)op;
    if (!self->arguments.turned)
        self->arguments.turned = take(op, turned_floats(&self->arguments, self->most_views));
    for (int done = 0; self->gpu.status == VXC_OK && done < subset.views.count;
         done += self->most_views)
        gather(self, arguments_for(self, subset, done));
}

static vxc_status begin(vxc_operator *op, const vxc_call *call) {
    gpu_joseph *self = (gpu_joseph *)op;
    op->call = *call;
    self->list.count = 0;
    vxc_gpu_enter(&self->gpu, call->report);
    if (call->stream && VXC_GPU(&self->gpu, event_record, self->border, *call->stream))
        (void)VXC_GPU(&self->gpu, stream_wait, vxc_executor_stream(self->executor), self->border);
    return self->gpu.status;
}

static size_t buffer_floats(const gpu_joseph *self) {
    return self->staging.bytes / VXC_BUFFERS / sizeof(float);
}

static float *buffer_of(const gpu_joseph *self, int buffer) {
    return (float *)self->staging.data + (size_t)buffer * buffer_floats(self);
}

static vxc_status advance(gpu_joseph *self, int tag, int lag) {
    self->submitted += self->list.count > 0;
    vxc_executor_start(self->executor, &self->list, tag);
    vxc_executor_wait(self->executor, lag);
    for (int i = 0; i < VXC_BUFFERS; i++) { /* the older first, should they overlap */
        int buffer = (self->buffer + i) % VXC_BUFFERS;
        download *due = &self->downloads[buffer];
        if (due->host && self->gpu.status == VXC_OK && due->submission > self->submitted - lag)
            continue;
        if (due->host && self->gpu.status == VXC_OK)
            vxc_pool_copy(self->op.job.pool, due->host, buffer_of(self, buffer),
                          due->floats * sizeof(float));
        due->host = NULL;
    }
    return self->gpu.status;
}

static vxc_status submit(vxc_operator *op, int lag) {
    return advance((gpu_joseph *)op, STEPS_TAG, lag);
}

static vxc_status end(vxc_operator *op, bool wait) {
    gpu_joseph *self = (gpu_joseph *)op;
    vxc_gpu *gpu = &self->gpu;
    wait |= !op->call.stream || self->downloads[0].host || self->downloads[1].host;
    submit(op, !wait);
    if (!wait && VXC_GPU(gpu, event_record, self->border, vxc_executor_stream(self->executor)))
        (void)VXC_GPU(gpu, stream_wait, *op->call.stream, self->border);
    if (gpu->entered && (wait || gpu->status != VXC_OK))
        vxc_executor_finish(self->executor);
    return vxc_gpu_leave(gpu);
}

/* The next staging buffer, which the submission before the last has left. */
static float *next_buffer(gpu_joseph *self) {
    const vxc_projecting *job = &self->op.job;
    size_t views = (size_t)job->geometry->views * vxc_view_floats(job);
    size_t floats = VXC_MIN(VXC_MAX(views, self->voxels.bytes / sizeof(float)), VXC_STAGING_FLOATS);
    if (!self->staging.data &&
        !vxc_gpu_pin(&self->gpu, &self->staging, VXC_BUFFERS * floats * sizeof(float), job->pool))
        vxc_pages_free(&self->staging);
    return self->gpu.status == VXC_OK ? buffer_of(self, self->buffer) : NULL;
}

static void pass_buffer(gpu_joseph *self) {
    int buffer = self->buffer;
    self->buffer = (buffer + 1) % VXC_BUFFERS;
    advance(self, buffer, 1);
}

static void put(vxc_operator *op, float *to, const float *host, size_t floats) {
    gpu_joseph *self = (gpu_joseph *)op;
    float *buffer;
    for (size_t done = 0; done < floats && (buffer = next_buffer(self));
         done += buffer_floats(self)) {
        size_t bytes = VXC_MIN(buffer_floats(self), floats - done) * sizeof(float);
        vxc_pool_copy(op->job.pool, buffer, host + done, bytes);
        vxc_commands_move(&self->list, VXC_UPLOAD, 0, "upload", to + done, buffer, bytes);
        pass_buffer(self);
    }
}

static void get(vxc_operator *op, float *host, const float *from, size_t floats) {
    gpu_joseph *self = (gpu_joseph *)op;
    float *buffer;
    for (size_t done = 0; done < floats && (buffer = next_buffer(self));
         done += buffer_floats(self)) {
        size_t count = VXC_MIN(buffer_floats(self), floats - done);
        vxc_commands_move(&self->list, VXC_DOWNLOAD, 0, "download", buffer, from + done,
                          count * sizeof(float));
        self->downloads[self->buffer] = (download){host + done, count, self->submitted + 1};
        pass_buffer(self);
    }
}

/* Every step counts as writing the scalars, so they run in order. */
static void compute(vxc_operator *op, const vxc_step *step) {
    gpu_joseph *self = (gpu_joseph *)op;
#define STEP_KERNEL(kind) "step_" #kind,
    static const char *const names[] = {VXC_EACH_STEP(STEP_KERNEL)};
    void **kernel = &self->steps[step->kind];
    *kernel = *kernel ? *kernel : vxc_gpu_kernel(&self->gpu, names[step->kind]);
    size_t bytes = vxc_step_lines(step) * (size_t)step->size[0] * sizeof(float);
    const vxc_extent scalars = {step->scalars, sizeof *step->scalars};
    vxc_command *command = vxc_commands_launch(
        &self->list, 0, "step", *kernel,
        (const int64_t[]){(int64_t)step->parts * VXC_STEP_WIDTH, VXC_STEP_LINES, 1},
        (const int[]){VXC_STEP_WIDTH, VXC_STEP_LINES, 1}, step, sizeof *step);
    command->reads[0] = (vxc_extent){step->a, step->a ? bytes : 0};
    command->reads[1] = (vxc_extent){step->b, step->b ? bytes : 0};
    command->reads[2] = (vxc_extent){step->c, step->kind == VXC_FILTER
                                                  ? vxc_step_taps(step->size[0]) * sizeof(float)
                                              : step->c ? bytes
                                                        : 0};
    command->writes[0] = (vxc_extent){step->u, step->u ? bytes : 0};
    command->writes[1] = (vxc_extent){step->v, step->v ? bytes : 0};
    command->writes[2] = (vxc_extent){step->w, step->w ? bytes : 0};
    command->writes[3] = scalars;
    if (step->rule == VXC_NO_RULE)
        return;
    command =
        vxc_commands_launch(&self->list, 0, "conclude", self->conclude, (const int64_t[]){1, 1, 1},
                            (const int[]){1, 1, 1}, step, sizeof *step);
    command->writes[0] = scalars;
    command->writes[1] =
        (vxc_extent){step->notes, (step->rule == VXC_ROOTS ? 2 : 1) * sizeof(float)};
}

static void destroy(vxc_operator *op) {
    gpu_joseph *self = (gpu_joseph *)op;
    vxc_gpu_reenter(&self->gpu);
    if (self->executor)
        vxc_executor_finish(self->executor);
    vxc_executor_destroy(self->executor);
    vxc_gpu_close(&self->gpu);
    vxc_pages_free(&self->staging);
    vxc_commands_free(&self->list);
    free(self);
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
    .allocate = take, .upload = put, .download = get, .compute = compute};

vxc_status vxc_gpu_open_joseph(const vxc_backend *backend, vxc_operator **op,
                               const vxc_projecting *job, vxc_report *report) {
    const vxc_vendor *vendor = (const vxc_vendor *)backend;
    VXC_TRY(vxc_ray_volume_check(job->grid, report));
    gpu_joseph *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    self->op = (vxc_operator){.methods = &methods, .vectors = &vectors, .job = *job};
    *op = &self->op;
    vxc_gpu *gpu = &self->gpu;
    VXC_TRY(vxc_gpu_open(gpu, vendor, job->device, report));
    vxc_gpu_enter(gpu, report);
    self->border = vxc_gpu_event(gpu, false);
    if (self->border)
        self->executor =
            vxc_executor_create(gpu, job->executor ? job->executor : vendor->executor, 0);
    if (gpu->status == VXC_OK) {
        self->conclude = vxc_gpu_kernel(gpu, "conclude_step");
        prepare(self);
    }
    return vxc_gpu_leave(gpu);
}
