/* The Fourier method. Views are kept as spectra, and after the last one all threads work on a band
 * of slices together. */
#include "device/cpu/fdk/state.h"

enum { POINT_FLOATS = sizeof(vxc_point) / sizeof(float) };

static vxc_fourier sized_for(const vxc_design *design) {
    const vxc_gridding *plan = &design->gridding;
    return (vxc_fourier){.design = design,
                         .stored = VXC_MIN(plan->frequencies, plan->period / 2 + 1),
                         .lines = plan->cells[VXC_X] / 2 + VXC_WINDOW_CELLS};
}

static int bands_of(const vxc_design *design) {
    return VXC_DIVIDE_UP(design->job.grid.size[VXC_Z], VXC_BAND);
}

static size_t spectra_points(const vxc_fourier *fourier, int bands) {
    return (size_t)bands * (size_t)fourier->design->measured.views * (size_t)fourier->stored;
}

static size_t halfway_points(const vxc_fourier *fourier) {
    return (size_t)VXC_ROUND_UP(fourier->design->job.grid.size[VXC_Y], 2) * (size_t)fourier->lines;
}

static size_t lane_points(const vxc_design *design) {
    const vxc_gridding *plan = &design->gridding;
    int stripe = VXC_STRIPE * (plan->cells[VXC_Y] + VXC_WINDOW_CELLS);
    int rows = plan->cells[VXC_X] + design->job.grid.size[VXC_X];
    return (size_t)VXC_MAX(VXC_MAX(stripe, rows), plan->period / 2);
}

/* A live run is to have its volume at once after any view. `host_views` is a quarter of a tight
 * budget, and one band may take half of that budget. */
bool vxc_suits_spectra(const vxc_design *design, const vxc_tuning *tuning) {
    const vxc_fourier fourier = sized_for(design);
    size_t least = spectra_points(&fourier, 1) + halfway_points(&fourier) +
                   (size_t)tuning->threads * lane_points(design);
    return design->gridding.period && !tuning->live &&
           (!tuning->host_views || least * sizeof(vxc_point) <= 2 * tuning->host_views);
}

static void measure(vxc_cpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    self->fourier = sized_for(design);
    self->stages = true;
    self->kept_floats =
        (spectra_points(&self->fourier, bands_of(design)) + halfway_points(&self->fourier)) *
        POINT_FLOATS;
    self->work_floats = lane_points(design) * POINT_FLOATS;
    self->fdk.ample = VXC_ROUND_UP(VXC_DIVIDE_UP(vxc_design_span(design), 8), 4 * VXC_BAND);
}

static vxc_status allocate(vxc_cpu_fdk *self, vxc_report *report) {
    const vxc_design *design = self->fdk.design;
    const vxc_gridding_job job = vxc_design_gridding(design);
    vxc_fourier *fourier = &self->fourier;
    fourier->spectra = (vxc_point *)self->kept;
    fourier->halfway = fourier->spectra + spectra_points(fourier, bands_of(design));
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        VXC_TRY(vxc_twiddles_make(&fourier->along[axis], design->gridding.cells[axis], report));
    VXC_TRY(vxc_twiddles_make(&fourier->along_rows, design->gridding.period / 2, report));
    return vxc_gridding_tables_make(&fourier->tables, &design->gridding, &job, report);
}

void vxc_fourier_free(vxc_fourier *fourier) {
    vxc_gridding_tables_free(&fourier->tables);
    vxc_twiddles_free(&fourier->along_rows);
    vxc_twiddles_free(&fourier->along[VXC_X]);
    vxc_twiddles_free(&fourier->along[VXC_Y]);
}

static void keep(vxc_cpu_fdk *self, const vxc_batch *batch, vxc_range rows) {
    if (vxc_is_last_band(self->fdk.design, rows))
        self->routines->take_spectra(&self->fourier, &self->layout, vxc_view_of(self, batch),
                                     (vxc_point *)vxc_lane_scratch(self, batch->lane, 0));
}

typedef struct {
    vxc_cpu_fdk *self;
    int band;
} banding;

static vxc_status tick(const banding *job, int worker) {
    return vxc_cpu_tick(job->self, (double)job->band / bands_of(job->self->fdk.design), worker);
}

static vxc_status grid_stripe(void *context, int64_t index, int worker) {
    const banding *job = context;
    job->self->routines->grid_stripe(&job->self->fourier, job->band, (int)index,
                                     (vxc_point *)vxc_lane_scratch(job->self, worker, 0));
    return tick(job, worker);
}

static vxc_status finish_rows(void *context, int64_t index, int worker) {
    const banding *job = context;
    job->self->routines->finish_rows(&job->self->fourier, job->band, (int)index,
                                     (vxc_point *)vxc_lane_scratch(job->self, worker, 0),
                                     job->self->fdk.op.call.host_block);
    return tick(job, worker);
}

static void add(vxc_cpu_fdk *self, const vxc_subset *subset) {
    const vxc_design *design = self->fdk.design;
    if (subset->views.first + subset->views.count < self->fdk.schedule.slots)
        return;
    for (banding job = {self}; job.band < bands_of(design); job.band++) {
        vxc_cpu_run(self, "backproject", VXC_DIVIDE_UP(self->fourier.lines, VXC_STRIPE),
                    grid_stripe, &job);
        vxc_cpu_run(self, "backproject", VXC_DIVIDE_UP(design->job.grid.size[VXC_Y], 2),
                    finish_rows, &job);
    }
}

const vxc_summation vxc_by_spectra = {
    .measure = measure, .allocate = allocate, .keep = keep, .add = add};
