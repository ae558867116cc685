/* Forward projection on a GPU, which holds the whole volume. */
#include <stdlib.h>

#include "gpu/executor.h"
#include "gpu/gpu.h"
#include "kernels/arguments.h"

enum { LANES = 2 }; /* so that one view's last blocks run beside the next one's first */

typedef struct {
    vxc_projector projector;
    vxc_gpu gpu;
    vxc_executor *executor;
    vxc_commands list;
    void *kernel;
    float *memory; /* the volume, and then the views */
} gpu_projector;

static size_t view_pixels(const vxc_projection_job *job) {
    return (size_t)job->geometry->detector.rows * (size_t)job->geometry->detector.columns;
}

static vxc_status project(vxc_projector *projector, vxc_range views, float *integrals,
                          vxc_report *report) {
    gpu_projector *self = (gpu_projector *)projector;
    const vxc_projection_job *job = &projector->job;
    const vxc_detector *detector = &job->geometry->detector;
    float *results = self->memory + vxc_volume_bytes(job->grid) / sizeof(float);
    size_t pixels = view_pixels(job);
    for (int i = 0; i < views.count; i++) {
        vxc_project_arguments arguments = {vxc_ray_volume_of(job), results + (size_t)i * pixels,
                                           vxc_rays_of(job, views.first + i), detector->columns,
                                           detector->rows};
        arguments.volume.voxels = self->memory;
        vxc_commands_launch(&self->list, 1 + i % LANES, "project", self->kernel,
                            (const int64_t[]){detector->columns, detector->rows, 1},
                            (const int[]){VXC_RAY_BLOCK, VXC_RAY_BLOCK, 1}, &arguments,
                            sizeof arguments)
            ->writes[0] = (vxc_extent){arguments.integrals, pixels * sizeof(float)};
    }
    vxc_commands_move(&self->list, VXC_DOWNLOAD, 0, "download", integrals, results,
                      (size_t)views.count * pixels * sizeof(float));
    vxc_gpu_enter(&self->gpu, report);
    vxc_executor_start(self->executor, &self->list, 0);
    if (self->gpu.entered)
        vxc_executor_finish(self->executor);
    return vxc_gpu_leave(&self->gpu);
}

static void destroy(vxc_projector *projector) {
    gpu_projector *self = (gpu_projector *)projector;
    if (self->memory) {
        vxc_gpu_enter(&self->gpu, NULL);
        vxc_executor_destroy(self->executor);
        self->gpu.driver->release(self->memory);
        vxc_gpu_leave(&self->gpu);
    }
    vxc_commands_free(&self->list);
    free(self);
}

vxc_status vxc_gpu_projector(const vxc_backend *backend, vxc_projector **projector,
                             const vxc_projection_job *job, vxc_report *report) {
    gpu_projector *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    self->projector = (vxc_projector){*job, project, destroy};
    *projector = &self->projector;
    vxc_gpu *gpu = &self->gpu;
    VXC_TRY(vxc_gpu_open(gpu, (const vxc_vendor *)backend, job->device, report));
    size_t volume = vxc_volume_bytes(job->grid);
    vxc_gpu_enter(gpu, report);
    self->kernel = vxc_gpu_kernel(gpu, "project");
    self->memory =
        vxc_gpu_allocate(gpu, volume + (size_t)job->most_views * view_pixels(job) * sizeof(float),
                         "use a smaller volume, or the CPU");
    if (self->memory) {
        self->executor = vxc_executor_create(gpu, VXC_STREAMS, LANES);
        vxc_commands_move(&self->list, VXC_UPLOAD, 0, "upload", self->memory, job->voxels, volume);
        vxc_executor_start(self->executor, &self->list, 0);
    }
    if (self->executor)
        vxc_executor_finish(self->executor);
    return vxc_gpu_leave(gpu);
}
