/* Summing sectors of views on tensor cores; see device/kernels/sectors.cuh. The ring holds joined
 * views, sector after sector. A run is a sector, or an even part of a long one. */
#include "device/gpu/fdk.h"

_Static_assert(sizeof(vxc_join_arguments) <= VXC_ARGUMENT_BYTES, "the arguments fit a command");

enum {
    AMPLE_VIEWS = 400, /* past this, trips through the volume cost next to nothing */
    HELD_VIEWS = 1024, /* take about as long to add to a voxel as the host takes to store it */
    WIDEST = VXC_SHADOW_COLUMNS - 4, /* which also keeps a quarter of a block within 32 columns */
    SPARE_ROWS = VXC_PIECE_ROWS + 2  /* to start at a piece, and to interpolate */
};

#define LEAST_DEPTH 0.3 /* of a block's corner, as a share of the axis's */

static const vxc_sectors *sectors_of(const vxc_design *design) {
    return design->wide_sectors.count ? &design->wide_sectors : &design->sectors;
}

/* A view that is in no sector is one by itself. */
static vxc_projection upright_view(vxc_projection *mean, vxc_slant *slant, const vxc_design *design,
                                   int view) {
    const vxc_projection real = vxc_design_projection(design, view);
    const vxc_sector *sector = vxc_sector_with(sectors_of(design), view);
    *slant = design->upright ? (vxc_slant){0} : vxc_slant_of(&real);
    vxc_projection own = vxc_stood_upright(real, *slant);
    for (int i = 0; i < 4; i++)
        own.u[i] *= vxc_fineness(design);
    *mean = sector ? sector->mean : own;
    return own;
}

static double flat_length(const double row[4]) {
    return sqrt(row[VXC_X] * row[VXC_X] + row[VXC_Y] * row[VXC_Y]);
}

/* The worst that any block meets in any view. */
typedef struct {
    double depth;
    double columns, rows; /* of the detector that it spans, from corner to corner of one level */
    double rise;          /* in rows, from level to level */
} extremes;

static void include_view(extremes *worst, const vxc_design *design, int view) {
    const double *voxel = design->job.grid.voxel;
    const vxc_detector *detector = &design->filtered.detector;
    const double diagonal = (VXC_SECTOR_SIDE - 1) * hypot(voxel[VXC_X], voxel[VXC_Y]);
    const double radius = design->radius + diagonal, center = detector->center[VXC_ROW];
    vxc_projection mean, own = upright_view(&mean, &(vxc_slant){0}, design, view);
    double nearing = flat_length(own.w), depth = own.w[3] - radius * nearing;
    double shared = mean.w[3] - radius * flat_length(mean.w);

    /* Columns may as well count from the ray along which depths are measured. */
    double turned = nearing > 0 ? (own.u[0] * own.w[0] + own.u[1] * own.w[1]) / pow(nearing, 2) : 0;
    for (int i = 0; i < 4; i++)
        own.u[i] -= turned * own.w[i];
    static const double rim[][2] = {{1, 0.26}, {0.97, 0.5}, {0.87, 0.71}, {0.71, 0.87}, {0.5, 1}};
    for (int i = 0; i < VXC_COUNT(rim); i++) { /* points just beyond the half nearest the source */
        double there = own.w[3] - rim[i][0] * radius * nearing, across = flat_length(own.u);
        double aside = (rim[i][1] * radius * across + fabs(own.u[3])) / there * nearing;
        worst->columns =
            fmax(worst->columns, sqrt(across * across + aside * aside) / there * diagonal);
    }
    double height = fmax(fabs(center), fabs(detector->rows - center)) + sectors_of(design)->reach +
                    VXC_SECTOR_ROWS;
    worst->depth = fmin(worst->depth, fmin(depth, shared));
    worst->rows =
        fmax(worst->rows, (flat_length(mean.v) + height * flat_length(mean.w)) / shared * diagonal);
    worst->rise = fmax(worst->rise, mean.v[2] * voxel[VXC_Z] / shared);
}

bool vxc_gpu_suits_sectors(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const vxc_sectors *sectors = sectors_of(design);
    const int views = design->measured.views, singles = views - sectors->members;
    if (!self->gpu.facts.warpgroups || !vxc_may_resample(design) || !sectors->count ||
        design->measured.detector.curved || vxc_climbs(&design->measured) ||
        (singles && !design->upright))
        return false;
    extremes worst = {.depth = 1};
    for (int view = 0; view < views; view++)
        include_view(&worst, design, view);
    double levels = 1 + (VXC_SECTOR_ROWS - SPARE_ROWS - worst.rows) / worst.rise;
    if (!(worst.depth > LEAST_DEPTH && worst.columns < WIDEST && levels >= 2))
        return false;
    vxc_sector_arguments *summing = &self->sectors.summing;
    summing->levels = (int)fmin(levels, VXC_SECTOR_LEVELS);
    summing->nearness = (float)pow(worst.depth, -2);

    /* Clocks of a multiprocessor for a view and 1024 voxels, as measured on an H100. */
    enum { VIEW = 12, STEP = 12, RUN = 200, MIRRORED = 100, UNMIRRORED = 300 };
    double runs = (double)(sectors->count + singles) / views;
    double cost = VIEW + STEP * ceil(worst.columns / 32) + RUN * runs;
    return cost * VXC_SECTOR_LEVELS / summing->levels < (design->level ? MIRRORED : UNMIRRORED);
}

static size_t image_floats(const vxc_images *images) {
    return (size_t)images->columns * (size_t)images->rows;
}

static void choose(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const vxc_sectors *sectors = sectors_of(design);
    const vxc_detector *detector = &design->filtered.detector;
    const double *center = detector->center, *voxel = design->job.grid.voxel;
    const vxc_range filtered = design->filtered_rows;
    vxc_join_arguments *joining = &self->sectors.joining;
    joining->fineness = vxc_fineness(design);
    joining->aspect = (float)pow(voxel[VXC_X] / voxel[VXC_Y], 2);
    joining->from =
        (vxc_images){.columns = detector->columns,
                     .rows = filtered.count,
                     .principal = {(float)center[VXC_COLUMN],
                                   (float)(filtered.first + filtered.count - 1 - center[VXC_ROW])}};
    joining->upright = joining->from;
    joining->upright.columns = joining->fineness * (detector->columns + 2 * sectors->margin);
    joining->upright.principal[VXC_COLUMN] =
        (float)(joining->fineness * (center[VXC_COLUMN] + sectors->margin));

    /* A view by itself may be read at any of its rows. */
    vxc_range rows = vxc_stretched_rows(design, sectors);
    if (sectors->members < design->measured.views)
        rows = (vxc_range){filtered.first - sectors->reach, filtered.count + 2 * sectors->reach};
    joining->to =
        (vxc_joined){.columns = joining->upright.columns,
                     .pieces = VXC_DIVIDE_UP(rows.count, VXC_PIECE_ROWS),
                     .principal = {joining->upright.principal[VXC_COLUMN],
                                   (float)(rows.first + rows.count - 1 - center[VXC_ROW])}};
    self->adjoint.layers.stride = (uint64_t)vxc_joined_pitch(&joining->to) *
                                  (uint64_t)(joining->to.pieces + 1) * VXC_PIECE_ROWS * 2;
    self->spare_bytes =
        (image_floats(&joining->from) + (design->upright ? 0 : image_floats(&joining->upright))) *
        sizeof(float);
}

/* Gives each sector its slots when its first view comes up, so that a usual scan is read in order.
 */
static void order_views(vxc_gpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const vxc_sectors *sectors = sectors_of(design);
    int *views = self->fdk.schedule.views, *starts = self->sectors.starts;
    const int slots = self->fdk.schedule.slots, *of = sectors->of + design->views.first;
    for (int i = 0, slot = 0; i < slots; i++) {
        bool leads = true;
        for (int before = i - 1; of[i] >= 0 && leads && before >= 0; before--)
            leads = of[before] != of[i];
        const int first = slot;
        for (int other = i; leads && other < (of[i] < 0 ? i + 1 : slots); other++)
            if (of[other] == of[i])
                views[slot++] = design->views.first + other;
        const int count = slot - first, runs = VXC_DIVIDE_UP(count, VXC_LONGEST_RUN);
        for (int k = 0,
                 length = count ? VXC_ROUND_UP(VXC_DIVIDE_UP(count, runs), VXC_STAGE_VIEWS) : 1;
             k < count; k++) {
            starts[first + k] = first + k / length * length;
            self->passes.group = VXC_MAX(self->passes.group, length);
        }
    }
}

static void plan(vxc_gpu_fdk *self) {
    const vxc_schedule *schedule = &self->fdk.schedule;
    self->band = self->sectors.summing.levels;
    self->passes = (vxc_passes){.layers = schedule->slots,
                                .levels = VXC_ROUND_UP(self->adjoint.end_level, self->band),
                                .subset = vxc_subset_capacity(schedule),
                                .ample = AMPLE_VIEWS,
                                .least = AMPLE_VIEWS / 2,
                                .grain = 1,
                                .starts = self->sectors.starts};
    order_views(self);
    vxc_gpu_size_ring(self, HELD_VIEWS, vxc_gpu_spare(self, 0));
}

static void place(vxc_gpu_fdk *self, uintptr_t *host, uintptr_t *device) {
    size_t slots = (size_t)self->fdk.schedule.slots;
    self->sectors.host_members = vxc_gpu_take(host, slots * (sizeof(vxc_member) + sizeof(int)));
    self->sectors.joining.to.members = vxc_gpu_take(device, slots * sizeof(vxc_member));
    self->sectors.summing.stages = vxc_gpu_take(device, slots * sizeof(int));
    self->sectors.joining.to.scales = vxc_gpu_take(device, slots * sizeof(float));
}

static vxc_member member_of(const vxc_design *design, int view) {
    vxc_slant slant;
    vxc_projection mean, own = upright_view(&mean, &slant, design, view);
    vxc_member member = {.shear = (float)slant.shear, .keystone = (float)slant.keystone};
    for (int i = 0; i < 4; i++) {
        double scale = i < 3 ? design->job.grid.voxel[i] : 1;
        member.u[i] = (float)(own.u[i] * scale);
        member.v[i] = (float)(own.v[i] * scale);
        member.w[i] = (float)(own.w[i] * scale);
        member.mean_v[i] = (float)(mean.v[i] * scale);
        member.mean_w[i] = (float)(mean.w[i] * scale);
    }
    return member;
}

static void allocate(vxc_gpu_fdk *self) {
    const vxc_schedule *schedule = &self->fdk.schedule;
    vxc_gpu_sectors *own = &self->sectors;
    for (int slot = schedule->slots - 1, end = slot + 1; slot >= 0; slot--) {
        vxc_member *member = &own->host_members[slot];
        *member = member_of(self->fdk.design, schedule->views[slot]);
        member->before = (int16_t)(slot - own->starts[slot]);
        member->left = (int16_t)(end - slot);
        end = member->before ? end : slot;
    }
    int *stages = (int *)(own->host_members + schedule->slots), count = 0;
    for (int slot = 0; slot < schedule->slots; slot++) {
        if (own->host_members[slot].before % VXC_STAGE_VIEWS == 0)
            stages[count++] = slot;
        own->host_members[slot].stage = count - 1;
    }
    vxc_gpu_send(self, own->summing.stages, stages, (size_t)count * sizeof *stages);
    vxc_gpu_send(self, own->joining.to.members, own->host_members,
                 (size_t)schedule->slots * sizeof(vxc_member));
    own->joining.to.data = self->adjoint.layers.data;
    own->joining.to.ring = self->adjoint.layers.ring;
    own->unpack = vxc_gpu_kernel(&self->gpu, "unpack");
    own->straighten = vxc_gpu_kernel(&self->gpu, "straighten");
    own->stretch = vxc_gpu_kernel(&self->gpu, "stretch");
    self->backproject = vxc_gpu_kernel(&self->gpu, "backproject_sectors");
    (void)VXC_GPU(&self->gpu, allow_shared, self->backproject, VXC_SECTOR_SHARED_BYTES);
}

static void keep(vxc_gpu_fdk *self, const vxc_gpu_batch *batch) {
    const vxc_gpu_sectors *own = &self->sectors;
    vxc_join_arguments joining = own->joining;
    joining.slots = batch->slots.start;
    joining.peaks = batch->peaks.start;
    joining.views = batch->rows.views;
    joining.from.data = joining.upright.data = self->lanes[batch->lane].spare;
    const vxc_unpack_arguments unpacking = {batch->rows, joining.from};
    int64_t threads[] = {VXC_DIVIDE_UP(joining.from.columns, VXC_PACK_COLUMNS), joining.from.rows,
                         joining.views};
    VXC_KEEP(self, batch, "unpack", own->unpack, threads, vxc_pixel_block, unpacking);
    threads[0] = vxc_joined_pitch(&joining.to);
    if (!self->fdk.design->upright) {
        joining.upright.data += (size_t)self->fdk.schedule.batch * image_floats(&joining.from);
        VXC_KEEP(self, batch, "straighten", own->straighten, threads, vxc_pixel_block, joining);
    }
    threads[1] = joining.to.pieces + 1;
    VXC_KEEP(self, batch, "stretch", own->stretch, threads, vxc_pixel_block, joining);
}

/* A part of a band's levels stands for that part of its blocks. */
static void add(vxc_gpu_fdk *self, vxc_ring_pass pass) {
    const vxc_backproject_arguments *adjoint = &self->adjoint;
    vxc_sector_arguments arguments = self->sectors.summing;
    arguments.views = self->sectors.joining.to;
    arguments.spans = adjoint->spans;
    arguments.volume = adjoint->volume;
    memcpy(arguments.size, adjoint->size, sizeof arguments.size);
    memcpy(arguments.origin, adjoint->origin, sizeof arguments.origin);
    arguments.first = pass.layers.first;
    arguments.count = pass.layers.count;
    const int64_t tiles = (int64_t)VXC_DIVIDE_UP(adjoint->size[VXC_X], VXC_SECTOR_SIDE) *
                          VXC_DIVIDE_UP(adjoint->size[VXC_Y], VXC_SECTOR_SIDE);
    const int band = self->band, end = pass.levels.first + pass.levels.count;
    arguments.first_block = (int)(pass.levels.first * tiles / band);
    arguments.end_block = (int)(end * tiles / band);
    const int block[] = {VXC_SECTOR_THREADS, 1, 1}, lowest = pass.levels.first / band * band;
    const int64_t threads[] = {(int64_t)(arguments.end_block - arguments.first_block) * block[0], 1,
                               1};
    vxc_command *command =
        VXC_LAUNCH(self, 0, "backproject", self->backproject, threads, block, arguments);
    command->kernel.shared_bytes = VXC_SECTOR_SHARED_BYTES;
    command->writes[0] =
        vxc_gpu_voxels(self, (vxc_range){lowest, VXC_ROUND_UP(end, band) - lowest}, false);
}

const vxc_gpu_summation vxc_gpu_by_sectors = {.name = "sectors",
                                              .choose = choose,
                                              .plan = plan,
                                              .place = place,
                                              .allocate = allocate,
                                              .keep = keep,
                                              .add = add};
