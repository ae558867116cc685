/* The steps of FDK on the CPU, and the memory that they take. */
#include <stdatomic.h>
#include <stdlib.h>

#include "device/cpu/cpu.h"
#include "device/cpu/fdk/state.h"

static vxc_column *band_of(const vxc_cpu_fdk *self, const vxc_batch *batch) {
    return (vxc_column *)vxc_lane_scratch(self, batch->lane, self->lane.band);
}

static vxc_status allocate(vxc_fdk *fdk, const vxc_flat_field *flat_field, vxc_report *report) {
    vxc_cpu_fdk *self = (vxc_cpu_fdk *)fdk;
    self->views = calloc((size_t)self->trip, sizeof *self->views);
    self->joinings = calloc((size_t)fdk->tuning.threads, sizeof *self->joinings);
    if (!self->views || !self->joinings || !vxc_pages_take(&self->memory, fdk->host_bytes))
        return vxc_no_memory(report);
    char *memory = self->memory.data;
    for (int buffer = 0; buffer < VXC_BUFFERS; buffer++, memory += self->staging_bytes)
        fdk->staging[buffer] = memory;
    self->kept = (float *)memory;
    self->lanes = self->kept + self->kept_floats;
    if (self->summation->allocate)
        VXC_TRY(self->summation->allocate(self, report));
    if (vxc_climbs(&fdk->design->measured))
        VXC_TRY(vxc_ramp_make(&self->ramps[1], fdk->design, true, report));
    return vxc_ramp_make(self->ramps, fdk->design, false, report);
}

static void destroy(vxc_fdk *fdk) {
    vxc_cpu_fdk *self = (vxc_cpu_fdk *)fdk;
    for (int i = 0; i < VXC_COUNT(self->ramps); i++) {
        vxc_twiddles_free(&self->ramps[i].twiddles);
        free(self->ramps[i].gains);
    }
    vxc_fourier_free(&self->fourier);
    vxc_pages_free(&self->memory);
    free(self->views);
    free(self->joinings);
    free(self);
}

void vxc_cpu_run(vxc_cpu_fdk *self, const char *stage, int64_t count, vxc_task task,
                 void *context) {
    vxc_operator *op = &self->fdk.op;
    double start = vxc_now();
    if (op->status == VXC_OK)
        op->status = vxc_pool_run(op->job.pool, count, task, context);
    vxc_report_time(op->call.report, stage, vxc_now() - start);
}

static void each_batch(vxc_fdk *fdk, vxc_task task, void *context) {
    vxc_cpu_run((vxc_cpu_fdk *)fdk, "filter", fdk->schedule.batches, task, context);
}

static int term_of(const vxc_fdk *fdk, const vxc_batch *batch) {
    return fdk->schedule.views[batch->subset->views.first + batch->slots.first];
}

static void prepare(vxc_fdk *fdk, const vxc_batch *batch) {
    vxc_cpu_fdk *self = (vxc_cpu_fdk *)fdk;
    int slot = batch->slots.first, term = term_of(fdk, batch);
    const char *pixels =
        (const char *)batch->subset->pixels + (size_t)slot * vxc_design_view_bytes(fdk->design);
    vxc_view *view = vxc_view_of(self, batch);
    view->projection = vxc_design_projection(fdk->design, vxc_term_view(fdk->design, term));
    view->term = term;
    view->sector = vxc_sector_of(fdk->design, term);
    view->leg = view->sector ? vxc_climb_wide_leg(&fdk->design->climb, term)
                             : vxc_design_leg(fdk->design, term);
    int64_t bad =
        self->routines->prepare(&fdk->preparation, pixels, vxc_design_weights(fdk->design, term),
                                vxc_lane_scratch(self, batch->lane, self->lane.rows),
                                vxc_lane_scratch(self, batch->lane, self->lane.image));
    fdk->bad_pixels += view->leg.hilbert ? 0 : bad;
}

static void pad(vxc_fdk *fdk, const vxc_batch *batch, vxc_range rows) {
    const vxc_cpu_fdk *self = (const vxc_cpu_fdk *)fdk;
    self->routines->pad(fdk->design, vxc_lane_scratch(self, batch->lane, self->lane.image), rows,
                        vxc_lane_scratch(self, batch->lane, self->lane.rows), band_of(self, batch));
}

static void transform(vxc_fdk *fdk, const vxc_batch *batch, bool inverse) {
    const vxc_cpu_fdk *self = (const vxc_cpu_fdk *)fdk;
    self->routines->transform(&self->ramps->twiddles, band_of(self, batch), inverse);
}

static void filter(vxc_fdk *fdk, const vxc_batch *batch) {
    const vxc_cpu_fdk *self = (const vxc_cpu_fdk *)fdk;
    self->routines->filter(&self->ramps[vxc_view_of(self, batch)->leg.hilbert],
                           band_of(self, batch));
}

static void pack(vxc_fdk *fdk, const vxc_batch *batch, vxc_range rows) {
    vxc_cpu_fdk *self = (vxc_cpu_fdk *)fdk;
    float *cells = self->stages ? vxc_lane_scratch(self, batch->lane, self->lane.view) +
                                      VXC_MARGIN + self->layout.stride
                                : vxc_kept_cells(self, batch, &self->layout);
    self->routines->pack(fdk->design, &self->layout, band_of(self, batch), rows, cells);
    vxc_view_of(self, batch)->cells = cells;
    vxc_view_of(self, batch)->unit = 0;
    self->summation->keep(self, batch, rows);
}

vxc_status vxc_cpu_tick(const vxc_cpu_fdk *self, double fraction, int worker) {
    const vxc_call *call = &self->fdk.op.call;
    int done = self->slots.first + (int)(fraction * self->slots.count);
    return worker
               ? VXC_OK
               : vxc_tick(call->run, "reconstruct", done, self->fdk.schedule.slots, call->report);
}

static void backproject(vxc_fdk *fdk, const vxc_subset *subset, int chunk) {
    vxc_cpu_fdk *self = (vxc_cpu_fdk *)fdk;
    vxc_subset trip = *subset;
    trip.views.first -= subset->index < 0 ? 0 : self->held;
    trip.views.count += subset->index < 0 ? 0 : self->held;
    bool waits = trip.views.count && trip.views.first + trip.views.count < fdk->schedule.slots &&
                 trip.views.count + vxc_subset_capacity(&fdk->schedule) <= self->trip;
    self->held = waits ? trip.views.count : 0;
    if (waits)
        return;
    self->slots = trip.views;
    self->summation->add(self, &trip);
    if (fdk->op.status == VXC_OK) /* the other threads may have taken every task */
        fdk->op.status = vxc_cpu_tick(self, 1, 0);
}

static void download(vxc_fdk *fdk, int chunk, vxc_slices slices[2]) {
    slices[0] = (vxc_slices){{0, fdk->design->job.grid.size[VXC_Z]}, fdk->op.call.host_block};
    slices[1] = (vxc_slices){0};
}

static const vxc_fdk_steps steps = {.allocate = allocate,
                                    .destroy = destroy,
                                    .each_batch = each_batch,
                                    .prepare = prepare,
                                    .pad = pad,
                                    .transform = transform,
                                    .filter = filter,
                                    .pack = pack,
                                    .backproject = backproject,
                                    .download = download,
                                    .transpose = vxc_cpu_transpose};

static void lay_out(vxc_cpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const vxc_detector *detector = &design->filtered.detector;
    vxc_range rows = design->filtered_rows;
    rows.count = VXC_ROUND_UP(rows.count, VXC_BAND);
    ptrdiff_t stride = vxc_stride_for(rows.count + VXC_MARGIN);
    self->layout = (vxc_packed){detector->columns,
                                rows.count,
                                stride,
                                VXC_MARGIN + stride * (detector->columns + 3),
                                {detector->center[VXC_COLUMN], detector->center[VXC_ROW]},
                                rows.first + rows.count - 1,
                                (int64_t)detector->columns * design->filtered_rows.count,
                                design->upright};
    self->joined = vxc_joined_layout(design, &self->layout);
    bool has_singles =
        design->sectors.members < design->measured.views || vxc_climbs(&design->measured);
    self->slot_floats = VXC_MAX(has_singles ? self->layout.size : 0, self->joined.size);
}

static void lay_out_lanes(vxc_cpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    size_t image = (size_t)design->measured_rows.count * (size_t)design->measured.detector.columns;
    size_t lines = VXC_MAX(2 * (size_t)design->job.geometry.detector.columns,
                           VXC_BAND * (size_t)(design->measured.detector.columns + VXC_BAND));
    vxc_lane_layout *lane = &self->lane;
    lane->band = (size_t)VXC_TAPS * VXC_BAND;
    lane->image = lane->band + (size_t)design->length * VXC_BAND;
    lane->rows = lane->image + VXC_ROUND_UP(image, VXC_LINE) + VXC_BAND; /* loads run past it */
    lane->view = VXC_MAX(lane->rows + lines, self->work_floats);
    lane->view = VXC_ROUND_UP(lane->view, VXC_LINE);
    lane->upright = lane->view + (self->stages ? (size_t)self->layout.size : 0);
    lane->columns = lane->upright;
    if (design->sectors.count && !design->upright)
        lane->columns +=
            VXC_MARGIN + (size_t)self->layout.stride * (size_t)(self->joined.columns + 3);
    lane->total = lane->columns;
    if (design->sectors.count)
        lane->total +=
            VXC_MARGIN + VXC_BUNDLE * (size_t)vxc_stride_for(self->joined.rows + VXC_MARGIN);
}

/* Long trips spare visits to the volume, but large buffers should not dwarf it, and the first
 * is not read behind any work. They set the order of sums, so threads have no say. */
static int views_worth_holding(const vxc_design *design, size_t each) {
    enum { SMALL = 16 << 20 };
    size_t volume = vxc_volume_bytes(&design->job.grid);
    size_t views = VXC_CLAMP(4 * volume / each, 32, 128);
    return (int)VXC_CLAMP(VXC_MAX(volume, SMALL) / each, views, 256);
}

vxc_status vxc_cpu_open_fdk(const vxc_backend *backend, vxc_fdk **result, const vxc_design *design,
                            const vxc_tuning *tuning, vxc_report *report) {
    vxc_cpu_fdk *self = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    vxc_fdk *fdk = *result = &self->fdk;
    *fdk = (vxc_fdk){.steps = &steps,
                     .design = design,
                     .tuning = {.threads = tuning->threads,
                                .host_views = tuning->host_views,
                                .isa = tuning->isa,
                                .live = tuning->live},
                     .op.works_on_host = true,
                     .band = VXC_BAND,
                     .chunks = 1,
                     .fold = VXC_NO_FOLD,
                     .grain = VXC_LINE};
    fdk->ample = VXC_ROUND_UP(VXC_DIVIDE_UP(vxc_design_span(design), 8), VXC_TILE_Z);
    VXC_TRY(vxc_routines_choose(&self->routines, &fdk->tuning.isa, report));
    vxc_processor_name(fdk->device, sizeof fdk->device);
    lay_out(self);
    self->summation = vxc_suits_spectra(design, tuning) ? &vxc_by_spectra : &vxc_by_tiles;
    fdk->holds_views = self->summation == &vxc_by_spectra;
    fdk->way = fdk->holds_views ? "fourier" : "tiles";
    if (VXC_MAX(self->layout.size, self->slot_floats) > INT32_MAX)
        return vxc_refuse(report, "the views have over 2^31 pixels; use `bin`, or fewer `slices`");

    size_t view_bytes = vxc_design_view_bytes(design), packed_bytes = (size_t)self->slot_floats * 4;
    /* A trip of two subsets is read in the time that the one before takes, in half the memory. */
    size_t each = view_bytes + packed_bytes;
    int trip = views_worth_holding(design, each);
    trip = VXC_MIN(fdk->holds_views ? 32 : trip, VXC_DIVIDE_UP(design->measured.views, 3));
    trip = (int)VXC_MIN((size_t)VXC_ROUND_UP(trip, VXC_GROUP), VXC_MOST_PACKED / packed_bytes);
    bool whole = tuning->live || fdk->holds_views;
    if (tuning->host_views)
        trip = (int)VXC_CLAMP(tuning->host_views / (each + whole * view_bytes), 1, (size_t)trip);
    int subsets = whole || trip == 1 ? 1 : VXC_BUFFERS;
    VXC_TRY(vxc_schedule_make(&fdk->schedule, design, VXC_UNPAIRED, 1, trip / subsets, 1, report));
    size_t capacity = (size_t)vxc_subset_capacity(&fdk->schedule);
    self->trip = subsets * (int)capacity;
    self->staging_bytes = VXC_ROUND_UP(capacity * view_bytes, VXC_LINE * sizeof(float));
    self->summation->measure(self);
    lay_out_lanes(self);
    fdk->host_bytes =
        VXC_BUFFERS * self->staging_bytes +
        (self->kept_floats + (size_t)tuning->threads * self->lane.total) * sizeof(float);
    return VXC_OK;
}
