/* The pipeline's steps, recorded as commands. Lane 0 backprojects; the others take the batches.
 *
 * Tables that never change are left out of what a command reads. So is the ring, since no list both
 * packs a layer and reads it; most rounds then differ in one command. A batch claims the memory of
 * a full one even if it is short, so that every round has the same edges. */
#include "gpu/engine.h"
#include "gpu/resident.h"

_Static_assert(sizeof(vxc_merge_arguments) <= VXC_ARGUMENT_BYTES &&
                   sizeof(vxc_pack_arguments) <= VXC_ARGUMENT_BYTES &&
                   sizeof(vxc_prepare_arguments) <= VXC_ARGUMENT_BYTES,
               "the largest arguments fit a command");

static const int pixel_block[] = {VXC_BLOCK_X, VXC_BLOCK_Y, 1};

static vxc_gpu_round *round_of(vxc_gpu_engine *self, int round) {
    return &self->rounds[(round + VXC_BANKS) % VXC_BANKS];
}

/* The share of an array, with `each` bytes for a slot, that belongs to a batch. */
static vxc_extent share(const vxc_engine *engine, const vxc_batch *batch, const void *array,
                        size_t each) {
    return (vxc_extent){(const char *)array + (size_t)batch->slots.first * each,
                        (size_t)engine->schedule.batch * each};
}

static vxc_status begin(vxc_engine *engine, float *volume, const vxc_run *run, vxc_report *report) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    self->list.count = 0;
    self->preparation.seen_first = engine->seen_rows.first;
    self->preparation.seen = engine->seen_rows.count;
    vxc_gpu_enter(&self->gpu, report);
    return self->gpu.status;
}

static void end(vxc_engine *engine) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    if (self->gpu.entered)
        vxc_executor_finish(self->executor);
    vxc_gpu_leave(&self->gpu);
}

static vxc_slot slot_for(const vxc_gpu_engine *self, int index) {
    const vxc_design *design = self->engine.design;
    int view = self->engine.schedule.views[index];
    int layer = (index >> self->sweep.layers.paired) % self->sweep.layers.ring;
    if (view < 0)
        return (vxc_slot){.layer = layer};
    vxc_projection projection = vxc_design_projection(design, view);
    vxc_slot slot = {
        .weights = vxc_design_weights(design, view), .present = 1, .view = view, .layer = layer};
    for (int i = 0; i < 4; i++) {
        double scale = i < 3 ? design->job.grid.voxel[i] : 1;
        slot.u[i] = (float)(projection.u[i] * scale * (1 + self->packing.refined));
        slot.v[i] = (float)(projection.v[i] * scale);
        slot.w[i] = (float)(projection.w[i] * scale);
    }
    return slot;
}

static void gather(vxc_gpu_engine *self, const vxc_batch *batch) {
    const vxc_engine *engine = &self->engine;
    const vxc_design *design = engine->design;
    const vxc_stack *views = &engine->resident_views;
    int64_t size = (int64_t)vxc_type_size(views->type);
    vxc_extent pixels = share(engine, batch, self->pixels, vxc_design_view_bytes(design));
    vxc_extent slots = share(engine, batch, round_of(self, batch->round)->slots, sizeof(vxc_slot));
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
        design->measured_gap.count * design->job.bin};
    const int64_t threads[] = {arguments.columns, arguments.rows, arguments.views};
    vxc_command *command =
        VXC_LAUNCH(self, 1 + batch->lane, "gather", self->gather, threads, pixel_block, arguments);
    command->reads[0] = slots;
    command->writes[0] = pixels;
}

/* All of a round's copies come before its kernels. Behind a kernel in its stream, a copy would wait
 * for the backprojector to leave room for that kernel. */
static void upload(vxc_engine *engine, int index) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    const vxc_gpu_round *round = round_of(self, index);
    vxc_range slots = vxc_round_slots(&engine->schedule, index);
    size_t capacity = (size_t)vxc_round_capacity(&engine->schedule);
    for (int i = 0; self->pinned && i < slots.count; i++)
        round->host_slots[i] = slot_for(self, slots.first + i);
    self->tag = index % VXC_BANKS;
    vxc_commands_move(&self->list, VXC_UPLOAD, 1, "upload geometry", round->slots,
                      round->host_slots, capacity * sizeof(vxc_slot));

    size_t view_bytes = vxc_design_view_bytes(engine->design);
    for (int i = 0; i < engine->schedule.batches; i++) {
        vxc_batch batch = vxc_batch_of(engine, index, i, i % engine->tuning.lanes);
        size_t offset = (size_t)batch.slots.first * view_bytes;
        if (engine->resident_views.data)
            gather(self, &batch);
        else
            vxc_commands_move(&self->list, VXC_UPLOAD, 1 + batch.lane, "upload",
                              self->pixels + offset, engine->banks[index % VXC_BANKS] + offset,
                              VXC_MAX((size_t)batch.slots.count * view_bytes, 1));
    }
    vxc_commands_move(&self->list, VXC_CLEAR, 1, "clear counters", round->bad, NULL,
                      sizeof *round->bad + capacity * sizeof(unsigned));
}

static void tally(void *data) {
    const vxc_gpu_round *round = data;
    round->engine->bad_pixels += (int64_t)*round->host_bad;
    round->engine->rounds_taken++;
}

static void each_batch(vxc_engine *engine, vxc_task task, void *context) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    for (int i = 0; i < engine->schedule.batches; i++)
        task(context, i, i % engine->tuning.lanes);

    /* The count is ready once every batch has set its peaks. */
    vxc_gpu_round *round = &self->rounds[self->tag];
    vxc_command *command = vxc_commands_add(&self->list, VXC_DOWNLOAD, 1, "download count");
    command->reads[0] = (vxc_extent){round->bad, sizeof *round->bad};
    command->reads[1] = (vxc_extent){round->peaks, (size_t)vxc_round_capacity(&engine->schedule) *
                                                       sizeof(unsigned)};
    command->writes[0] = (vxc_extent){round->host_bad, sizeof *round->bad};
    command = vxc_commands_add(&self->list, VXC_CALLBACK, 1, "count bad pixels");
    command->reads[0] = (vxc_extent){round->host_bad, sizeof *round->bad};
    command->callback.function = tally;
    command->callback.data = round;
}

static void prepare(vxc_engine *engine, const vxc_batch *batch) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    const vxc_gpu_round *round = round_of(self, batch->round);
    size_t view_bytes = vxc_design_view_bytes(engine->design);
    vxc_extent pixels = share(engine, batch, self->pixels, view_bytes);
    vxc_extent slots = share(engine, batch, round->slots, sizeof(vxc_slot));
    vxc_extent peaks = share(engine, batch, round->peaks, sizeof(unsigned));
    const vxc_prepare_arguments arguments = {self->preparation,
                                             pixels.start,
                                             view_bytes,
                                             slots.start,
                                             self->lanes[batch->lane].images,
                                             (unsigned *)peaks.start,
                                             round->bad,
                                             batch->slots.count};
    const int64_t threads[] = {self->rows.columns,
                               VXC_DIVIDE_UP(engine->design->measured_rows.count, VXC_PREPARE_ROWS),
                               batch->slots.count};
    vxc_command *command = VXC_LAUNCH(self, 1 + batch->lane, "normalise, log, weight",
                                      self->prepare, threads, pixel_block, arguments);
    command->reads[0] = pixels;
    command->reads[1] = slots;
    command->writes[0] = (vxc_extent){arguments.images, self->image_bytes};
    command->writes[1] = peaks;
}

static vxc_rows rows_of(const vxc_gpu_engine *self, const vxc_batch *batch) {
    vxc_rows rows = self->rows;
    rows.data = self->lanes[batch->lane].rows;
    rows.views = batch->slots.count;
    return rows;
}

static void pad(vxc_engine *engine, const vxc_batch *batch, vxc_range band) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    vxc_range measured = engine->design->measured_rows;
    const vxc_pad_arguments arguments = {rows_of(self, batch), self->lanes[batch->lane].images,
                                         measured.first, measured.count,
                                         engine->design->measured_gap.count};
    const int64_t threads[] = {self->rows.length / 2, self->rows.pairs, batch->slots.count};
    vxc_command *command =
        VXC_LAUNCH(self, 1 + batch->lane, "pad", self->pad, threads, pixel_block, arguments);
    command->reads[0] = (vxc_extent){arguments.images, self->image_bytes};
    command->writes[0] = (vxc_extent){arguments.rows.data, self->rows_bytes};
}

static void transform(vxc_engine *engine, const vxc_batch *batch, bool inverse) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    const vxc_gpu_lane *lane = &self->lanes[batch->lane];
    vxc_command *command = vxc_commands_add(&self->list, VXC_TRANSFORM, 1 + batch->lane,
                                            inverse ? "inverse FFT" : "FFT");
    command->reads[0] = command->writes[0] = (vxc_extent){lane->rows, self->rows_bytes};
    command->writes[1] = (vxc_extent){lane->work, self->work_bytes};
    command->transform.plan = lane->plan;
    command->transform.type = self->plan_type;
    command->transform.inverse = inverse;
}

static void filter(vxc_engine *engine, const vxc_batch *batch) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    double step = 2 * VXC_PI / self->rows.length, variance = self->pages ? VXC_MERGING_BLUR : 0;
    const vxc_filter_arguments arguments = {rows_of(self, batch), self->response,
                                            (float)(variance / 2 * step * step)};
    const int64_t threads[] = {self->rows.length / 2, self->rows.pairs, batch->slots.count};
    VXC_LAUNCH(self, 1 + batch->lane, "ramp filter", self->filter, threads, pixel_block, arguments)
        ->writes[0] = (vxc_extent){arguments.rows.data, self->rows_bytes};
}

static void pack(vxc_engine *engine, const vxc_batch *batch, vxc_range band) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    const vxc_gpu_round *round = round_of(self, batch->round);
    vxc_extent slots = share(engine, batch, round->slots, sizeof(vxc_slot));
    vxc_extent peaks = share(engine, batch, round->peaks, sizeof(unsigned));
    vxc_pack_arguments arguments = self->packing;
    arguments.rows = rows_of(self, batch);
    arguments.layers = self->sweep.layers;
    arguments.slots = slots.start;
    arguments.peaks = peaks.start;
    arguments.first_side = batch->slots.first & 1;
    const int64_t threads[] = {VXC_DIVIDE_UP(arguments.columns, VXC_PACK_COLUMNS),
                               arguments.layers.rows, batch->slots.count};
    vxc_command *command =
        VXC_LAUNCH(self, 1 + batch->lane, "pack", self->pack, threads, pixel_block, arguments);
    command->reads[0] = (vxc_extent){arguments.rows.data, self->rows_bytes};
    command->reads[1] = peaks;
    command->reads[2] = slots;
}

static vxc_status submit(vxc_engine *engine, int lag) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    double start = vxc_now();
    vxc_executor_start(self->executor, &self->list, self->tag);
    vxc_executor_wait(self->executor, lag);
    vxc_report_time(self->gpu.report, "compute", vxc_now() - start);
    return self->gpu.status;
}

const vxc_engine_operations vxc_gpu_operations = {vxc_gpu_engine_allocate,
                                                  vxc_gpu_engine_destroy,
                                                  begin,
                                                  end,
                                                  each_batch,
                                                  upload,
                                                  prepare,
                                                  pad,
                                                  transform,
                                                  filter,
                                                  pack,
                                                  vxc_gpu_backproject,
                                                  vxc_gpu_download,
                                                  submit};
