/* The form in which a GPU holds filtered views: which symmetries it uses, and whether it samples
 * textures, memory or merged windows. */
#include "gpu/engine.h"

_Static_assert((int)VXC_WINDOW_LEVELS == (int)VXC_BAND_LEVELS, "kernels fill the planned windows");

static bool is_whole(double x) {
    return fabs(x - round(x)) < 1e-7;
}

static double in_voxels(const vxc_grid *grid, int axis) {
    return grid->center[axis] / grid->voxel[axis] + grid->first[axis];
}

/* Mirroring needs rows and slices that are both symmetric about the source's plane, and pays if the
 * box lies about evenly on its two sides. */
static void choose_levels(vxc_backproject_arguments *sweep, const vxc_design *design) {
    const vxc_grid *grid = &design->job.grid;
    const vxc_detector *detector = &design->filtered.detector;
    vxc_layers *layers = &sweep->layers;
    int slices = grid->size[VXC_Z], top = design->filtered_rows.first;
    const vxc_range *runs = design->slab.runs, gap = design->filtered_gap;
    int bottom = top + design->filtered_rows.count + gap.count - 1;
    double lowest = in_voxels(grid, VXC_Z), center = detector->center[VXC_ROW];
    double levels = floor(fmax(-lowest, lowest + slices - 1) + 0.25) + 1;
    layers->mirror = design->level && is_whole(2 * center) && is_whole(2 * lowest) &&
                     center >= top && center <= bottom && 4 * levels <= 3 * slices;
    if (runs[1].count) { /* which were cut for a volume that is mirrored */
        layers->mirror = true;
        sweep->origin[VXC_Z] = (float)(lowest + runs[1].first - runs[0].first);
        sweep->up = runs[0].count;
        sweep->down = sweep->up - 1;
        sweep->end_level = VXC_MAX(runs[0].count, runs[1].count);
    } else if (layers->mirror) {
        double first = is_whole(lowest) ? 0 : 0.5;
        sweep->origin[VXC_Z] = (float)first;
        sweep->up = (int)lround(first - lowest);
        sweep->down = (int)lround(-first - lowest);
        sweep->end_level = (int)levels;
    }
    if (layers->mirror) {
        int twice = (int)lround(2 * center), inner = top + gap.first;
        layers->upper = gap.count ? VXC_MAX(inner - 1, twice - inner - gap.count) : twice / 2 + 2;
        layers->lower = twice - layers->upper;
        layers->rows = VXC_MAX(layers->upper - top, bottom - layers->lower) + 1;
    } else {
        sweep->origin[VXC_Z] = (float)lowest;
        sweep->end_level = slices;
        layers->upper = bottom;
        layers->rows = design->filtered_rows.count;
    }
    sweep->principal[VXC_ROW] = (float)(layers->upper - center);
}

/* Past 2^15, a float coordinate no longer holds the eight bits of a texture's weights. */
static bool fits_texture(const vxc_gpu_engine *self, int64_t width, int64_t height) {
    const int *limits = self->gpu.facts.texture_limits;
    return width <= VXC_MIN(limits[0], 1 << 15) && height <= VXC_MIN(limits[1], 1 << 15);
}

static void choose_columns(vxc_gpu_engine *self) {
    const vxc_design *design = self->engine.design;
    const vxc_detector *detector = &design->filtered.detector;
    vxc_layers *layers = &self->sweep.layers;
    int columns = design->rectifier.plumb ? detector->columns : 2 * detector->columns + 1;
    layers->halves = !design->job.exact && fits_texture(self, columns + 3, layers->rows + 3);
    /* A texture's weights would put filtered noise 6e-3 off. Columns twice as close describe the
     * same broken line, and nearly halve that. */
    bool refined = layers->halves && !design->rectifier.plumb;
    self->packing = (vxc_pack_arguments){
        .columns = refined ? columns : detector->columns, .refined = refined, .step = {1, 1}};
    layers->columns = self->packing.columns;
    self->any_geometry = layers->halves ? !design->upright : !design->square;
}

static double principal_column(const vxc_gpu_engine *self) {
    double center = self->engine.design->filtered.detector.center[VXC_COLUMN];
    return self->packing.refined ? 2 * center + 1 : center;
}

/* The columns that hold a view and, reversed about the axis, its partner. */
static double reflected_columns(const vxc_gpu_engine *self) {
    double center = principal_column(self);
    return 2 * fmax(center, self->packing.columns - 1 - center) + 1;
}

/* The box must be its own image, and a reversed view's texels must fall on its partner's. */
static bool can_pair(const vxc_gpu_engine *self, vxc_pairing pairing) {
    const vxc_grid *grid = &self->engine.design->job.grid;
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        if (pairing >> axis & 1 &&
            fabs(in_voxels(grid, axis) + (grid->size[axis] - 1) / 2.0) > 1e-7)
            return false;
    double columns = reflected_columns(self);
    return pairing == VXC_HALF_TURN ||
           (is_whole(columns) && columns <= 2 * self->packing.columns &&
            (!self->sweep.layers.halves || fits_texture(self, lround(columns) + 3, 1)));
}

/* Partners pay if few views lack one. Their order must not spoil merging, which pays more. */
static void choose_pairing(vxc_gpu_engine *self) {
    const vxc_design *design = self->engine.design;
    const int *pairs = design->orbit.pairs;
    if (self->any_geometry || self->engine.tuning.live)
        return;
    bool merges = vxc_merging_of(design, VXC_UNPAIRED).group > 1;
    for (vxc_pairing pairing = VXC_HALF_TURN; pairing > VXC_UNPAIRED; pairing--)
        if (3 * pairs[pairing] >= design->measured.views && pairs[pairing] > pairs[self->pairing] &&
            can_pair(self, pairing) && (!merges || vxc_merging_of(design, pairing).group > 1))
            self->pairing = pairing;
}

static void size_image(uint64_t *pitch, uint64_t *stride, size_t texel, int columns, int rows) {
    *pitch = VXC_ROUND_UP(texel * (size_t)columns, VXC_PITCH_ALIGNMENT);
    *stride = VXC_ROUND_UP(*pitch * (size_t)rows, VXC_TEXTURE_ALIGNMENT);
}

static void choose_windows(vxc_gpu_engine *self, size_t texel) {
    const vxc_design *design = self->engine.design;
    const vxc_backproject_arguments *sweep = &self->sweep;
    const vxc_merging plan = vxc_merging_of(design, self->pairing);
    if (plan.group == 1 || !sweep->layers.halves || self->engine.tuning.live)
        return;
    int tiles = VXC_DIVIDE_UP(sweep->reach[VXC_X], plan.tile);
    int64_t width = (int64_t)tiles * plan.window[VXC_COLUMN];
    int64_t height = (int64_t)VXC_DIVIDE_UP(sweep->reach[VXC_Y], plan.tile) * plan.window[VXC_ROW]
                     << sweep->layers.paired;
    if (!fits_texture(self, width, height))
        return;
    double aspect = design->job.grid.voxel[VXC_X] / design->job.grid.voxel[VXC_Y];
    vxc_merge_arguments merging = {.size = {(int)width, (int)height},
                                   .aspect = (float)(aspect * aspect)};
    size_image(&merging.pitch, &merging.stride, texel, (int)width, (int)height);
    uint64_t budget = self->engine.tuning.device_views;
    if (budget && VXC_LEAST_PAGES * merging.stride > budget / 2)
        return;
    self->merging = merging;
    self->sweep.windows =
        (vxc_windows){NULL, plan.tile, {plan.window[VXC_COLUMN], plan.window[VXC_ROW]}, plan.group};
}

void vxc_gpu_choose_layers(vxc_gpu_engine *self) {
    const vxc_design *design = self->engine.design;
    vxc_backproject_arguments *sweep = &self->sweep;
    vxc_layers *layers = &sweep->layers;
    for (int axis = 0; axis < 3; axis++) {
        sweep->size[axis] = design->job.grid.size[axis];
        sweep->origin[axis] = (float)in_voxels(&design->job.grid, axis);
    }
    choose_levels(sweep, design);
    choose_columns(self);
    choose_pairing(self);

    double principal = principal_column(self);
    layers->paired = self->pairing != VXC_UNPAIRED;
    if (self->pairing == VXC_FLIP_X || self->pairing == VXC_FLIP_Y) {
        layers->columns = (int)lround(reflected_columns(self));
        self->packing.start[0] = (int)lround((layers->columns - 1) / 2.0 - principal);
        self->packing.start[1] = layers->columns - 1 - self->packing.start[0];
        self->packing.step[1] = -1;
    }
    sweep->principal[VXC_COLUMN] = (float)(principal + self->packing.start[0]);
    for (int axis = VXC_X; axis <= VXC_Y; axis++) {
        sweep->flips[axis] = (int)(self->pairing >> axis & 1);
        bool halved = axis == VXC_Y ? sweep->flips[axis] : self->pairing == VXC_FLIP_X;
        sweep->reach[axis] = VXC_DIVIDE_UP(sweep->size[axis], 1 + halved);
    }
    size_t texel = (layers->halves ? 2U : 4U) * (size_t)vxc_gpu_channels(self);
    size_image(&layers->pitch, &layers->stride, texel, layers->columns + 3, layers->rows + 3);
    choose_windows(self, texel);
}

int vxc_gpu_block_levels(const vxc_gpu_engine *self) {
    const vxc_layers *layers = &self->sweep.layers;
    return VXC_THREAD_LEVELS(layers->halves, 1 + layers->paired) * vxc_gpu_tiers(self);
}
