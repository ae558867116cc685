/* FDK's transpose on the CPU. A thread makes a whole view, so the bits do not depend on their
 * number. */
#include <stdlib.h>

#include "cpu/cpu.h"
#include "cpu/fft.h"

enum { VIEWS_PER_TICK = 4 }; /* for each thread */

typedef struct {
    const vxc_transposing *job;
    vxc_spread spread;
    vxc_cpu_fft *forward, *inverse;
    float *rows; /* a view's for each thread */
    int first;
} transposer;

static vxc_status make_view(void *context, int64_t index, int worker) {
    const transposer *self = context;
    const vxc_design *design = self->job->design;
    const vxc_spread spread = self->spread; /* copies, which stores to the rows cannot change */
    const vxc_spread_view view = vxc_spread_view_of(design, self->first + (int)index);
    size_t floats = vxc_spread_floats(&spread), length = (size_t)spread.length;
    float *rows = memset(self->rows + (size_t)worker * floats, 0, floats * sizeof *rows);
    const float *line = self->job->volume->data;
    for (int z = 0; z < design->job.grid.size[VXC_Z]; z++)
        for (int y = 0; y < spread.size[1]; y++, line += spread.size[0]) {
            vxc_range span = design->spans[y];
            for (int x = span.first; x < span.first + span.count; x++)
                vxc_spread_voxel(&spread, &view, rows, x, y, z, line[x]);
        }

    vxc_cpu_fft_execute(self->forward, rows, rows);
    for (float *pair = rows; pair < rows + floats; pair += 2 * length)
        for (size_t i = 0; i < 2 * length; i++)
            pair[i] *= design->response[i / 2];
    vxc_cpu_fft_execute(self->inverse, rows, rows);

    float *image = self->job->views->data;
    image += (self->first + index) * spread.stored[0] * spread.stored[1];
    for (int y = 0; y < spread.stored[1]; y++)
        for (int x = 0; x < spread.stored[0]; x++)
            vxc_collect_pixel(&spread, &view.weights, rows, image, y, x);
    return VXC_OK;
}

static vxc_status make_views(transposer *self, const vxc_run *run, vxc_report *report) {
    int threads = vxc_pool_size(self->job->pool), views = self->job->design->measured.views;
    vxc_fft_shape shape = {1, {self->spread.length}, VXC_DIVIDE_UP(self->spread.rows, 2)};
    VXC_TRY(vxc_cpu_fft_create(&self->forward, &shape, true, true, report));
    shape.inverse = true;
    VXC_TRY(vxc_cpu_fft_create(&self->inverse, &shape, true, true, report));
    self->rows = aligned_alloc(VXC_FFT_ALIGNMENT,
                               (size_t)threads * vxc_spread_floats(&self->spread) * sizeof(float));
    if (!self->rows)
        return vxc_no_memory(report);
    while (self->first < views) {
        int count = VXC_MIN(VIEWS_PER_TICK * threads, views - self->first);
        VXC_TRY(vxc_pool_run(self->job->pool, count, make_view, self));
        self->first += count;
        VXC_TRY(vxc_tick(run, "transpose", self->first, views, report));
    }
    return VXC_OK;
}

vxc_status vxc_cpu_transpose(const vxc_backend *backend, const vxc_transposing *job,
                             const vxc_run *run, vxc_report *report) {
    transposer self = {job, vxc_spread_of(job)};
    vxc_status status = make_views(&self, run, report);
    vxc_cpu_fft_destroy(self.forward);
    vxc_cpu_fft_destroy(self.inverse);
    free(self.rows);
    return status;
}
