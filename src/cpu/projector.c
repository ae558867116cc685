/* Forward projection, a row of pixels to a task. */
#include <stdlib.h>

#include "cpu/cpu.h"

typedef struct {
    const vxc_projection_job *job;
    vxc_range views;
    float *integrals;
} casting;

/* Tasks go through the views before the rows, since a row reads the same slices in every view. */
static vxc_status project_row(void *context, int64_t index, int worker) {
    const casting *cast = context;
    const vxc_detector *detector = &cast->job->geometry->detector;
    int view = (int)(index % cast->views.count), row = (int)(index / cast->views.count);
    const vxc_ray_volume volume = vxc_ray_volume_of(cast->job);
    const vxc_rays rays = vxc_rays_of(cast->job, cast->views.first + view);
    float *line = cast->integrals + ((size_t)view * detector->rows + row) * detector->columns;
    for (int column = 0; column < detector->columns; column++)
        line[column] = vxc_ray_sum(&volume, &rays, row, column);
    return VXC_OK;
}

static vxc_status project(vxc_projector *self, vxc_range views, float *integrals,
                          vxc_report *report) {
    return vxc_pool_run(self->job.pool, (int64_t)views.count * self->job.geometry->detector.rows,
                        project_row, &(casting){&self->job, views, integrals});
}

static void destroy(vxc_projector *self) {
    free(self);
}

vxc_status vxc_cpu_projector(const vxc_backend *backend, vxc_projector **projector,
                             const vxc_projection_job *job, vxc_report *report) {
    *projector = malloc(sizeof **projector);
    if (!*projector)
        return vxc_no_memory(report);
    **projector = (vxc_projector){*job, project, destroy};
    return VXC_OK;
}
