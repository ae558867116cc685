/* FDK's steps on the volume, recorded as commands: adding layers, and giving it back. */
#include "device/gpu/fdk.h"

/* The blocks that run at once then make a square, whose shadows stay in the second-level cache. */
enum { STRIP = 16 };

static vxc_range levels_of(const vxc_gpu_fdk *self, int chunk) {
    int first = chunk * self->chunk_levels;
    return (vxc_range){first, VXC_MIN(self->chunk_levels, self->adjoint.end_level - first)};
}

/* Those that start in a chunk. Fewer levels than a grain would take as long as a whole one. */
static vxc_range whole_grains(const vxc_gpu_fdk *self, int chunk) {
    vxc_range levels = levels_of(self, chunk);
    int grain = self->passes.grain, all = self->adjoint.end_level;
    int first = VXC_MIN(VXC_ROUND_UP(levels.first, grain), all);
    return (vxc_range){first,
                       VXC_MIN(VXC_ROUND_UP(levels.first + levels.count, grain), all) - first};
}

/* The slices above the source's plane, or below it, counted within the slab. There may be none. */
static vxc_range slices_of(const vxc_gpu_fdk *self, vxc_range levels, bool below) {
    const vxc_backproject_arguments *adjoint = &self->adjoint;
    int last = levels.first + levels.count - 1;
    int first = VXC_MAX(below ? adjoint->down - last : adjoint->up + levels.first, 0);
    last = below ? VXC_MIN(adjoint->down - levels.first, adjoint->up - 1) : adjoint->up + last;
    int count = VXC_MIN(last + 1, adjoint->size[VXC_Z]) - first;
    return count > 0 && (!below || adjoint->layers.mirror) ? (vxc_range){first, count}
                                                           : (vxc_range){0};
}

static vxc_extent extent_of(const vxc_gpu_fdk *self, vxc_range slices) {
    size_t voxels = vxc_slice_voxels(&self->fdk.design->job.grid);
    return (vxc_extent){self->adjoint.volume + (size_t)slices.first * voxels,
                        (size_t)slices.count * voxels * sizeof(float)};
}

static bool looks_along_x(const vxc_gpu_fdk *self, vxc_range layers) {
    const vxc_fdk *fdk = &self->fdk;
    if (!layers.count)
        return false;
    int slot = (layers.first + layers.count / 2) << self->adjoint.layers.paired;
    vxc_projection seen =
        vxc_design_projection(fdk->design, vxc_term_view(fdk->design, fdk->schedule.views[slot]));
    return fabs(seen.u[VXC_Y]) > fabs(seen.u[VXC_X]);
}

static void launch(vxc_gpu_fdk *self, vxc_ring_pass pass) {
    vxc_backproject_arguments arguments = self->adjoint;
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
    const double *voxel = self->fdk.design->job.grid.voxel;
    const vxc_share_arguments more = {
        arguments,
        self->redundancy,
        {(float)voxel[VXC_X], (float)voxel[VXC_Y], (float)voxel[VXC_Z]},
        vxc_gpu_blends(self)};
    vxc_command *command =
        self->sharing
            ? VXC_LAUNCH(self, 0, "backproject", self->backproject, threads, block, more)
            : VXC_LAUNCH(self, 0, "backproject", self->backproject, threads, block, arguments);
    command->reads[0] = pages;
    for (int half = 0; half < 2; half++)
        command->writes[half] = extent_of(self, slices_of(self, pass.levels, half));
}

/* Takes as many groups and bands at a time as there are pages for. */
static void launch_merged(vxc_gpu_fdk *self, vxc_ring_pass pass) {
    int group = self->passes.group;
    int groups = VXC_CLAMP(VXC_DIVIDE_UP(pass.layers.count, group), 1, self->pages);
    int layers = groups * group, levels = self->pages / groups * VXC_BAND_LEVELS;
    for (int level = 0; level < VXC_MAX(pass.levels.count, 1); level += levels)
        for (int layer = 0; layer < VXC_MAX(pass.layers.count, 1); layer += layers)
            launch(self,
                   (vxc_ring_pass){
                       {pass.layers.first + layer, VXC_MIN(layers, pass.layers.count - layer)},
                       {pass.levels.first + level, VXC_MIN(levels, pass.levels.count - level)}});
}

void vxc_gpu_backproject(vxc_fdk *fdk, const vxc_subset *subset, int chunk) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    vxc_passes *passes = &self->passes;
    vxc_range slots = subset->views;
    int filtered = (slots.first + slots.count) >> self->adjoint.layers.paired;
    if (subset->index < 0)
        passes->rest = (vxc_ring_pass){0};
    int added = passes->rest.layers.first;
    vxc_ring_pass pass;
    if (fdk->tuning.live)
        pass = (vxc_ring_pass){slots, {0, passes->levels}};
    else if (chunk == VXC_ALL_CHUNKS)
        pass = vxc_next_pass(passes, filtered, fdk->schedule.subsets - 1 - subset->index);
    else
        pass = (vxc_ring_pass){{added, filtered - added}, whole_grains(self, chunk)};
    if (chunk != VXC_ALL_CHUNKS)
        self->tag = chunk % VXC_BUFFERS;
    (self->pages ? launch_merged : launch)(self, pass);
}

/* The slices are counted within the slab, and lie in one of its runs. */
static void deliver(vxc_gpu_fdk *self, vxc_range slices) {
    const vxc_device_volume *volume = &self->fdk.op.call.volume;
    const vxc_design *design = self->fdk.design;
    size_t voxels = vxc_slice_voxels(&design->job.grid), count = (size_t)slices.count * voxels;
    const vxc_deliver_arguments arguments = {
        self->adjoint.volume + (size_t)slices.first * voxels,
        volume->data + (size_t)vxc_slab_slice(&design->slab, slices.first) * voxels, (int64_t)count,
        volume->slope, volume->intercept};
    const int64_t threads[] = {arguments.count, 1, 1};
    const int block[] = {VXC_BLOCK_X * VXC_BLOCK_Y, 1, 1};
    vxc_command *command = VXC_LAUNCH(self, 1, "deliver", self->deliver, threads, block, arguments);
    command->reads[0] = (vxc_extent){arguments.from, count * sizeof(float)};
    command->writes[0] = (vxc_extent){arguments.to, count * sizeof(float)};
}

void vxc_gpu_download(vxc_fdk *fdk, int chunk, vxc_slices halves[2]) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    /* Submissions run in order, so the last upload has left this buffer before it is filled. */
    char *to = fdk->staging[chunk % VXC_BUFFERS];
    self->tag = (chunk + 1) % VXC_BUFFERS;
    for (int half = 0; half < 2; half++) {
        vxc_range slices = slices_of(self, levels_of(self, chunk), half);
        vxc_extent from = extent_of(self, slices);
        halves[half] = (vxc_slices){0};
        if (slices.count && fdk->op.call.volume.data) {
            deliver(self, slices);
        } else if (slices.count) {
            halves[half] = (vxc_slices){slices, (float *)to};
            vxc_commands_move(&self->list, VXC_DOWNLOAD, 1, "download", to, from.start, from.bytes);
            to += from.bytes;
        }
    }
}
