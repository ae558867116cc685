/* How a GPU holds and groups a design's views and slices, and where its buffers lie. */
#include <stdlib.h>

#include "device/gpu/fdk.h"

enum {
    MEBIBYTE = 1 << 20,
    AMPLE_BYTES = 1 << 30, /* of a slab, against the time that its buffers take to set up */
    MOST_SUBSET_VIEWS = 96,
    MOST_LIVE_VIEWS = 32,   /* in a subset, whose transforms run however few of them have come */
    MOST_LANE_BATCHES = 16, /* in a subset, which bounds the size of a graph */
};

static vxc_status choose_schedule(vxc_gpu_fdk *self, size_t rows_bytes, vxc_report *report) {
    vxc_fdk *fdk = &self->fdk;
    const vxc_design *design = fdk->design;
    vxc_tuning *tuning = &fdk->tuning;
    int lanes =
        tuning->lanes ? tuning->lanes : VXC_CLAMP(self->gpu.facts.engines, 1, VXC_MAX_LANES);

    /* Pinning takes time and memory, so a staging buffer is kept to a small part of the scan. */
    size_t view_bytes = vxc_design_view_bytes(design), batch_bytes = 32 * (size_t)MEBIBYTE;
    size_t budget = VXC_MAX(vxc_volume_bytes(&design->job.grid) / 64, 128 * (size_t)MEBIBYTE);
    int subset = (int)VXC_CLAMP(budget / view_bytes, 2, MOST_SUBSET_VIEWS);
    subset = VXC_MIN(subset, VXC_MAX(design->measured.views / 16, 2 * tuning->threads));
    subset = VXC_MIN(subset, VXC_MAX(design->measured.views / 8, 8));
    subset = tuning->live ? VXC_MIN(subset, MOST_LIVE_VIEWS) : subset;
    if (tuning->host_views)
        subset = (int)VXC_CLAMP(tuning->host_views / (VXC_BUFFERS * view_bytes), 1, (size_t)subset);
    if (tuning->device_views) { /* of which the lanes take a third */
        rows_bytes += self->spare_bytes;
        size_t each =
            view_bytes + (VXC_BUFFERS * self->adjoint.layers.stride >> self->adjoint.layers.paired);
        subset = (int)VXC_CLAMP(tuning->device_views / 3 * 2 / each, 1, (size_t)subset);
        batch_bytes = VXC_MIN(batch_bytes, tuning->device_views / 8 / (size_t)lanes);
    }
    lanes = tuning->lanes ? lanes : VXC_MIN(lanes, subset);
    int batch = tuning->batch;
    if (!batch)
        batch = (int)VXC_CLAMP(batch_bytes / rows_bytes, 1, (size_t)VXC_DIVIDE_UP(subset, lanes));
    subset = VXC_MIN(subset, batch * lanes * MOST_LANE_BATCHES);
    VXC_TRY(vxc_schedule_make(&fdk->schedule, design, self->pairing, batch, subset, lanes, report));
    tuning->batch = fdk->schedule.batch;
    tuning->lanes = VXC_MIN(lanes, fdk->schedule.batches);
    return VXC_OK;
}

uint64_t vxc_gpu_spare(const vxc_gpu_fdk *self, uint64_t taken) {
    const vxc_fdk *fdk = &self->fdk;
    int least = vxc_least_ring(self->passes.subset, self->passes.group);
    taken += (uint64_t)least * self->adjoint.layers.stride +
             (uint64_t)vxc_subset_capacity(&fdk->schedule) * vxc_design_view_bytes(fdk->design);
    uint64_t spare = VXC_MAX(fdk->tuning.device_views / 3 * 2, taken) - taken;
    return fdk->tuning.live ? 0 : spare + fdk->tuning.device_spare;
}

void vxc_gpu_size_ring(vxc_gpu_fdk *self, int held, uint64_t spare) {
    vxc_layers *layers = &self->adjoint.layers;
    vxc_passes *passes = &self->passes;
    int least = vxc_least_ring(passes->subset, passes->group);
    int more = VXC_MAX(held + passes->ample + passes->subset - least, 0);
    passes->ring =
        least + (int)VXC_MIN(spare / (layers->stride + sizeof(vxc_layer) + sizeof(vxc_layer_extra)),
                             (uint64_t)more);
    layers->ring = passes->ring = VXC_MIN(passes->ring, passes->layers);
}

/* The staging buffers carry the volume back too, a chunk at a time. */
static void choose_chunks(vxc_gpu_fdk *self) {
    vxc_fdk *fdk = &self->fdk;
    size_t level_bytes = vxc_slice_voxels(&fdk->design->job.grid) * sizeof(float)
                         << self->adjoint.layers.mirror;
    size_t views_bytes =
        (size_t)vxc_subset_capacity(&fdk->schedule) * vxc_design_view_bytes(fdk->design);
    size_t wanted = VXC_CLAMP(views_bytes, 16 * (size_t)MEBIBYTE, 128 * (size_t)MEBIBYTE);
    size_t band = (size_t)self->band, levels = VXC_MAX(wanted / level_bytes, 1);
    if (levels >= band || band <= VXC_BAND_LEVELS)
        levels = VXC_MAX(levels / band, 1) * band;
    size_t most = 512 * (size_t)MEBIBYTE;
    if (fdk->tuning.host_views)
        most = VXC_MIN(most, fdk->tuning.host_views / VXC_BUFFERS);
    if (levels * level_bytes > most)
        levels = VXC_MAX(most / level_bytes, 1);
    self->chunk_levels = (int)VXC_MIN(levels, (size_t)self->adjoint.end_level);
    fdk->chunks = VXC_DIVIDE_UP(self->adjoint.end_level, self->chunk_levels);
    self->staging_bytes = VXC_MAX(views_bytes, (size_t)self->chunk_levels * level_bytes);
}

/* Only layers take views that come in any order, or a slab that was cut to be mirrored. */
static const vxc_gpu_summation *choose_summation(vxc_gpu_fdk *self) {
    if (self->fdk.tuning.live || self->fdk.design->slab.runs[1].count)
        return &vxc_gpu_by_layers;
    return vxc_gpu_suits_spectra(self)   ? &vxc_gpu_by_spectra
           : vxc_gpu_suits_sectors(self) ? &vxc_gpu_by_sectors
                                         : &vxc_gpu_by_layers;
}

vxc_status vxc_gpu_lay_out(vxc_gpu_fdk *self, vxc_report *report) {
    vxc_fdk *fdk = &self->fdk;
    const vxc_design *design = fdk->design;
    vxc_range rows = design->filtered_rows;
    self->rows = (vxc_rows){.length = design->length,
                            .pairs = VXC_DIVIDE_UP(rows.count, 2),
                            .first = rows.first,
                            .count = rows.count,
                            .gap_at = design->filtered_gap.first,
                            .gap = design->filtered_gap.count,
                            .columns = design->measured.detector.columns,
                            .measured = design->measured.detector.rows,
                            .rectified = design->filtered.detector.rows,
                            .before = design->rectifier.before,
                            .width = design->rectifier.width};
    size_t rows_bytes = (size_t)self->rows.pairs * (size_t)design->length * 2 * sizeof(float);
    fdk->band = 2 * self->rows.pairs;
    fdk->lag = 1;
    const vxc_grid *grid = &design->job.grid;
    for (int axis = 0; axis < 3; axis++) {
        self->adjoint.size[axis] = grid->size[axis];
        self->adjoint.origin[axis] = (float)vxc_in_voxels(grid, axis);
    }
    self->adjoint.end_level = grid->size[VXC_Z];
    self->summation = choose_summation(self);
    fdk->way = self->summation->name;
    self->summation->choose(self);
    VXC_TRY(choose_schedule(self, rows_bytes, report));
    self->sectors.starts = malloc((size_t)fdk->schedule.slots * sizeof(int));
    if (!self->sectors.starts)
        return vxc_no_memory(report);
    self->summation->plan(self);
    choose_chunks(self);
    fdk->fold = self->adjoint.layers.mirror ? self->adjoint.up + self->adjoint.down : VXC_NO_FOLD;
    fdk->grain = self->band << self->adjoint.layers.mirror;
    fdk->ample = (int)VXC_DIVIDE_UP(AMPLE_BYTES / sizeof(float), vxc_slice_voxels(grid));
    fdk->ample =
        VXC_ROUND_UP(VXC_MAX(fdk->ample, VXC_DIVIDE_UP(vxc_design_span(design), 4)), fdk->grain);

    size_t batch = (size_t)fdk->schedule.batch;
    self->rows_bytes = batch * rows_bytes;
    self->spare_bytes *= batch;
    self->image_bytes =
        batch * (size_t)design->measured_rows.count * (size_t)self->rows.columns * sizeof(float);
    /* Until there are buffers, any two blocks that lie apart give commands the same order. */
    vxc_gpu_place(self, (uintptr_t)1 << 20, (uintptr_t)1 << 60, true);
    /* The transforms' work areas are not known yet, but at these lengths are no larger than this.
     */
    fdk->device_bytes += (size_t)fdk->tuning.lanes * self->rows_bytes + self->work_bytes;
    return VXC_OK;
}

void *vxc_gpu_take(uintptr_t *next, size_t bytes) {
    uintptr_t start = *next;
    *next += VXC_ROUND_UP(bytes, VXC_TEXTURE_ALIGNMENT);
    return bytes ? (void *)start : NULL;
}

void vxc_gpu_place(vxc_gpu_fdk *self, uintptr_t host, uintptr_t device, bool with_flats) {
    vxc_fdk *fdk = &self->fdk;
    const vxc_design *design = fdk->design;
    uintptr_t host_start = host, device_start = device;
    size_t capacity = (size_t)vxc_subset_capacity(&fdk->schedule);
    for (int buffer = 0; buffer < VXC_BUFFERS; buffer++) {
        vxc_gpu_subset *subset = &self->subsets[buffer];
        subset->fdk = fdk;
        fdk->staging[buffer] = vxc_gpu_take(&host, self->staging_bytes);
        subset->host_slots = vxc_gpu_take(&host, capacity * sizeof(vxc_slot));
        subset->host_bad = vxc_gpu_take(&host, sizeof *subset->bad);
        subset->slots = vxc_gpu_take(&device, capacity * sizeof(vxc_slot));
        subset->bad = vxc_gpu_take(&device, sizeof *subset->bad + capacity * sizeof(unsigned));
        subset->peaks = (unsigned *)((uintptr_t)subset->bad + sizeof *subset->bad);
    }
    vxc_layers *layers = &self->adjoint.layers;
    self->summation->place(self, &host, &device);
    layers->data = vxc_gpu_take(&device, (size_t)layers->ring * layers->stride);
    for (int lane = 0; lane < fdk->tuning.lanes; lane++) {
        self->lanes[lane].images = vxc_gpu_take(&device, self->image_bytes);
        self->lanes[lane].rows = vxc_gpu_take(&device, self->rows_bytes);
        self->lanes[lane].spare = vxc_gpu_take(&device, self->spare_bytes);
    }
    size_t view_bytes = vxc_design_view_bytes(design), shear = VXC_SHEAR_ROWS * sizeof(float);
    size_t level_bytes = view_bytes / vxc_type_size(design->job.pixel_type) * sizeof(float);
    const vxc_rectifier *rectifier = &design->rectifier;
    self->pixels = vxc_gpu_take(&device, capacity * view_bytes);
    fdk->preparation.dark = vxc_gpu_take(&device, with_flats ? level_bytes : 0);
    fdk->preparation.gain = vxc_gpu_take(&device, with_flats ? level_bytes : 0);
    self->rows.level =
        vxc_gpu_take(&device, rectifier->level ? shear * (size_t)self->rows.columns : 0);
    self->rows.plumb =
        vxc_gpu_take(&device, rectifier->plumb ? shear * 2 * (size_t)self->rows.rectified : 0);
    self->response = vxc_gpu_take(&device, vxc_response_floats(design) * sizeof(float));
    self->redundancy = design->climb.redundancy;
    self->redundancy.curved = design->measured.detector.curved;
    self->redundancy.stretches =
        vxc_gpu_take(&device, (size_t)self->redundancy.count * sizeof(vxc_stretch));
    self->adjoint.spans =
        vxc_gpu_take(&device, (size_t)self->adjoint.size[VXC_Y] * sizeof(vxc_range));
    self->adjoint.volume = vxc_gpu_take(&device, vxc_volume_bytes(&design->job.grid));
    fdk->host_bytes = host - host_start;
    fdk->device_bytes = device - device_start;
}
