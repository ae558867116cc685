/* FDK's steps, recorded as commands. Lane 0 backprojects; the others take the batches.
 *
 * Tables that never change are left out of what a command reads. So is the ring, since no list both
 * packs a layer and reads it; most subsets then differ in one command. A batch claims the memory of
 * a full one even if it is short, so that every subset has the same edges. */
#include "device/gpu/fdk.h"
#include "device/gpu/resident.h"

_Static_assert(sizeof(vxc_merge_arguments) <= VXC_ARGUMENT_BYTES &&
                   sizeof(vxc_share_arguments) <= VXC_ARGUMENT_BYTES &&
                   sizeof(vxc_pack_arguments) <= VXC_ARGUMENT_BYTES &&
                   sizeof(vxc_prepare_arguments) <= VXC_ARGUMENT_BYTES,
               "the largest arguments fit a command");

const int vxc_pixel_block[] = {VXC_BLOCK_X, VXC_BLOCK_Y, 1};

static vxc_gpu_subset *tables_of(vxc_gpu_fdk *self, const vxc_subset *subset) {
    return &self->subsets[subset->index % VXC_BUFFERS];
}

/* The share of an array, with `each` bytes for a slot, that belongs to a batch. */
static vxc_extent share(const vxc_fdk *fdk, const vxc_batch *batch, const void *array,
                        size_t each) {
    return (vxc_extent){(const char *)array + (size_t)batch->slots.first * each,
                        (size_t)fdk->schedule.batch * each};
}

static vxc_status begin(vxc_fdk *fdk) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    self->list.count = 0;
    vxc_gpu_enter(&self->gpu, fdk->op.call.report);
    return self->gpu.status;
}

static vxc_status end(vxc_fdk *fdk) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    if (self->gpu.entered)
        vxc_executor_finish(self->executor);
    return vxc_gpu_leave(&self->gpu);
}

/* The schedule is known up to slot `end`. */
static vxc_slot slot_for(const vxc_gpu_fdk *self, int index, int end) {
    const vxc_design *design = self->fdk.design;
    const int *terms = self->fdk.schedule.views + index;
    int layer = (index >> self->adjoint.layers.paired) % self->adjoint.layers.ring;
    if (*terms < 0)
        return (vxc_slot){.index = index, .layer = layer};
    const vxc_spread_view seen = vxc_spread_view_of(design, *terms);
    vxc_slot slot = {.weights = seen.weights,
                     .present = 1,
                     .view = vxc_term_view(design, *terms),
                     .index = index,
                     .layer = layer,
                     .extra = {seen.leg, 1, seen.curve}};
    while (vxc_climbs(&design->measured) && index + slot.extra.run < end &&
           vxc_share_alike(design, *terms, terms[slot.extra.run]))
        slot.extra.run++;
    slot.extra.curve.foot[VXC_COLUMN] *= (float)(1 + self->packing.refined);
    slot.extra.curve.turn /= (float)(1 + self->packing.refined);
    for (int i = 0; i < 4; i++) {
        slot.u[i] = seen.u[i] * (float)(1 + self->packing.refined);
        slot.v[i] = seen.v[i];
        slot.w[i] = seen.w[i];
    }
    return slot;
}

/* Whether views on the device are packed as an upload would be. */
static bool is_read_in_place(const vxc_fdk *fdk) {
    const vxc_stack *views = &fdk->op.call.views;
    const vxc_design *design = fdk->design;
    return views->data && views->type == design->job.pixel_type && views->map.column_step == 1 &&
           views->map.row_step == design->job.geometry.detector.columns &&
           views->skipped == design->measured_gap.count * design->job.bin;
}

static void gather(vxc_gpu_fdk *self, const vxc_batch *batch) {
    const vxc_fdk *fdk = &self->fdk;
    const vxc_design *design = fdk->design;
    const vxc_stack *views = &fdk->op.call.views;
    int64_t size = (int64_t)vxc_type_size(views->type);
    vxc_extent pixels = share(fdk, batch, self->pixels, vxc_design_view_bytes(design));
    vxc_extent slots = share(fdk, batch, tables_of(self, batch->subset)->slots, sizeof(vxc_slot));
    const vxc_gather_arguments arguments = {
        views->data + views->map.origin * size,
        {views->view_step * size, views->map.row_step * size, views->map.column_step * size},
        vxc_number_type_of(views->type),
        vxc_number_type_of(design->job.pixel_type),
        slots.start,
        (char *)pixels.start,
        batch->slots.count,
        design->stored_rows.count,
        design->job.geometry.detector.columns,
        design->stored_rows.first,
        design->measured_gap.first * design->job.bin,
        design->measured_gap.count * design->job.bin - views->skipped};
    const int64_t threads[] = {arguments.columns, arguments.rows, arguments.views};
    vxc_command *command = VXC_LAUNCH(self, 1 + batch->lane, "gather", self->gather, threads,
                                      vxc_pixel_block, arguments);
    command->reads[0] = slots;
    command->writes[0] = pixels;
}

/* All of a subset's copies come before its kernels. Behind a kernel in its stream, a copy would
 * wait for the backprojector to leave room for that kernel. */
static void upload(vxc_fdk *fdk, const vxc_subset *subset) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    const vxc_gpu_subset *tables = tables_of(self, subset);
    size_t capacity = (size_t)vxc_subset_capacity(&fdk->schedule);
    int end = fdk->tuning.live ? subset->views.first + subset->views.count : fdk->schedule.slots;
    for (int i = 0; self->executor && i < subset->views.count; i++)
        tables->host_slots[i] = slot_for(self, subset->views.first + i, end);
    self->tag = subset->index % VXC_BUFFERS;
    vxc_commands_move(&self->list, VXC_UPLOAD, 1, "upload geometry", tables->slots,
                      tables->host_slots, capacity * sizeof(vxc_slot));

    size_t view_bytes = vxc_design_view_bytes(fdk->design);
    for (int i = 0; i < fdk->schedule.batches && !is_read_in_place(fdk); i++) {
        vxc_batch batch = vxc_batch_of(fdk, subset, i, i % fdk->tuning.lanes);
        size_t offset = (size_t)batch.slots.first * view_bytes;
        if (fdk->op.call.views.data)
            gather(self, &batch);
        else
            vxc_commands_move(&self->list, VXC_UPLOAD, 1 + batch.lane, "upload",
                              self->pixels + offset, (const char *)subset->pixels + offset,
                              VXC_MAX((size_t)batch.slots.count * view_bytes, 1));
    }
    vxc_commands_move(&self->list, VXC_CLEAR, 1, "clear counters", tables->bad, NULL,
                      sizeof *tables->bad + capacity * sizeof(unsigned));
}

static void tally(void *data) {
    const vxc_gpu_subset *tables = data;
    tables->fdk->bad_pixels += (int64_t)*tables->host_bad;
    tables->fdk->uploaded++;
}

static void each_batch(vxc_fdk *fdk, vxc_task task, void *context) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    for (int i = 0; i < fdk->schedule.batches; i++)
        task(context, i, i % fdk->tuning.lanes);

    /* The count is ready once every batch has set its peaks. */
    vxc_gpu_subset *tables = &self->subsets[self->tag];
    vxc_command *command = vxc_commands_add(&self->list, VXC_DOWNLOAD, 1, "download count");
    command->reads[0] = (vxc_extent){tables->bad, sizeof *tables->bad};
    command->reads[1] =
        (vxc_extent){tables->peaks, (size_t)vxc_subset_capacity(&fdk->schedule) * sizeof(unsigned)};
    command->writes[0] = (vxc_extent){tables->host_bad, sizeof *tables->bad};
    command = vxc_commands_add(&self->list, VXC_CALLBACK, 1, "count bad pixels");
    command->reads[0] = (vxc_extent){tables->host_bad, sizeof *tables->bad};
    command->callback.function = tally;
    command->callback.data = tables;
}

static void prepare(vxc_fdk *fdk, const vxc_batch *batch) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    const vxc_gpu_subset *tables = tables_of(self, batch->subset);
    size_t view_bytes = vxc_design_view_bytes(fdk->design);
    vxc_extent pixels = share(fdk, batch, self->pixels, view_bytes);
    vxc_extent slots = share(fdk, batch, tables->slots, sizeof(vxc_slot));
    vxc_extent peaks = share(fdk, batch, tables->peaks, sizeof(unsigned));
    vxc_prepare_arguments arguments = {fdk->preparation,
                                       pixels.start,
                                       (int64_t)view_bytes,
                                       slots.start,
                                       self->lanes[batch->lane].images,
                                       (unsigned *)peaks.start,
                                       tables->bad,
                                       batch->slots.count};
    if (is_read_in_place(fdk)) {
        const vxc_stack *views = &fdk->op.call.views;
        int64_t size = (int64_t)vxc_type_size(views->type);
        int64_t first = views->map.origin + fdk->design->stored_rows.first * views->map.row_step;
        arguments.pixels = views->data + first * size;
        arguments.view_bytes = views->view_step * size;
        arguments.in_place = 1;
    }
    const int64_t threads[] = {self->rows.columns,
                               VXC_DIVIDE_UP(fdk->design->measured_rows.count, VXC_PREPARE_ROWS),
                               batch->slots.count};
    vxc_command *command = VXC_LAUNCH(self, 1 + batch->lane, "normalise, log, weight",
                                      self->prepare, threads, vxc_pixel_block, arguments);
    command->reads[0] = pixels;
    command->reads[1] = slots;
    command->writes[0] = (vxc_extent){arguments.images, self->image_bytes};
    command->writes[1] = peaks;
}

static vxc_rows rows_of(const vxc_gpu_fdk *self, const vxc_batch *batch) {
    vxc_rows rows = self->rows;
    rows.data = self->lanes[batch->lane].rows;
    rows.views = batch->slots.count;
    return rows;
}

static void pad(vxc_fdk *fdk, const vxc_batch *batch, vxc_range band) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    vxc_range measured = fdk->design->measured_rows;
    const vxc_pad_arguments arguments = {rows_of(self, batch), self->lanes[batch->lane].images,
                                         measured.first, measured.count,
                                         fdk->design->measured_gap.count};
    const int64_t threads[] = {self->rows.length / 2, self->rows.pairs, batch->slots.count};
    vxc_command *command =
        VXC_LAUNCH(self, 1 + batch->lane, "pad", self->pad, threads, vxc_pixel_block, arguments);
    command->reads[0] = (vxc_extent){arguments.images, self->image_bytes};
    command->writes[0] = (vxc_extent){arguments.rows.data, self->rows_bytes};
}

void vxc_gpu_transform(vxc_gpu_fdk *self, int lane, const vxc_command *plan, vxc_extent data,
                       bool inverse) {
    vxc_command *command =
        vxc_commands_add(&self->list, VXC_TRANSFORM, lane, inverse ? "inverse FFT" : "FFT");
    command->reads[0] = command->writes[0] = data;
    command->writes[1] = plan->writes[1];
    command->transform = plan->transform;
    command->transform.inverse = inverse;
}

static void transform(vxc_fdk *fdk, const vxc_batch *batch, bool inverse) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    const vxc_gpu_lane *lane = &self->lanes[batch->lane];
    vxc_gpu_transform(self, 1 + batch->lane, &lane->transform,
                      (vxc_extent){lane->rows, self->rows_bytes}, inverse);
}

static void filter(vxc_fdk *fdk, const vxc_batch *batch) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    double step = 2 * VXC_PI / self->rows.length, variance = self->pages ? VXC_MERGING_BLUR : 0;
    vxc_extent slots = {0};
    if (vxc_climbs(&fdk->design->measured))
        slots = share(fdk, batch, tables_of(self, batch->subset)->slots, sizeof(vxc_slot));
    const vxc_filter_arguments arguments = {rows_of(self, batch), self->response,
                                            (float)(variance / 2 * step * step),
                                            .slots = slots.start};
    const int64_t threads[] = {self->rows.length / 2, self->rows.pairs, batch->slots.count};
    vxc_command *command = VXC_LAUNCH(self, 1 + batch->lane, "ramp filter", self->filter, threads,
                                      vxc_pixel_block, arguments);
    command->reads[0] = slots;
    command->writes[0] = (vxc_extent){arguments.rows.data, self->rows_bytes};
}

void vxc_gpu_claim(const vxc_gpu_fdk *self, const vxc_gpu_batch *batch, vxc_command *command) {
    command->reads[0] = (vxc_extent){batch->rows.data, self->rows_bytes};
    command->reads[1] = batch->peaks;
    command->reads[2] = batch->slots;
    command->writes[0] = (vxc_extent){self->lanes[batch->lane].spare, self->spare_bytes};
}

static void pack(vxc_fdk *fdk, const vxc_batch *batch, vxc_range band) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    const vxc_gpu_subset *tables = tables_of(self, batch->subset);
    const vxc_gpu_batch filtered = {.rows = rows_of(self, batch),
                                    .slots = share(fdk, batch, tables->slots, sizeof(vxc_slot)),
                                    .peaks = share(fdk, batch, tables->peaks, sizeof(unsigned)),
                                    .first = batch->slots.first,
                                    .lane = batch->lane};
    self->summation->keep(self, &filtered);
}

static vxc_status submit(vxc_fdk *fdk, int lag) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    double start = vxc_now();
    vxc_executor_start(self->executor, &self->list, self->tag);
    vxc_executor_wait(self->executor, lag);
    vxc_report_time(self->gpu.report, "compute", vxc_now() - start);
    return self->gpu.status;
}

const vxc_fdk_steps vxc_gpu_fdk_steps = {.allocate = vxc_gpu_fdk_allocate,
                                         .destroy = vxc_gpu_fdk_destroy,
                                         .begin = begin,
                                         .end = end,
                                         .submit = submit,
                                         .upload = upload,
                                         .each_batch = each_batch,
                                         .prepare = prepare,
                                         .pad = pad,
                                         .transform = transform,
                                         .filter = filter,
                                         .pack = pack,
                                         .backproject = vxc_gpu_backproject,
                                         .download = vxc_gpu_download,
                                         .transpose = vxc_gpu_transpose};
