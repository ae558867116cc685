/* Which symmetries a design's layers use, and the memory that they take. */
#include "device/gpu/fdk/layers.h"

enum {
    AMPLE_VIEWS = 128, /* past this, trips through the volume cost next to nothing */
    HELD_VIEWS = 448,  /* take about as long to add to a voxel as the host takes to store it */
    MERGED_SPEED = 3,  /* by which merging multiplies both */
    MOST_PAGES = 128
};

#define MOST_TWIN_SLIP 0.125 /* in voxels */
enum { LEAST_TWIN_ROWS = 16 };

_Static_assert((int)VXC_WINDOW_LEVELS == (int)VXC_BAND_LEVELS, "kernels fill the planned windows");

static bool is_whole(double x) {
    return fabs(x - round(x)) < 1e-7;
}

/* Mirroring needs rows and slices that are both symmetric about the source's plane, and pays if the
 * box lies about evenly on its two sides. */
static void choose_levels(vxc_backproject_arguments *adjoint, const vxc_design *design) {
    const vxc_grid *grid = &design->job.grid;
    const vxc_detector *detector = &design->filtered.detector;
    vxc_layers *layers = &adjoint->layers;
    int slices = grid->size[VXC_Z], top = design->filtered_rows.first;
    const vxc_range *runs = design->slab.runs, gap = design->filtered_gap;
    int bottom = top + design->filtered_rows.count + gap.count - 1;
    double lowest = vxc_in_voxels(grid, VXC_Z), center = detector->center[VXC_ROW];
    double levels = floor(fmax(-lowest, lowest + slices - 1) + 0.25) + 1;
    layers->mirror = design->level && is_whole(2 * center) && is_whole(2 * lowest) &&
                     center >= top && center <= bottom && 4 * levels <= 3 * slices;
    if (runs[1].count) { /* which were cut for a volume that is mirrored */
        layers->mirror = true;
        adjoint->origin[VXC_Z] = (float)(lowest + runs[1].first - runs[0].first);
        adjoint->up = runs[0].count;
        adjoint->down = adjoint->up - 1;
        adjoint->end_level = VXC_MAX(runs[0].count, runs[1].count);
    } else if (layers->mirror) {
        double first = is_whole(lowest) ? 0 : 0.5;
        adjoint->origin[VXC_Z] = (float)first;
        adjoint->up = (int)lround(first - lowest);
        adjoint->down = (int)lround(-first - lowest);
        adjoint->end_level = (int)levels;
    }
    if (layers->mirror) {
        int twice = (int)lround(2 * center), inner = top + gap.first;
        layers->upper = gap.count ? VXC_MAX(inner - 1, twice - inner - gap.count) : twice / 2 + 2;
        layers->lower = twice - layers->upper;
        layers->rows = VXC_MAX(layers->upper - top, bottom - layers->lower) + 1;
    } else {
        adjoint->origin[VXC_Z] = (float)lowest;
        adjoint->end_level = slices;
        layers->upper = bottom;
        layers->rows = design->filtered_rows.count;
    }
    adjoint->principal[VXC_ROW] = (float)(layers->upper - center);
}

/* Past 2^15, a float coordinate no longer holds the eight bits of a texture's weights. */
static bool fits_texture(const vxc_gpu_fdk *self, int64_t width, int64_t height) {
    const int *limits = self->gpu.facts.texture_limits;
    return width <= VXC_MIN(limits[0], 1 << 15) && height <= VXC_MIN(limits[1], 1 << 15);
}

static void choose_columns(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const vxc_detector *detector = &design->filtered.detector;
    vxc_layers *layers = &self->adjoint.layers;
    int columns = design->rectifier.plumb ? detector->columns : 2 * detector->columns + 1;
    layers->halves = !design->job.exact && fits_texture(self, columns + 3, layers->rows + 3);
    /* A texture's weights would put filtered noise 6e-3 off. Columns twice as close describe the
     * same broken line, and nearly halve that. */
    bool refined = layers->halves && !design->rectifier.plumb;
    self->packing = (vxc_pack_arguments){
        .columns = refined ? columns : detector->columns, .refined = refined, .step = {1, 1}};
    layers->columns = self->packing.columns;
    self->sharing = detector->curved || vxc_climbs(&design->filtered);
    self->any_geometry = layers->halves || self->sharing ? !design->upright : !design->square;
}

/* Slices go in twos if no voxel is then read from more than MOST_TWIN_SLIP off its height. That is
 * to one side in a view, and to the other in the opposite one. Any crop makes the same twos.
 * A slip past the detector's edge reads zeros, so a circle of few rows would come out too light. */
static void choose_twins(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const vxc_trajectory *geometry = &design->filtered;
    const vxc_grid *grid = &design->job.grid;
    vxc_backproject_arguments *adjoint = &self->adjoint;
    vxc_layers *layers = &adjoint->layers;
    double rise =
        vxc_at_detector(&geometry->circle, grid->voxel[VXC_Z]) / geometry->detector.pitch[VXC_ROW];
    double rows = fmin(round(rise), 4), nearing = design->radius / geometry->circle.sod;
    double slip = (fabs(rows / rise - 1) + rows / rise * nearing) / 2;
    bool thin = !vxc_climbs(geometry) && geometry->detector.rows < LEAST_TWIN_ROWS;
    if (!self->sharing || !layers->halves || self->any_geometry || thin || slip > MOST_TWIN_SLIP ||
        !vxc_gpu_blends(self) || !fits_texture(self, 1, layers->rows + 7))
        return;
    layers->twin = (int)rows;
    layers->upper += layers->twin;
    layers->rows += layers->twin;
    adjoint->principal[VXC_ROW] += (float)(rows / 2);
    adjoint->up = -((int)floor(grid->first[VXC_Z]) & 1);
    adjoint->origin[VXC_Z] += (float)adjoint->up;
    adjoint->end_level -= adjoint->up;
}

static double principal_column(const vxc_gpu_fdk *self) {
    double center = self->fdk.design->filtered.detector.center[VXC_COLUMN];
    return self->packing.refined ? 2 * center + 1 : center;
}

/* The columns that hold a view and, reversed about the axis, its partner. */
static double reflected_columns(const vxc_gpu_fdk *self) {
    double center = principal_column(self);
    return 2 * fmax(center, self->packing.columns - 1 - center) + 1;
}

/* The box must be its own image, and a reversed view's texels must fall on its partner's. */
static bool can_pair(const vxc_gpu_fdk *self, vxc_pairing pairing) {
    const vxc_grid *grid = &self->fdk.design->job.grid;
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        if (pairing >> axis & 1 &&
            fabs(vxc_in_voxels(grid, axis) + (grid->size[axis] - 1) / 2.0) > 1e-7)
            return false;
    double columns = reflected_columns(self);
    return pairing == VXC_HALF_TURN ||
           (is_whole(columns) && columns <= 2 * self->packing.columns &&
            (!self->adjoint.layers.halves || fits_texture(self, lround(columns) + 3, 1)));
}

/* Partners pay if few views lack one. Their order must not spoil merging, which pays more. */
static void choose_pairing(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const int *pairs = design->orbit.pairs;
    if (self->any_geometry || self->fdk.tuning.live)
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

static void choose_windows(vxc_gpu_fdk *self, size_t texel) {
    const vxc_design *design = self->fdk.design;
    const vxc_backproject_arguments *adjoint = &self->adjoint;
    const vxc_merging plan = vxc_merging_of(design, self->pairing);
    if (plan.group == 1 || !adjoint->layers.halves || self->fdk.tuning.live)
        return;
    int tiles = VXC_DIVIDE_UP(adjoint->reach[VXC_X], plan.tile);
    int64_t width = (int64_t)tiles * plan.window[VXC_COLUMN];
    int64_t height = (int64_t)VXC_DIVIDE_UP(adjoint->reach[VXC_Y], plan.tile) * plan.window[VXC_ROW]
                     << adjoint->layers.paired;
    if (!fits_texture(self, width, height))
        return;
    double aspect = design->job.grid.voxel[VXC_X] / design->job.grid.voxel[VXC_Y];
    vxc_merge_arguments merging = {.size = {(int)width, (int)height},
                                   .aspect = (float)(aspect * aspect)};
    size_image(&merging.pitch, &merging.stride, texel, (int)width, (int)height);
    uint64_t budget = self->fdk.tuning.device_views;
    if (budget && VXC_LEAST_PAGES * merging.stride > budget / 2)
        return;
    self->merging = merging;
    self->adjoint.windows =
        (vxc_windows){NULL, plan.tile, {plan.window[VXC_COLUMN], plan.window[VXC_ROW]}, plan.group};
}

/* Chooses the layers' form, and with it the kernels: which symmetries they use, and whether they
 * sample textures, memory or merged windows. */
void vxc_choose_layers(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    vxc_backproject_arguments *adjoint = &self->adjoint;
    vxc_layers *layers = &adjoint->layers;
    choose_levels(adjoint, design);
    choose_columns(self);
    choose_twins(self);
    choose_pairing(self);

    double principal = principal_column(self);
    layers->paired = self->pairing != VXC_UNPAIRED;
    if (self->pairing == VXC_FLIP_X || self->pairing == VXC_FLIP_Y) {
        layers->columns = (int)lround(reflected_columns(self));
        self->packing.start[0] = (int)lround((layers->columns - 1) / 2.0 - principal);
        self->packing.start[1] = layers->columns - 1 - self->packing.start[0];
        self->packing.step[1] = -1;
    }
    adjoint->principal[VXC_COLUMN] = (float)(principal + self->packing.start[0]);
    for (int axis = VXC_X; axis <= VXC_Y; axis++) {
        adjoint->flips[axis] = (int)(self->pairing >> axis & 1);
        bool halved = axis == VXC_Y ? adjoint->flips[axis] : self->pairing == VXC_FLIP_X;
        adjoint->reach[axis] = VXC_DIVIDE_UP(adjoint->size[axis], 1 + halved);
    }
    size_t texel = (layers->halves ? 2U : 4U) * (size_t)vxc_gpu_channels(self);
    size_image(&layers->pitch, &layers->stride, texel, layers->columns + 3, layers->rows + 3);
    choose_windows(self, texel);
}

/* Takes the least ring and pages that will do, and then what else it can use of the spare bytes. */
void vxc_plan_layers(vxc_gpu_fdk *self) {
    const vxc_fdk *fdk = &self->fdk;
    const vxc_layers *layers = &self->adjoint.layers;
    vxc_passes *passes = &self->passes;
    int group = VXC_MAX(self->adjoint.windows.group, 1), speed = group > 1 ? MERGED_SPEED : 1;
    *passes = (vxc_passes){fdk->schedule.slots >> layers->paired,
                           self->adjoint.end_level,
                           vxc_subset_capacity(&fdk->schedule) >> layers->paired,
                           .ample = speed * AMPLE_VIEWS >> layers->paired,
                           .group = group,
                           .grain = group > 1 ? VXC_BAND_LEVELS : vxc_gpu_block_levels(self)};
    self->band = passes->grain;
    uint64_t spare = vxc_gpu_spare(self, VXC_LEAST_PAGES * self->merging.stride);
    int held = VXC_MIN(speed * HELD_VIEWS >> layers->paired, passes->layers / 2);
    if (group > 1) { /* enough for one pass or one chunk, if they are to be had */
        int wanted = VXC_MAX(VXC_DIVIDE_UP(passes->subset * passes->levels, passes->grain), held);
        wanted =
            VXC_CLAMP(VXC_DIVIDE_UP(wanted + passes->ample, group), VXC_LEAST_PAGES, MOST_PAGES);
        uint64_t extra =
            VXC_MIN(spare / 2 / self->merging.stride, (uint64_t)wanted - VXC_LEAST_PAGES);
        self->pages = VXC_LEAST_PAGES + (int)extra;
        spare -= extra * self->merging.stride;
    }
    vxc_gpu_size_ring(self, held, spare);
}

void vxc_place_layers(vxc_gpu_fdk *self, uintptr_t *host, uintptr_t *device) {
    vxc_layers *layers = &self->adjoint.layers;
    size_t ring = (size_t)layers->ring, pages = (size_t)self->pages;
    self->host_layers = vxc_gpu_take(host, (ring + pages) * sizeof(vxc_layer));
    layers->table = vxc_gpu_take(device, (ring + pages) * sizeof(vxc_layer));
    self->adjoint.windows.table =
        (vxc_layer *)((uintptr_t)layers->table + ring * sizeof(vxc_layer));
    self->merging.pages = vxc_gpu_take(device, pages * self->merging.stride);
    layers->extras = vxc_gpu_take(device, self->sharing ? ring * sizeof(vxc_layer_extra) : 0);
}
