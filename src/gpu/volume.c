/* The pipeline's steps on the volume, recorded as commands: adding layers, and giving it back. */
#include "gpu/engine.h"

/* The blocks that run at once then make a square, whose shadows stay in the second-level cache. */
enum { STRIP = 16 };

static vxc_range levels_of(const vxc_gpu_engine *self, int part) {
    int first = part * self->part_levels;
    return (vxc_range){first, VXC_MIN(self->part_levels, self->sweep.end_level - first)};
}

/* Those that start in a part. Fewer levels than a grain would take as long as a whole one. */
static vxc_range whole_grains(const vxc_gpu_engine *self, int part) {
    vxc_range levels = levels_of(self, part);
    int grain = self->sweeps.grain, all = self->sweep.end_level;
    int first = VXC_MIN(VXC_ROUND_UP(levels.first, grain), all);
    return (vxc_range){first,
                       VXC_MIN(VXC_ROUND_UP(levels.first + levels.count, grain), all) - first};
}

/* The slices above the source's plane, or below it, counted within the slab. There may be none. */
static vxc_range slices_of(const vxc_gpu_engine *self, vxc_range levels, bool below) {
    const vxc_backproject_arguments *sweep = &self->sweep;
    int last = levels.first + levels.count - 1;
    int first = VXC_MAX(below ? sweep->down - last : sweep->up + levels.first, 0);
    last = below ? VXC_MIN(sweep->down - levels.first, sweep->up - 1) : sweep->up + last;
    int count = VXC_MIN(last + 1, sweep->size[VXC_Z]) - first;
    return count > 0 && (!below || sweep->layers.mirror) ? (vxc_range){first, count}
                                                         : (vxc_range){0};
}

static vxc_extent extent_of(const vxc_gpu_engine *self, vxc_range slices) {
    size_t voxels = vxc_slice_voxels(&self->engine.design->job.grid);
    return (vxc_extent){self->sweep.volume + (size_t)slices.first * voxels,
                        (size_t)slices.count * voxels * sizeof(float)};
}

static bool looks_along_x(const vxc_gpu_engine *self, vxc_range layers) {
    const vxc_engine *engine = &self->engine;
    if (!layers.count)
        return false;
    int slot = (layers.first + layers.count / 2) << self->sweep.layers.paired;
    vxc_projection seen = vxc_design_projection(engine->design, engine->schedule.views[slot]);
    return fabs(seen.u[VXC_Y]) > fabs(seen.u[VXC_X]);
}

static void launch(vxc_gpu_engine *self, vxc_sweep_pass pass) {
    vxc_backproject_arguments arguments = self->sweep;
    arguments.first_level = pass.levels.first;
    arguments.end_level = pass.levels.first + pass.levels.count;
    arguments.first = pass.layers.first;
    arguments.count = pass.layers.count;
    arguments.turned = looks_along_x(self, pass.layers);
    const vxc_extent pages = {self->merging.pages, (size_t)self->pages * self->merging.stride};
    if (self->pages) {
        vxc_merge_arguments merging = self->merging;
        merging.pass = arguments;
        const int block[] = {VXC_MERGE_THREADS, 1, 1};
        const int64_t threads[] = {
            merging.size[0], merging.size[1] / arguments.windows.size[1],
            (int64_t)VXC_DIVIDE_UP(pass.layers.count, arguments.windows.group) *
                VXC_DIVIDE_UP(pass.levels.count, VXC_BAND_LEVELS)};
        VXC_LAUNCH(self, 0, "merge views", self->merge, threads, block, merging)->writes[0] = pages;
    }

    int depth = VXC_COLUMNS / vxc_gpu_tiers(self);
    const int block[] = {VXC_COLUMNS * VXC_COLUMNS, 1, 1};
    int across = VXC_DIVIDE_UP(arguments.reach[VXC_X], VXC_COLUMNS);
    int strips = VXC_DIVIDE_UP(across, STRIP);
    arguments.strip = VXC_DIVIDE_UP(across, strips);
    const int64_t threads[] = {
        (int64_t)arguments.strip * VXC_DIVIDE_UP(arguments.reach[VXC_Y], depth) * block[0], strips,
        VXC_DIVIDE_UP(pass.levels.count, vxc_gpu_block_levels(self))};
    vxc_command *command =
        VXC_LAUNCH(self, 0, "backproject", self->backproject, threads, block, arguments);
    command->reads[0] = pages;
    for (int half = 0; half < 2; half++)
        command->writes[half] = extent_of(self, slices_of(self, pass.levels, half));
}

/* Takes as many groups and bands at a time as there are pages for. */
static void launch_merged(vxc_gpu_engine *self, vxc_sweep_pass pass) {
    int group = self->sweeps.group;
    int groups = VXC_CLAMP(VXC_DIVIDE_UP(pass.layers.count, group), 1, self->pages);
    int layers = groups * group, levels = self->pages / groups * VXC_BAND_LEVELS;
    for (int level = 0; level < VXC_MAX(pass.levels.count, 1); level += levels)
        for (int layer = 0; layer < VXC_MAX(pass.layers.count, 1); layer += layers)
            launch(self,
                   (vxc_sweep_pass){
                       {pass.layers.first + layer, VXC_MIN(layers, pass.layers.count - layer)},
                       {pass.levels.first + level, VXC_MIN(levels, pass.levels.count - level)}});
}

void vxc_gpu_backproject(vxc_engine *engine, int round, int part) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    vxc_sweeps *sweeps = &self->sweeps;
    vxc_range slots = vxc_round_slots(&engine->schedule, round);
    int filtered = (slots.first + slots.count) >> self->sweep.layers.paired;
    if (round < 0)
        sweeps->rest = (vxc_sweep_pass){0};
    int added = sweeps->rest.layers.first;
    vxc_sweep_pass pass;
    if (engine->tuning.live)
        pass = (vxc_sweep_pass){slots, {0, sweeps->levels}};
    else if (part == VXC_ALL_PARTS)
        pass = vxc_next_pass(sweeps, filtered, engine->schedule.rounds - 1 - round);
    else
        pass = (vxc_sweep_pass){{added, filtered - added}, whole_grains(self, part)};
    if (part != VXC_ALL_PARTS)
        self->tag = part % VXC_BANKS;
    (self->pages ? launch_merged : launch)(self, pass);
}

/* The slices are counted within the slab, and lie in one of its runs. */
static void deliver(vxc_gpu_engine *self, vxc_range slices) {
    const vxc_device_volume *volume = &self->engine.resident_volume;
    const vxc_design *design = self->engine.design;
    size_t voxels = vxc_slice_voxels(&design->job.grid), count = (size_t)slices.count * voxels;
    const vxc_deliver_arguments arguments = {
        self->sweep.volume + (size_t)slices.first * voxels,
        volume->data + (size_t)vxc_slab_slice(&design->slab, slices.first) * voxels, (int64_t)count,
        volume->slope, volume->intercept};
    const int64_t threads[] = {arguments.count, 1, 1};
    const int block[] = {VXC_BLOCK_X * VXC_BLOCK_Y, 1, 1};
    vxc_command *command = VXC_LAUNCH(self, 1, "deliver", self->deliver, threads, block, arguments);
    command->reads[0] = (vxc_extent){arguments.from, count * sizeof(float)};
    command->writes[0] = (vxc_extent){arguments.to, count * sizeof(float)};
}

void vxc_gpu_download(vxc_engine *engine, int part, vxc_piece pieces[2]) {
    vxc_gpu_engine *self = (vxc_gpu_engine *)engine;
    /* Submissions run in order, so the last upload has left this bank before it is filled. */
    char *to = engine->banks[part % VXC_BANKS];
    self->tag = (part + 1) % VXC_BANKS;
    for (int half = 0; half < 2; half++) {
        vxc_range slices = slices_of(self, levels_of(self, part), half);
        vxc_extent from = extent_of(self, slices);
        pieces[half] = (vxc_piece){0};
        if (slices.count && engine->resident_volume.data) {
            deliver(self, slices);
        } else if (slices.count) {
            pieces[half] = (vxc_piece){slices, (float *)to};
            vxc_commands_move(&self->list, VXC_DOWNLOAD, 1, "download", to, from.start, from.bytes);
            to += from.bytes;
        }
    }
}
