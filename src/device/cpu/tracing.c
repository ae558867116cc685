/* Sharing a subset's columns of rays among the threads, so that no two write to one place. */
#include "device/cpu/tracing.h"

enum { STRIP = 8 }; /* columns in a task */

static vxc_status project_strip(void *context, int64_t index, int worker) {
    const vxc_column_pass *self = context;
    int views = self->subset.views.count, left = (int)(index / views) * STRIP;
    const vxc_range columns = {left,
                               VXC_MIN(STRIP, self->of->job->geometry->detector.columns - left)};
    self->trace(self, (int)(index % views), columns, (vxc_range){0, INT32_MAX});
    return VXC_OK;
}

/* A task has some slices across one axis to itself, and takes the rays that lead along it. */
static vxc_status spread_into_slices(void *context, int64_t index, int worker) {
    const vxc_column_pass *self = context;
    const vxc_projecting *job = self->of->job;
    int64_t slices = job->grid->size[self->leads[0]], tasks = vxc_pool_size(job->pool);
    int first = (int)(slices * index / tasks), end = (int)(slices * (index + 1) / tasks);
    for (int view = 0; first < end && view < self->subset.views.count; view++)
        self->trace(self, view, (vxc_range){0, job->geometry->detector.columns},
                    (vxc_range){first, end - first});
    return VXC_OK;
}

void vxc_run_column_pass(vxc_column_pass pass) {
    const vxc_projecting *job = pass.of->job;
    if (!pass.adjoint) {
        int strips = VXC_DIVIDE_UP(job->geometry->detector.columns, STRIP);
        vxc_pool_run(job->pool, (int64_t)strips * pass.subset.views.count, project_strip, &pass);
        return;
    }
    for (int lead = pass.leads[0], last = pass.leads[1]; lead <= last; lead++) {
        pass.leads[0] = pass.leads[1] = lead;
        vxc_pool_run(job->pool, vxc_pool_size(job->pool), spread_into_slices, &pass);
    }
}
