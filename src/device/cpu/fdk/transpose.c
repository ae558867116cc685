/* FDK's transpose. A thread makes a whole view, so the bits do not depend on their number. */
#include <stdlib.h>

#include "device/cpu/cpu.h"
#include "device/cpu/fft.h"

enum { VIEWS_PER_TICK = 4 }; /* for each thread */

typedef struct {
    const vxc_fdk *fdk;
    vxc_subset subset;
    vxc_spread spread;
    vxc_cpu_fft *forward, *inverse;
    float *rows; /* a view's for each thread */
    int done;
} transposer;

static void add_term(const transposer *self, int term, float *image, int worker) {
    const vxc_design *design = self->fdk->design;
    const vxc_spread spread = self->spread; /* copies, which stores to the rows cannot change */
    const vxc_spread_view view = vxc_spread_view_of(design, term);
    size_t floats = vxc_spread_floats(&spread), length = (size_t)spread.length;
    float *rows = memset(self->rows + (size_t)worker * floats, 0, floats * sizeof *rows);
    const float *line = self->fdk->voxels;
    for (int z = 0; z < design->job.grid.size[VXC_Z]; z++)
        for (int y = 0; y < spread.size[1]; y++, line += spread.size[0]) {
            vxc_range span = design->spans[y];
            for (int x = span.first; x < span.first + span.count; x++)
                vxc_spread_voxel(&spread, &view, rows, x, y, z, line[x]);
        }

    vxc_cpu_fft_execute(self->forward, rows, rows);
    const float *gains = design->response + (view.leg.hilbert ? length : 0);
    for (float *at = rows; at < rows + floats;)
        for (size_t i = 0; i < length; i++, at += 2) {
            const float real = at[0] * gains[i], imaginary = at[1] * gains[i];
            at[0] = view.leg.hilbert ? imaginary : real;
            at[1] = view.leg.hilbert ? -real : imaginary;
        }
    vxc_cpu_fft_execute(self->inverse, rows, rows);

    for (int y = 0; y < spread.stored[1]; y++)
        for (int x = 0; x < spread.stored[0]; x++)
            vxc_collect_pixel(&spread, &view.weights, rows, image, y, x);
}

static vxc_status make_view(void *context, int64_t index, int worker) {
    const transposer *self = context;
    int view = self->subset.views.first + self->done + (int)index;
    float *image = self->subset.pixels;
    image += (self->done + index) * self->spread.stored[0] * self->spread.stored[1];
    add_term(self, view, image, worker);
    if (vxc_hilbert_term(self->fdk->design, view) >= 0)
        add_term(self, vxc_hilbert_term(self->fdk->design, view), image, worker);
    return VXC_OK;
}

static vxc_status make_views(transposer *self, const vxc_operator *op) {
    vxc_report *report = op->call.report;
    int threads = vxc_pool_size(op->job.pool), views = self->subset.views.count;
    vxc_fft_shape shape = {1, {self->spread.length}, VXC_DIVIDE_UP(self->spread.rows, 2)};
    VXC_TRY(vxc_cpu_fft_create(&self->forward, &shape, true, true, report));
    shape.inverse = true;
    VXC_TRY(vxc_cpu_fft_create(&self->inverse, &shape, true, true, report));
    self->rows = aligned_alloc(VXC_FFT_ALIGNMENT,
                               (size_t)threads * vxc_spread_floats(&self->spread) * sizeof(float));
    if (!self->rows)
        return vxc_no_memory(report);
    while (self->done < views) {
        int count = VXC_MIN(VIEWS_PER_TICK * threads, views - self->done);
        VXC_TRY(vxc_pool_run(op->job.pool, count, make_view, self));
        self->done += count;
        VXC_TRY(vxc_tick(op->call.run, "transpose", self->done, views, report));
    }
    return VXC_OK;
}

vxc_status vxc_cpu_transpose(vxc_fdk *fdk, vxc_subset subset) {
    transposer self = {.fdk = fdk, .subset = subset, .spread = vxc_spread_of(fdk)};
    vxc_status status = make_views(&self, &fdk->op);
    vxc_cpu_fft_destroy(self.forward);
    vxc_cpu_fft_destroy(self.inverse);
    free(self.rows);
    return status;
}
