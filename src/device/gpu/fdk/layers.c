#include "device/gpu/fdk/layers.h"

#include "core/text.h"

/* The blocks that run at once then make a square, whose shadows stay in the second-level cache. */
enum { STRIP = 16 };

static void find_kernels(vxc_gpu_fdk *self) {
    const vxc_layers *layers = &self->adjoint.layers;
    char form[32], name[64];
    vxc_format(form, sizeof form, "%s%s%s%s",
               layers->mirror ? "_mirror"
               : layers->twin ? "_twin"
                              : "",
               layers->paired ? "_paired" : "", self->any_geometry ? "_any" : "",
               self->redundancy.curved ? "_curved" : "");
    const char *kind = self->pages ? "windows" : layers->halves ? "texture" : "memory";
    self->backproject =
        vxc_gpu_kernel(&self->gpu, vxc_format(name, sizeof name, "%s_%s%s",
                                              self->sharing ? "share" : "backproject", kind, form));
    if (self->pages)
        self->merge =
            vxc_gpu_kernel(&self->gpu, vxc_format(name, sizeof name, "merge_windows%s", form));
    self->pack = vxc_gpu_kernel(&self->gpu, "pack");
}

static void make_textures(vxc_gpu_fdk *self, vxc_layer *layers, int count, vxc_texture image,
                          size_t stride) {
    image.channels = vxc_gpu_channels(self);
    image.halves = image.linear = true;
    image.address = VXC_CLAMP_TO_EDGE;
    for (int i = 0; i < count; i++, image.data = (char *)image.data + stride)
        (void)VXC_GPU(&self->gpu, texture_create, &layers[i].texture, &image);
}

static void allocate(vxc_gpu_fdk *self) {
    const vxc_layers *layers = &self->adjoint.layers;
    const vxc_merge_arguments *merging = &self->merging;
    find_kernels(self);
    vxc_gpu_send(self, layers->data, NULL, (size_t)layers->ring * layers->stride);
    make_textures(self, self->host_layers, layers->halves ? layers->ring : 0,
                  (vxc_texture){layers->data, layers->pitch, layers->columns + 3, layers->rows + 3},
                  layers->stride);
    make_textures(self, self->host_layers + layers->ring, self->pages,
                  (vxc_texture){merging->pages, merging->pitch, merging->size[0], merging->size[1]},
                  merging->stride);
    vxc_gpu_send(self, layers->table, self->host_layers,
                 (size_t)(layers->ring + self->pages) * sizeof(vxc_layer));
}

static void release(vxc_gpu_fdk *self) {
    for (int i = 0; i < self->adjoint.layers.ring + self->pages; i++)
        if (self->host_layers[i].texture)
            self->gpu.driver->texture_destroy(self->host_layers[i].texture);
}

static void keep(vxc_gpu_fdk *self, const vxc_gpu_batch *batch) {
    vxc_pack_arguments arguments = self->packing;
    arguments.rows = batch->rows;
    arguments.layers = self->adjoint.layers;
    arguments.slots = batch->slots.start;
    arguments.peaks = batch->peaks.start;
    arguments.first_side = batch->first & 1;
    const int64_t threads[] = {VXC_DIVIDE_UP(arguments.columns, VXC_PACK_COLUMNS),
                               arguments.layers.rows, batch->rows.views};
    VXC_KEEP(self, batch, "pack", self->pack, threads, vxc_pixel_block, arguments);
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
        command->writes[half] = vxc_gpu_voxels(self, pass.levels, half);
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

static void add(vxc_gpu_fdk *self, vxc_ring_pass pass) {
    (self->pages ? launch_merged : launch)(self, pass);
}

const vxc_gpu_summation vxc_gpu_by_layers = {.name = "layers",
                                             .choose = vxc_choose_layers,
                                             .plan = vxc_plan_layers,
                                             .place = vxc_place_layers,
                                             .allocate = allocate,
                                             .release = release,
                                             .keep = keep,
                                             .add = add};
