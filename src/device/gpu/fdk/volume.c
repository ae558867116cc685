/* FDK's steps on the volume, recorded as commands: adding layers, and giving it back. */
#include "device/gpu/fdk.h"

static vxc_range levels_of(const vxc_gpu_fdk *self, int chunk) {
    int first = chunk * self->chunk_levels;
    return (vxc_range){first, VXC_MIN(self->chunk_levels, self->adjoint.end_level - first)};
}

/* The levels that are done once a chunk is. Its last band must be whole, and where passes can take
 * a part of a band, they keep that far ahead. */
static int done_with(const vxc_gpu_fdk *self, int chunk) {
    int grain = self->passes.grain, end = (chunk + 1) * self->chunk_levels;
    end += self->chunk_levels % self->band ? self->band - grain : 0;
    if (chunk == self->fdk.chunks - 1)
        return self->passes.levels;
    return chunk < 0 ? 0 : VXC_MIN(VXC_ROUND_UP(end, grain), self->passes.levels);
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

vxc_extent vxc_gpu_voxels(const vxc_gpu_fdk *self, vxc_range levels, bool below) {
    const vxc_range slices = slices_of(self, levels, below);
    size_t voxels = vxc_slice_voxels(&self->fdk.design->job.grid);
    return (vxc_extent){self->adjoint.volume + (size_t)slices.first * voxels,
                        (size_t)slices.count * voxels * sizeof(float)};
}

void vxc_gpu_backproject(vxc_fdk *fdk, const vxc_subset *subset, int chunk) {
    vxc_gpu_fdk *self = (vxc_gpu_fdk *)fdk;
    vxc_passes *passes = &self->passes;
    vxc_range slots = subset->views;
    int filtered = (slots.first + slots.count) >> self->adjoint.layers.paired;
    if (subset->index < 0)
        passes->rest = (vxc_ring_pass){0};
    if (chunk == VXC_ALL_CHUNKS && self->summation->needs_all_views)
        return;
    int added = passes->rest.layers.first;
    vxc_ring_pass pass;
    if (fdk->tuning.live)
        pass = (vxc_ring_pass){slots, {0, passes->levels}};
    else if (chunk == VXC_ALL_CHUNKS)
        pass = vxc_next_pass(passes, filtered, fdk->schedule.subsets - 1 - subset->index);
    else
        pass = (vxc_ring_pass){
            {added, filtered - added},
            {done_with(self, chunk - 1), done_with(self, chunk) - done_with(self, chunk - 1)}};
    if (chunk != VXC_ALL_CHUNKS)
        self->tag = chunk % VXC_BUFFERS;
    self->summation->add(self, pass);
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
        vxc_extent from = vxc_gpu_voxels(self, levels_of(self, chunk), half);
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
